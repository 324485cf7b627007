//! `sigsift cache`

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use sigsift_gcs::{Options, Usage};
use sigsift_report::terminal::style::{DIM, Inert};
use sigsift_report::words::plural;

use super::say;
use crate::Status;

/// Show or clear the cache of downloads and compiled plugins
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::Subcommand)]
enum Action {
    /// Show where the cache is, and what it holds (the default)
    Show,
    /// Remove what the cache holds. Scans that are running come to no harm
    Clear,
}

pub fn run(args: Args) -> Result<Status> {
    let clear = args.action == Some(Action::Clear);
    let cache = Options::from_env()?.cache.context("there is no cache, as HOME is not set")?;
    let report = |name: &str, folder: &Path, usage: io::Result<Usage>, limit: &str| {
        let Usage { files, bytes } = usage.with_context(|| {
            format!("cannot {} {}", if clear { "clear" } else { "read" }, folder.display())
        })?;
        let (files, bytes) = (plural(files, "file"), ByteSize(bytes));
        let held = match clear {
            true => format!("removed {files}, {bytes}, from"),
            false => format!("{files}, {bytes}{limit}, in"),
        };
        say(format_args!("{DIM}{name:10}{DIM:#} {held} {}", Inert(&folder.to_string_lossy())))
    };
    let downloads = if clear { cache.clear() } else { cache.usage() };
    report("downloads", &cache.folder, downloads, &format!(" of {}", ByteSize(cache.capacity)))?;
    let folder = cache.folder.with_file_name("plugins");
    report("plugins", &folder, plugins(&folder, clear), "")?;
    Ok(Status::Complete)
}

fn plugins(folder: &Path, clear: bool) -> io::Result<Usage> {
    let mut usage = Usage::default();
    let mut visit = |entry: io::Result<fs::DirEntry>| {
        let (path, file) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?)))?;
        if file.is_file() {
            usage = Usage { files: usage.files + 1, bytes: usage.bytes + file.len() };
            if clear {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    };
    // The folder may not exist yet, and a scan may remove an entry at any moment.
    let unless_absent = |outcome: io::Result<()>| match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    };
    let entries = fs::read_dir(folder);
    unless_absent(entries.and_then(|mut all| all.try_for_each(|it| unless_absent(visit(it)))))?;
    Ok(usage)
}
