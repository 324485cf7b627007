//! A parsed pattern.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use regex_automata::{Input, meta};
use regex_syntax::hir::{Hir, HirKind};

use crate::passage::Passage;
use crate::{extract, line};

/// How a pattern is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Syntax {
    /// The source is plain text, not a regex.
    pub literal: bool,
    /// As if the pattern began with `(?i)`.
    pub ignore_case: bool,
    /// A `"` also matches with backslashes before it, as loggers write it inside a string.
    pub escaped_quotes: bool,
    /// A line may start with what Jenkins and BuildKit put before it, after `^` or `\n`.
    pub prefixes: bool,
    /// How many lines after its first a match may reach into. They are joined by LF.
    pub more_lines: u16,
}

/// A valid pattern. It is cheap to clone.
///
/// A [`Matcher`](crate::Matcher) finds its lines; the methods here look closer at one line.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    hir: Hir,
    syntax: Syntax,
    /// Built at first use: most patterns never hit.
    regex: OnceLock<meta::Regex>,
}

/// Writes a regex with the same meaning, in one form for all the ways to spell it.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hir().fmt(f)
    }
}

/// Why a pattern was refused.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct PatternError {
    /// What is wrong.
    pub message: String,
    /// The bytes of the source that are wrong.
    pub span: Range<usize>,
    /// The kind of mistake, so that a caller can say how to mend it in its own format.
    pub kind: PatternErrorKind,
}

/// The kinds of mistake that call for different advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternErrorKind {
    /// Look-ahead or look-behind.
    LookAround,
    /// A back-reference.
    BackReference,
    /// Its automaton would pass the size limit.
    TooLarge,
    /// Anything else, most often a special character that was meant as text.
    Syntax,
}

impl Pattern {
    /// Parses `source`.
    pub fn parse(source: &str, syntax: Syntax) -> Result<Pattern, PatternError> {
        Ok(Pattern::new(crate::dialect::parse(source, syntax)?, syntax))
    }

    fn new(hir: Hir, syntax: Syntax) -> Pattern {
        Pattern(Arc::new(Parsed { hir, syntax, regex: OnceLock::new() }))
    }

    /// How many lines a match may span.
    pub fn lines(&self) -> usize {
        1 + usize::from(self.0.syntax.more_lines)
    }

    /// The number and name of each group, in order. A group without a name goes by its number.
    pub fn groups(&self) -> Vec<(usize, String)> {
        fn walk(hir: &Hir, groups: &mut Vec<(usize, String)>) {
            if let HirKind::Capture(group) = hir.kind() {
                let name = group.name.as_deref().map_or(group.index.to_string(), String::from);
                groups.push((group.index as usize, name));
            }
            hir.kind().subs().iter().for_each(|sub| walk(sub, groups));
        }
        let mut groups = Vec::new();
        walk(self.hir(), &mut groups);
        groups
    }

    /// Whether a cleaned line matches, with or without its leading timestamp.
    pub fn is_match(&self, line: &[u8]) -> bool {
        line::readings(line).any(|start| self.regex().is_match(&line[start..]))
    }

    /// Calls `each` with the number of every group of the first match that starts on `line` of a
    /// cleaned `text`, and its span in `text`. Returns how many more lines the match reaches into.
    pub fn captures(
        &self,
        text: &[u8],
        line: Range<usize>,
        mut each: impl FnMut(usize, Range<usize>),
    ) -> usize {
        let mut slots = vec![None; self.regex().group_info().slot_len()];
        let mut search = |haystack: &[u8], in_text: &dyn Fn(usize) -> usize| {
            self.regex().search_slots(&Input::new(haystack), &mut slots)?;
            let mut spans = slots.chunks(2).map(|span| Some(span[0]?.get()..span[1]?.get()));
            let whole = spans.next()?.filter(|whole| in_text(whole.start) <= line.end)?;
            for (group, mut span) in
                (1..).zip(spans).filter_map(|(group, span)| Some((group, span?)))
            {
                // In `\"name\"`, a class such as `[^"]+` takes the backslash of the closing quote.
                if self.0.syntax.escaped_quotes && haystack.get(span.end) == Some(&b'"') {
                    span.end -=
                        haystack[span.clone()].iter().rev().take_while(|&&b| b == b'\\').count();
                }
                each(group, in_text(span.start)..in_text(span.end));
            }
            Some(whole.end)
        };
        if self.lines() > 1 {
            let mut passages = Passage::readings(text, line.clone(), self.lines());
            let last = |p: Passage| Some(p.line_at(search(&p.joined, &|at| p.in_text(at))?));
            return passages.find_map(last).unwrap_or(0);
        }
        let mut starts = line::readings(&text[line.clone()]).map(|skip| line.start + skip);
        starts.find_map(|start| search(&text[start..line.end], &|at| start + at));
        0
    }

    /// Calls `each` with the span of every group of every match in a cleaned line.
    pub fn all_captures(&self, line: &[u8], mut each: impl FnMut(Range<usize>)) {
        for captures in self.regex().captures_iter(line) {
            captures.iter().skip(1).flatten().for_each(|span| each(span.range()));
        }
    }

    /// A number that only this pattern and its clones have, for as long as one of them lives.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn hir(&self) -> &Hir {
        &self.0.hir
    }

    /// The pattern or, if it spans lines, one that matches every line.
    pub(crate) fn unless_spanning(&self) -> Pattern {
        if self.lines() > 1 { Pattern::new(Hir::empty(), Syntax::default()) } else { self.clone() }
    }

    /// The pattern without its groups, and without what does not decide whether it matches.
    pub(crate) fn core(&self) -> Pattern {
        let parts = extract::core(self.hir()).into_iter().map(|part| part.into_owned());
        Pattern::new(Hir::concat(parts.collect()), self.0.syntax)
    }

    pub(crate) fn regex(&self) -> &meta::Regex {
        self.0.regex.get_or_init(|| {
            let config = meta::Config::new().nfa_size_limit(None).dfa(false);
            meta::Builder::new()
                .configure(config.hybrid_cache_capacity(crate::confirm::MAX_STATES))
                .build_from_hir(self.hir())
                .expect("the pattern's size was checked when it was parsed")
        })
    }
}
