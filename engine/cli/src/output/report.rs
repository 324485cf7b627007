//! What is made of run results: a report, a page and an exit status.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anstream::AutoStream;
use anyhow::{Context, ensure};
use sigsift_model::{Problem, RunResult, Timestamp};
use sigsift_report::{Builder, Options, formats, terminal};

use super::{Format, stdout};
use crate::Status;
use crate::inputs::time;

/// The arguments that every command with a report has.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
#[group(skip)]
pub struct Args {
    /// How to print the results [default: text]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,

    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,

    /// Compare the runs before and after this time, to see whether a fix held
    #[arg(long, value_name = "TIME", value_parser = time::since)]
    pub split: Option<Timestamp>,

    /// Exit with 1 if a run's verdict has this category, or `any`
    #[arg(long, value_name = "CATEGORY", value_delimiter = ',')]
    pub fail_on: Vec<String>,
}

/// Takes run results for the outputs that [`Args`] ask for.
pub struct Reporter {
    /// Absent if nothing needs a report.
    builder: Option<Builder>,
    /// Absent if standard output has something other than the report.
    format: Option<Format>,
    page: Option<Page>,
    fail_on: Vec<String>,
    has_failed: bool,
}

impl Args {
    /// Refuses a `--fail-on` that would never be met, as is likely with a misspelt one.
    pub fn check_categories<'a>(&self, known: impl Iterator<Item = &'a str>) -> anyhow::Result<()> {
        let standard = ["any", "infrastructure", "build", "install", "product", "test"];
        let known: std::collections::BTreeSet<_> = known.chain(standard).collect();
        for category in &self.fail_on {
            let names = || Vec::from_iter(known.iter().copied()).join(", ");
            let is_known = known.iter().any(|name| name.eq_ignore_ascii_case(category));
            ensure!(is_known, "--fail-on {category}: no signature has it; use one of {}", names());
        }
        Ok(())
    }

    /// Opens the page at once, so that a wrong path does not cost a whole scan.
    pub fn reporter(&self, format: Option<Format>) -> anyhow::Result<Reporter> {
        let page = self.html.as_deref().map(Page::open).transpose()?;
        let detail = page.is_some() || matches!(format, Some(Format::Json | Format::Junit));
        let is_wanted = page.is_some() || format.is_some();
        ensure!(
            is_wanted || self.split.is_none(),
            "--split needs a report, and this output has none"
        );
        let builder = is_wanted.then(|| Builder::new(Options { split: self.split, detail }));
        Ok(Reporter { builder, format, page, fail_on: self.fail_on.clone(), has_failed: false })
    }
}

impl Reporter {
    pub fn wants_report(&self) -> bool {
        self.builder.is_some()
    }

    pub fn run(&mut self, result: RunResult) -> io::Result<()> {
        if let Some(verdict) = &result.verdict {
            let names = verdict.about.category.iter().map(|name| name.0.as_str()).chain(["any"]);
            let is_named = |name: &str| self.fail_on.iter().any(|on| on.eq_ignore_ascii_case(name));
            self.has_failed |= names.into_iter().any(is_named);
        }
        self.builder.as_mut().map_or(Ok(()), |builder| builder.add(result))
    }

    /// Takes a problem that belongs to no run.
    pub fn problem(&mut self, problem: &Problem) {
        self.builder.iter_mut().for_each(|builder| builder.add_problem(problem.clone()));
    }

    /// Writes the outputs. A verdict that was reached stands, so `--fail-on` outranks a problem.
    pub fn finish(self, complete: bool) -> io::Result<Status> {
        if let Some(report) = self.builder.map(Builder::finish).transpose()? {
            if let Some(page) = self.page {
                page.write(|out| formats::html(&report, out))?;
            }
            let mut out = stdout();
            match self.format {
                Some(Format::Text) => {
                    in_colour(|width, out| terminal::report(&report, width, out))?
                }
                Some(Format::Json) => formats::json(&report, &mut out)?,
                Some(Format::Csv) => formats::csv(&report, &mut out)?,
                Some(Format::Markdown) => formats::markdown(&report, &mut out)?,
                Some(Format::Junit) => formats::junit(&report, &mut out)?,
                Some(Format::Jsonl) | None => {}
            }
            out.flush()?;
        }
        Ok(match (self.has_failed, complete) {
            (true, _) => Status::Failed,
            (_, true) => Status::Complete,
            (_, false) => Status::Incomplete,
        })
    }
}

/// The file of `--html`, which keeps what it holds until there is a page to write.
pub struct Page {
    file: File,
    /// Its path, while it is new and has no page.
    blank: Option<PathBuf>,
}

impl Drop for Page {
    fn drop(&mut self) {
        self.blank.iter().for_each(|path| _ = std::fs::remove_file(path));
    }
}

impl Page {
    pub fn open(path: &Path) -> anyhow::Result<Page> {
        if let Ok(file) = File::create_new(path) {
            return Ok(Page { file, blank: Some(path.into()) });
        }
        let file = File::options().create(true).write(true).truncate(false).open(path);
        file.map(|file| Page { file, blank: None })
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn write(mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        self.blank = None;
        let file = &self.file;
        file.set_len(0).or_else(|e| if file.metadata()?.is_file() { Err(e) } else { Ok(()) })?;
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        out.flush()
    }
}

/// Lets `write` print styled text of the terminal's width, and drops the styles for a pipe.
pub fn in_colour(write: impl FnOnce(usize, &mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let width =
        terminal_size::terminal_size_of(io::stdout()).map_or(120, |(width, _)| width.0.into());
    let mut out = AutoStream::auto(io::stdout().lock());
    write(width, &mut out)?;
    out.flush()
}
