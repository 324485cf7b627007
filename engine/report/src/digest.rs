//! The parts of a run result that the analysis reads, in a form that is quick to set aside.

use std::io;

use serde::{Deserialize, Serialize};
use sigsift_model::{Phase, Role, RunResult, Tally};

use crate::lines;

#[derive(Serialize, Deserialize)]
pub(crate) struct Seen<'a> {
    pub id: &'a str,
    pub summary: Option<&'a str>,
    pub hits: u64,
    pub counted: u64,
    /// Whether it explains some failure.
    pub explains: bool,
    /// The owners of those failures or, if there are none, its own.
    pub owners: Vec<&'a str>,
    /// The [hashes](lines::hash) of its evidence.
    pub lines: Vec<u32>,
    pub captures: Vec<(&'a str, Counted<'a>)>,
    pub groups: Counted<'a>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Counted<'a> {
    #[serde(borrow)]
    pub values: Vec<(&'a str, u64)>,
    pub left_out: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Unexplained<'a> {
    pub name: &'a str,
    /// Those that could explain it, best first. With any, it is unexplained only if all are noise.
    pub causes: Vec<&'a str>,
    /// Templates and their examples, most telling first.
    pub clues: Vec<(&'a str, &'a str)>,
}

impl<'a> Seen<'a> {
    pub fn all(result: &'a RunResult) -> Vec<Seen<'a>> {
        let explanations = || result.failures.iter().filter_map(|it| it.explanation.as_ref());
        let findings = result.findings.iter().map(|finding| {
            let mut own = explanations().filter(|it| it.about.id == finding.about.id).peekable();
            let evidence = finding.evidence.iter().chain(own.peek().map(|&it| &it.evidence));
            let lines = evidence.filter(|it| !it.text.is_empty()).map(|it| lines::hash(&it.text));
            let explains = own.peek().is_some();
            let summary = own.peek().map_or(&finding.about, |&it| &it.about).summary.as_deref();
            let abouts = own.map(|it| &it.about).chain((!explains).then_some(&finding.about));
            let mut owners: Vec<_> = abouts.filter_map(|it| it.owner.as_deref()).collect();
            owners.sort_unstable();
            owners.dedup();
            Seen {
                id: &finding.about.id,
                summary,
                hits: finding.hits,
                counted: finding.counted,
                explains,
                owners,
                lines: lines.collect(),
                captures: finding.captures.iter().map(|(name, it)| (&**name, it.into())).collect(),
                groups: (&finding.groups).into(),
            }
        });
        findings.collect()
    }
}

impl<'a> Unexplained<'a> {
    pub fn all(result: &'a RunResult) -> Vec<Unexplained<'a>> {
        let is_cause = |id: &&str| {
            result.findings.iter().any(|it| it.about.id == *id && it.about.role == Role::Cause)
        };
        // Gathering and teardown mostly fail because of what failed before them.
        let failures = result.failures.iter().enumerate();
        let unexplained = failures
            .filter(|(at, failure)| *at == 0 || failure.phase != Some(Phase::Post))
            .filter(|(at, failure)| *at == 0 || failure.cause().is_none())
            .map(|(_, failure)| Unexplained {
                name: &failure.name,
                causes: failure
                    .cause()
                    .into_iter()
                    .chain(failure.rivals.iter().map(|it| &*it.id).filter(is_cause))
                    .collect(),
                clues: failure.clues.iter().map(|it| (&*it.template, &*it.example)).collect(),
            });
        unexplained.collect()
    }
}

pub(crate) fn encode(parts: &[impl Serialize]) -> io::Result<Vec<u8>> {
    postcard::to_allocvec(parts).map_err(io::Error::other)
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> io::Result<Vec<T>> {
    postcard::from_bytes(bytes).map_err(io::Error::other)
}

impl<'a> From<&'a Tally> for Counted<'a> {
    fn from(tally: &'a Tally) -> Counted<'a> {
        let values = tally.values.iter().map(|(value, &count)| (&**value, count)).collect();
        Counted { values, left_out: tally.left_out }
    }
}
