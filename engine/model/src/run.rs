use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// One execution of a CI job or, outside Prow's layout, one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Where the run is stored: its `gs://` path, or a local path as the user gave it.
    pub id: String,
    /// The job's name.
    pub job: Option<String>,
    /// The build id, which is too long for a JSON number.
    pub build: Option<String>,
    /// When it started.
    pub started: Option<Timestamp>,
    /// How it ended.
    pub result: Outcome,
    /// The pull request that it tested, as `org/repo#123`.
    pub pull: Option<String>,
    /// The release payload that it tested.
    pub payload: Option<String>,
    /// Where a person can look at it.
    pub url: Option<String>,
    /// Its steps, with or without a log, in order of phase and end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

/// A part of a run that has a log and a result of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Its name.
    pub name: String,
    /// The ci-operator test that it is part of. Reports call its pod `<target>-<name>`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// When in the run it takes place.
    pub phase: Option<Phase>,
    /// How it ended.
    pub result: Outcome,
    /// When it ended.
    pub finished: Option<Timestamp>,
}

/// The stages of a ci-operator test, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Setting up, such as installing a cluster.
    Pre,
    /// The tests themselves.
    Test,
    /// Gathering artifacts and tearing down. Observers, which run throughout, count as this too.
    Post,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It succeeded.
    Passed,
    /// It failed, or could not start.
    Failed,
    /// It was stopped from outside.
    Aborted,
    /// It has not finished.
    Running,
    /// No metadata says.
    #[default]
    Unknown,
}
