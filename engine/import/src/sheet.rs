//! Writes a signature file, table by table, and leaves out what would not pass `check`.

use std::collections::HashMap;

use sigsift_matcher::{Pattern, Syntax};
use sigsift_signatures::{MAX_LINES, SignatureSet};

use crate::table::Table;
use crate::words::one_line;
use crate::{Error, Imported};

/// How many lines a pattern is given if it could span any number. Jenkins looks 10,000 characters
/// ahead, which is about as far.
const OPEN_SPAN: usize = 200;

/// A signature's patterns, in sigsift's syntax, or why each cannot be put in it.
#[derive(Default)]
pub(crate) struct Patterns {
    pub sources: Vec<Result<String, String>>,
    pub literal: bool,
    pub ignore_case: bool,
    /// The tool matches them against the whole log, and not line by line.
    pub span_lines: bool,
}

pub(crate) struct Sheet {
    imported: Imported,
    /// How often each id was asked for.
    ids: HashMap<String, usize>,
}

impl Sheet {
    /// Starts a file with a comment on where it is from, and how its verdicts come about.
    pub fn new(heading: &[&str]) -> Sheet {
        let text = heading.iter().flat_map(|line| ["# ", line, "\n"]).collect();
        Sheet { imported: Imported { text, ..Imported::default() }, ids: HashMap::new() }
    }

    /// `name` or, if that is taken, `name-2` and so on.
    pub fn id(&mut self, name: &str) -> String {
        let name = Some(one_line(name)).filter(|name| !name.is_empty()).unwrap_or("unnamed".into());
        let mut id = name.clone();
        while self.ids.contains_key(&id) {
            let uses = self.ids.entry(name.clone()).or_default();
            *uses += 1;
            id = format!("{name}-{uses}");
        }
        self.ids.insert(id.clone(), 1);
        id
    }

    pub fn leave_out(&mut self, what: &str, why: &str) {
        let message = one_line(&format!("{what}: {why}"));
        self.imported.text.extend(["\n# Left out: ", &message, "\n"]);
        self.imported.left_out.push(message);
    }

    pub fn note(&mut self, table: &mut Table, id: &str, note: &str) {
        table.comment(&format!("Note: {note}"));
        self.imported.notes.push(one_line(&format!("`{id}`: {note}")));
    }

    pub fn ignore(&mut self, table: &Table) {
        self.imported.text += &table.render("ignore", None);
    }

    pub fn rule(&mut self, id: &str, table: &Table) {
        self.imported.text += &table.render("rule", Some(id));
        self.imported.rules += 1;
    }

    /// Adds a signature with those of `patterns` that can be carried over, and tells if any could.
    /// `describe` sets its other keys, given the names of its captures.
    pub fn signature(
        &mut self,
        id: &str,
        patterns: Patterns,
        describe: impl FnOnce(&mut Sheet, &mut Table, &[String]),
    ) -> bool {
        let Patterns { sources, literal, ignore_case, span_lines } = patterns;
        let more_lines = if span_lines { MAX_LINES as u16 - 1 } else { 0 };
        let syntax = Syntax { literal, ignore_case, more_lines, ..Syntax::default() };
        let (count, mut kept) = (sources.len(), Vec::new());
        if count == 0 {
            self.leave_out(&format!("`{id}`"), "it has no pattern");
        }
        for (source, number) in sources.into_iter().zip(1..) {
            match source.and_then(|source| Ok((parse(&source, syntax)?, source))) {
                Ok(pattern) => kept.push(pattern),
                Err(why) if count == 1 => self.leave_out(&format!("`{id}`"), &why),
                Err(why) => self.leave_out(&format!("pattern {number} of `{id}`"), &why),
            }
        }
        if kept.is_empty() {
            return false;
        }
        let (parsed, sources): (Vec<_>, Vec<_>) = kept.into_iter().unzip();

        let mut table = Table::default();
        table.list(if literal { "literal" } else { "regex" }, &sources);
        if ignore_case {
            table.set("ignore_case", true);
        }
        let lenient = |source| Pattern::parse(source, Syntax { escaped_quotes: true, ..syntax });
        let mut pairs = parsed.iter().zip(&sources);
        if !pairs
            .all(|(exact, source)| lenient(source).is_ok_and(|p| p.essence() == exact.essence()))
        {
            table.set("exact_quotes", true);
        }
        if span_lines {
            self.span(&mut table, id, &parsed);
        }
        let groups = parsed.iter().flat_map(Pattern::groups);
        describe(self, &mut table, &groups.map(|(_, name)| name).collect::<Vec<_>>());
        if parsed.iter().any(Pattern::matches_every_line) {
            table.text("allow", "every-line");
        }
        self.checked(id, &table)
    }

    /// Adds a signature's table if the loader takes it.
    pub fn checked(&mut self, id: &str, table: &Table) -> bool {
        let text = table.render("signature", Some(id));
        let mut builder = SignatureSet::builder();
        builder.add_text("imported.toml", &text);
        if let Some(error) = builder.review().1.errors().next() {
            self.leave_out(&format!("`{id}`"), error);
            return false;
        }
        self.imported.text += &text;
        self.imported.signatures += 1;
        true
    }

    fn span(&mut self, table: &mut Table, id: &str, patterns: &[Pattern]) {
        let most = patterns.iter().try_fold(0, |most, p| Some(p.most_line_breaks()?.max(most)));
        let lines =
            most.map_or(OPEN_SPAN, |breaks| breaks.saturating_add(1).min(MAX_LINES as usize));
        if most != Some(lines - 1) {
            self.note(
                table,
                id,
                &format!("a match is found only if it spans at most {lines} lines"),
            );
        }
        if lines > 1 {
            table.set("lines", lines);
        }
    }

    pub fn finish(self) -> Result<Imported, Error> {
        match self.imported {
            Imported { signatures: 0, left_out, .. } if left_out.is_empty() => Err(Error::Empty),
            Imported { signatures: 0, left_out, .. } => Err(Error::NothingLeft(left_out)),
            imported => Ok(imported),
        }
    }
}

fn parse(source: &str, syntax: Syntax) -> Result<Pattern, String> {
    if source.is_empty() {
        return Err("its pattern is empty".into());
    }
    match Pattern::parse(source, syntax) {
        Ok(pattern) if pattern.matches_no_line() => Err(format!("`{source}` can match no line")),
        Ok(pattern) => Ok(pattern),
        Err(error) => Err(format!("{error}, in `{source}`")),
    }
}
