//! What a report holds. The names of these fields are those of the JSON format.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sigsift_model::{About, FindingKind, Run, RunResult, Sighting, Timestamp};

use crate::history::{History, Row};
use crate::lines::Lines;
use crate::spool::Spool;

/// What is known across a set of runs.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The totals of the scan.
    pub summary: Summary,
    /// How the runs ended.
    pub counts: Counts,
    /// The time that [`Occurrence::split`] compares at.
    pub split: Option<Timestamp>,
    /// The jobs, by name.
    pub jobs: Vec<Job>,
    /// Causes by the runs that they explain, then fallbacks, then the rest.
    pub findings: Vec<FindingReport>,
    /// The unexplained, by the runs affected.
    pub clusters: Vec<Cluster>,
    /// How many smaller clusters are not listed.
    pub clusters_left_out: usize,
    /// Unexplained failures that print no telling line, or only such as passing runs print too.
    pub failures_without_clue: u64,
    /// What could not be read or classified.
    pub problems: Vec<RunProblem>,
    /// How many more problems there were.
    pub problems_left_out: usize,
    #[serde(skip)]
    pub(crate) history: History,
    #[serde(skip)]
    pub(crate) spool: Spool,
    #[serde(skip)]
    pub(crate) only: Option<RunResult>,
}

impl Report {
    /// The result of the run, if there is just one.
    pub fn only_run(&self) -> Option<&RunResult> {
        self.only.as_ref()
    }

    /// A run's whole result, as JSON.
    pub(crate) fn detail_json(&self, row: &Row) -> io::Result<Cow<'_, [u8]>> {
        let missing = || io::Error::other("this format needs a report made with `Options::detail`");
        self.spool.get(row.detail.ok_or_else(missing)?)
    }

    /// A run's result, or those of its fields that `T` has.
    pub(crate) fn detail<T: DeserializeOwned>(&self, row: &Row) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.detail_json(row)?)?)
    }
}

/// The totals of a scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// The logs that were read.
    pub files: u64,
    /// The bytes that were matched.
    pub bytes: u64,
    /// The runs.
    pub runs: u64,
    /// The hits of all signatures.
    pub hits: u64,
    /// Whether there was no problem.
    pub complete: bool,
}

/// Runs by how they count. Each is in one of `failed` to `unknown`, and rates use the first two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// All of them.
    pub runs: u64,
    /// Failed, and read in full.
    pub failed: u64,
    /// Passed, and read in full.
    pub passed: u64,
    /// Stopped from outside.
    pub aborted: u64,
    /// Not finished.
    pub running: u64,
    /// Passed or failed, but not read in full.
    pub incomplete: u64,
    /// Runs that only count the results of others.
    pub aggregated: u64,
    /// Runs with no result, such as plain log files.
    pub unknown: u64,
    /// Failed and unknown runs whose verdict is a cause. Incomplete ones are among them.
    pub with_cause: u64,
    /// Those whose verdict is a fallback.
    pub with_fallback: u64,
    /// Those with no verdict.
    pub without_verdict: u64,
}

/// The runs of one job.
#[derive(Clone, Debug, Serialize)]
pub struct Job {
    /// Its name, or none for the runs that belong to no job.
    pub name: Option<String>,
    /// How they ended.
    #[serde(flatten)]
    pub counts: Counts,
}

/// One finding across all runs.
#[derive(Clone, Debug, Serialize)]
pub struct FindingReport {
    /// What it says in the run of its `example`, with its commonest summary, and with no owner if
    /// it has several.
    #[serde(flatten)]
    pub about: About,
    /// The runs in which it has that summary.
    pub summary_runs: u64,
    /// Where it comes from.
    pub kind: FindingKind,
    /// All of its hits, counted or not.
    pub hits: u64,
    /// The runs in which it explains some failure, the first or a later one.
    pub explained_runs: u64,
    /// How often and since when it occurs.
    #[serde(flatten)]
    pub overall: Occurrence,
    /// Whether it is about as common in passing runs as in failed ones.
    pub noise: bool,
    /// Its owners, counted in runs.
    pub owners: Values,
    /// The same figures for each job that has it.
    pub jobs: Vec<Slice>,
    /// The same figures for the values of its `group_by`.
    pub groups: Vec<Slice>,
    /// How many rarer values are not listed.
    pub groups_left_out: usize,
    /// The commonest values of each capture, counted in hits.
    pub captures: BTreeMap<String, Values>,
    /// What occurs with it more than by chance.
    pub occurs_with: Vec<Companion>,
    /// A hit from the latest run in which it is the verdict, or else the latest that has it.
    pub example: Option<Example>,
    #[serde(skip)]
    pub(crate) runs: Vec<u32>,
    #[serde(skip)]
    pub(crate) lines: Lines,
}

