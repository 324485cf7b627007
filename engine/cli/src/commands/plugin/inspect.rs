//! `sigsift plugin inspect`

use std::path::PathBuf;

use anyhow::Result;
use sigsift_host::{Cache, INTERFACE_VERSION, Plugin};
use sigsift_report::terminal::style::{DIM, Inert};

use super::signatures;
use crate::Status;
use crate::commands::say;

/// Show what a plugin asks for, without running it
#[derive(clap::Args)]
pub struct Args {
    /// The plugin's .wasm file
    file: PathBuf,
}

pub fn run(args: Args) -> Result<Status> {
    let plugin = Plugin::from_file(&args.file, &Cache::disabled())?;
    let manifest = plugin.manifest();
    let signatures = signatures(manifest)?;
    let prefix = format!("{}/", manifest.name);
    let own = signatures.iter().map(|signature| signature.id.as_str());
    let own: Vec<_> = own.filter(|id| id.starts_with(&prefix)).collect();
    let context = manifest.context;
    let rows = [
        ("name", manifest.name.clone()),
        ("version", manifest.version.clone()),
        ("owner", manifest.owner.clone().unwrap_or_default()),
        ("description", manifest.description.clone().unwrap_or_default()),
        // A plugin of any other version does not load, and the error names its version.
        ("interface", format!("sigsift:plugin@{INTERFACE_VERSION}")),
        ("sha256", plugin.sha256().to_owned()),
        ("subscribes", manifest.subscribe.join(", ")),
        ("signatures", own.join(", ")),
        ("jobs", manifest.jobs.as_ref().map_or("all", |jobs| jobs.as_str()).to_owned()),
        ("context", format!("{} lines before, {} after", context.before, context.after)),
    ];
    for (name, value) in rows.iter().filter(|(_, value)| !value.is_empty()) {
        say(format_args!("{DIM}{name:12}{DIM:#} {}", Inert(value)))?;
    }
    say(format_args!("\n{DIM}plugin.toml{DIM:#}"))?;
    for line in manifest.text.lines() {
        say(format_args!("{}", format!("    {}", Inert(line)).trim_end()))?;
    }
    Ok(Status::Complete)
}
