//! What the name and place of a log tell of it.

use sigsift_model::{LogUrl, OperatorCase, Run, Step};

/// The log that the next tests, hits and clues are from.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    /// The path that hits show.
    pub path: &'a str,
    /// The path within the run, without suffixes such as `.gz`.
    pub relative: &'a str,
    /// The step that wrote it.
    pub step: Option<&'a Step>,
    /// Where a person can look at it.
    pub url: Option<&'a LogUrl>,
}

impl Origin<'_> {
    /// Whether the log is the text of its step or of `run`, and not only something they stored.
    pub fn is_main_log(&self, run: &Run) -> bool {
        if self.step.is_some() {
            return self.relative.ends_with("build-log.txt");
        }
        let member =
            self.path.strip_prefix(&run.id).map(|rest| rest.trim_start_matches(['/', '!', ':']));
        let name = member.unwrap_or(self.relative).trim_end_matches(".gz");
        // People pack a folder of logs as often as its content.
        let name = name
            .split_once('/')
            .filter(|_| self.path.contains("!/") && run.job.is_none())
            .map_or(name, |(_, name)| name);
        name.is_empty()
            || !name.contains('/') && [".log", ".txt", ".out"].iter().any(|end| name.ends_with(end))
            || run.job.is_none() && name.ends_with("/build-log.txt")
    }
}

/// Who wrote a file of test cases, as far as its name tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Report {
    /// ci-operator, which reports its steps as test cases.
    Operator,
    /// One of OpenShift's gather steps, which report the cluster's state after all else has run.
    Gathered,
    Other,
}

impl Report {
    pub fn of(relative: &str) -> Report {
        const GATHERED: [&str; 3] = ["junit_install", "junit_symptoms", "junit_e2e_analysis"];
        let name = relative.rsplit('/').next().unwrap_or(relative).trim_end_matches(".gz");
        if name.ends_with(OperatorCase::FILE) {
            Report::Operator
        } else if GATHERED.iter().any(|start| name.starts_with(start)) {
            Report::Gathered
        } else {
            Report::Other
        }
    }
}
