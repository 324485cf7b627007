//! `plugin.toml`.

use std::collections::HashSet;

use globset::{Glob, GlobSet};
use regex::Regex;
use serde::Deserialize;

use crate::Invalid;

/// The scan keeps this many lines at hand for every block, so it cannot be left to the plugin.
const MAX_CONTEXT: usize = 1000;

/// What a plugin says of itself.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// The name that all it says carries.
    pub name: String,
    /// The author's version of it.
    pub version: String,
    /// Who maintains it.
    pub owner: Option<String>,
    /// What it does, in a sentence.
    pub description: Option<String>,
    /// The ids, or globs of ids, of the signatures that it wants besides its own.
    pub subscribe: Vec<String>,
    /// Whether it leaves out those of them that name an owner.
    pub skip_owned: bool,
    /// The jobs that it wants, if not all.
    pub jobs: Option<Regex>,
    /// The lines that it wants around each hit.
    pub context: Context,
    /// Every setting that it has, with its default.
    pub settings: toml::Table,
    /// The whole of `plugin.toml`, whose `[[signature]]` tables this crate does not interpret.
    pub text: String,
    globs: GlobSet,
}

/// Numbers of lines around a hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Context {
    /// Above it.
    pub before: usize,
    /// Below it.
    pub after: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: String,
    version: String,
    owner: Option<String>,
    description: Option<String>,
    #[serde(default)]
    subscribe: Vec<String>,
    #[serde(default)]
    skip_owned: bool,
    jobs: Option<String>,
    #[serde(default)]
    context: Context,
    #[serde(default)]
    settings: toml::Table,
    #[serde(default)]
    signature: Vec<toml::Table>,
    #[serde(rename = "rule")]
    _rules: Option<serde::de::IgnoredAny>,
    #[serde(rename = "ignore")]
    _ignored: Option<serde::de::IgnoredAny>,
}

impl Manifest {
    /// Parses and checks the text of `plugin.toml`.
    pub fn parse(text: &str) -> Result<Manifest, Invalid> {
        fn wrong(message: impl ToString) -> Invalid {
            Invalid::Manifest(message.to_string().trim_end().to_owned())
        }

        // The parser would keep a CR inside a multi-line string.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let written: Written = toml::from_str(&text).map_err(wrong)?;
        let Written { name, subscribe, context, .. } = written;
        if !is_name(&name) {
            return Err(wrong(format!("the name {name:?} {NAME_RULE}")));
        }
        if subscribe.is_empty() && written.signature.is_empty() {
            return Err(wrong("the plugin would get no hits; add `subscribe` or a [[signature]]"));
        }
        if context.before.max(context.after) > MAX_CONTEXT {
            return Err(wrong(format!("`context` is limited to {MAX_CONTEXT} lines on each side")));
        }
        let globs: Result<Vec<_>, _> = subscribe.iter().map(|id| Glob::new(id)).collect();
        let jobs = written.jobs.as_deref().map(Regex::new).transpose();
        Ok(Manifest {
            globs: globs.and_then(GlobSet::new).map_err(|e| wrong(format!("`subscribe`: {e}")))?,
            jobs: jobs.map_err(|error| wrong(format!("`jobs`: {error}")))?,
            name,
            version: written.version,
            owner: written.owner,
            description: written.description,
            subscribe,
            skip_owned: written.skip_owned,
            context,
            settings: written.settings,
            text,
        })
    }

    /// Whether the plugin wants a signature's hits. It always wants its own, `<name>/<id>`.
    pub fn subscribes_to(&self, id: &str) -> bool {
        self.own_id(id).is_some() || self.globs.is_match(id)
    }

    /// The entries of `subscribe` that fit none of these ids.
    pub fn unmatched<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<&str> {
        let matched: HashSet<_> = ids.flat_map(|id| self.globs.matches(id)).collect();
        let entries = self.subscribe.iter().enumerate();
        entries.filter(|(n, _)| !matched.contains(n)).map(|(_, entry)| entry.as_str()).collect()
    }

    /// The id as the manifest spells it, if the signature is the plugin's own.
    pub(crate) fn own_id<'a>(&self, id: &'a str) -> Option<&'a str> {
        id.strip_prefix(&self.name)?.strip_prefix('/')
    }
}

pub(crate) const NAME_RULE: &str =
    "must be 1 to 100 letters, digits, `-`, `_` or `.`, and start with a letter or digit";

/// With no `/` in either half, no two plugins can make the same `<plugin>/<id>`.
pub(crate) fn is_name(name: &str) -> bool {
    name.len() <= 100
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "name = 'team'\nversion = '1'\n";

    #[test]
    fn bom_and_crlf_change_nothing() {
        let text = format!("\u{feff}{HEAD}subscribe = ['a']\n[settings]\nnote = '''\nx\ny'''\n");
        let manifest = Manifest::parse(&text.replace('\n', "\r\n")).unwrap();
        assert_eq!(manifest.name, "team");
        assert_eq!(manifest.settings["note"].as_str(), Some("x\ny"));
    }

    #[test]
    fn subscriptions_cover_globs_and_own_signatures() {
        let manifest = Manifest::parse(&format!("{HEAD}subscribe = ['oom', 'etcd-*']")).unwrap();
        for id in ["oom", "etcd-slow", "team/mine"] {
            assert!(manifest.subscribes_to(id), "{id}");
        }
        for id in ["oom-killed", "other/oom", "teams/mine", "team"] {
            assert!(!manifest.subscribes_to(id), "{id}");
        }
    }

    #[test]
    fn mistakes_are_refused_by_name() {
        for (text, cause) in [
            (format!("{HEAD}subscribes = ['a']"), "unknown field `subscribes`"),
            (format!("{HEAD}subscribe = ['a']\ncontext.above = 1"), "unknown field `above`"),
            (format!("{HEAD}subscribe = ['a']\ncontext.after = 1001"), "limited to 1000 lines"),
            (format!("{HEAD}subscribe = ['[a']"), "`subscribe`: "),
            (format!("{HEAD}subscribe = ['a']\njobs = '('"), "`jobs`: "),
            (HEAD.to_owned(), "would get no hits"),
            ("name = 'a/b'\nversion = '1'".to_owned(), "the name \"a/b\" must be"),
        ] {
            let message = Manifest::parse(&text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
