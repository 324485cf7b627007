//! Turns the rules of other log classifiers into a signature file that reaches the same verdicts.
//!
//! ```
//! let rules = "[[rule]]\nname = 'Out of memory'\npattern = '^Killed process (.+)'";
//! let imported = sigsift_import::pytorch(rules.as_bytes())?;
//!
//! assert!(imported.text.contains("id = 'out-of-memory'"));
//! assert!(imported.left_out.is_empty());
//! # Ok::<(), sigsift_import::Error>(())
//! ```

mod cel;
mod dialect;
mod hive;
mod jenkins;
mod pytorch;
mod sheet;
mod sippy;
mod table;
mod words;

pub use hive::hive;
pub use jenkins::jenkins;
pub use pytorch::pytorch;
pub use sippy::sippy;

/// The most rules that a message should name. It counts the others.
pub const MAX_NAMED: usize = 20;

/// A signature file, and how it differs from its source. Its comments say the same.
#[derive(Debug, Default)]
pub struct Imported {
    /// The file.
    pub text: String,
    /// The number of its signatures.
    pub signatures: usize,
    /// The number of its rules.
    pub rules: usize,
    /// Each rule or pattern that could not be carried over, with the reason.
    pub left_out: Vec<String>,
    /// Each rule that was carried over with a limit that it did not have.
    pub notes: Vec<String>,
}

/// Why nothing could be imported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The bytes are not text.
    #[error("it is not UTF-8 text")]
    Encoding,
    /// The text is not in the format.
    #[error("it is not {expected}: {why}")]
    Format {
        /// What it was taken for.
        expected: &'static str,
        /// What the parser said.
        why: String,
    },
    /// It has no rules.
    #[error("it holds no rule")]
    Empty,
    /// All of its rules were left out, for these reasons.
    #[error("none of its rules can be carried over:\n  {}", first_of(.0))]
    NothingLeft(Vec<String>),
}

impl Error {
    fn format(expected: &'static str, why: impl ToString) -> Error {
        Error::Format { expected, why: why.to_string().trim_end().into() }
    }
}

fn first_of(reasons: &[String]) -> String {
    let (named, rest) = reasons.split_at(reasons.len().min(MAX_NAMED));
    let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
    [named, more.as_slice()].concat().join("\n  ")
}

fn decode(bytes: &[u8]) -> Result<String, Error> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if text.trim().is_empty() => Err(Error::Empty),
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        _ => Err(Error::Encoding),
    }
}
