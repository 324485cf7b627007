//! The runs in order of time. A run's place in that order stands for it everywhere else.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use sigsift_model::{Outcome, Role, Run, RunResult, Timestamp};

use crate::spool::Extent;
use crate::{Counts, Job};

/// What stays in memory of a run.
#[derive(Debug)]
pub(crate) struct Row {
    pub run: Arc<Run>,
    pub standing: Standing,
    /// Whether the run has a start time, which is asked too often to look there.
    pub is_dated: bool,
    /// A cause that turns out to be noise gives way to the next, or else counts as a fallback.
    pub verdict: Option<(String, Role)>,
    pub has_failure: bool,
    /// An index into the jobs, set once all are known.
    pub job: usize,
    pub seen: Extent,
    pub unexplained: Extent,
    pub detail: Option<Extent>,
}

/// How a run counts. Only the first two enter rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Standing {
    Failed,
    Passed,
    Aborted,
    Running,
    Incomplete,
    Aggregated,
    Unknown,
}

impl Standing {
    pub fn of(result: &RunResult) -> Standing {
        match result.run.result {
            _ if result.children.is_some() => Standing::Aggregated,
            Outcome::Aborted => Standing::Aborted,
            Outcome::Running => Standing::Running,
            Outcome::Unknown => Standing::Unknown,
            _ if !result.complete => Standing::Incomplete,
            Outcome::Failed => Standing::Failed,
            Outcome::Passed => Standing::Passed,
        }
    }
}

impl Row {
    pub fn is_rated(&self) -> bool {
        matches!(self.standing, Standing::Failed | Standing::Passed)
    }

    /// Whether it has a place on its job's timeline.
    pub fn is_timed(&self) -> bool {
        self.is_rated() && self.is_dated
    }

    /// Whether it may have a failure of its own, so that its verdict counts.
    pub fn needs_triage(&self) -> bool {
        self.standing != Standing::Aggregated
            && matches!(self.run.result, Outcome::Failed | Outcome::Unknown)
    }

    /// Whether it failed, for no known cause.
    pub fn is_unexplained(&self) -> bool {
        self.needs_triage() && self.has_failure && !matches!(self.verdict, Some((_, Role::Cause)))
    }
}

/// Orders runs by time. Build ids are numbers of any length.
pub(crate) fn order(run: &Run) -> (Option<Timestamp>, usize, &str, &str) {
    let build = run.build.as_deref().unwrap_or_default();
    (run.started, build.len(), build, &run.id)
}

#[derive(Debug)]
pub(crate) struct History {
    pub rows: Vec<Row>,
    /// For each job, its rated runs that have a start time.
    pub timelines: Vec<Vec<u32>>,
}

impl History {
    /// Orders the runs, and lists their jobs by name, yet to be counted.
    pub fn new(mut rows: Vec<Row>) -> (History, Vec<Job>) {
        rows.sort_unstable_by(|a, b| order(&a.run).cmp(&order(&b.run)));
        let mut by_job = BTreeMap::<_, Vec<u32>>::new();
        for (at, row) in (0..).zip(&rows) {
            by_job.entry(row.run.job.clone()).or_default().push(at);
        }
        let (mut jobs, mut timelines) = (Vec::new(), Vec::new());
        for (name, mut runs) in by_job {
            runs.iter().for_each(|&at| rows[at as usize].job = jobs.len());
            runs.retain(|&at| rows[at as usize].is_timed());
            timelines.push(runs);
            jobs.push(Job { name, counts: Counts::default() });
        }
        (History { rows, timelines }, jobs)
    }

    /// Counts the runs of each of `jobs`, and all of them.
    pub fn count(&self, jobs: &mut [Job]) -> Counts {
        let mut all = Counts::default();
        jobs.iter_mut().for_each(|job| job.counts = all);
        for row in &self.rows {
            all.add(row);
            jobs[row.job].counts.add(row);
        }
        all
    }

    pub fn row(&self, at: u32) -> &Row {
        &self.rows[at as usize]
    }

    pub fn run(&self, at: u32) -> Arc<Run> {
        self.row(at).run.clone()
    }

    /// Deals runs out to their jobs, keeping their order.
    pub fn by_job(&self, runs: impl IntoIterator<Item = u32>) -> BTreeMap<usize, Vec<u32>> {
        let mut jobs = BTreeMap::<_, Vec<_>>::new();
        runs.into_iter().for_each(|at| jobs.entry(self.row(at).job).or_default().push(at));
        jobs
    }

    /// The first and last start time.
    pub fn span(&self) -> Option<(Timestamp, Timestamp)> {
        let first = self.rows.iter().find_map(|row| row.run.started)?;
        Some((first, self.rows.last()?.run.started?))
    }
}

impl Counts {
    fn add(&mut self, row: &Row) {
        self.runs += 1;
        *match row.standing {
            Standing::Failed => &mut self.failed,
            Standing::Passed => &mut self.passed,
            Standing::Aborted => &mut self.aborted,
            Standing::Running => &mut self.running,
            Standing::Incomplete => &mut self.incomplete,
            Standing::Aggregated => &mut self.aggregated,
            Standing::Unknown => &mut self.unknown,
        } += 1;
        if row.needs_triage() {
            *match row.verdict {
                Some((_, Role::Cause)) => &mut self.with_cause,
                Some(_) => &mut self.with_fallback,
                None => &mut self.without_verdict,
            } += 1;
        }
    }
}
