//! Takes run results as they come, and makes the report.
//!
//! Tables of bounded size depend on the order in which they are filled. So results are set aside
//! as they arrive, and read back in order of time.

use std::collections::{BinaryHeap, HashSet};
use std::sync::Arc;
use std::{io, mem};

use sigsift_model::{FindingKind, Outcome, Problem, Run, RunResult, Timestamp};

use crate::analysis::{Findings, Measure, Samples, find_companions};
use crate::clusters::{Clusters, Harmless};
use crate::digest::{self, Seen, Unexplained};
use crate::history::{History, Row, Standing};
use crate::spool::Spool;
use crate::{FindingReport, Report, RunProblem, Summary};

const MAX_PROBLEMS: usize = 10_000;

/// What a report should hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Compares the runs that started before this time with the rest.
    pub split: Option<Timestamp>,
    /// Keeps each run's whole result, which JSON, JUnit and HTML need.
    pub detail: bool,
}

/// Collects run results. Past 64 MiB they wait in a temporary file.
pub struct Builder {
    options: Options,
    spool: Spool,
    /// Each result is written here first.
    json: Vec<u8>,
    rows: Vec<Row>,
    ids: HashSet<String>,
    samples: Samples,
    harmless: Harmless,
    problems: BinaryHeap<RunProblem>,
    problems_left_out: usize,
    sums: Summary,
    only: Option<RunResult>,
}

impl Builder {
    /// Starts a report of no runs.
    pub fn new(options: Options) -> Builder {
        Builder {
            options,
            spool: Spool::default(),
            json: Vec::new(),
            rows: Vec::new(),
            ids: HashSet::new(),
            samples: Samples::default(),
            harmless: Harmless::default(),
            problems: BinaryHeap::new(),
            problems_left_out: 0,
            sums: Summary { complete: true, ..Summary::default() },
            only: None,
        }
    }

    /// Adds a run, unless one with its id was added before.
    pub fn add(&mut self, mut result: RunResult) -> io::Result<()> {
        if !self.ids.insert(result.run.id.clone()) {
            return Ok(());
        }
        let harmless = mem::take(&mut result.harmless);
        if result.run.result == Outcome::Passed {
            self.harmless.extend(harmless);
        }
        let detail = self.options.detail.then(|| {
            self.json.clear();
            serde_json::to_writer(&mut self.json, &result)?;
            self.spool.put(&self.json)
        });
        let row = Row {
            // Findings and clusters quote runs many times over, and have no use for their steps.
            run: Arc::new(Run { steps: Vec::new(), ..result.run.clone() }),
            standing: Standing::of(&result),
            verdict: result.verdict.as_ref().map(|it| (it.about.id.clone(), it.about.role)),
            has_failure: result.run.result == Outcome::Failed || !result.failures.is_empty(),
            is_dated: result.run.started.is_some(),
            job: 0,
            detail: detail.transpose()?,
            seen: self.spool.put(&digest::encode(&Seen::all(&result))?)?,
            unexplained: self.spool.put(&digest::encode(&Unexplained::all(&result))?)?,
        };
        let signatures = result.findings.iter().filter(|it| it.kind == FindingKind::Signature);
        self.sums.hits += signatures.map(|finding| finding.hits).sum::<u64>();
        self.sums.runs += 1;
        self.sums.files += result.files;
        self.sums.bytes += result.bytes;
        self.sums.complete &= result.complete;
        result.problems.iter().for_each(|it| self.note(Some(&result.run), it.clone()));
        self.only = self.rows.is_empty().then(|| result.clone());
        self.samples.offer(&row, result);
        self.rows.push(row);
        Ok(())
    }

    /// Adds a problem that belongs to no run.
    pub fn add_problem(&mut self, problem: Problem) {
        self.note(None, problem);
    }

    fn note(&mut self, run: Option<&Run>, Problem { message, path, plugin }: Problem) {
        self.sums.complete = false;
        self.problems.push(RunProblem { run: run.map(|it| it.id.clone()), path, plugin, message });
        if self.problems.len() > MAX_PROBLEMS {
            self.problems.pop();
            self.problems_left_out += 1;
        }
    }

    /// Works out the report.
    pub fn finish(self) -> io::Result<Report> {
        let (mut history, mut jobs) = History::new(self.rows);
        history.count(&mut jobs);
        let mut findings = Findings::new(self.samples);
        for (at, row) in (0..).zip(&history.rows) {
            let bytes = self.spool.get(row.seen)?;
            digest::decode(&bytes)?.iter().for_each(|seen| findings.add(at, row, seen));
        }
        findings.find_noise(&history, &jobs);
        let mut clusters = Clusters::new(self.harmless);
        for (at, row) in (0..).zip(&mut history.rows).filter(|(_, row)| row.needs_triage()) {
            let bytes = self.spool.get(row.unexplained)?;
            let failures = digest::decode::<Unexplained>(&bytes)?;
            failures.first().iter().for_each(|first| findings.replace_noise(row, first));
            let is_open = |it: &&Unexplained| it.causes.iter().all(|id| findings.is_noise(id));
            failures.iter().filter(is_open).for_each(|failure| clusters.add(at, failure));
        }

        let counts = history.count(&mut jobs);
        let mut measure = Measure::new(&history, &jobs, counts, self.options.split);
        let mut findings = findings.finish(&mut measure);
        let failures_without_clue = clusters.without_clue;
        let (mut clusters, clusters_left_out) = clusters.finish(&mut measure);
        measure.tests.keep_significant(&mut findings, &mut clusters);
        findings.iter_mut().for_each(FindingReport::shorten_groups);
        find_companions(&history, &mut findings, &clusters);
        Ok(Report {
            summary: self.sums,
            counts,
            split: self.options.split,
            findings,
            jobs,
            clusters,
            clusters_left_out,
            failures_without_clue,
            problems: self.problems.into_sorted_vec(),
            problems_left_out: self.problems_left_out,
            history,
            spool: self.spool,
            only: self.only,
        })
    }
}
