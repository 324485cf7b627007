//! What the page's scripts read. `page/data.d.ts` has the same types.

use std::collections::{BTreeMap, HashMap};
use std::io;

use serde::Serialize;

use super::details::{self, Detail, Evidence};
use crate::facts::{Fact, Facts};
use crate::history::Standing;
use crate::{Cluster, FindingReport, Report, words};

/// How many items of a fact are listed.
const ITEMS: usize = 30;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    strings: Vec<&'a str>,
    /// Full and short names.
    jobs: Vec<(&'a str, String)>,
    runs: Vec<PackedRun>,
    details: BTreeMap<usize, Detail>,
    findings: Vec<PageFinding<'a>>,
    clusters: Vec<PageCluster<'a>>,
    clusters_left_out: usize,
    failures_without_clue: u64,
    problems: Vec<String>,
    problems_left_out: usize,
    split: Option<i64>,
}

/// Job, start, standing, whether its verdict counts, that verdict, and indices of strings: the
/// two parts of its id and of its link, and its payload.
#[derive(Serialize)]
struct PackedRun(usize, Option<i64>, Standing, u8, Option<usize>, [usize; 5]);

#[derive(Serialize)]
struct PageFinding<'a> {
    id: &'a str,
    cause: bool,
    tags: Vec<&'a str>,
    /// Its verdict, failed, passed and other runs.
    counts: [u64; 4],
    share: String,
    onset: Option<i64>,
    facts: Vec<Fact>,
    example: Option<Evidence>,
    runs: Vec<u32>,
}

#[derive(Serialize)]
struct PageCluster<'a> {
    template: &'a str,
    example: &'a str,
    facts: Vec<Fact>,
    draft: &'a str,
    runs: Vec<u32>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report) -> io::Result<Page<'a>> {
        let facts = Facts::with_short_names(report);
        let findings: HashMap<_, _> =
            report.findings.iter().map(|it| &it.about.id).zip(0..).collect();
        let (mut strings, mut indices) = (Vec::new(), HashMap::new());
        let mut intern = |text: &'a str| {
            *indices.entry(text).or_insert_with(|| {
                strings.push(text);
                strings.len() - 1
            })
        };
        let halves = |path: &'a str| path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let runs = report.history.rows.iter().map(|row| {
            let id = halves(&row.run.id);
            let url = halves(row.run.url.as_deref().and_then(words::link).unwrap_or_default());
            PackedRun(
                row.job,
                row.run.started.map(|time| time.as_second()),
                row.standing,
                row.needs_triage().into(),
                row.verdict.as_ref().and_then(|(id, _)| findings.get(id).copied()),
                [id.0, id.1, url.0, url.1, row.run.payload.as_deref().unwrap_or_default()]
                    .map(&mut intern),
            )
        });
        let runs = runs.collect();
        let jobs = report.jobs.iter().map(|job| job.name.as_deref().unwrap_or("no job"));
        Ok(Page {
            strings,
            jobs: jobs.map(|name| (name, facts.job(name))).collect(),
            runs,
            details: details::of_latest_runs(report)?,
            findings: report.findings.iter().map(|it| PageFinding::new(it, &facts)).collect(),
            clusters: report.clusters.iter().map(PageCluster::new).collect(),
            clusters_left_out: report.clusters_left_out,
            failures_without_clue: report.failures_without_clue,
            problems: report.problems.iter().map(words::problem).collect(),
            problems_left_out: report.problems_left_out,
            split: report.split.map(|time| time.as_second()),
        })
    }
}

impl<'a> PageFinding<'a> {
    fn new(finding: &'a FindingReport, facts: &Facts) -> PageFinding<'a> {
        let it = &finding.overall;
        let mut facts = facts.of(finding);
        for Fact { items, .. } in facts.iter_mut().filter(|fact| fact.items.len() > ITEMS) {
            let more = items.split_off(ITEMS).len();
            items.push(format!("{more} more in the JSON report"));
        }
        PageFinding {
            id: &finding.about.id,
            cause: finding.is_known_cause(),
            tags: finding.tags(),
            counts: [it.verdict_runs, it.failed_runs, it.passed_runs, it.other_runs],
            share: words::percent(it.share_of_failures),
            onset: it.onset.as_ref().and_then(|onset| Some(onset.first.started?.as_second())),
            facts,
            example: finding.example.as_ref().and_then(|it| Evidence::of(&it.evidence)),
            runs: gaps(&finding.runs),
        }
    }
}

impl<'a> PageCluster<'a> {
    fn new(cluster: &'a Cluster) -> PageCluster<'a> {
        let Cluster { template, example, draft, rows, .. } = cluster;
        PageCluster {
            template,
            example,
            facts: Facts::of_cluster(cluster),
            draft,
            runs: gaps(rows),
        }
    }
}

/// Rising numbers as the steps between them, which have fewer digits.
fn gaps(runs: &[u32]) -> Vec<u32> {
    runs.iter().zip([0].iter().chain(runs)).map(|(run, previous)| run - previous).collect()
}
