//! The signatures and plugins that the arguments and `sigsift.toml` ask for.
//!
//! A command flattens [`Args`] into its own, and calls [`Args::config`] and then [`Args::load`].

pub mod find;
mod options;
pub mod remote;

use std::path::{Path, PathBuf};

use sigsift_host::Plugin;
use sigsift_signatures::{Builder, SignatureSet};

use crate::config::{self, Config, is_builtin};
use crate::output;
pub use find::is_shipped;
use find::{Found, Origin};
use remote::{Remote, is_remote};

/// Given none of these, sigsift.toml decides, or else the built-in signatures and plugins are used.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "What to look for")]
#[group(skip)]
pub struct Args {
    /// A signature file (.toml, or .txt with one regex a line), a folder of them, a link, or `builtin`
    #[arg(short, long, value_name = "PATH")]
    pub signatures: Vec<PathBuf>,

    /// A regex to look for
    #[arg(short = 'e', long, value_name = "REGEX", allow_hyphen_values = true)]
    pub regexp: Vec<String>,

    /// Let the patterns of -e match in any letter case
    #[arg(short, long, requires = "regexp")]
    ignore_case: bool,

    /// Take the patterns of -e as plain text
    #[arg(short = 'F', long, requires = "regexp")]
    fixed_strings: bool,

    /// A plugin's .wasm file, a folder of them, LINK#sha256=HEX, or `builtin`
    #[arg(short, long, value_name = "PLUGIN")]
    pub plugin: Vec<PathBuf>,

    /// The file of signatures, plugins and defaults [default: sigsift.toml, if there is one]
    #[arg(long, value_name = "PATH")]
    pub config: Option<PathBuf>,

    /// Do not read sigsift.toml
    #[arg(long, conflicts_with = "config")]
    pub no_config: bool,
}

pub struct Setup {
    pub signatures: SignatureSet,
    /// In the order in which their opinions count: as named, and the shipped ones last.
    pub plugins: Vec<Plugin>,
}

impl Args {
    /// The configuration that applies, which is empty if there is no file.
    pub fn config(&self) -> anyhow::Result<Config> {
        let here = Path::new(config::FILE);
        match &self.config {
            Some(link) if is_remote(link) => {
                let file = Remote::default().file(link)?;
                Config::parse(Path::new(&file.name), file.text()?)
            }
            Some(path) => Config::read(path),
            // A link that leads nowhere is an error, and no reason to scan without its pins.
            None if !self.no_config && here.symlink_metadata().is_ok() => Config::read(here),
            None => Ok(Config::default()),
        }
    }

    /// Loads and checks everything, so that a scan that starts has no mistake left to find.
    pub fn load(&self, config: &Config) -> anyhow::Result<Setup> {
        self.load_with(config, None)
    }

    /// As [`Args::load`], with the same plugins, but with the signatures at `instead`.
    pub fn load_with(&self, config: &Config, instead: Option<&[PathBuf]>) -> anyhow::Result<Setup> {
        let (builder, found) = self.sources_with(config, instead, Err)?;
        let signatures = builder.build()?;
        warn_of_idle(&found, &signatures);
        Ok(Setup { signatures, plugins: found.into_iter().map(|found| found.plugin).collect() })
    }

    /// The plugins, and all the sources of signatures. `refuse` takes a mistake in the plugins,
    /// and decides whether to go on without them.
    pub fn sources(
        &self,
        config: &Config,
        refuse: impl FnOnce(anyhow::Error) -> anyhow::Result<()>,
    ) -> anyhow::Result<(Builder, Vec<Found>)> {
        self.sources_with(config, None, refuse)
    }

    fn sources_with(
        &self,
        config: &Config,
        instead: Option<&[PathBuf]>,
        refuse: impl FnOnce(anyhow::Error) -> anyhow::Result<()>,
    ) -> anyhow::Result<(Builder, Vec<Found>)> {
        let names_signatures = !(self.signatures.is_empty() && self.regexp.is_empty());
        let names_any = names_signatures || !self.plugin.is_empty();
        let signatures = if names_signatures { &self.signatures } else { &config.signatures };
        let paths = if names_any { &self.plugin } else { &config.plugins };
        let lacks_signatures = signatures.is_empty() && self.regexp.is_empty();

        let with_shipped = signatures.iter().chain(paths).any(|path| is_builtin(path))
            || lacks_signatures && paths.is_empty();
        let remote = Remote::default();
        // The file's tables may be meant for plugins that the command line has set aside.
        let is_set_aside = names_any && (self.plugin.is_empty() || !config.plugins.is_empty());
        let found = find::plugins(paths, with_shipped, config, &remote).and_then(|found| {
            options::check_names(config, &found, is_set_aside)?;
            options::apply(config, found)
        });
        let found = found.or_else(|error| refuse(error).map(|()| Vec::new()))?;

        let mut builder = SignatureSet::builder();
        // A plugin that subscribes to signatures would be idle without any.
        let subscribes = |found: &Found| !found.plugin.manifest().subscribe.is_empty();
        if instead.is_none()
            && lacks_signatures
            && (paths.is_empty() || found.iter().any(subscribes))
        {
            add_builtin(&mut builder);
        }
        for path in instead.unwrap_or(signatures) {
            if is_builtin(path) {
                add_builtin(&mut builder);
            } else if is_remote(path) {
                for file in remote.signature_files(path)? {
                    builder.add_text(&file.name, file.text()?);
                }
            } else {
                builder.add_path(path);
            }
        }
        for regex in self.regexp.iter().filter(|_| instead.is_none()) {
            builder.add_expression(&self.expression(regex));
        }
        for Found { plugin, .. } in &found {
            builder.add_plugin(plugin.name(), &plugin.manifest().text);
        }
        Ok((builder, found))
    }

    /// The flags become part of the regex, and so of the id of stored results.
    fn expression(&self, pattern: &str) -> String {
        let regex = if self.fixed_strings { regex::escape(pattern) } else { pattern.to_owned() };
        // An empty pattern stays empty, to be refused.
        if self.ignore_case && !regex.is_empty() { format!("(?i){regex}") } else { regex }
    }
}

/// Warns of each subscription that fits no signature, and counts them.
pub fn warn_of_idle(found: &[Found], signatures: &SignatureSet) -> usize {
    let mut count = 0;
    for Found { plugin, .. } in found.iter().filter(|found| found.origin != Origin::Shipped) {
        let (name, ids) = (plugin.name(), signatures.iter().map(|s| s.id.as_str()));
        for id in plugin.manifest().unmatched(ids) {
            output::warn(&format!("plugin {name} subscribes to `{id}`, which fits no signature"));
            count += 1;
        }
    }
    count
}

pub fn add_builtin(builder: &mut Builder) {
    for (name, text) in sigsift_corpus::SIGNATURES {
        builder.add_text(name, text);
    }
}
