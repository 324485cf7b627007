//! Prints the results of a scan. Results go to standard output, and all else to standard error.

mod counts;
mod jsonl;
pub mod report;
mod text;

use std::fmt;
use std::io::{self, BufWriter, Write};

use sigsift_model::{FindingKind, Problem, Run, RunResult};
use sigsift_scan::{Reported, Sink, Summary};
use sigsift_signatures::SignatureSet;

use crate::Status;
use crate::inputs::progress::{self, Stdout};
use crate::results::keep::Keeper;
use report::Reporter;
use sigsift_report::terminal::style::{DIM, ERROR, Inert, WARNING};
use sigsift_report::words::plural;

#[derive(
    Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A report that fits a screen or, for a single log, its hits
    #[default]
    Text,
    /// The whole report
    Json,
    /// A stream of every hit and run, one record a line
    Jsonl,
    /// A row for each finding
    Csv,
    /// The top of the report, to paste into a bug
    Markdown,
    /// A case for each failure
    Junit,
}

/// A format that is written as the scan goes.
pub trait Results: Send {
    fn out(&mut self) -> &mut Out;

    fn hit(&mut self, _: &Reported) -> io::Result<()> {
        Ok(())
    }

    fn run(&mut self, _: &RunResult) -> io::Result<()> {
        Ok(())
    }

    fn problem(&mut self, _: &Problem) -> io::Result<()> {
        Ok(())
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()>;
}

pub fn hits() -> Box<dyn Results> {
    Box::new(text::Text::new(stdout()))
}

pub fn jsonl() -> Box<dyn Results> {
    Box::new(jsonl::Jsonl(stdout()))
}

pub fn counts(signatures: &SignatureSet) -> Box<dyn Results + '_> {
    Box::new(counts::Counts { out: stdout(), signatures })
}

/// Passes results to a stream and to the report, and tells all else on standard error.
pub struct Printer<'a> {
    stream: Option<Box<dyn Results + 'a>>,
    reporter: Reporter,
    keeper: Option<Keeper>,
    is_in_run: bool,
    skips: Skips,
}

/// The skipped files that are named. A run's artifacts can hold thousands of screenshots.
const NAMED_SKIPS: u64 = 10;

/// Names the first skipped files, and counts the others.
#[derive(Default)]
pub struct Skips(u64);

impl Skips {
    pub fn tell(&mut self, skipped: &Problem) {
        self.0 += 1;
        if self.0 <= NAMED_SKIPS {
            tell(format_args!("{DIM}skipped: {}{DIM:#}", Inert(&skipped.to_string())));
        }
    }

    pub fn finish(&self) {
        if let more @ 1.. = self.0.saturating_sub(NAMED_SKIPS) {
            tell(format_args!("{DIM}skipped: {more} more{DIM:#}"));
        }
    }
}

impl<'a> Printer<'a> {
    pub fn new(stream: Option<Box<dyn Results + 'a>>, reporter: Reporter) -> Printer<'a> {
        Printer { stream, reporter, keeper: None, is_in_run: false, skips: Skips::default() }
    }

    /// Also passes results to `keeper`, before they are printed.
    pub fn with_keeper(self, keeper: Option<Keeper>) -> Printer<'a> {
        Printer { keeper, ..self }
    }

    pub fn take_keeper(&mut self) -> Option<Keeper> {
        self.keeper.take()
    }

    /// Takes a result that an earlier scan stored, and adds it to `summary`.
    pub fn stored(&mut self, result: RunResult, summary: &mut Summary) -> io::Result<()> {
        let signatures = result.findings.iter().filter(|it| it.kind == FindingKind::Signature);
        summary.hits += signatures.map(|finding| finding.hits).sum::<u64>();
        summary.runs += 1;
        summary.files += result.files;
        summary.bytes += result.bytes;
        summary.problems += result.problems.len() as u64;
        summary.complete &= result.complete;
        self.begin(&result.run)?;
        result.problems.iter().try_for_each(|problem| self.problem(problem))?;
        self.run(result)
    }

    pub fn finish(mut self, summary: &Summary) -> io::Result<Status> {
        self.skips.finish();
        self.stream(|stream| stream.finish(summary))?;
        self.flush()?;
        let status = self.reporter.finish(summary.complete)?;
        for plugin in summary.plugins.iter().filter(|plugin| plugin.calls > 0) {
            let (calls, failures) =
                (plural(plugin.calls, "call"), plural(plugin.failures, "failure"));
            tell(format_args!(
                "{DIM}plugin {}: {calls}, {:.1?}, {failures}{DIM:#}",
                plugin.name, plugin.time
            ));
        }
        Ok(status)
    }

    fn stream(&mut self, write: impl FnOnce(&mut dyn Results) -> io::Result<()>) -> io::Result<()> {
        self.stream.as_mut().map_or(Ok(()), |stream| write(&mut **stream))
    }
}

impl Sink for Printer<'_> {
    fn begin(&mut self, _: &Run) -> io::Result<()> {
        self.is_in_run = true;
        Ok(())
    }

    fn hit(&mut self, reported: &Reported) -> io::Result<()> {
        self.stream(|stream| stream.hit(reported))
    }

    fn run(&mut self, result: RunResult) -> io::Result<()> {
        self.is_in_run = false;
        self.keeper.iter().try_for_each(|keeper| keeper.run(&result))?;
        self.stream(|stream| stream.run(&result))?;
        self.reporter.run(result)
    }

    fn problem(&mut self, problem: &Problem) -> io::Result<()> {
        self::problem(problem);
        if !self.is_in_run {
            self.reporter.problem(problem);
            self.keeper.iter_mut().for_each(|keeper| keeper.problem(problem));
        }
        self.stream(|stream| stream.problem(problem))
    }

    fn skipped(&mut self, skipped: &Problem) -> io::Result<()> {
        self.skips.tell(skipped);
        Ok(())
    }

    fn plugin_log(&mut self, plugin: &str, log: &str) -> io::Result<()> {
        log.lines()
            .for_each(|line| tell(format_args!("{DIM}plugin {plugin}:{DIM:#} {}", Inert(line))));
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream(|stream| stream.out().flush())
    }
}

pub type Out = BufWriter<Stdout>;

pub fn stdout() -> Out {
    BufWriter::with_capacity(64 << 10, Stdout::new())
}

/// Writes all of a command's result to standard output.
pub fn print(text: &str) -> Result<(), sigsift_scan::Error> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(sigsift_scan::Error::Sink)
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub fn tell(line: fmt::Arguments) {
    let _ = progress::aside(|| writeln!(anstream::stderr(), "{line}"));
}

pub fn problem(problem: &Problem) {
    tell(format_args!("{WARNING}problem{WARNING:#}: {}", Inert(&problem.to_string())));
}

pub fn error(error: &anyhow::Error) {
    tell(format_args!("{ERROR}error{ERROR:#}: {error:#}"));
}

pub fn note(message: &str) {
    tell(format_args!("{DIM}{}{DIM:#}", Inert(message)));
}

pub fn warn(message: &str) {
    tell(format_args!("{WARNING}warning{WARNING:#}: {}", Inert(message)));
}
