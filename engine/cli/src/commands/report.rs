//! `sigsift report`

use std::collections::HashMap;
use std::path::PathBuf;

use sigsift_input::Shard;
use sigsift_model::Problem;
use sigsift_scan::{Error, Sink, Summary};
use sigsift_store::{Catalog, Entry};

use crate::Status;
use crate::inputs::Filter;
use crate::output::{self, Format, Printer, report};
use crate::results::{Choice, Stored};

/// Report on stored results, without the logs
#[derive(clap::Args)]
pub struct Args {
    /// Folders or gs://bucket/path that `scan -o` wrote to
    #[arg(required = true, value_name = "RESULTS")]
    results: Vec<PathBuf>,

    #[command(flatten)]
    choice: Choice,

    #[command(flatten, next_help_heading = "Which runs")]
    filter: Filter,

    #[command(flatten)]
    report: report::Args,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let (selection, window) = (args.filter.selection()?, args.filter.request().window);
    let Stored { stores, journal } = args.choice.open(&args.results)?;
    if let Some(categories) = journal.last_request()?.categories {
        args.report.check_categories(categories.iter().map(String::as_str))?;
    }
    let format = args.report.format.unwrap_or_default();
    let stream = (format == Format::Jsonl).then(output::jsonl);
    let reporter = args.report.reporter(stream.is_none().then_some(format))?;
    let mut printer = Printer::new(stream, reporter);

    // The journal was listed first, so a scan that it takes for ended has all of its parts here.
    let catalog = Catalog::read(&stores, &journal.set, Shard::ALL, window)?;
    let fault = |fault: &sigsift_store::Error| Problem {
        message: fault.to_string(),
        path: None,
        plugin: None,
    };
    let mut problems = journal.gaps(&catalog, &args.filter.request())?;
    problems.extend(catalog.faults().iter().map(fault));
    problems.iter().try_for_each(|problem| printer.problem(problem)).map_err(Error::Sink)?;
    let mut summary = Summary {
        problems: problems.len() as u64,
        complete: problems.is_empty(),
        ..Summary::default()
    };

    let is_selected = |it: &&Entry| selection.admits(&it.record.run, it.record.complete);
    let entries = Vec::from_iter(catalog.entries().iter().filter(is_selected));
    if entries.is_empty() && !catalog.entries().is_empty() {
        output::warn("the filters leave no run");
    }
    let mut renamed = told_apart(&entries);
    catalog
        .results(entries, |entry, mut result| {
            if let Some(id) = renamed.remove(&*entry.record.run_key) {
                result.run.id = id;
            }
            printer.stored(result, &mut summary)
        })
        .map_err(Error::Sink)?;
    Ok(printer.finish(&summary).map_err(Error::Sink)?)
}

/// Scans in two folders can each have met a `build.log`. Runs that share an id are renamed, by
/// their key, to as little of its end as tells them apart.
fn told_apart<'a>(entries: &[&'a Entry]) -> HashMap<&'a str, String> {
    let mut uses = HashMap::<&str, u64>::new();
    entries.iter().for_each(|entry| *uses.entry(&entry.record.run.id).or_default() += 1);
    let sharing = entries.iter().filter(|entry| uses[&*entry.record.run.id] > 1);
    let keys = Vec::from_iter(sharing.map(|entry| &*entry.record.run_key));
    let ends = |key: &'a str| key.rmatch_indices('/').map(|(at, _)| &key[at..]);
    let mut uses = HashMap::<&str, u64>::new();
    keys.iter().flat_map(|key| ends(key)).for_each(|end| *uses.entry(end).or_default() += 1);
    let name =
        |key| ends(key).find(|end| uses[end] == 1).map_or(key.into(), |end| format!("…{end}"));
    keys.into_iter().map(|key| (key, name(key))).collect()
}
