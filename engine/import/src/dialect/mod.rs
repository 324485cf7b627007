//! Rewrites Go's and Java's regexes in the syntax of signatures.
//!
//! Most of the three is the same. What needs care is text that all of them accept, and read
//! differently: `a*+`, `\<`, `[a&&b]`, `\p{Alpha}`, `(?U)`.

mod lexer;
mod possessive;
#[cfg(test)]
mod tests;

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Go,
    Java,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// One character or class.
    Atom,
    Repeat,
    /// The start of a group that captures.
    Capture,
    Open,
    Close,
    Flags,
    Or,
    Anchor,
}

type Token = (Kind, String);
type Result<T> = std::result::Result<T, String>;

/// A regex in the syntax of signatures.
pub(crate) struct Translated(Vec<Token>);

impl fmt::Display for Translated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(_, text)| f.write_str(text))
    }
}

impl Translated {
    /// Gives the reason if `source` has something that signatures lack. Mistakes that are common
    /// to the dialects are left for the parser of signatures to find.
    pub fn new(source: &str, dialect: Dialect) -> Result<Translated> {
        if source.is_empty() {
            return Err("its pattern is empty".into());
        }
        let tokens = lexer::tokens(source, dialect).and_then(possessive::remove);
        tokens.map(Translated).map_err(|why| format!("{why}, in `{source}`"))
    }

    /// Names each group for whose number `name` gives a name.
    pub fn name_groups(&mut self, name: impl Fn(usize) -> Option<String>) {
        let groups = self.0.iter_mut().filter(|(kind, _)| *kind == Kind::Capture);
        for ((_, text), number) in groups.zip(1..) {
            if let Some(name) = name(number) {
                *text = format!("(?<{name}>");
            }
        }
    }

    pub fn has_text_anchor(&self) -> bool {
        self.0.iter().any(|(_, text)| text == r"\A" || text == r"\z")
    }

    /// A regex that finds the lines which this one matches as a whole.
    pub fn whole_line(mut self) -> String {
        let mut depth = 0;
        let has_branches = self.0.iter().any(|(kind, _)| {
            depth += i32::from(matches!(kind, Kind::Capture | Kind::Open));
            depth -= i32::from(*kind == Kind::Close);
            *kind == Kind::Or && depth == 0
        });
        if has_branches {
            return format!("^(?:{self})$");
        }
        let [start, end] = self.unpad();
        let text = self.to_string();
        let is_bare = |token: Option<&Token>, anchor| token.is_none_or(|(_, text)| text != anchor);
        let start = if !start && is_bare(self.0.first(), "^") { "^" } else { "" };
        let end = if !end && is_bare(self.0.last(), "$") { "$" } else { "" };
        format!("{start}{text}{end}")
    }

    /// The regex without the `.*` at its ends, which a search does not need.
    pub fn unpadded(mut self) -> String {
        self.unpad();
        self.to_string()
    }

    /// Drops a `.*` at the start and at the end, and tells of each if it was there.
    fn unpad(&mut self) -> [bool; 2] {
        let tokens = &mut self.0;
        let is_padding = |at: &[Token]| matches!(at, [(_, dot), (_, star)] if dot == "." && (star == "*" || star == "*?"));
        // Padding decides which of several matches a group captures.
        if tokens.iter().any(|(kind, _)| *kind == Kind::Capture) {
            return [false; 2];
        }
        let first = tokens.iter().take_while(|(kind, _)| *kind == Kind::Flags).count();
        let start = tokens.len() > first + 2 && is_padding(&tokens[first..first + 2]);
        tokens.drain(first..first + 2 * usize::from(start));
        let end = tokens.len() > first + 2 && is_padding(&tokens[tokens.len() - 2..]);
        tokens.truncate(tokens.len() - 2 * usize::from(end));
        [start, end]
    }
}
