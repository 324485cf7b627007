//! What the name and place of a log tell of it.

use sigsift_model::{LogUrl, OperatorCase, Outcome, Run, Step};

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
        let mut name = self.relative;
        if run.job.is_none() && run.result == Outcome::Unknown {
            let member =
                self.path.strip_prefix(&run.id).map(|it| it.trim_start_matches(['/', '!', ':']));
            name = member.unwrap_or(name).trim_end_matches(".gz");
            // People pack a folder of logs as often as its content.
            name =
                name.split_once('/').filter(|_| self.path.contains("!/")).map_or(name, |it| it.1);
        }
        name.is_empty()
            || !name.contains('/') && [".log", ".txt", ".out"].iter().any(|end| name.ends_with(end))
            || run.job.is_none() && name.ends_with("/build-log.txt")
    }

    /// Whether the log holds the result of a Prow run, within an archive that is all of `run`.
    /// Where that result could be read beforehand, the file is no log.
    pub(crate) fn is_unread_result(&self, run: &Run) -> bool {
        let member = self.path.strip_prefix(&run.id).and_then(|rest| rest.strip_prefix("!/"));
        member.is_some_and(|member| {
            let mut parts = member.trim_end_matches(".gz").rsplit('/');
            matches!(parts.next(), Some("finished.json" | "prowjob.json"))
                && parts.all(|folder| folder != "artifacts")
        }) && run.result == Outcome::Unknown
    }
}

/// Who wrote a file of test cases, as far as its name tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Report {
    /// ci-operator, which reports its steps as test cases.
    Operator,
    /// One of OpenShift's gather steps, which report the cluster's state after all else has run.
    Gathered,
    /// kubetest, which reports its stages, such as bringing a cluster up, as test cases.
    Runner,
    #[default]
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
        } else if name == "junit_runner.xml" {
            Report::Runner
        } else {
            Report::Other
        }
    }
}
