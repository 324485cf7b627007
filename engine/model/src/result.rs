//! What a scan keeps of one run. Reports are made from these alone.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Category, Phase, Problem, Role, Run};

/// All that is kept of a run. Its counts are exact, and its size does not grow with its logs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    /// The run.
    #[serde(flatten)]
    pub run: Run,
    /// The logs that were read.
    pub files: u64,
    /// The bytes that were matched.
    pub bytes: u64,
    /// Whether there was no problem. If not, a finding may be missing.
    pub complete: bool,
    /// The explanation of the first failure.
    pub verdict: Option<Explanation>,
    /// What failed, first things first. A run that passed has none.
    pub failures: Vec<Failure>,
    /// How many later failures are not listed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failures_left_out: u64,
    /// Signatures that hit, rules that held and what plugins concluded, in that order.
    pub findings: Vec<Finding>,
    /// For a job that only counts the results of other runs, those runs' links or build ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub children: Option<Vec<String>>,
    /// The rules that had hits of all their signatures and still did not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub near_misses: Vec<Loser>,
    /// For a run that passed, the [fingerprints](Clue::fingerprint) of its lines that look bad.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub harmless: Vec<u64>,
    /// What could not be read or classified.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
}

/// A signature that hit, a rule that held, or what a plugin concluded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// What it is and what it means.
    #[serde(flatten)]
    pub about: About,
    /// Where it comes from.
    pub kind: FindingKind,
    /// All of its hits. A rule has one, and a plugin's finding one for each time it was reached.
    pub hits: u64,
    /// The hits that were not dismissed, nor in a test that passed, flaked or only informs. A
    /// finding without any explains nothing and stays out of rates.
    pub counted: u64,
    /// A signature's first and last hit, or the hits that show a rule or a plugin's finding.
    pub evidence: Vec<Sighting>,
    /// How often each value was captured in counted hits, by the capture's name. Plugins' fields
    /// are here as `<plugin>/<field>`, and their labels under `label`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub captures: BTreeMap<String, Tally>,
    /// How often each value of its `group_by` occurred in counted hits.
    #[serde(default, skip_serializing_if = "Tally::is_empty")]
    pub groups: Tally,
}

/// What a finding says to a person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// The id of its signature or rule, or `<plugin>/<id>`.
    pub id: String,
    /// What it can do for a verdict.
    pub role: Role,
    /// The kind of failure.
    pub category: Option<Category>,
    /// One sentence, with captures filled in.
    pub summary: Option<String>,
    /// The higher priority wins among findings of one role.
    pub priority: i32,
    /// Who should look at it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Where it is tracked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bugs: Vec<String>,
}

/// Where a finding comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FindingKind {
    /// A signature hit.
    #[default]
    Signature,
    /// A rule held.
    Rule,
    /// A plugin concluded it.
    Plugin,
}

/// Counts of a bounded number of values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The first values that occurred, each with its exact count.
    pub values: BTreeMap<String, u64>,
    /// How often any other value occurred.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub left_out: u64,
}

impl Tally {
    /// Counts `value` as often as `times`, by name unless `limit` other values have one.
    pub fn add(&mut self, value: &str, times: u64, limit: usize) {
        if let Some(count) = self.values.get_mut(value) {
            *count += times;
        } else if self.values.len() < limit {
            self.values.insert(value.into(), times);
        } else {
            self.left_out += times;
        }
    }

    /// Adds all that `other` counted.
    pub fn merge(&mut self, other: &Tally, limit: usize) {
        other.values.iter().for_each(|(value, &times)| self.add(value, times, limit));
        self.left_out += other.left_out;
    }

    /// Whether nothing was counted.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.left_out == 0
    }
}

/// A hit that was kept as evidence. Long lines are shortened, and end in `…` then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    /// The file.
    pub path: String,
    /// The line's number.
    pub line: u64,
    /// The line.
    pub text: String,
    /// When it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    /// The closest link to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The step that wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The test whose report holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The lines above.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    /// The lines below.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
}

/// A failed test, a failed step with no failed test in it, or a run with neither.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Which of those it is.
    pub kind: FailureKind,
    /// The name of the test or step, or the id of the run.
    pub name: String,
    /// The step that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The phase of that step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    /// The finding that explains it best.
    pub explanation: Option<Explanation>,
    /// The other findings that could have explained it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rivals: Vec<Loser>,
    /// If it is the first or no cause explains it, the lines of its text that look worst, most
    /// telling first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clues: Vec<Clue>,
}

impl Failure {
    /// The id of the finding that explains it, if that is a cause.
    pub fn cause(&self) -> Option<&str> {
        let about = &self.explanation.as_ref()?.about;
        (about.role == Role::Cause).then_some(&about.id)
    }

    /// Its clues, unless a cause leaves no need for them.
    pub fn open_clues(&self) -> &[Clue] {
        if self.cause().is_some() { &[] } else { &self.clues }
    }
}

/// What it is that failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    /// A test of a JUnit report.
    Test,
    /// A step.
    Step,
    /// The run as a whole.
    #[default]
    Run,
}

/// A finding, as it explains one failure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// The finding, with what plugins said of this hit.
    #[serde(flatten)]
    pub about: About,
    /// The labels that plugins gave this hit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The hit that shows it. For a rule that is its last, and empty if it needs none.
    #[serde(flatten)]
    pub evidence: Sighting,
}

/// A signature or rule that did not come out on top.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loser {
    /// Its id.
    pub id: String,
    /// Why, in words.
    pub reason: String,
}

/// A line that may tell why something failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clue {
    /// A part of `example`, with [`Clue::HOLE`] for each stretch that varies from run to run.
    pub template: String,
    /// The line, or its start.
    pub example: String,
}

impl Clue {
    /// Stands in a template for one or more characters.
    pub const HOLE: &str = "<*>";

    /// A hash of a template that is the same in every release: 64-bit FNV-1a, folded to the 53
    /// bits that every reader of JSON keeps exact.
    pub fn fingerprint(template: &str) -> u64 {
        const BITS: u32 = f64::MANTISSA_DIGITS;
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = template.bytes().fold(0xcbf2_9ce4_8422_2325, step);
        (hash ^ hash >> BITS) & ((1 << BITS) - 1)
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

#[cfg(test)]
mod tests {
    use super::Clue;

    /// FNV's published value for "foobar" is 0x85944171f73967e8.
    #[test]
    fn fingerprint_is_fnv_folded_to_what_a_double_holds() {
        assert_eq!(Clue::fingerprint("foobar"), 0x14_4171_f739_67e8 ^ 0x42c);
    }
}
