//! The arguments that say what to scan.
//!
//! A command flattens [`Args`] into its own, and calls [`Args::open`].

mod dry_run;
mod filter;
pub mod progress;
pub mod time;

use std::collections::{BTreeSet, HashSet};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use bytesize::ByteSize;
use sigsift_input::{
    Globs, InputOptions, Inputs, Memory, Outputs, Progress, Scope, Selection, Shard,
};
use sigsift_signatures::SignatureSet;
use sigsift_store::Request;

use crate::output;
pub use filter::Filter;

#[derive(clap::Args)]
#[command(next_help_heading = "What to scan")]
#[group(skip)]
pub struct Args {
    /// Files, folders, - for standard input, gs://bucket/path, or links to Prow, gcsweb or a file
    #[arg(required = true, value_name = "INPUT", help_heading = None)]
    pub inputs: Vec<PathBuf>,

    #[command(flatten)]
    pub filter: Filter,

    /// Only files whose path within the run fits one of these globs
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,

    /// No files whose path within the run fits one of these globs
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Take each input as one run, such as a must-gather or a job's artifacts
    #[arg(long)]
    one_run: bool,

    /// Stop before downloads pass this size, such as 500MB
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Downloads")]
    max_download: Option<u64>,

    /// The Google Cloud project to bill, for a bucket whose requester pays
    #[arg(long, value_name = "PROJECT", help_heading = "Downloads")]
    billing_project: Option<String>,

    /// Neither read nor fill the cache of downloads
    #[arg(long, help_heading = "Downloads")]
    no_cache: bool,
}

/// The part of the inputs that one process scans. The default is all of them.
#[derive(Default)]
pub struct Share {
    pub shard: Option<Shard>,
    pub memory: Option<Arc<dyn Memory>>,
    /// The page that this process writes, and so does not read.
    pub page: Option<PathBuf>,
}

type Storage = Result<sigsift_gcs::Options, sigsift_gcs::Error>;

impl Args {
    /// Checks that the inputs exist, and begins to fetch what is within `scopes`.
    pub fn open(&self, scopes: Vec<Scope>) -> anyhow::Result<Inputs> {
        self.open_share(scopes, Share::default())
    }

    /// As [`Args::open`], for some of the runs.
    pub fn open_share(&self, scopes: Vec<Scope>, share: Share) -> anyhow::Result<Inputs> {
        Ok(Inputs::with(&self.inputs, self.options(scopes, share)?)?)
    }

    /// Refuses what would not hold for a command that reads the inputs many times.
    pub fn check_repeatable(&self) -> anyhow::Result<()> {
        for input in &self.inputs {
            let is_stream = input.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
            anyhow::ensure!(
                !is_stream && input.as_os_str() != "-",
                "`{}` is a stream, and cannot be read once for each pass; save it to a file first",
                input.display()
            );
        }
        anyhow::ensure!(!self.no_cache, "with --no-cache, each pass would download the logs again");
        anyhow::ensure!(
            self.max_download.is_none(),
            "with --max-download, each pass would download that much more; \
             see the size with `sigsift scan --dry-run`, and narrow it with --since or --job"
        );
        Ok(())
    }

    /// Whether the one input is a file or a pipe, and not a folder, a run or an archive.
    pub fn is_one_log(&self) -> bool {
        let [input] = &self.inputs[..] else { return false };
        let name = input.to_string_lossy();
        let has = |endings: &[&str]| endings.iter().any(|ending| name.contains(ending));
        match name.contains("://") {
            true => has(&[".log", ".txt", ".xml"]) && !name.contains('#'),
            false => !input.is_dir() && !sigsift_input::is_archive(&name),
        }
    }

    /// Which runs are asked for, as it is stored.
    pub fn request(&self) -> Request {
        let inputs = self.inputs.iter().map(|name| sigsift_input::full_name(name)).collect();
        Request { inputs, ..self.filter.request() }
    }

    /// The arguments that change a run's result, in an order that does not depend on theirs.
    pub fn ingredients(&self) -> BTreeSet<(&str, &str)> {
        let include = self.include.iter().map(|glob| ("include", glob.as_str()));
        let exclude = self.exclude.iter().map(|glob| ("exclude", glob.as_str()));
        include.chain(exclude).chain(self.one_run.then_some(("one-run", ""))).collect()
    }

    /// Gives a client's settings, with this shard's part of the request budget.
    pub fn storage(&self, shard: Shard) -> impl FnOnce() -> Storage + use<> {
        let (project, no_cache) = (self.billing_project.clone(), self.no_cache);
        move || {
            let mut options = storage()?;
            options.billing_project = project.or(options.billing_project);
            options.cache = options.cache.filter(|_| !no_cache);
            options.sharers = NonZeroU32::new(shard.count()).unwrap_or(NonZeroU32::MIN);
            Ok(options)
        }
    }

    fn options(&self, scopes: Vec<Scope>, share: Share) -> anyhow::Result<InputOptions> {
        let globs = |globs: &[String]| (!globs.is_empty()).then(|| Globs::new(globs)).transpose();
        let page = share.page.iter().fold(Outputs::default(), |all, page| all.with_file(page));
        if let Some(input) = self.inputs.iter().find(|input| page.has_input(input)) {
            anyhow::bail!(
                "--html would overwrite the input {}; name another file",
                input.display()
            );
        }
        let selection = Selection {
            include: globs(&self.include).context("--include")?,
            exclude: globs(&self.exclude).context("--exclude")?,
            scopes: Some(scopes),
            one_run: self.one_run,
            shard: share.shard,
            memory: share.memory,
            outputs: page.with_stdout(),
            ..self.filter.selection()?
        };
        let storage = Box::new(self.storage(share.shard.unwrap_or(Shard::ALL)));
        Ok(InputOptions { selection, max_download: self.max_download, storage })
    }
}

/// A client's settings, as the environment has them.
pub fn storage() -> Storage {
    Ok(sigsift_gcs::Options { warn: Arc::new(output::warn), ..sigsift_gcs::Options::from_env()? })
}

/// The distinct `files` and `jobs` of the signatures.
pub fn scopes(signatures: &SignatureSet) -> Vec<Scope> {
    let mut seen = HashSet::new();
    let all = signatures.iter().map(|s| Scope { files: s.files.clone(), jobs: s.jobs.clone() });
    // Signatures with equal globs or regexes share them.
    all.filter(|s| {
        seen.insert((s.files.as_ref().map(Arc::as_ptr), s.jobs.as_ref().map(Arc::as_ptr)))
    })
    .collect()
}

/// Names each input in which nothing was scanned.
pub fn warn_of_idle(progress: &Progress) {
    progress.idle_inputs().iter().for_each(|idle| output::warn(&idle.to_string()));
}

fn size(text: &str) -> Result<u64, &'static str> {
    let size = text.trim().parse::<ByteSize>();
    size.map(|size| size.0).map_err(|_| "write a size such as 500MB or 1.5GiB")
}
