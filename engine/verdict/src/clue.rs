//! Reduces a line to what stays the same from run to run.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use sigsift_model::Clue;

use crate::stamp::MONTHS;

/// A regex for the lines that look bad. A word within a path, an option or another word does not
/// count, as in `pkg/errors`, `--timeout=5m` and `pipefail`.
pub const BAD: &str = "(?i:(?:^|[^\\w/.-])(?:errors?|fail(?:s|ed|ing|ures?)?|fatal|panic(?:ked)?\
    |exception|timed out|timeout|refused|denied|unable|cannot|could not|not found|killed|invalid\
    |exceeded|abort(?:ed|ing)?)(?:$|[^\\w/.-]|\\.(?:$|\\W)))\
    |[a-z](?:Failure|Failed|Exceeded|Denied|Timeout|Killed)(?::|\\(| |\\])\
    |(?:[A-Za-mo-z]|[^O]n)Error\\b|Exception\\b|OOMKilled|Failed[A-Z]|[A-Z][_-](?:ERROR|FAIL)";

/// The most clues that a failure keeps.
pub const MAX_CLUES: usize = 12;
/// How many of a text's last lines are clues even if they do not look bad.
pub const LAST_LINES: usize = 3;
/// How much of a line a clue looks at.
pub const MAX_LEN: usize = 400;

/// Warnings, and what CI systems and build tools print after any failure. They would gather
/// unrelated failures in a cluster.
const IDLE: &[&str] = &[
    "level=warn",
    "WARN",
    "warning: ",
    "Warning: ",
    // Prow, GitHub Actions, GitLab and Jenkins
    r#""component":"entrypoint""#,
    "failed to execute wrapped command",
    "Some steps failed:",
    "Reporting job state",
    "Process completed with exit code",
    "ERROR: Job failed: ",
    "marked build as failure",
    "Finished: FAILURE",
    "ERROR: script returned exit code",
    // make, ninja, Go and Cargo
    ": *** [",
    "Waiting for unfinished jobs",
    "build stopped: subcommand failed",
    "FAIL\t",
    "to rerun pass `",
    "test result: FAILED",
    "try `rustc --explain",
    "RUST_BACKTRACE=",
    // Maven and Gradle
    "BUILD FAILURE",
    "BUILD FAILED",
    "] [Help ",
    "] -> [Help ",
    "re-run Maven with",
    "Re-run Maven using",
    "For more information about the errors",
    "you can resume the build with",
    "]   mvn <args>",
    "Build failed with an exception",
    "> Run with --",
    // npm, yarn and pnpm
    "A complete log of this run",
    "Lifecycle script `",
    "npm error code ",
    "npm error command ",
    "npm error path ",
    "npm error workspace ",
    "npm error location ",
    "npm ERR! code ",
    "npm ERR! command ",
    "npm ERR! path ",
    "ELIFECYCLE",
    "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL",
    "Command failed with exit code",
    // The counts of test runners, and the headings of OpenShift's
    " passed, ",
    " passed in ",
    " Passed | ",
    "Mass failure check passed",
    "Blocking test failures:",
    "Failing tests:",
];

static IDLE_FINDER: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(IDLE).expect("they are few and short"));

/// The clues of neighbouring lines of a log, in order.
#[derive(Debug)]
pub struct Clues {
    /// Those of lines that look bad.
    pub bad: Vec<Clue>,
    /// Those of the last lines.
    pub last: Vec<Clue>,
    /// Whether the lines clean up after a failure, if their first one tells.
    pub is_aftermath: Option<bool>,
}

impl Clues {
    /// About the memory that they hold.
    pub fn memory(&self) -> usize {
        (self.bad.len() + self.last.len()) * 2 * MAX_LEN
    }
}

/// The clue in a cleaned and masked line, if enough of it stays the same.
pub fn of(line: &str) -> Option<Clue> {
    let example = &line[..line.floor_char_boundary(MAX_LEN)];
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '*');
    let (mut template, mut rest) = (String::with_capacity(example.len()), example.trim());
    // Punctuation is written only once a word follows, so that neighbouring holes become one.
    let (mut between, mut hole) = ("", None);
    while let Some(start) = rest.find(is_word) {
        let end = rest[start..].find(|c| !is_word(c)).map_or(rest.len(), |len| start + len);
        let (gap, word) = (&rest[..start], &rest[start..end]);
        rest = &rest[end..];
        if varies(word) || (rest.is_empty() && example.len() < line.len()) {
            between = *hole.get_or_insert(gap);
        } else if template.is_empty() {
            template.push_str(word);
            hole = None;
        } else {
            template.extend(hole.take().map(|_| [between, Clue::HOLE]).into_iter().flatten());
            template.extend([gap, word]);
        }
    }
    let letters = template.chars().filter(|c| c.is_alphabetic()).count();
    (letters >= 8).then(|| Clue { template, example: example.into() })
}

/// Whether a clue is a warning, or what is printed after any failure.
pub fn is_idle(clue: &Clue) -> bool {
    IDLE_FINDER.is_match(&clue.example)
}

/// Numbers, ids, months, masked secrets, and the random endings that Kubernetes gives names.
fn varies(word: &str) -> bool {
    let is_random =
        |part: &[u8]| part.len() == 5 && part.iter().all(|b| b"bcdfghjklmnpqrstvwxz".contains(b));
    let word = word.as_bytes();
    word.iter().any(|&byte| byte.is_ascii_digit() || byte == b'*')
        || word.len() > 5 && word.split(|&byte| byte == b'-').skip(1).any(is_random)
        || word.len() == 3 && word[0].is_ascii_uppercase() && MONTHS.contains(&word)
}

/// Puts `clue` last among the newest clues, which have no template twice.
pub(crate) fn push(newest: &mut Vec<Clue>, clue: Clue, most: usize) {
    newest.retain(|known| known.template != clue.template);
    newest.push(clue);
    newest.drain(..newest.len().saturating_sub(most));
}

#[cfg(test)]
mod tests {
    fn template(line: &str) -> Option<String> {
        super::of(line).map(|clue| clue.template)
    }

    #[test]
    fn lines_that_differ_only_in_what_varies_share_a_template() {
        for line in [
            "Aug 04 06:50:21.3: dial tcp 192.0.2.7:6443: refused for pod web-xkcdz in 3s",
            "2025-01-01T00:00:00Z dial tcp 10.0.0.1:80: refused for pod db-0 in 1m2s",
        ] {
            assert_eq!(template(line).unwrap(), "dial tcp <*>: refused for pod <*> in");
        }
    }

    #[test]
    fn last_word_of_a_ci_system_or_build_tool_is_no_clue() {
        for line in [
            r#"{"component":"entrypoint","error":"wrapped process failed"}"#,
            "error: failed to execute wrapped command: exit status 1",
            "##[error]Process completed with exit code 1.",
            "Build step 'Execute shell' marked build as failure",
            "Finished: FAILURE",
            "make[1]: *** [Makefile:12: test] Error 1",
            "FAIL\tshop/checkout\t0.2s",
            "[ERROR] [Help 1] http://cwiki.apache.org/confluence/display/MAVEN/MojoFailureException",
            "npm error A complete log of this run can be found in: /root/.npm/_logs/debug.log",
        ] {
            assert!(super::of(line).is_none_or(|clue| super::is_idle(&clue)), "{line}");
        }
    }

    #[test]
    fn line_with_few_letters_is_no_clue() {
        assert_eq!(template("12:00:01 ok 0x7f3a"), None);
    }
}
