//! The sentences that lead a report, once for the terminal, Markdown and the page.

use sigsift_model::{Outcome, QUERY, Role, RunResult};

use crate::words::{minute, plural};
use crate::{Counts, FindingReport, Report};

/// The answer in one sentence.
pub(crate) fn headline(report: &Report) -> String {
    let Counts { runs, unknown, with_cause, with_fallback, without_verdict, .. } = report.counts;
    if let Some(FindingReport { about, overall, .. }) = search(report) {
        let Counts { failed, passed, .. } = report.counts;
        return match report.counts.has_rates() {
            true => format!(
                "{} matches in {} of {} and {} of {passed} passed",
                about.id,
                overall.failed_runs,
                plural(failed, "failed run"),
                overall.passed_runs
            ),
            false => {
                let all = plural(runs, report.counts.noun());
                format!("{} matches in {} of {all}", about.id, overall.runs())
            }
        };
    }
    let triaged = with_cause + with_fallback + without_verdict;
    let triaged = match unknown {
        0 if triaged == 0 && runs == 0 => return "No runs were found".into(),
        0 if triaged == 0 => return "No run failed with a failure of its own".into(),
        0 => plural(triaged, "failed run"),
        _ if unknown == triaged => plural(triaged, "log"),
        _ => format!("{triaged} failed runs and logs"),
    };
    let top = report.findings.first().filter(|it| it.is_known_cause() && with_cause > 0);
    match top {
        Some(FindingReport { about, overall, .. }) => format!(
            "{with_cause} of {triaged} {} a known cause, most often {} ({})",
            if with_cause == 1 { "has" } else { "have" },
            about.id,
            overall.verdict_runs
        ),
        None => format!("No known cause in {triaged}"),
    }
}

/// The first finding, if all are patterns from the command line.
pub(crate) fn search(report: &Report) -> Option<&FindingReport> {
    let is_search = report.findings.iter().all(|it| it.about.id.starts_with(QUERY));
    report.findings.first().filter(|_| is_search)
}

/// The answer for one run, and the id that ends it.
pub(crate) fn verdict(result: &RunResult) -> (&'static str, Option<&str>) {
    let about = result.verdict.as_ref().map(|it| &it.about);
    let lead = match (about.map(|it| it.role), result.run.result) {
        (Some(Role::Cause), _) => "Verdict: ",
        (Some(_), _) => "No known cause. Where it failed: ",
        (None, Outcome::Passed) => "Passed",
        (None, Outcome::Running) => "Still running, with no known cause of failure",
        (None, Outcome::Aborted) => "Aborted, with no known cause",
        (None, _) => "No known cause",
    };
    (lead, about.map(|it| &*it.id))
}

/// What was read, and how the runs count.
pub(crate) fn scope(report: &Report) -> Vec<String> {
    let Report { summary, counts, .. } = report;
    let mut read = plural(counts.runs, "run");
    let jobs = report.jobs.iter().filter(|job| job.name.is_some()).count();
    if jobs > 0 {
        read += &format!(" of {}", plural(jobs, "job"));
    }
    if let Some((first, last)) = report.history.span() {
        read += &format!(", {} to {} UTC", minute(first), minute(last));
    }
    let size = bytesize::ByteSize(summary.bytes).display().si();
    read +=
        &format!(" ({}, {size}, {})", plural(summary.files, "file"), plural(summary.hits, "hit"));
    let mut lines = vec![read];
    if counts.unknown < counts.runs {
        let others = [
            (counts.aborted, "aborted"),
            (counts.running, "running"),
            (counts.incomplete, "incomplete"),
            (counts.aggregated, "aggregated"),
            (counts.unknown, "with no result"),
        ];
        let others =
            others.iter().filter(|it| it.0 > 0).map(|(count, kind)| format!("{count} {kind}"));
        let others = others.reduce(|all, it| all + ", " + &it);
        let others = others.map(|it| format!("; not in rates: {it}")).unwrap_or_default();
        lines.push(format!("{} failed, {} passed{others}", counts.failed, counts.passed));
    }
    if counts.noun() == "log" && counts.runs > 1 && summary.files <= counts.runs {
        lines
            .push("Each file was judged alone. To judge a folder as a whole, add --one-run".into());
    }
    if let Some(time) = report.split {
        lines.push(format!("Comparing the runs before and after {} UTC", minute(time)));
    }
    lines
}

impl Counts {
    /// Whether any run failed or passed.
    pub(crate) fn has_rates(&self) -> bool {
        self.failed + self.passed > 0
    }

    /// What to call a run.
    pub(crate) fn noun(&self) -> &'static str {
        if self.runs > 0 && self.unknown == self.runs { "log" } else { "run" }
    }
}
