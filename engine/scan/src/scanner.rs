//! Sets up a scan, and runs it.

use std::io;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use sigsift_host::Plugin;
use sigsift_input::{Inputs, Overlap};
use sigsift_matcher::Kernel;
use sigsift_model::{QUERY, SignatureId};
use sigsift_signatures::SignatureSet;
use sigsift_verdict::Judge;

use crate::collect::Collector;
use crate::plugins::Plugins;
use crate::schedule;
use crate::search::Search;
use crate::sink::{Sink, Summary};
use crate::stages::Pipeline;

/// How a scan is done.
#[derive(Clone, Debug)]
pub struct Options {
    /// The threads that read and match. The default is one for each core.
    pub threads: NonZeroUsize,
    /// The lines to report above and below each hit.
    pub context: usize,
    /// Whether to hide credentials, as is the default.
    pub mask: bool,
    /// Whether only the summary's counts are wanted. Then no hit or run reaches a plugin or the sink.
    pub count_only: bool,
    /// Whether runs are judged, as is the default. If not, no run's result reaches the sink, and
    /// hits have no time.
    pub verdicts: bool,
    /// Whether hits have their captures, as is the default. Plugins and verdicts rely on them.
    pub captures: bool,
    /// Whether results hold what only a report shows: context for their evidence, and the lines
    /// from which clusters are made.
    pub for_report: bool,
    /// The matcher's kernel. The default is the fastest.
    pub kernel: Kernel,
    /// Whether to fill in [`Summary::profile`], which slows the scan.
    pub measure: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            context: 0,
            mask: true,
            count_only: false,
            verdicts: true,
            captures: true,
            for_report: true,
            kernel: Kernel::default(),
            measure: false,
        }
    }
}

impl Options {
    /// The context that the sink gets with each hit.
    pub(crate) fn shown(&self) -> Overlap {
        Overlap { above: self.context, below: self.context }
    }

    /// The context that results keep with their evidence.
    pub(crate) fn kept(&self) -> Overlap {
        let lines = if self.for_report { 2 } else { 0 };
        Overlap { above: lines, below: lines }
    }
}

/// Why a scan ended early.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sink failed.
    #[error("cannot write the results: {0}")]
    Sink(io::Error),
    /// The system refused the threads.
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

/// Compiled signatures and their plugins, ready to scan any number of inputs.
#[derive(Debug)]
pub struct Scanner {
    pub(crate) search: Search,
    pub(crate) plugins: Plugins,
    pub(crate) judge: Judge,
    pub(crate) options: Options,
    /// The lines that a block needs of its neighbours.
    pub(crate) overlap: Overlap,
    /// Whether the lines that clusters are made of are kept. A search has nothing to explain.
    pub(crate) has_clues: bool,
}

impl Scanner {
    /// Compiles `signatures`, which must include those that `plugins` bring.
    pub fn new(signatures: SignatureSet, plugins: Vec<Plugin>, options: Options) -> Scanner {
        let search = Search::new(signatures, &options);
        let plugins = Plugins::new(plugins, &search.signatures);
        let is_search = search.signatures.iter().all(|signature| signature.id.starts_with(QUERY));
        let mut scanner = Scanner {
            has_clues: options.for_report && !is_search,
            judge: Judge::new(&search.signatures),
            search,
            plugins,
            options,
            overlap: Overlap::default(),
        };
        if !scanner.options.count_only {
            scanner.overlap =
                scanner.context((0..scanner.signatures().len() as u32).map(SignatureId));
            // The last row of a key is told by the row above it.
            scanner.overlap.above += 1;
        }
        let spans = scanner.search.patterns.iter().map(|owned| owned.pattern.lines() - 1);
        scanner.overlap.below = spans.fold(scanner.overlap.below, usize::max);
        scanner
    }

    /// The plugins, in the order in which they are asked.
    pub fn plugins(&self) -> impl Iterator<Item = &Plugin> {
        self.plugins.iter()
    }

    /// The signatures, in the order of [`Summary::counts`].
    pub fn signatures(&self) -> &SignatureSet {
        &self.search.signatures
    }

    /// Sets [`Options::measure`] for the scans that follow.
    pub fn set_measure(&mut self, measure: bool) {
        self.options.measure = measure;
    }

    /// Scans `inputs`, and passes what it finds to `sink`.
    pub fn scan(&self, mut inputs: Inputs, sink: &mut dyn Sink) -> Result<Summary, Error> {
        let mut collector = Collector::new(self, sink);
        let mut outcome = Ok(());
        let mut deliver = |events: Vec<_>| {
            outcome = events.into_iter().try_for_each(|event| collector.take(event));
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let threads = self.options.threads.get();
        let pipeline = Pipeline::new(self, inputs.selection().clone());
        schedule::run(&pipeline, threads, &mut pipeline.jobs(&mut inputs), &mut deliver)?;
        outcome.map_err(Error::Sink)?;
        Ok(Summary { profile: pipeline.meters.finish(&self.search), ..collector.finish() })
    }

    /// The lines to keep around the hits of `signatures`, for the sink and for plugins.
    pub(crate) fn context(&self, signatures: impl Iterator<Item = SignatureId>) -> Overlap {
        let shown = self.options.shown().max(self.options.kept());
        signatures.map(|id| self.plugins.context(id)).fold(shown, Overlap::max)
    }
}
