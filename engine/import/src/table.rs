//! Writes a TOML table as a person would.

use toml_writer::{ToTomlValue, TomlStringBuilder};

use crate::words::one_line;

/// One table of the file, with the comments above it.
#[derive(Default)]
pub(crate) struct Table {
    comments: String,
    keys: String,
}

impl Table {
    pub fn comment(&mut self, text: &str) -> &mut Table {
        self.comments.extend(["# ", &one_line(text), "\n"]);
        self
    }

    /// Sets a key to a number or a boolean.
    pub fn set(&mut self, key: &str, value: impl ToString) -> &mut Table {
        self.keys.extend([key, " = ", &value.to_string(), "\n"]);
        self
    }

    pub fn text(&mut self, key: &str, value: &str) -> &mut Table {
        self.list(key, &[value])
    }

    /// Sets a key to a list, unless that is empty.
    pub fn list(&mut self, key: &str, values: &[impl AsRef<str>]) -> &mut Table {
        let values: Vec<_> = values.iter().map(|value| quoted(value.as_ref())).collect();
        match &values[..] {
            [] => self,
            [only] => self.set(key, only),
            _ if values.concat().len() < 70 => self.set(key, format!("[{}]", values.join(", "))),
            _ => self.set(key, format!("[\n    {},\n]", values.join(",\n    "))),
        }
    }

    /// Sets the summary to `text`, in which braces are not to stand for captures.
    pub fn summary(&mut self, text: &str) -> &mut Table {
        let summary = sigsift_signatures::plain_summary(&one_line(text));
        self.list("summary", Some(summary).filter(|summary| !summary.is_empty()).as_slice())
    }

    pub fn render(&self, kind: &str, id: Option<&str>) -> String {
        let id = id.map(|id| format!("id = {}\n", quoted(id))).unwrap_or_default();
        format!("\n{}[[{kind}]]\n{id}{}", self.comments, self.keys)
    }
}

/// Single quotes where they will do, so that no backslash is doubled.
fn quoted(text: &str) -> String {
    let string = TomlStringBuilder::new(text);
    let literal = string.as_literal().or_else(|| string.as_ml_literal());
    literal.unwrap_or_else(|| string.as_basic()).to_toml_value()
}
