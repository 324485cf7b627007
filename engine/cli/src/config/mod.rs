//! `sigsift.toml`: a team's signatures, plugins and defaults.

mod values;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;
use sigsift_host::Limits;
pub use sigsift_signatures::CONFIG_FILE as FILE;
use sigsift_signatures::suggestion;
use toml::Spanned;

use crate::output::Format;
use crate::setup::remote::{self, is_remote};
pub use values::Sha256;
use values::{Bounded, Pattern};

/// The name that stands for what ships with sigsift, wherever a path could.
pub const BUILTIN: &str = "builtin";

/// A team's signatures, plugins and defaults. Paths are relative to the file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Signature files, folders of them, or `builtin`. `-s` and `-e` replace the list.
    pub signatures: Vec<PathBuf>,
    /// Plugins' .wasm files, folders of them, or `builtin`. `-s`, `-e` and `-p` replace the list.
    pub plugins: Vec<PathBuf>,
    /// How to run each plugin, by the name in its manifest.
    #[schemars(with = "BTreeMap<String, PluginOptions>")]
    #[serde(skip_serializing)]
    pub plugin: BTreeMap<Spanned<String>, PluginOptions>,
    /// Defaults for the options of `sigsift scan`.
    pub scan: ScanDefaults,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    text: String,
}

/// How to run one plugin.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PluginOptions {
    /// `false` leaves the plugin out.
    pub enabled: Option<bool>,
    /// The SHA-256 that its file must have.
    pub sha256: Option<Sha256>,
    /// A regex that a run's job must fit, besides any in the plugin's manifest.
    pub jobs: Option<Pattern>,
    /// What it may use.
    pub limits: Option<Limits>,
    /// Its settings, each of which replaces the default as a whole.
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    #[serde(skip_serializing)]
    pub settings: BTreeMap<Spanned<String>, toml::Value>,
}

/// Defaults for the options of `sigsift scan`.
// Masking is not among them: a file in a checkout must not be able to make a scan print secrets.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScanDefaults {
    /// How to print the results.
    pub format: Option<Format>,
    /// The lines to show above and below each hit.
    pub context: Option<Bounded<0, 1000>>,
    /// The threads to read and match with.
    pub threads: Option<Bounded<1, 1024>>,
}

impl ScanDefaults {
    /// The threads that `-j` asks for, or else the file, or else one for each core.
    pub fn threads(&self, asked: Option<u16>) -> std::num::NonZeroUsize {
        let threads = asked.or(self.threads.map(u16::from)).map(usize::from);
        threads.and_then(|n| n.try_into().ok()).unwrap_or(sigsift_scan::Options::default().threads)
    }
}

impl Config {
    /// Reads the file at `path`, and makes the paths in it relative to the current folder.
    pub fn read(path: &Path) -> anyhow::Result<Config> {
        let text =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        Config::parse(path, &text)
    }

    /// As [`Config::read`], given the text. `path` may be a link.
    pub fn parse(path: &Path, text: &str) -> anyhow::Result<Config> {
        // The parser would keep a CR inside a multi-line string.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let source = Config { path: path.to_owned(), text, ..Config::default() };
        let mut config: Config = toml::from_str(&source.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            anyhow!(
                "{}: {}",
                source.place(span.clone()),
                reword(&error, source.text.get(..span.start).unwrap_or_default())
            )
        })?;
        let folder = path.parent().unwrap_or(path);
        for named in config.signatures.iter_mut().chain(&mut config.plugins) {
            if !is_builtin(named) && !is_remote(named) {
                *named = match is_remote(path) {
                    true => remote::beside(&path.to_string_lossy(), named),
                    false => folder.join(&named),
                };
            }
        }
        Ok(Config { path: source.path, text: source.text, ..config })
    }

    /// `file:line` of something in the file.
    pub fn place(&self, span: Range<usize>) -> String {
        let above = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        format!("{}:{}", self.path.display(), above + 1)
    }
}

pub fn is_builtin(path: &Path) -> bool {
    path.as_os_str() == BUILTIN
}

/// Serde gives its findings only as prose, in its own terms. `before` is the text up to the mistake.
fn reword(error: &toml::de::Error, before: &str) -> String {
    let message = error.message();
    if message.starts_with("unknown field `signature`") && before.trim_end().ends_with("[[") {
        return "signatures go in a file of their own; name it in `signatures = [\"FILE\"]`".into();
    }
    if message.ends_with("expected a sequence") {
        return "this takes a list, so put the value in `[` and `]`".into();
    }
    let unknown = [("unknown field `", "key"), ("unknown variant `", "value")];
    let reworded = unknown.into_iter().find_map(|(start, noun)| {
        let (word, known) = message.strip_prefix(start)?.rsplit_once("`, expected ")?;
        let advice = suggestion(word, &Vec::from_iter(known.split('`').skip(1).step_by(2)));
        Some(format!("unknown {noun} `{}`; {advice}", word.escape_debug()))
    });
    reworded.unwrap_or_else(|| message.to_owned())
}
