//! `sigsift import`

use std::io::Read;
use std::path::PathBuf;
use std::{fs, io};

use anyhow::Context;
use sigsift_import::MAX_NAMED;
use sigsift_report::words::plural;

use crate::Status;
use crate::output;

/// Print another tool's rules as a signature file
#[derive(clap::Args)]
pub struct Args {
    /// The tool that owns the format
    #[arg(value_enum, ignore_case = true)]
    tool: Tool,

    /// Its rules, or - for standard input
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tool {
    /// The ruleset.toml of PyTorch's log classifier
    Pytorch,
    /// The JSON of Sippy's /api/jobs/symptoms
    Sippy,
    /// Hive's ConfigMap install-log-regexes
    Hive,
    /// The build-failure-analyzer.xml of Jenkins
    Jenkins,
}

pub fn run(Args { tool, file }: Args) -> anyhow::Result<Status> {
    let mut bytes = Vec::new();
    let read = match file.as_os_str() == "-" {
        true => io::stdin().read_to_end(&mut bytes),
        false => fs::File::open(&file).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.with_context(|| format!("cannot read {}", file.display()))?;
    let import = match tool {
        Tool::Pytorch => sigsift_import::pytorch,
        Tool::Sippy => sigsift_import::sippy,
        Tool::Hive => sigsift_import::hive,
        Tool::Jenkins => sigsift_import::jenkins,
    };
    let imported = import(&bytes).with_context(|| format!("cannot import {}", file.display()))?;
    output::print(&imported.text)?;

    let left_out = imported.left_out.iter().map(|why| format!("left out {why}"));
    let mut warnings = left_out.chain(imported.notes);
    warnings.by_ref().take(MAX_NAMED).for_each(|warning| output::warn(&warning));
    if let more @ 1.. = warnings.count() {
        output::warn(&format!("and {more} more, which the comments of the printed file name"));
    }
    output::tell(format_args!(
        "imported {} and {}; {} left out",
        plural(imported.signatures, "signature"),
        plural(imported.rules, "rule"),
        imported.left_out.len()
    ));
    Ok(if imported.left_out.is_empty() { Status::Complete } else { Status::Incomplete })
}
