//! `sigsift bench`

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, ensure};
use sigsift_input::Scope;
use sigsift_model::Problem;
use sigsift_report::terminal::style::{ERROR, Inert};
use sigsift_scan::{Error, Options, Scanner, Sink};
use sigsift_workbench::{Bench, MIN_ROUNDS, Sheet, Subject, Thresholds, Trial, show};

use crate::config::Config;
use crate::inputs::{self, Share, progress};
use crate::output::report::{Page, in_colour};
use crate::setup::{self, Setup};
use crate::{Status, output};

/// Measure the cost and quality of signatures, and compare them with an older set
#[derive(clap::Args)]
#[command(mut_arg("inputs", |arg| arg.help("Files, folders, buckets or links, each read many times")))]
#[command(mut_arg("no_cache", |arg| arg.hide(true)), mut_arg("max_download", |arg| arg.hide(true)))]
pub struct Args {
    /// Threads to read and match with [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// How many passes to time [default: 7, or up to 50 quick ones]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(MIN_ROUNDS as i64..=1000))]
    rounds: Option<u16>,

    /// The old set to compare verdicts and speed with, given as to --signatures
    #[arg(long, value_name = "PATH")]
    against: Vec<PathBuf>,

    /// A CSV file of runs and the finding that each should have as its verdict
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    #[command(flatten)]
    inputs: inputs::Args,

    #[command(flatten)]
    setup: setup::Args,

    #[command(flatten)]
    gates: Gates,

    /// How to print the results
    #[arg(long, value_enum, ignore_case = true, default_value = "text", help_heading = "Output")]
    format: Format,

    /// Also write the results as one self-contained page, with plots
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Exit with 1 if")]
struct Gates {
    /// Beyond the noise, a pass is slower than with the old set by more than this, such as 20%
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "against")]
    max_slowdown: Option<f64>,

    /// More runs than this get another verdict than with the old set
    #[arg(long, value_name = "N", requires = "against")]
    max_changed: Option<usize>,

    /// More signatures than this are noisy
    #[arg(long, value_name = "N")]
    max_noisy: Option<usize>,

    /// A cause explains less than this share of the failed runs, such as 80%
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    min_explained: Option<f64>,

    /// Any finding has a lower precision than this
    #[arg(long, value_name = "PERCENT", value_parser = share, requires = "labels")]
    min_precision: Option<f64>,

    /// Any finding has a lower recall than this
    #[arg(long, value_name = "PERCENT", value_parser = share, requires = "labels")]
    min_recall: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The top of each table
    Text,
    /// Everything
    Json,
    /// For a comment on a pull request
    Markdown,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    args.inputs.check_repeatable()?;
    let config = args.setup.config()?;
    let Gates { max_slowdown, max_changed, max_noisy, min_explained, min_precision, min_recall } =
        args.gates;
    let against = (!args.against.is_empty()).then_some(&args.against[..]);
    let trial = Trial {
        labels: args.labels.as_deref().map(Sheet::read).transpose()?,
        subject: args.load(&config, None)?,
        against: against
            .map(|old| args.load(&config, Some(old)))
            .transpose()
            .context("--against")?,
        rounds: args.rounds.map(usize::from),
        thresholds: Thresholds {
            max_slowdown,
            max_changed,
            max_noisy,
            min_explained,
            min_precision,
            min_recall,
        },
    };
    let page = args.html.as_deref().map(Page::open).transpose()?;

    let (mut remarks, mut is_first) = (Remarks::default(), true);
    let bench = trial.run(&mut remarks, |scanner, sink| {
        let mut scopes = inputs::scopes(scanner.signatures());
        // This one wants no file, but every run: a job that no signature covers is unexplained.
        scopes.push(Scope { files: Some(Default::default()), jobs: None });
        let inputs = args
            .inputs
            .open_share(scopes, Share { page: args.html.clone(), ..Share::default() })?;
        let watched = inputs.progress();
        let summary = progress::during(&watched, || scanner.scan(inputs, sink))?;
        if std::mem::take(&mut is_first) {
            inputs::warn_of_idle(&watched);
            ensure!(summary.runs > 0, "the inputs hold no run, so there is nothing to measure");
        }
        Ok(summary)
    })?;
    remarks.skips.finish();

    let printed = print(&bench, args.format, page);
    let failures: Vec<_> = bench.failures().collect();
    for failure in &failures {
        output::tell(format_args!("{ERROR}failed{ERROR:#}: {}", Inert(failure)));
    }
    // A closed pipe must not open the gate.
    if failures.is_empty() || printed.as_ref().is_err_and(|e| e.kind() != io::ErrorKind::BrokenPipe)
    {
        printed.map_err(Error::Sink)?;
    }
    Ok(match () {
        () if !failures.is_empty() => Status::Failed,
        () if bench.is_complete() => Status::Complete,
        () => Status::Incomplete,
    })
}

impl Args {
    fn load(&self, config: &Config, instead: Option<&[PathBuf]>) -> anyhow::Result<Subject> {
        let options = Options { threads: config.scan.threads(self.threads), ..Options::default() };
        let began = Instant::now();
        let Setup { signatures, plugins } = self.setup.load_with(config, instead)?;
        let scanner = Scanner::new(signatures, plugins, options);
        Ok(Subject { scanner, compile: began.elapsed() })
    }
}

fn print(bench: &Bench, format: Format, page: Option<Page>) -> io::Result<()> {
    page.map_or(Ok(()), |page| page.write(|out| show::html(bench, out)))?;
    let mut out = output::stdout();
    match format {
        Format::Text => in_colour(|width, out| show::text(bench, width, out))?,
        Format::Json => show::json(bench, &mut out)?,
        Format::Markdown => show::markdown(bench, &mut out)?,
    }
    out.flush()
}

/// Tells each problem and skipped file once, though both sets meet it.
#[derive(Default)]
struct Remarks {
    told: HashSet<String>,
    skips: output::Skips,
}

impl Sink for Remarks {
    fn problem(&mut self, problem: &Problem) -> io::Result<()> {
        if self.told.insert(problem.to_string()) {
            output::problem(problem);
        }
        Ok(())
    }

    fn skipped(&mut self, skipped: &Problem) -> io::Result<()> {
        if self.told.insert(skipped.to_string()) {
            self.skips.tell(skipped);
        }
        Ok(())
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim().parse::<f64>().ok();
    match number.filter(|number| number.is_finite() && *number >= 0.0) {
        None => Err("write a percentage, such as 20%"),
        Some(number) if number > 0.0 && number < 2.0 && !text.contains('%') => {
            Err("this could be a ratio or a percentage; write it with a % sign")
        }
        Some(number) => Ok(number / 100.0),
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    Some(percent(text)?).filter(|share| *share <= 1.0).ok_or("no share is over 100%")
}
