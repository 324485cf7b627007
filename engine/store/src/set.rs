//! The name of all that decides what a run's result is.

use std::fmt;

use sha2::{Digest, Sha256};

/// Goes up with each release that gives another result for the same logs and signatures.
const SEMANTICS: &str = "2";

/// Stands for the signatures, plugins and options that made some results.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SetId(pub(crate) String);

impl SetId {
    /// The id of a set with these ingredients, each of which is a kind and a text.
    pub fn of<'a>(ingredients: impl Iterator<Item = (&'a str, &'a str)>) -> SetId {
        SetId(digest(ingredients.flat_map(|(kind, text)| [kind, text]).chain([SEMANTICS])))
    }

    pub(crate) fn is_spelt(name: &str) -> bool {
        name.len() == 16 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// Sixteen hexadecimal digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(crate) fn digest<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash = Sha256::new();
    for text in texts {
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    hex::encode(&hash.finalize()[..8])
}
