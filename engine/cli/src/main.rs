//! The `sigsift` command: arguments and printing.

mod commands;
mod config;
mod inputs;
mod output;
mod results;
mod setup;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use sigsift_signatures::Diagnostics;

/// Scans allocate much and briefly, on many threads, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  sigsift scan logs/                            What broke, by the built-in signatures
  sigsift scan logs/ -e 'timed out' --hits      Each line that matches a regex
  sigsift scan gs://BUCKET/logs/JOB --since 2d  How often each fault hit a job, and since when
  sigsift explain LINK-TO-A-PROW-RUN            Why one run failed";

/// Tells which known failure hit which CI runs, over gigabytes of logs in seconds.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Scan(commands::scan::Args),
    Report(commands::report::Args),
    Explain(commands::explain::Args),
    Check(commands::check::Args),
    Import(commands::import::Args),
    Bench(commands::bench::Args),
    Schema(commands::schema::Args),
    Plugin(commands::plugin::Args),
    Job(commands::job::Args),
    #[command(hide = true)]
    ScheduledScan(commands::job::scheduled::Args),
    Cache(commands::cache::Args),
    Completions(commands::completions::Args),
    #[command(hide = true)]
    Man(commands::completions::ManArgs),
}

/// How the program ends. Scripts rely on these numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    /// Everything was scanned, whatever was found.
    Complete = 0,
    /// `--fail-on` was met, or what was to be checked or tested did not pass.
    Failed = 1,
    /// Something was wrong before the work began.
    Refused = 2,
    /// Something could not be read, classified or written.
    Incomplete = 3,
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Scan(args) => commands::scan::run(args),
        Command::Report(args) => commands::report::run(args),
        Command::Explain(args) => commands::explain::run(args),
        Command::Completions(args) => commands::completions::run(args),
        Command::Man(args) => commands::completions::man(args),
        Command::Check(args) => commands::check::run(args),
        Command::Import(args) => commands::import::run(args),
        Command::Bench(args) => commands::bench::run(args),
        Command::Schema(args) => commands::schema::run(args),
        Command::Plugin(args) => commands::plugin::run(args),
        Command::Job(args) => commands::job::run(args),
        Command::ScheduledScan(args) => commands::job::scheduled::run(args),
        Command::Cache(args) => commands::cache::run(args),
    };
    ExitCode::from(outcome.unwrap_or_else(explain) as u8)
}

fn explain(error: anyhow::Error) -> Status {
    let unwritten = match error.downcast_ref() {
        Some(sigsift_scan::Error::Sink(error)) => Some(error.kind()),
        _ => None,
    };
    if unwritten == Some(io::ErrorKind::BrokenPipe) {
        return Status::Complete;
    }
    match error.downcast_ref::<Diagnostics>() {
        Some(found) => output::tell(format_args!("{}", found.styled(false).trim_end())),
        None => output::error(&error),
    }
    if unwritten.is_some() { Status::Incomplete } else { Status::Refused }
}
