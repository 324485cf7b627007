//! The evidence of single runs, for as many as keep the page light.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};
use sigsift_model::{About, Failure, Finding, RunResult, Sighting};

use crate::history::Standing;
use crate::{Report, words};

const BUDGET: usize = 12 << 20;
/// How many of the latest runs also show the findings that explain nothing.
const IN_FULL: usize = 100;
const FAILURES: usize = 10;

#[derive(Serialize)]
pub(super) struct Detail {
    entries: Vec<Entry>,
    failures_left_out: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    children: Option<Vec<String>>,
}

/// The fields of a result that every run shows. Its findings take far longer to read.
#[derive(Deserialize)]
struct Failures {
    failures: Vec<Failure>,
    #[serde(default)]
    failures_left_out: u64,
    children: Option<Vec<String>>,
}

/// A failure with its explanation, or a finding.
#[derive(Serialize)]
struct Entry {
    title: String,
    fields: Vec<(&'static str, String)>,
    evidence: Vec<Evidence>,
}

#[derive(Serialize)]
pub(super) struct Evidence {
    place: String,
    url: Option<String>,
    before: Vec<String>,
    text: String,
    after: Vec<String>,
}

impl Evidence {
    pub fn of(sighting: &Sighting) -> Option<Evidence> {
        let time = sighting.time.map(|time| time.strftime(" at %Y-%m-%d %H:%M:%S").to_string());
        (!sighting.path.is_empty()).then(|| Evidence {
            place: words::place(sighting) + &time.unwrap_or_default(),
            url: sighting.url.as_deref().and_then(words::link).map(String::from),
            before: sighting.before.clone(),
            text: sighting.text.clone(),
            after: sighting.after.clone(),
        })
    }
}

pub(super) fn of_latest_runs(report: &Report) -> io::Result<BTreeMap<usize, Detail>> {
    let (mut details, mut size) = (BTreeMap::new(), 0);
    for (age, (at, row)) in report.history.rows.iter().enumerate().rev().enumerate() {
        if size > BUDGET {
            break;
        }
        if age < IN_FULL || row.standing != Standing::Passed {
            let in_full = age < IN_FULL && size < BUDGET / 4;
            let findings =
                if in_full { report.detail::<RunResult>(row)?.findings } else { Vec::new() };
            let detail = Detail::new(report.detail(row)?, &findings);
            size += serde_json::to_vec(&detail)?.len();
            details.insert(at, detail);
        }
    }
    Ok(details)
}

impl Detail {
    fn new(result: Failures, findings: &[Finding]) -> Detail {
        let mut entries: Vec<_> =
            result.failures.iter().take(FAILURES).map(Entry::of_failure).collect();
        let left_out = (result.failures.len() - entries.len()) as u64;
        entries.extend(findings.iter().map(|finding| Entry {
            title: format!("{} ({})", finding.about.id, words::plural(finding.hits, "hit")),
            fields: Vec::new(),
            evidence: finding.evidence.iter().filter_map(Evidence::of).collect(),
        }));
        Detail {
            entries,
            failures_left_out: left_out + result.failures_left_out,
            children: result.children,
        }
    }
}

impl Entry {
    fn of_failure(failure: &Failure) -> Entry {
        let (mut fields, mut evidence) = (Vec::new(), Vec::new());
        if let Some(explanation) = &failure.explanation {
            let About { id, summary, category, owner, bugs, .. } = explanation.about.clone();
            fields.push(("finding", id));
            fields.extend(summary.map(|it| ("summary", it)));
            fields.extend(category.map(|it| ("category", it.0)));
            fields.extend(owner.map(|it| ("owner", it)));
            fields.extend(bugs.into_iter().map(|it| ("bug", it)));
            fields.extend(explanation.labels.iter().map(|it| ("label", it.clone())));
            evidence.extend(Evidence::of(&explanation.evidence));
        }
        fields.extend(failure.open_clues().iter().take(3).map(|it| ("clue", it.example.clone())));
        Entry { title: format!("Failure: {}", failure.name), fields, evidence }
    }
}