/// How often and since when something occurs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Occurrence {
    /// The runs in which the finding is the verdict.
    pub verdict_runs: u64,
    /// The failed runs that have it.
    pub failed_runs: u64,
    /// The passed runs that have it.
    pub passed_runs: u64,
    /// The runs that have it and stay out of rates.
    pub other_runs: u64,
    /// `failed_runs` over all failed runs.
    pub share_of_failures: f64,
    /// `failed_runs` over all failed and passed runs.
    pub impact: f64,
    /// The first run that has it.
    pub first_seen: Option<Arc<Run>>,
    /// The last run that has it.
    pub last_seen: Option<Arc<Run>>,
    /// Where its rate rose, if chance does not explain that.
    pub onset: Option<Box<Onset>>,
    /// Before and after the time of a fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Box<Split>>,
}

/// A finding in one job, or with one value of its `group_by`.
#[derive(Clone, Debug, Serialize)]
pub struct Slice {
    /// The job's name or the value.
    pub name: String,
    /// Its figures. A job's shares are of that job's runs.
    #[serde(flatten)]
    pub occurrence: Occurrence,
}

/// The point at which a rate rose.
#[derive(Clone, Debug, Serialize)]
pub struct Onset {
    /// The first affected run.
    #[serde(flatten)]
    pub first: Arc<Run>,
    /// The last run before it without the finding, of the same job if there is one.
    pub last_clean: Option<Arc<Run>>,
    /// The share of earlier runs that have it, in the jobs that ran on both sides.
    pub rate_before: f64,
    /// The share of runs that have it from then on.
    pub rate_after: f64,
    /// The counts behind `rate_before`.
    pub before: Rate,
    /// The counts behind `rate_after`.
    pub after: Rate,
    /// If the rate fell again, the last run that `after` counts.
    pub until: Option<Arc<Run>>,
    /// The chance of so clear a rise anywhere in a history with no change.
    pub p_value: f64,
    /// `p_value`, also corrected for all the findings, jobs and groups that were tested.
    pub adjusted_p_value: f64,
}

/// So many of so many runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Rate {
    /// The runs that have it.
    pub affected: u64,
    /// All of the runs.
    pub runs: u64,
}

impl Rate {
    /// The share, or 0 if there are no runs.
    pub fn share(self) -> f64 {
        self.affected as f64 / self.runs.max(1) as f64
    }
}

/// A comparison of the runs before and after a fix, in the jobs that have the finding.
#[derive(Clone, Debug, Serialize)]
pub struct Split {
    /// The answer.
    pub fix: Fix,
    /// The runs before.
    pub before: Rate,
    /// The runs after.
    pub after: Rate,
    /// Later runs that tested a payload from before the fix, and are on neither side.
    pub old_payloads: Rate,
    /// The chance of so clear a fall if nothing had changed.
    pub p_value: f64,
}

/// Whether a fix held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fix {
    /// It has not occurred since, in too many runs for that to be luck.
    Held,
    /// It occurred before, and has since.
    DidNotHold,
    /// It has not occurred since, but that may be luck.
    TooFewRuns,
    /// It first occurred just before, too seldom for there to have been a fix, and goes on.
    JustBegun,
    /// It has only occurred since.
    OnlyAfter,
}

/// A finding or a cluster that occurs with some finding.
#[derive(Clone, Debug, Serialize)]
pub struct Companion {
    /// Its id.
    pub id: String,
    /// For a cluster, its line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// The failed and passed runs that have both.
    pub runs: u64,
    /// How many would by chance, given each run's job and result.
    pub expected: f64,
    /// The chance of so many, corrected for the number of findings compared.
    pub p_value: f64,
}

/// The commonest of some values.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Values {
    /// The values, commonest first.
    pub values: Vec<Count>,
    /// The occurrences that those counts do not include.
    pub left_out: u64,
}

/// How often a value occurred.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Count {
    /// The value.
    pub value: String,
    /// How often.
    pub count: u64,
}

/// A hit, and the run that it is from.
#[derive(Clone, Debug, Serialize)]
pub struct Example {
    /// The run.
    pub run: Arc<Run>,
    /// The hit.
    #[serde(flatten)]
    pub evidence: Sighting,
}

/// Unexplained failures that print much the same line.
#[derive(Clone, Debug, Serialize)]
pub struct Cluster {
    /// The id of its draft.
    pub id: String,
    /// The line, with `<*>` for what varies.
    pub template: String,
    /// One such line.
    pub example: String,
    /// The test or step that printed `example`.
    pub failure: String,
    /// How many failures it has.
    pub failures: u64,
    /// The ids of their runs, oldest first.
    pub runs: Vec<String>,
    /// The first of the runs.
    pub first_seen: Arc<Run>,
    /// The last of the runs.
    pub last_seen: Arc<Run>,
    /// Where its rate rose, if chance does not explain that.
    pub onset: Option<Box<Onset>>,
    /// Before and after the time of a fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Box<Split>>,
    /// A `[[signature]]` table that would explain them.
    pub draft: String,
    #[serde(skip)]
    pub(crate) rows: Vec<u32>,
    #[serde(skip)]
    pub(crate) lines: Lines,
}

/// A problem, and the run that had it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RunProblem {
    /// The run's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The file concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The plugin concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    /// What went wrong.
    pub message: String,
}
