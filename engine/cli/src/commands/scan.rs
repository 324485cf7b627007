//! `sigsift scan`

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::bail;
use sigsift_host::Plugin;
use sigsift_input::Shard;
use sigsift_scan::{Error, Kernel, Options, Scanner, Sink, Summary};
use sigsift_signatures::{Signature, SignatureSet};
use sigsift_store::Request;

use crate::Status;
use crate::inputs::{self, Share, progress};
use crate::output::{self, Format, Printer, report};
use crate::results::keep::{self, Keeper, Known};
use crate::setup::remote::is_remote;
use crate::setup::{self, Setup};

/// Find signatures in logs, and report what broke, how often and since when
#[derive(clap::Args)]
pub struct Args {
    /// Threads to read and match with [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Force one of the matcher's kernels: avx512, avx2, neon or portable
    #[arg(long, env = "SIGSIFT_KERNEL", hide_short_help = true)]
    kernel: Option<Kernel>,

    #[command(flatten)]
    inputs: inputs::Args,

    /// Show the runs, objects, bytes and estimated cost of the scan, and fetch no log
    #[arg(long, help_heading = "Downloads")]
    dry_run: bool,

    #[command(flatten)]
    setup: setup::Args,

    #[command(flatten)]
    report: report::Args,

    /// Store the results in a folder or gs://bucket/path, and scan only what is not there yet
    #[arg(short, long, value_name = "RESULTS", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Scan only share I of N, counted from 0
    #[arg(long, value_name = "I/N", help_heading = "What to scan")]
    shard: Option<Shard>,

    /// Print each hit, as is the default for a single log
    #[arg(long, conflicts_with = "format", help_heading = "Output")]
    hits: bool,

    /// Print only the number of hits of each signature
    #[arg(long, short, conflicts_with_all = ["format", "context", "hits", "html", "fail_on", "output"], help_heading = "Output")]
    count: bool,

    /// Show this many lines above and below each hit, up to 1000
    #[arg(short = 'C', long, value_name = "N", help_heading = "Output")]
    #[arg(value_parser = clap::value_parser!(u16).range(..=1000))]
    context: Option<u16>,

    /// Show credentials, which are otherwise replaced by asterisks
    #[arg(long, help_heading = "Output")]
    no_mask: bool,
}

impl Args {
    /// Other tools take a pattern first, and write a file with `-o`.
    fn refuse_slips(&self) -> anyhow::Result<()> {
        let is_missing = |path: &Path| matches!(path.try_exists(), Ok(false));
        if let [first, second, ..] = &self.inputs.inputs[..]
            && self.setup.regexp.is_empty()
            && self.setup.signatures.is_empty()
            && is_missing(first)
            && first.as_os_str() != "-"
            && !first.to_string_lossy().contains("://")
            && (!is_missing(second) || is_remote(second))
        {
            let name = first.display();
            bail!("cannot scan {name}: there is no such file or folder; a pattern goes after -e");
        }
        if let Some(place) = self.output.as_deref().filter(|it| !is_remote(it) && is_missing(it))
            && let Some(ending) = place.extension()
            && ["json", "jsonl", "csv", "html", "md", "txt", "xml"]
                .iter()
                .any(|it| ending.eq_ignore_ascii_case(it))
        {
            bail!(
                "-o {}: this stores results in a folder, for `sigsift report`; to write one file, \
                 use `--format FORMAT > FILE` or `--html FILE`",
                place.display()
            );
        }
        Ok(())
    }
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    args.shard.iter().try_for_each(|_| args.inputs.filter.refuse_ages())?;
    args.refuse_slips()?;
    let config = args.setup.config()?;
    let Setup { signatures, plugins } = args.setup.load(&config)?;
    let (scopes, format) = (
        inputs::scopes(&signatures),
        args.report.format.or(config.scan.format).unwrap_or_default(),
    );
    let request =
        || Request { categories: categories(&signatures, &plugins), ..args.inputs.request() };
    let known = args.output.as_ref().map(|place| {
        let set = keep::set_id(&signatures, &plugins, &args.inputs, !args.no_mask);
        Known::read(place, set, args.shard.unwrap_or(Shard::ALL), request(), &args.inputs)
    });
    let known = known.transpose()?;
    let share = Share {
        shard: args.shard,
        memory: known.as_ref().map(|it| it.resume.clone() as _),
        page: args.report.html.clone(),
    };
    if args.dry_run {
        return args.inputs.dry_run(scopes, share, matches!(format, Format::Json | Format::Jsonl));
    }
    if let Some(categories) = categories(&signatures, &plugins) {
        args.report.check_categories(categories.iter().map(String::as_str))?;
    }

