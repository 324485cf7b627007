//! Tells whether a fix held.

use std::collections::{BTreeMap, HashSet};

use jiff::civil::DateTime;
use jiff::tz::Offset;
use sigsift_model::Timestamp;

use super::exact::{Draw, at_least};
use super::{ALPHA, MIN_RUNS};
use crate::history::History;
use crate::{Fix, Rate, Split};

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Before,
    After,
    OldPayload,
}

/// The side of the fix that each run is on.
pub(super) struct Sides {
    of_run: Vec<Side>,
    /// For each job, how many of its runs are on each side.
    sizes: Vec<[u64; 3]>,
}

impl Sides {
    pub fn new(history: &History, time: Timestamp) -> Sides {
        let is_early = |started: Option<Timestamp>| started.is_some_and(|it| it < time);
        let runs = || history.rows.iter().map(|row| &row.run);
        let tested_before: HashSet<_> = runs()
            .filter(|run| is_early(run.started))
            .filter_map(|run| run.payload.as_ref())
            .collect();
        let sides = runs().map(|run| match &run.payload {
            _ if is_early(run.started) => Side::Before,
            Some(it) if tested_before.contains(it) || is_early(built(it)) => Side::OldPayload,
            _ => Side::After,
        });
        let mut sides = Sides { of_run: sides.collect(), sizes: Vec::new() };
        for runs in &history.timelines {
            // A job that stays on one payload can only have been fixed by something else.
            if sides.count(runs)[Side::After as usize] == 0 {
                let late = runs.iter().filter(|&&at| !is_early(history.row(at).run.started));
                let payloads: HashSet<_> =
                    runs.iter().map(|&at| &history.row(at).run.payload).collect();
                if payloads.len() == 1 {
                    late.for_each(|&at| sides.of_run[at as usize] = Side::After);
                }
            }
            sides.sizes.push(sides.count(runs));
        }
        sides
    }

    fn count(&self, runs: &[u32]) -> [u64; 3] {
        let mut counts = [0; 3];
        runs.iter().for_each(|&at| counts[self.of_run[at as usize] as usize] += 1);
        counts
    }

    /// Compares the sides, given the affected runs of each job.
    pub fn compare(&self, history: &History, by_job: &BTreeMap<usize, Vec<u32>>) -> Option<Split> {
        let mut rates = [Rate::default(); 3];
        let mut draws = Vec::new();
        for (&job, runs) in by_job {
            let (sizes, affected) = (self.sizes[job], self.count(runs));
            for (side, rate) in rates.iter_mut().enumerate() {
                rate.runs += sizes[side];
                rate.affected += affected[side];
            }
            let (runs, marked) = (sizes[0] + sizes[1], affected[0] + affected[1]);
            draws.push(Draw { runs, marked, drawn: sizes[0] });
        }
        let [before, after, old_payloads] = rates;
        let p_value = at_least(&draws, before.affected);
        let fix = match (before.affected, after.affected) {
            (0, 0) => return None,
            (0, _) if self.sizes.iter().all(|sizes| sizes[0] == 0) => Fix::TooFewRuns,
            (0, _) => Fix::OnlyAfter,
            (_, 0) if p_value <= ALPHA => Fix::Held,
            (_, 0) => Fix::TooFewRuns,
            _ if has_just_begun(history, by_job, before) => Fix::JustBegun,
            _ => Fix::DidNotHold,
        };
        Some(Split { fix, before, after, old_payloads, p_value })
    }
}

/// Whether a finding was in only one or two of the runs `before`, and those among the last quarter.
fn has_just_begun(history: &History, by_job: &BTreeMap<usize, Vec<u32>>, before: Rate) -> bool {
    let first = by_job.values().filter_map(|runs| runs.first()).min();
    let clean = |&job: &usize| history.timelines[job].partition_point(|at| Some(at) < first) as u64;
    before.affected < MIN_RUNS as u64
        && 4 * by_job.keys().map(clean).sum::<u64>() >= 3 * before.runs
}

/// When a payload was made, if its name ends as in `4.11.0-0.nightly-2022-03-04-063157`.
fn built(payload: &str) -> Option<Timestamp> {
    let stamp = payload.get(payload.len().checked_sub("2022-03-04-063157".len())?..)?;
    Offset::UTC.to_timestamp(DateTime::strptime("%Y-%m-%d-%H%M%S", stamp).ok()?).ok()
}
