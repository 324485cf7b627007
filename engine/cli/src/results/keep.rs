//! `scan -o`

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{io, thread};

use anyhow::Context;
use signal_hook::consts::{SIGINT, SIGTERM};
use sigsift_host::Plugin;
use sigsift_input::Shard;
use sigsift_model::{Problem, RunResult};
use sigsift_report::words::plural;
use sigsift_signatures::SignatureSet;
use sigsift_store::{Catalog, Request, Resume, SetId, Store, Writer};

use crate::inputs;
use crate::output::{self, note};

/// What earlier scans have stored, and where this one will.
pub struct Known {
    pub resume: Arc<Resume>,
    store: Store,
    set: SetId,
    shard: Shard,
    request: Request,
}

/// Stores what a scan finds.
pub struct Keeper {
    pub resume: Arc<Resume>,
    writer: Arc<Writer>,
    place: String,
    problems: Vec<Problem>,
    is_stopping: Arc<AtomicBool>,
}

/// The id of all that decides a run's result. Paths are not part of it, so a set can move.
pub fn set_id(
    signatures: &SignatureSet,
    plugins: &[Plugin],
    inputs: &inputs::Args,
    mask: bool,
) -> SetId {
    let plugins = Vec::from_iter(plugins.iter().map(Plugin::identity));
    let ingredients = (signatures.texts().map(|text| ("text", text)))
        // A list's ids come from the name of its file.
        .chain(signatures.iter().map(|signature| ("id", signature.id.as_str())))
        .chain(plugins.iter().map(|plugin| ("plugin", plugin.as_str())))
        .chain(inputs.ingredients())
        .chain((!mask).then_some(("no-mask", "")));
    SetId::of(ingredients)
}

impl Known {
    /// Reads what `place` has for this shard, and writes nothing.
    pub fn read(
        place: &Path,
        set: SetId,
        shard: Shard,
        request: Request,
        inputs: &inputs::Args,
    ) -> anyhow::Result<Known> {
        let storage = inputs.storage(shard);
        let store = Store::open(place, || Ok(sigsift_gcs::Options { writes: true, ..storage()? }))?;
        let catalog = Catalog::read(std::slice::from_ref(&store), &set, shard, request.window)?;
        for fault in catalog.faults() {
            output::warn(&format!("{fault}; this scan does without it"));
        }
        Ok(Known { resume: Arc::new(Resume::new(catalog)), store, set, shard, request })
    }

    pub fn begin(self) -> anyhow::Result<Keeper> {
        let Known { resume, store, set, shard, request } = self;
        let place = store.name();
        let writer = Writer::begin(store, set, shard, request, resume.clone())?;
        let keeper =
            Keeper { resume, writer, place, problems: Vec::new(), is_stopping: Arc::default() };
        keeper.watch_signals().context("cannot watch for signals")?;
        Ok(keeper)
    }
}

impl Keeper {
    pub fn run(&self, result: &RunResult) -> io::Result<()> {
        self.wait_if_stopping();
        Ok(self.writer.put(result)?)
    }

    /// Takes a problem that belongs to no run.
    pub fn problem(&mut self, problem: &Problem) {
        self.problems.push(problem.clone());
    }

    /// Returns a problem for each result that could not be stored.
    pub fn finish(&mut self) -> io::Result<Vec<Problem>> {
        self.wait_if_stopping();
        let refused = self.writer.finish(std::mem::take(&mut self.problems))?;
        let (stored, reused) = (plural(self.writer.stored(), "run"), self.resume.reused());
        note(&format!("stored {stored} in {}, and reused {reused}", self.place));
        Ok(refused)
    }

    /// Keeps what is finished of a scan that ends early.
    pub fn abandon(&self) {
        // Either this failure is what ended the scan, or the count tells of it.
        let _ = self.writer.flush();
        tell_how_to_resume(&self.writer, &self.place);
    }

    /// Ctrl-C also ends whatever feeds a pipe, and that log must not pass for whole.
    fn wait_if_stopping(&self) {
        while self.is_stopping.load(SeqCst) {
            thread::park();
        }
    }

    /// The first signal stores the finished runs, and a second does not wait for that.
    fn watch_signals(&self) -> io::Result<()> {
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, self.is_stopping.clone())?;
            signal_hook::flag::register(signal, self.is_stopping.clone())?;
        }
        let (writer, place) = (self.writer.clone(), self.place.clone());
        let watch = move || {
            let Some(signal) = signals.forever().next() else { return };
            if let Err(error) = writer.flush() {
                output::warn(&error.to_string());
            }
            tell_how_to_resume(&writer, &place);
            // The status that a shell gives for the signal. Raising it would not end a container's
            // first process.
            signal_hook::low_level::exit(128 + signal);
        };
        thread::Builder::new().name("signals".into()).spawn(watch).map(drop)
    }
}

fn tell_how_to_resume(writer: &Writer, place: &str) {
    let stored = plural(writer.stored(), "run");
    note(&format!("stopped after storing {stored} in {place}; run the same command to resume"));
}
