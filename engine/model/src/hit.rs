use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// How the id of a pattern from the command line starts. Such a pattern is a question, and no known
/// cause.
pub const QUERY: &str = "-e:";

/// The position of a signature in the set that a scan uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SignatureId(pub u32);

impl SignatureId {
    /// The position as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A line that fits a signature. All of its text is already cleaned and masked.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    /// The signature that the line fits.
    pub signature: SignatureId,
    /// The file that holds the line.
    pub path: &'a str,
    /// The line's number, as `grep -n` gives it.
    pub line: u64,
    /// The line, without its ending.
    pub text: &'a str,
    /// The groups of the pattern that took part in the match.
    pub captures: &'a [Capture<'a>],
    /// The lines above, nearest last.
    pub before: &'a [&'a str],
    /// The lines below, nearest first.
    pub after: &'a [&'a str],
    /// When the line was written.
    pub time: Option<Timestamp>,
    /// The CI step that wrote the line.
    pub step: Option<&'a str>,
    /// The test whose report holds the line.
    pub test: Option<&'a Test>,
}

/// The text that one group of a pattern matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capture<'a> {
    /// The group's name or, if it has none, its number.
    pub name: &'a str,
    /// What it matched.
    pub value: &'a str,
}

/// A test case in a JUnit report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The name that the report gives it.
    pub name: String,
    /// How it ended.
    pub outcome: TestOutcome,
}

/// All that a JUnit report says of one attempt at a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestCase {
    /// Its name and outcome. If it both failed and passed in this report, each attempt has flaked.
    pub test: Test,
    /// What tells it from like tests elsewhere: the path of the suites around it and any `file`, or
    /// a hash of a long path.
    pub suite: Arc<str>,
    /// Its `classname`, if any. Tests of one name in different classes are different tests.
    pub class: String,
    /// Whether its `lifecycle` is `informing`, so that its failure does not fail the job.
    pub is_informing: bool,
    /// The line of the report on which it starts.
    pub line: u64,
    /// The start of the text of its failure: decoded, but neither cleaned nor masked.
    pub failure: String,
}

impl TestCase {
    /// About how many bytes of a failure's text are kept.
    pub const FAILURE_LEN: usize = 8 << 10;
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    /// It passed.
    Passed,
    /// It failed, and never passed.
    Failed,
    /// It both failed and passed.
    Flaked,
    /// It did not run.
    Skipped,
}
