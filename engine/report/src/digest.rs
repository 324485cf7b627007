//! The part of a run result that the analysis reads, in a form that is quick to set aside.

use std::io;

use serde::{Deserialize, Serialize};
use sigsift_model::{Failure, Phase, Role, RunResult, Tally};

use crate::lines;

#[derive(Serialize, Deserialize)]
pub(crate) struct Digest<'a> {
    #[serde(borrow)]
    pub findings: Vec<Seen<'a>>,
    pub unexplained: Vec<Unexplained<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Seen<'a> {
    pub id: &'a str,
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
    /// Templates and their examples, most telling first.
    pub clues: Vec<(&'a str, &'a str)>,
}

impl<'a> Digest<'a> {
    pub fn of(result: &'a RunResult) -> Digest<'a> {
        let explanations = || result.failures.iter().filter_map(|it| it.explanation.as_ref());
        let findings = result.findings.iter().map(|finding| {
            let mut own = explanations().filter(|it| it.about.id == finding.about.id).peekable();
            let evidence = finding.evidence.iter().chain(own.peek().map(|&it| &it.evidence));
            let lines = evidence.filter(|it| !it.text.is_empty()).map(|it| lines::hash(&it.text));
            let explains = own.peek().is_some();
            let abouts = own.map(|it| &it.about).chain((!explains).then_some(&finding.about));
            let mut owners: Vec<_> = abouts.filter_map(|it| it.owner.as_deref()).collect();
            owners.sort_unstable();
            owners.dedup();
            Seen {
                id: &finding.about.id,
                hits: finding.hits,
                counted: finding.counted,
                explains,
                owners,
                lines: lines.collect(),
                captures: finding.captures.iter().map(|(name, it)| (&**name, it.into())).collect(),
                groups: (&finding.groups).into(),
            }
        });
        // Gathering and teardown mostly fail because of what failed before them.
        let failures = result.failures.iter().enumerate();
        let unexplained = failures
            .filter(|(at, failure)| *at == 0 || failure.phase != Some(Phase::Post))
            .filter(|(_, failure)| !has_cause(failure))
            .map(|(_, failure)| Unexplained {
                name: &failure.name,
                clues: failure.clues.iter().map(|it| (&*it.template, &*it.example)).collect(),
            });
        Digest { findings: findings.collect(), unexplained: unexplained.collect() }
    }

    pub fn encode(&self) -> io::Result<Vec<u8>> {
        postcard::to_allocvec(self).map_err(io::Error::other)
    }

    pub fn decode(bytes: &'a [u8]) -> io::Result<Digest<'a>> {
        postcard::from_bytes(bytes).map_err(io::Error::other)
    }
}

impl<'a> From<&'a Tally> for Counted<'a> {
    fn from(tally: &'a Tally) -> Counted<'a> {
        let values = tally.values.iter().map(|(value, &count)| (&**value, count)).collect();
        Counted { values, left_out: tally.left_out }
    }
}

fn has_cause(failure: &Failure) -> bool {
    failure.explanation.as_ref().is_some_and(|it| it.about.role == Role::Cause)
}
