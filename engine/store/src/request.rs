//! What a scan was asked for.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use sigsift_model::Outcome;

use crate::Window;

/// Which runs a scan was asked for. All of its shards have the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The full names of its inputs.
    pub inputs: BTreeSet<String>,
    /// The regex of its jobs.
    pub job: Option<String>,
    /// The results that its runs had to have, if any.
    pub results: Vec<Outcome>,
    /// When its runs started.
    #[serde(flatten)]
    pub window: Window,
    /// Its times as they were typed, if any is an age such as `14d`.
    pub ages: Option<String>,
    /// The categories that its verdicts can have, if those are known.
    pub categories: Option<BTreeSet<String>>,
}

impl Request {
    /// Whether the full name `name` is one of its inputs, or lies within one.
    pub(crate) fn reaches(&self, name: &str) -> bool {
        let folders = name.match_indices('/').map(|(at, _)| &name[..at]);
        folders.chain([name]).any(|name| self.inputs.contains(name))
    }

    /// Whether it asks for all that `other` does, time apart.
    pub(crate) fn includes(&self, other: &Request) -> bool {
        (self.job.is_none() || self.job == other.job)
            && (self.results.is_empty() || self.results == other.results)
            && other.inputs.iter().all(|input| self.reaches(input))
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.inputs.first().map_or("nothing", String::as_str))?;
        if let more @ 1.. = self.inputs.len().saturating_sub(1) {
            write!(f, " and {more} more")?;
        }
        self.job.iter().try_for_each(|job| write!(f, " --job {job}"))?;
        self.window.since.iter().try_for_each(|time| write!(f, " --since {time:.0}"))?;
        self.window.until.iter().try_for_each(|time| write!(f, " --until {time:.0}"))
    }
}
