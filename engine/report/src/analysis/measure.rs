//! Turns a list of runs into rates, an onset and a comparison.

use std::collections::BTreeSet;

use sigsift_model::Timestamp;

use super::adjust::{Family, Tests};
use super::exact::{Draw, at_least};
use super::split::Sides;
use super::{ALPHA, onset};
use crate::history::{History, Standing};
use crate::{Counts, Fix, Job, Occurrence, Rate};

pub(crate) struct Measure<'a> {
    pub history: &'a History,
    pub jobs: &'a [Job],
    pub counts: Counts,
    pub tests: Tests,
    sides: Option<Sides>,
}

impl<'a> Measure<'a> {
    pub fn new(
        history: &'a History,
        jobs: &'a [Job],
        counts: Counts,
        split: Option<Timestamp>,
    ) -> Measure<'a> {
        let sides = split.map(|time| Sides::new(history, time));
        Measure { history, jobs, counts, tests: Tests::default(), sides }
    }

    /// The figures of the finding `id` in `runs`, which are some of `all`. With a `family`, this
    /// looks for an onset as one of that family's tests.
    pub fn occurrence(
        &mut self,
        id: &str,
        runs: &[u32],
        all: Counts,
        family: Option<Family>,
    ) -> Occurrence {
        let history = self.history;
        let mut it = Occurrence::default();
        for row in runs.iter().map(|&at| history.row(at)) {
            *match row.standing {
                Standing::Failed => &mut it.failed_runs,
                Standing::Passed => &mut it.passed_runs,
                _ => &mut it.other_runs,
            } += 1;
            let is_verdict = row.verdict.as_ref().is_some_and(|(verdict, _)| verdict == id);
            it.verdict_runs += u64::from(is_verdict && row.needs_triage());
        }
        it.share_of_failures = Rate { affected: it.failed_runs, runs: all.failed }.share();
        it.impact = Rate { affected: it.failed_runs, runs: all.failed + all.passed }.share();

        // An aggregated run only quotes its children.
        let own = || runs.iter().filter(|&&at| history.row(at).standing != Standing::Aggregated);
        let dated = own().find(|&&at| history.row(at).is_dated);
        it.first_seen = dated.or(own().next()).or(runs.first()).map(|&at| history.run(at));
        it.last_seen = own().next_back().or(runs.last()).map(|&at| history.run(at));

        let by_job = history.by_job(runs.iter().copied().filter(|&at| history.row(at).is_timed()));
        it.split =
            self.sides.as_ref().and_then(|sides| sides.compare(history, &by_job)).map(Box::new);
        if let Some(family) = family
            && let Some(series) = onset::Series::testable(history, &by_job)
        {
            self.tests.count(family);
            it.onset = series.onset(history).map(Box::new);
        }
        it
    }
}

/// Whether a finding that is in `runs` is about as common in the passing runs of their jobs as in
/// the failed ones.
pub(super) fn is_noise(runs: &[u32], history: &History, jobs: &[Job]) -> bool {
    let rows = || runs.iter().map(|&at| history.row(at));
    let [failed_runs, passed_runs] = [Standing::Failed, Standing::Passed]
        .map(|standing| rows().filter(|row| row.standing == standing).count() as u64);
    let own =
        BTreeSet::from_iter(rows().map(|row| row.job)).into_iter().map(|job| jobs[job].counts);
    let (failed, passed) = own.fold((0, 0), |sum, job| (sum.0 + job.failed, sum.1 + job.passed));
    let in_failed = Rate { affected: failed_runs, runs: failed }.share();
    let in_passed = Rate { affected: passed_runs, runs: passed }.share();
    let draw = Draw { runs: failed + passed, marked: failed_runs + passed_runs, drawn: failed };
    let may_be_chance = || at_least(&[draw], failed_runs) > ALPHA;
    passed_runs >= 2
        && (in_passed >= 0.8 * in_failed || in_passed >= 0.5 * in_failed && may_be_chance())
}

impl Occurrence {
    /// All the runs that have it.
    pub fn runs(&self) -> u64 {
        self.failed_runs + self.passed_runs + self.other_runs
    }

    /// Whether the fix held, if the report compares two periods and it occurs in either.
    pub fn fix(&self) -> Option<Fix> {
        self.split.as_ref().map(|split| split.fix)
    }
}
