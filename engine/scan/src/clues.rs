//! Picks from a text the lines that may tell why it failed.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use sigsift_matcher::{Matcher, Pattern, Scratch, Syntax, line};
use sigsift_model::Clue;
use sigsift_verdict::clue::{self, Clues, LAST_LINES, MAX_CLUES, MAX_LEN};
use sigsift_verdict::starts_aftermath;

use crate::mask::{self, Masker};
use crate::search::{Fits, Search};

static BAD: LazyLock<Matcher> = LazyLock::new(|| {
    Matcher::new(&[Pattern::parse(clue::BAD, Syntax::default()).expect("the pattern is valid")])
});

/// How many lines are tried for each clue that is wanted. Lines can repeat, or say nothing.
const TRIES: usize = 4;
/// The end of a block, which mostly has all the bad lines that are wanted.
const TAIL: usize = 64 << 10;

/// One thread's means to find clues.
#[derive(Debug, Default)]
pub(crate) struct Sleuth {
    scratch: Option<Scratch>,
    masker: Masker,
}

impl Sleuth {
    /// The clues in a block's own lines, apart for each stretch that does or does not clean up
    /// after a failure.
    pub fn in_block(&mut self, search: &Search, fits: &Fits, all: bool, mask: bool) -> Vec<Clues> {
        let text = fits.found.text;
        let mut turns = vec![(fits.own.start, None)];
        for fit in &fits.fits {
            let owned = &search.patterns[fit.pattern as usize];
            if owned.groups.iter().any(|(_, name)| starts_aftermath(name).is_some()) {
                owned.pattern.captures(text, fit.line.clone(), |number, _| {
                    let name = owned.groups.iter().find(|group| group.0 == number);
                    let starts = name.and_then(|(_, name)| starts_aftermath(name));
                    turns.extend(starts.map(|starts| (fit.line.start, Some(starts))));
                });
            }
        }
        turns.dedup_by_key(|(_, starts)| *starts);
        turns.push((fits.own.end, None));
        let stretch = |&[(start, is_aftermath), (end, _)]: &[_; 2]| Clues {
            is_aftermath,
            ..self.in_log(&text[start..end], all, mask)
        };
        turns.array_windows().map(stretch).collect()
    }

    /// The clues in the cleaned lines of a log: all of them, or those that a failure can keep.
    fn in_log(&mut self, text: &[u8], all: bool, mask: bool) -> Clues {
        let scratch = self.scratch.get_or_insert_with(|| BAD.scratch());
        let (most, tries) =
            if all { (usize::MAX, usize::MAX) } else { (MAX_CLUES, TRIES * MAX_CLUES) };
        let tail = if all { 0 } else { line::around(text, text.len().saturating_sub(TAIL)).start };
        let mut bad = Vec::new();
        for part in [tail..text.len(), 0..tail] {
            if bad.len() < tries {
                let found = BAD.find(scratch, &text[part.clone()]).matches.iter().rev();
                let lines =
                    found.map(|found| part.start + found.line.start..part.start + found.line.end);
                bad.extend(lines.filter(|line| line.end <= text.len()).take(tries - bad.len()));
            }
        }
        let mut bad = self.distinct(text, &bad, most, mask);
        let last = std::iter::successors(line::last(text), |below| line::above(text, below));
        let last: Vec<_> = last.take(TRIES * LAST_LINES).collect();
        let mut last = self.distinct(text, &last, LAST_LINES, mask);
        bad.reverse();
        last.reverse();
        Clues { bad, last, is_aftermath: None }
    }

    /// The clues in the raw text of a failed test. That says what matters first, unless it
    /// `is_tail` of a log.
    pub fn in_failure(&mut self, raw: &[u8], is_tail: bool, mask: bool) -> Vec<Clue> {
        let found = BAD.find(self.scratch.get_or_insert_with(|| BAD.scratch()), raw);
        let first = |mut lines: Vec<_>, most| {
            if is_tail {
                lines.reverse();
            }
            lines.into_iter().take(most)
        };
        let bad = found.matches.iter().map(|found| found.line.clone()).collect();
        let any =
            line::all(found.text).take(if is_tail { usize::MAX } else { LAST_LINES }).collect();
        let lines: Vec<_> =
            first(bad, MAX_CLUES - LAST_LINES).chain(first(any, LAST_LINES)).collect();
        let text = found.text.to_vec();
        self.distinct(&text, &lines, MAX_CLUES, mask)
    }

    /// The first `most` different clues of `lines`.
    fn distinct(
        &mut self,
        text: &[u8],
        lines: &[Range<usize>],
        most: usize,
        mask: bool,
    ) -> Vec<Clue> {
        let (mut clues, mut seen) = (Vec::new(), HashSet::new());
        for lines in lines.chunks(most.min(256)) {
            let mut copies = Vec::new();
            for line in lines.iter().filter(|line| !mask || mask::key_row(text, line).is_none()) {
                // A credential is told by its whole shape, so it is masked before the line is cut.
                copies
                    .extend_from_slice(&text[line.start..line.end.min(line.start + 10 * MAX_LEN)]);
                copies.push(b'\n');
            }
            if mask {
                self.masker.mask(&mut copies);
            }
            let copies = String::from_utf8(copies)
                .unwrap_or_else(|cut| String::from_utf8_lossy(cut.as_bytes()).into());
            let found = copies.lines().filter_map(clue::of);
            clues.extend(found.filter(|it| seen.insert(it.template.clone()) && !clue::is_idle(it)));
            if clues.len() >= most {
                break;
            }
        }
        clues.truncate(most);
        clues
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_word_counts_unless_it_is_part_of_a_path_an_option_or_another_word() {
        let is_bad = |line: &str| !BAD.find(&mut BAD.scratch(), line.as_bytes()).matches.is_empty();
        for line in [
            "ERROR",
            "level=error msg=x",
            "it failed.",
            "KeyError: 1",
            "java.io.IOException: Broken pipe",
            "java.lang.AssertionError",
            "FailedMount",
            "E_FAIL",
        ] {
            assert!(is_bad(line), "{line}");
        }
        for line in [
            "shell: bash -e -o pipefail",
            "go: downloading github.com/pkg/errors v0.9.1",
            "+ go test --timeout=5m -Werror",
            "touch /tmp/abort.installation",
            "terminationMessagePolicy: FallbackToLogsOnError",
        ] {
            assert!(!is_bad(line), "{line}");
        }
    }
}
