//! A scan's arguments, read by its own parser and spelt again for a pod.

use std::path::{Component, Path};

use anyhow::{Context, bail, ensure};
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use jiff::Timestamp;
use sigsift_input::{Globs, check_link, full_name};
use sigsift_signatures::SignatureSet;

use super::manifest::VOLUME;
use crate::commands::scan;
use crate::config::is_builtin;
use crate::setup::find::split_pin;
use crate::setup::remote::is_remote;
use crate::{Cli, inputs};

const FOR_REPORT: &str = "a shard sees only some runs; give it to `sigsift report`";

const REFUSED: [(&str, &str); 6] = [
    ("shard", "each pod gets its own from --shards"),
    ("dry-run", "run `sigsift scan --dry-run` here"),
    ("max-download", "each shard and retry could download that much; see the size with --dry-run"),
    ("html", FOR_REPORT),
    ("split", FOR_REPORT),
    ("fail-on", FOR_REPORT),
];

#[derive(Clone)]
pub struct Scan {
    /// By long name. A flag has no value.
    options: Vec<(String, Option<String>)>,
    inputs: Vec<String>,
}

impl Scan {
    pub fn parse(words: &[String]) -> Scan {
        let (command, matches) = read(words);
        let mut scan = Scan { options: Vec::new(), inputs: Vec::new() };
        for arg in command.get_arguments() {
            let id = arg.get_id().as_str();
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            for value in matches.get_raw(id).into_iter().flatten() {
                let value = value.to_string_lossy().into_owned();
                let takes_value = arg.get_action().takes_values();
                match arg.get_long() {
                    Some(long) => scan.options.push((long.into(), takes_value.then_some(value))),
                    None => scan.inputs.push(value),
                }
            }
        }
        scan
    }

    /// In a form in which no value can be taken for an option.
    pub fn words(&self) -> Vec<String> {
        let options = self.options.iter().map(|(name, value)| match value {
            Some(value) => format!("--{name}={value}"),
            None => format!("--{name}"),
        });
        options.chain(["--".into()]).chain(self.inputs.iter().cloned()).collect()
    }

    pub fn to_args(&self) -> anyhow::Result<scan::Args> {
        Ok(scan::Args::from_arg_matches(&read(&self.words()).1)?)
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.iter().any(|(name, _)| name == option)
    }

    fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        let given = self.options.iter().filter(move |(name, _)| name == option);
        given.filter_map(|(_, value)| value.as_deref())
    }

    /// The same scan with ages counted back from `now`. A window with no end ends then, or a shard
    /// that starts late would have a longer one.
    pub fn as_of(&self, now: Timestamp) -> anyhow::Result<Scan> {
        let mut scan = self.clone();
        for (name, value) in &mut scan.options {
            let time = value.as_ref().filter(|_| name == "since" || name == "until");
            if let Some(time) = time.and_then(|text| inputs::time::age(text, now)) {
                *value = Some(time.to_string());
            }
        }
        if scan.has("since") && !scan.has("until") {
            let at = scan.options.iter().take_while(|(name, _)| name != "since").count();
            scan.options.insert(at + 1, ("until".into(), Some(now.to_string())));
        }
        inputs::Args::from_arg_matches(&read(&scan.words()).1)?.filter.selection()?;
        Ok(scan)
    }

    /// Finds what would fail or be lost in a pod, as far as that takes no network.
    pub fn check(&self, has_volume: bool) -> anyhow::Result<()> {
        if let Some((name, why)) = REFUSED.iter().find(|(name, _)| self.has(name)) {
            bail!("a Job's scan cannot have --{name}: {why}");
        }
        let output = self.values("output").next().unwrap_or_default();
        let path = Path::new(VOLUME).join(output);
        let is_in_volume = path.starts_with(VOLUME)
            && !path.components().any(|part| part == Component::ParentDir)
            && !output.is_empty()
            && !output.contains("://");
        ensure!(
            full_name(Path::new(output)).starts_with("gs://") || has_volume && is_in_volume,
            "the results would be lost with the pods; give the scan `-o gs://BUCKET/PATH`, or give \
             the job --volume CLAIM and the scan `-o FOLDER` within {VOLUME}"
        );
        check_link(Path::new(output)).with_context(|| format!("-o {output}"))?;

        ensure!(!self.inputs.iter().any(|input| input == "-"), "a pod has no standard input");
        let setup = ["signatures", "plugin", "config"].into_iter().flat_map(|it| self.values(it));
        let setup = setup.map(Path::new).filter(|path| !is_builtin(path));
        for path in self.inputs.iter().map(Path::new).chain(setup) {
            check_link(path).with_context(|| format!("cannot read {}", full_name(path)))?;
            // An absolute path can be in the image.
            ensure!(
                has_volume || is_remote(path) || path.has_root(),
                "the pods will not have {}; put it in a bucket, or in a volume that --volume names",
                path.display()
            );
        }

        // The pin can also be in a sigsift.toml that only the pods can read.
        let may_have_config = self.has("config") || has_volume && !self.has("no-config");
        for link in self.values("plugin").filter(|link| is_remote(Path::new(link))) {
            let (link, pin) = split_pin(link)?;
            ensure!(
                pin.is_some() || may_have_config,
                "{}: a remote plugin needs a pin; add #sha256=HEX to the link. \
                 `sigsift plugin inspect FILE` shows it for a copy that you trust",
                full_name(Path::new(link))
            );
        }

        for option in ["include", "exclude"] {
            let globs = Vec::from_iter(self.values(option).map(String::from));
            Globs::new(&globs).with_context(|| format!("--{option}"))?;
        }
        if self.has("regexp") && !self.has("fixed-strings") {
            let mut builder = SignatureSet::builder();
            for regex in self.values("regexp") {
                builder.add_expression(regex);
            }
            builder.build()?;
        }
        Ok(())
    }
}

/// A mistake ends the program, just as it would end `sigsift scan`.
fn read(words: &[String]) -> (clap::Command, ArgMatches) {
    let command = Cli::command().find_subcommand("scan").expect("it is a subcommand").clone();
    let command = command.bin_name("sigsift job [OPTIONS] --").no_binary_name(true);
    (command.clone(), command.get_matches_from(words))
}
