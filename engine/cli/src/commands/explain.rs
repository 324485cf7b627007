//! `sigsift explain`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{bail, ensure};
use sigsift_input::Shard;
use sigsift_model::{Problem, RunResult};
use sigsift_report::terminal;
use sigsift_scan::{Error, Options, Scanner, Sink};
use sigsift_store::Catalog;

use crate::Status;
use crate::inputs::{self, progress};
use crate::output::{self, report};
use crate::results::{Choice, Stored};
use crate::setup::{self, Setup};

/// Show one run's verdict, timeline and evidence, and why the other findings lost
#[derive(clap::Args)]
#[command(mut_arg("inputs", |arg| arg.value_name("RUN").num_args(1).action(clap::ArgAction::Set).help("A run's folder or link, or a log")))]
pub struct Args {
    #[command(flatten)]
    inputs: inputs::Args,

    #[command(flatten)]
    setup: setup::Args,

    /// Take the run from what `scan -o` stored, by its id, build or link, and read no log
    #[arg(long, value_name = "RESULTS", help_heading = "Stored results")]
    #[arg(conflicts_with_all = ["signatures", "regexp", "plugin", "config", "include", "exclude", "one_run", "no_mask"])]
    results: Vec<PathBuf>,

    #[command(flatten, next_help_heading = "Stored results")]
    choice: Choice,

    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value = "text", help_heading = "Output")]
    format: Format,

    /// The same as --format json
    #[arg(long, conflicts_with = "format", help_heading = "Output")]
    json: bool,

    /// Show credentials, which are otherwise replaced by asterisks
    #[arg(long, help_heading = "Output")]
    no_mask: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Keeps the first run, and stops the scan at a second.
#[derive(Default)]
struct Only {
    result: Option<RunResult>,
    second: Option<String>,
}

impl Sink for Only {
    fn begin(&mut self, run: &sigsift_model::Run) -> io::Result<()> {
        self.second = self.result.as_ref().map(|_| run.id.clone());
        if self.second.is_some() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }

    fn run(&mut self, result: RunResult) -> io::Result<()> {
        self.result = Some(result);
        Ok(())
    }

    fn problem(&mut self, problem: &Problem) -> io::Result<()> {
        output::problem(problem);
        Ok(())
    }
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    if !args.results.is_empty() {
        return from_results(&args);
    }
    ensure!(args.choice.set.is_none(), "--set needs --results");
    let Setup { signatures, plugins } = args.setup.load(&args.setup.config()?)?;
    let inputs = args.inputs.open(inputs::scopes(&signatures))?;
    let scanner =
        Scanner::new(signatures, plugins, Options { mask: !args.no_mask, ..Options::default() });
    let (mut only, watched) = (Only::default(), inputs.progress());
    let summary = progress::during(&watched, || scanner.scan(inputs, &mut only));
    let name = args.inputs.inputs[0].display();
    let result = match only {
        Only { result: Some(first), second: Some(second) } => bail!(
            "{name} holds several runs, such as {} and {second}; name one, or add --one-run",
            first.run.id
        ),
        Only { result, .. } => result,
    };
    let complete = summary?.complete;
    inputs::warn_of_idle(&watched);
    let Some(result) = result else { bail!("{name} holds no run") };
    print(&result, &args).map_err(Error::Sink)?;
    Ok(if complete { Status::Complete } else { Status::Incomplete })
}

fn from_results(args: &Args) -> anyhow::Result<Status> {
    let Stored { stores, journal } = args.choice.open(&args.results)?;
    let (selection, window) =
        (args.inputs.filter.selection()?, args.inputs.filter.request().window);
    let catalog = Catalog::read(&stores, &journal.set, Shard::ALL, window)?;
    catalog.faults().iter().for_each(|fault| output::warn(&fault.to_string()));
    journal
        .gaps(&catalog, &args.inputs.filter.request())?
        .iter()
        .for_each(|gap| output::warn(&gap.to_string()));
    let mut found = catalog.named(&args.inputs.inputs[0]);
    found.retain(|it| selection.admits(&it.record.run, it.record.complete));
    let name = sigsift_input::full_name(&args.inputs.inputs[0]);
    let complete = match found[..] {
        [] => bail!("no stored run is called {name}; give its id, its build or its link"),
        [only] => only.record.complete,
        [first, second, ..] => bail!(
            "{name} fits several stored runs, such as {} and {}; name one",
            first.record.run_key,
            second.record.run_key
        ),
    };
    let show = |_: &_, result: RunResult| {
        result.problems.iter().for_each(output::problem);
        print(&result, args)
    };
    catalog.results(found, show).map_err(Error::Sink)?;
    Ok(if complete { Status::Complete } else { Status::Incomplete })
}

fn print(result: &RunResult, args: &Args) -> io::Result<()> {
    if args.json || args.format == Format::Json {
        return writeln!(io::stdout(), "{}", serde_json::to_string_pretty(result)?);
    }
    report::in_colour(|width, out| terminal::explain(result, width, out))
}