    // With stored results, a second scan of the log would have no hits to show.
    let is_one_log = args.inputs.is_one_log() && known.is_none();
    let shows_hits = args.hits || format == Format::Text && (args.context.is_some() || is_one_log);
    let is_streamed = args.count || shows_hits || format == Format::Jsonl;
    let reporter = args.report.reporter((!is_streamed).then_some(format))?;
    // The page exists by now, so that the walk can tell it from the logs.
    let inputs = args.inputs.open_share(scopes, share)?;
    let watched = inputs.progress();
    let for_report = reporter.wants_report() || known.is_some();
    // The hits of bare patterns, printed as grep would, leave nothing for a verdict to add.
    let is_grep = shows_hits
        && !for_report
        && args.report.fail_on.is_empty()
        && plugins.is_empty()
        && signatures.rules().is_empty()
        && signatures.iter().all(|signature| signature.meaning.summary.is_none());
    let defaults = Options::default();
    let options = Options {
        threads: config.scan.threads(args.threads),
        context: args.context.or(config.scan.context.map(u16::from)).unwrap_or(0).into(),
        mask: !args.no_mask,
        count_only: args.count,
        verdicts: !is_grep,
        captures: !is_grep,
        for_report,
        kernel: args.kernel.unwrap_or(defaults.kernel),
        measure: false,
    };
    // Never freed: the process is about to end, and 10,000 patterns take a while to take apart.
    let scanner = Box::leak(Box::new(Scanner::new(signatures, plugins, options)));
    let stream = is_streamed.then(|| match () {
        () if args.count => output::counts(scanner.signatures()),
        () if shows_hits => output::hits(),
        () => output::jsonl(),
    });
    let mut printer =
        Printer::new(stream, reporter).with_keeper(known.map(Known::begin).transpose()?);
    let mut scanned = progress::during(&watched, || scanner.scan(inputs, &mut printer));
    if let Some(keeper) = printer.take_keeper() {
        let summary = scanned.inspect_err(|_| keeper.abandon())?;
        scanned = add_stored(keeper, &mut printer, summary, is_streamed).map_err(Error::Sink);
    }
    let summary = scanned?;
    inputs::warn_of_idle(&watched);
    let status = printer.finish(&summary).map_err(Error::Sink)?;
    let is_bare = || scanner.signatures().iter().all(Signature::is_bare);
    if format == Format::Text && !is_streamed && summary.hits > 0 && is_bare() {
        output::note("--hits prints each line that matches");
    }
    scanner
        .plugins()
        .flat_map(|plugin| plugin.warnings())
        .for_each(|w| output::warn(&w.to_string()));
    Ok(status)
}

/// Ends the scan's part of the results, and prints those that earlier scans had stored.
fn add_stored(
    mut keeper: Keeper,
    printer: &mut Printer,
    mut summary: Summary,
    is_streamed: bool,
) -> io::Result<Summary> {
    for problem in keeper.finish().inspect_err(|_| keeper.abandon())? {
        (summary.problems, summary.complete) = (summary.problems + 1, false);
        printer.problem(&problem)?;
    }
    if is_streamed && keeper.resume.reused() > 0 {
        output::warn("single hits are not stored, so none are shown for the runs that were reused");
    }
    keeper.resume.results(|result| printer.stored(result, &mut summary))?;
    Ok(summary)
}

/// The categories that verdicts can have, unless a team's plugin could set any.
fn categories(signatures: &SignatureSet, plugins: &[Plugin]) -> Option<BTreeSet<String>> {
    let rules = signatures.rules().iter().map(|rule| &rule.meaning);
    let meanings = signatures.iter().map(|signature| &signature.meaning).chain(rules);
    let names = meanings.filter_map(|it| Some(it.category.as_ref()?.0.clone()));
    plugins.iter().all(|plugin| setup::is_shipped(plugin.name())).then(|| names.collect())
}
