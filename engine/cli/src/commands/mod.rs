//! One module for each subcommand.

pub mod bench;
pub mod cache;
pub mod check;
pub mod completions;
pub mod explain;
pub mod import;
pub mod job;
pub mod plugin;
pub mod report;
pub mod scan;
pub mod schema;

use std::fmt;
use std::io::{self, Write};

use anyhow::Context;

/// Prints a line. A closed pipe is no reason to stop: the work goes on, and the status tells how it fared.
fn say(line: fmt::Arguments) -> anyhow::Result<()> {
    match writeln!(anstream::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
