//! Tells a scan which runs it need not read, and keeps account of both kinds.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sigsift_input::{Memory, Visit};
use sigsift_model::{FailureKind, Run, RunResult, Timestamp};

use crate::part::Record;
use crate::window::now;
use crate::{Catalog, Error, Request};

/// How long an ended run must have had no upload before it is taken to be final.
///
/// Prow's sidecar uploads `finished.json` along with the logs, not after them. Crier writes one as
/// soon as a job is aborted, while its pod may go on for a grace period: an hour on OpenShift.
const SETTLING: Duration = Duration::from_secs(2 * 3600);

/// The stored results, as the [`Memory`] of one scan.
#[derive(Debug)]
pub struct Resume {
    catalog: Catalog,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// Places in the catalog, and the ids that those runs have in this scan.
    reused: BTreeMap<usize, String>,
    /// Those of them that have settled since they were stored, and when that was seen.
    settled: BTreeMap<usize, Timestamp>,
    /// The runs that are being scanned, by id. An input can be named twice.
    under_way: HashMap<String, VecDeque<(Visit, Timestamp)>>,
}

impl Resume {
    /// Starts with no run seen.
    pub fn new(catalog: Catalog) -> Resume {
        Resume { catalog, state: Mutex::default() }
    }

    /// How many runs were passed over so far.
    pub fn reused(&self) -> u64 {
        self.state().reused.len() as u64
    }

    /// Passes the results of those runs to `take`.
    pub fn results<E: From<Error>>(
        &self,
        mut take: impl FnMut(RunResult) -> Result<(), E>,
    ) -> Result<(), E> {
        let (state, entries) = (self.state(), self.catalog.entries());
        self.catalog.results(state.reused.keys().map(|&at| &entries[at]), |entry, mut result| {
            let at = self.catalog.position(&entry.record.run_key).expect("it is in the catalog");
            rename(&mut result, &state.reused[&at]);
            take(result)
        })
    }

    /// Passes new records of the runs that have settled to `take`. They spare later scans a listing.
    pub(crate) fn settled(
        &self,
        mut take: impl FnMut(Record) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (state, entries) = (self.state(), self.catalog.entries());
        self.catalog.results(state.settled.keys().map(|&at| &entries[at]), |entry, result| {
            let at = self.catalog.position(&entry.record.run_key).expect("it is in the catalog");
            let record = entry.record.clone().map(|_| result);
            take(Record { settled: true, scanned: state.settled[&at], ..record })
        })
    }

    /// Passes a last record of each local run within `request` that had a problem and has been
    /// deleted to `take`. No scan can mend it, so it would keep every report incomplete.
    pub(crate) fn gone(
        &self,
        request: &Request,
        mut take: impl FnMut(Record) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let is_gone = |it: &Record<Run>| {
            !it.complete
                && it.is_local()
                && request.reaches(&it.run_key)
                // A name that is not UTF-8 cannot be looked up by its key.
                && !it.run_key.contains(char::REPLACEMENT_CHARACTER)
                && matches!(Path::new(&it.run_key).try_exists(), Ok(false))
        };
        let scanned = now();
        let gone = self.catalog.entries().iter().filter(|entry| is_gone(&entry.record));
        self.catalog.results(gone, |entry, result| {
            take(Record { gone: true, scanned, ..entry.record.clone().map(|_| result) })
        })
    }

    /// The paths of the parts that hold the other runs that were passed over.
    pub(crate) fn parts(&self) -> BTreeSet<&str> {
        let state = self.state();
        let places = state.reused.keys().filter(|at| !state.settled.contains_key(at));
        places.map(|&at| self.catalog.path_of(at)).collect()
    }

    /// What was seen of the run `id` before it was scanned, and when.
    pub(crate) fn take_visit(&self, id: &str) -> Option<(Visit, Timestamp)> {
        let mut state = self.state();
        let visits = state.under_way.get_mut(id)?;
        let visit = visits.pop_front();
        if visits.is_empty() {
            state.under_way.remove(id);
        }
        visit
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Memory for Resume {
    fn has_ended(&self, key: &str, is_selected: &dyn Fn(&Run) -> bool) -> bool {
        let Some(at) = self.catalog.position(key) else { return false };
        let record = &self.catalog.entries()[at].record;
        let has_ended = record.whole && record.settled && record.complete;
        if has_ended && is_selected(&record.run) {
            self.state().reused.insert(at, record.run.id.clone());
        }
        has_ended
    }

    fn is_current(&self, visit: Visit) -> bool {
        let known = visit.key.as_ref().and_then(|key| self.catalog.position(key)).filter(|&at| {
            let record = &self.catalog.entries()[at].record;
            record.complete && record.stamp.is_some() && record.stamp == visit.stamp
        });
        let (mut state, now) = (self.state(), now());
        let Some(at) = known else {
            state.under_way.entry(visit.id.clone()).or_default().push_back((visit, now));
            return false;
        };
        let record = &self.catalog.entries()[at].record;
        if record.ended && !record.settled && is_quiet(&visit, now) {
            state.settled.insert(at, now);
        }
        state.reused.insert(at, visit.id);
        true
    }
}

/// Gives a result with no problems the id `new`, with which the paths of its logs start.
fn rename(result: &mut RunResult, new: &str) {
    let old = std::mem::replace(&mut result.run.id, new.into());
    let mut paths = Vec::from_iter(result.verdict.iter_mut().map(|it| &mut it.evidence.path));
    for failure in &mut result.failures {
        paths.extend((failure.kind == FailureKind::Run).then_some(&mut failure.name));
        paths.extend(failure.explanation.iter_mut().map(|it| &mut it.evidence.path));
    }
    let evidence = result.findings.iter_mut().flat_map(|finding| &mut finding.evidence);
    for path in evidence.map(|it| &mut it.path).chain(paths).filter(|it| it.starts_with(&old)) {
        path.replace_range(..old.len(), new);
    }
}

/// Whether a run, if it has ended, had settled when it was `listed`.
pub(crate) fn is_quiet(visit: &Visit, listed: Timestamp) -> bool {
    let age = |updated| Duration::try_from(listed.duration_since(updated));
    visit.updated.is_some_and(|updated| age(updated).is_ok_and(|age| age >= SETTLING))
}
