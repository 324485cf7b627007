//! `sigsift plugin`: the author's tools.

mod build;
mod cases;
mod inspect;
mod language;
mod new;
mod test;
mod transcript;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use sigsift_host::Manifest;
use sigsift_signatures::SignatureSet;

use crate::{Status, setup};

/// Write, build and test a plugin
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    New(new::Args),
    Build(build::Args),
    Test(test::Args),
    Inspect(inspect::Args),
}

pub fn run(args: Args) -> Result<Status> {
    match args.command {
        Command::New(args) => new::run(args),
        Command::Build(args) => build::run(args),
        Command::Test(args) => test::run(args),
        Command::Inspect(args) => inspect::run(args),
    }
}

/// The built-in signatures, and those that a plugin brings.
fn signatures(manifest: &Manifest) -> Result<SignatureSet> {
    let mut builder = SignatureSet::builder();
    setup::add_builtin(&mut builder);
    builder.add_plugin(&manifest.name, &manifest.text);
    Ok(builder.build()?)
}

/// The text of a file, without what editors and Git add to it on Windows.
fn read(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path);
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Leaves a file alone if it has this content, so that compilers do not take it for changed.
fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == content.as_ref()) {
        return Ok(());
    }
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))
}
