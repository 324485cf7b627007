//! Works out each finding's figures across runs.
//!
//! Every test here compares runs only within their job, so a job that starts, stops or never
//! has the finding can neither fake an effect nor hide one.

mod adjust;
mod exact;
mod measure;
mod onset;
mod sample;
mod split;
mod together;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use foldhash::fast::RandomState;
use sigsift_model::{About, Role};

use crate::digest::{Seen, Unexplained};
use crate::frequent::{Commonest, Frequent};
use crate::history::{History, Row};
use crate::lines::Lines;
use crate::{FindingReport, Fix, Job, Slice};
pub(crate) use adjust::Family;
pub(crate) use measure::Measure;
use sample::Sample;
pub(crate) use sample::Samples;
pub(crate) use together::find_companions;

/// The chance of a false alarm that each kind of claim is allowed.
const ALPHA: f64 = 0.05;
/// Fewer affected runs than this show neither an onset nor a companion.
const MIN_RUNS: usize = 3;
/// Past this many, a group is listed only if it has an onset or outlived a fix.
const LISTED_GROUPS: usize = 100;

pub(crate) struct Findings(HashMap<String, (Sample, Gathered), RandomState>);

#[derive(Default)]
struct Gathered {
    hits: u64,
    explained_runs: u64,
    is_noise: bool,
    runs: Vec<u32>,
    lines: Lines,
    summaries: Commonest,
    owners: Commonest,
    captures: BTreeMap<String, Commonest>,
    groups: Frequent<Vec<u32>, 5000>,
}

impl Findings {
    pub fn new(Samples(samples): Samples) -> Findings {
        Findings(samples.into_iter().map(|(id, it)| (id, (it, Gathered::default()))).collect())
    }

    /// Counts a finding of the run at `at`. Runs must come in order.
    pub fn add(&mut self, at: u32, row: &Row, seen: &Seen) {
        let (_, all) = self.0.get_mut(seen.id).expect("each finding of each run was sampled");
        all.hits += seen.hits;
        if seen.counted == 0 || all.runs.last() == Some(&at) {
            return;
        }
        all.runs.push(at);
        all.lines.0.extend(seen.lines.iter().map(|&line| (at, line)));
        all.explained_runs += u64::from(seen.explains && row.needs_triage());
        seen.summary.iter().for_each(|summary| all.summaries.add(summary, 1));
        seen.owners.iter().for_each(|owner| all.owners.add(owner, 1));
        for (name, counted) in &seen.captures {
            let table = match all.captures.get_mut(*name) {
                Some(table) => table,
                None => all.captures.entry(name.to_string()).or_default(),
            };
            counted.values.iter().for_each(|&(value, times)| table.add(value, times));
            table.add_nameless(counted.left_out);
        }
        for (value, _) in &seen.groups.values {
            all.groups.add(value, 1, |runs| runs.push(at));
        }
    }

    /// Tells the noise apart, once all runs were added.
    pub fn find_noise(&mut self, history: &History, jobs: &[Job]) {
        for (_, all) in self.0.values_mut() {
            all.is_noise = measure::is_noise(&all.runs, history, jobs);
        }
    }

    pub fn is_noise(&self, id: &str) -> bool {
        self.0.get(id).is_some_and(|(_, all)| all.is_noise)
    }

    /// If the verdict of `row` is noise, puts the next cause of its `first` failure in its place.
    pub fn replace_noise(&mut self, row: &mut Row, first: &Unexplained) {
        let Some((id, role)) = row.verdict.as_mut().filter(|(id, _)| self.is_noise(id)) else {
            return;
        };
        match first.causes.iter().find(|id| !self.is_noise(id)) {
            Some(&next) => *id = next.into(),
            None => *role = Role::Fallback,
        }
    }

    /// Their onsets are yet to be corrected for how many were looked for.
    pub fn finish(self, measure: &mut Measure) -> Vec<FindingReport> {
        let mut findings: Vec<_> = self.0.into_values().map(|it| describe(it, measure)).collect();
        findings.sort_unstable_by(|a, b| rank(a).cmp(&rank(b)));
        findings
    }
}

fn describe((sample, all): (Sample, Gathered), measure: &mut Measure) -> FindingReport {
    let (id, counts) = (&sample.about.id, measure.counts);
    let family = Family::of(&sample.about, all.explained_runs);
    let overall = measure.occurrence(id, &all.runs, counts, Some(family));
    let (history, jobs) = (measure.history, measure.jobs);
    let mut slice = |name: String, runs: &[u32], counts, family| {
        // A slice that is the whole finding is no second test.
        let family = (runs.len() < all.runs.len()).then_some(family);
        Slice { name, occurrence: measure.occurrence(id, runs, counts, family) }
    };
    let by_job = history.by_job(all.runs.iter().copied());
    let mut job_slices: Vec<_> = by_job
        .iter()
        .filter_map(|(&job, runs)| {
            Some(slice(jobs[job].name.clone()?, runs, jobs[job].counts, Family::Jobs))
        })
        .collect();
    job_slices.sort_by_key(|it| Reverse((it.occurrence.failed_runs, it.occurrence.runs())));
    let groups_left_out = all.groups.forgotten;
    let groups = all.groups.into_ranked().into_iter();
    let groups =
        groups.map(|(value, _, runs)| slice(value, &runs, counts, Family::Groups)).collect();
    let (example, owners) = (sample.example(), all.owners.finish());
    // The owner of one example is not the finding's, if other runs have others.
    let owner = sample.about.owner.filter(|_| owners.values.len() < 2);
    let summaries = all.summaries.finish().values;
    let commonest = summaries.iter().take_while(|it| it.count == summaries[0].count);
    let commonest = commonest.min_by_key(|it| Some(&it.value) != sample.about.summary.as_ref());
    let summary = commonest.map(|it| it.value.clone()).or(sample.about.summary);
    FindingReport {
        summary_runs: commonest.map_or(0, |it| it.count),
        kind: sample.kind,
        hits: all.hits,
        explained_runs: all.explained_runs,
        noise: all.is_noise,
        overall,
        owners,
        jobs: job_slices,
        groups,
        groups_left_out,
        captures: all.captures.into_iter().map(|(name, it)| (name, it.finish())).collect(),
        occurs_with: Vec::new(),
        example,
        about: About { owner, summary, ..sample.about },
        runs: all.runs,
        lines: all.lines,
    }
}

fn rank(finding: &FindingReport) -> impl Ord {
    let FindingReport { about, overall, explained_runs, .. } = finding;
    let role = match finding.explains() {
        true if finding.noise => Role::Fallback,
        true => about.role,
        false => Role::Signal,
    };
    let explained = Reverse((overall.verdict_runs, *explained_runs));
    let common = Reverse((overall.failed_runs, overall.runs(), finding.hits));
    (role, explained, finding.noise, common, &about.id)
}

impl FindingReport {
    pub(crate) fn shorten_groups(&mut self) {
        let (all, mut seen) = (self.groups.len(), 0);
        self.groups.retain(|Slice { occurrence, .. }| {
            seen += 1;
            seen <= LISTED_GROUPS
                || occurrence.onset.is_some()
                || occurrence.fix() == Some(Fix::DidNotHold)
        });
        self.groups_left_out += all - self.groups.len();
    }

    /// Whether it is a cause that explains some failure, and no noise.
    pub(crate) fn is_known_cause(&self) -> bool {
        self.about.role == Role::Cause && self.explains() && !self.noise
    }

    /// Whether it explains a failure of some run.
    pub fn explains(&self) -> bool {
        self.explained_runs > 0 || self.overall.verdict_runs > 0
    }
}
