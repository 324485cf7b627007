//! The screens for one run.

use sigsift_model::{Explanation, Failure, FailureKind, Finding, Outcome, Role, RunResult};

use super::screen::{PLAIN, Screen};
use super::style::{DIM, FINDING, GOOD, LABEL, PATH, STRONG, WARNING};
use super::timeline;
use crate::answer;
use crate::words::{self, minute, outcome, place, plural};

const BRIEF_ITEMS: usize = 5;

pub(super) fn brief(screen: &mut Screen, result: &RunResult) {
    verdict(screen, result, false);
    children(screen, result, BRIEF_ITEMS);
    let later = result.failures.get(1..).unwrap_or_default();
    if !later.is_empty() {
        screen.heading("Later failures");
        for failure in later.iter().take(BRIEF_ITEMS) {
            screen.list(
                kind(failure),
                PLAIN,
                &[failure.name.clone(), explained_by(failure).into()],
                2,
            );
        }
    }
    let others: Vec<_> =
        others(result).filter(|it| it.counted > 0 && it.about.role != Role::Signal).collect();
    if !others.is_empty() {
        screen.heading("Also in its logs");
        let items: Vec<_> =
            others.iter().map(|it| format!("{} ({})", it.about.id, it.hits)).collect();
        screen.list("hits", PLAIN, &items, 3);
    }
    problems(screen, result, 3);
    let left_out = later.len().saturating_sub(BRIEF_ITEMS) as u64 + result.failures_left_out;
    if !result.findings.is_empty() || left_out > 0 {
        let failures =
            if left_out > 0 { plural(left_out, "more failure") + ", " } else { String::new() };
        screen.gap();
        let note =
            format!("Not shown: {failures}the timeline and the reasoning. See sigsift explain");
        screen.wrapped(0, DIM, &note, 2);
    }
}

pub(super) fn full(screen: &mut Screen, result: &RunResult) {
    verdict(screen, result, true);
    children(screen, result, usize::MAX);
    for (at, failure) in result.failures.iter().enumerate() {
        if at == 0 && failure.rivals.is_empty() {
            continue;
        }
        if at == 0 {
            screen.heading("Why not another finding");
        } else {
            screen.heading(&format!("Failure {}: {}", at + 1, explained_by(failure)));
            failed(screen, failure);
            failure.explanation.iter().for_each(|it| explanation(screen, it, false));
            clues(screen, failure, 1);
        }
        for rival in &failure.rivals {
            screen.field("not", PLAIN, &format!("{}: {}", rival.id, rival.reason), 3);
        }
    }
    if result.failures_left_out > 0 {
        screen.heading(&format!("Not kept: {}", plural(result.failures_left_out, "later failure")));
    }
    timeline::write(screen, result);
    if !result.near_misses.is_empty() {
        screen.heading("Rules that did not hold");
        for miss in &result.near_misses {
            screen.wrapped(2, PLAIN, &format!("{}: {}", miss.id, miss.reason), 4);
        }
    }
    let is_rival =
        |id: &str| result.failures.iter().flat_map(|it| &it.rivals).any(|it| it.id == id);
    let idle: Vec<_> = others(result).filter(|it| !is_rival(&it.about.id)).collect();
    if !idle.is_empty() {
        screen.heading("Findings that explain nothing");
        for finding in idle {
            let (id, hits) = (&finding.about.id, plural(finding.hits, "hit"));
            screen.wrapped(2, PLAIN, &format!("{id} ({hits}): {}", why_idle(finding, result)), 2);
        }
    }
    problems(screen, result, usize::MAX);
}

fn verdict(screen: &mut Screen, result: &RunResult, context: bool) {
    let run = &result.run;
    let (lead, id) = answer::verdict(result);
    let is_cause = result.verdict.as_ref().is_some_and(|it| it.about.role == Role::Cause);
    screen.line(&[
        (if run.result == Outcome::Passed { GOOD } else { STRONG }, lead),
        (if is_cause { FINDING } else { WARNING }, id.unwrap_or_default()),
    ]);
    result.verdict.iter().for_each(|it| explanation(screen, it, context));
    if let Some(first) = result.failures.first() {
        failed(screen, first);
        clues(screen, first, 3);
    }
    screen.gap();
    let name = run
        .job
        .as_ref()
        .zip(run.build.as_ref())
        .map(|(job, build)| vec![job.clone(), build.clone()]);
    screen.list("run", PLAIN, &name.unwrap_or_else(|| vec![run.id.clone()]), 2);
    let state = [
        (run.result != Outcome::Unknown).then(|| outcome(run.result).into()),
        run.started.map(|time| format!("started {} UTC", minute(time))),
        run.pull.clone(),
        Some(format!(
            "{}, {}",
            plural(result.files, "file"),
            bytesize::ByteSize(result.bytes).display().si()
        )),
    ];
    screen.list("", PLAIN, &state.into_iter().flatten().collect::<Vec<_>>(), 2);
    run.payload.iter().for_each(|payload| screen.field("payload", PLAIN, payload, 1));
    link(screen, run.url.as_deref());
}

fn explanation(
    screen: &mut Screen,
    Explanation { about, labels, evidence }: &Explanation,
    context: bool,
) {
    about.summary.iter().for_each(|summary| screen.wrapped(2, PLAIN, summary, 3));
    if !evidence.path.is_empty() {
        screen.verbatim("evidence", PATH, &place(evidence));
        let around = |screen: &mut Screen, lines: &[String]| {
            lines.iter().filter(|_| context).for_each(|line| screen.field("", DIM, line, 1));
        };
        around(screen, &evidence.before);
        screen.field("", STRONG, &evidence.text, if context { 12 } else { 4 });
        around(screen, &evidence.after);
        link(screen, evidence.url.as_deref());
    }
    about.category.iter().for_each(|category| screen.field("category", LABEL, &category.0, 1));
    about.owner.iter().for_each(|owner| screen.field("owner", LABEL, owner, 1));
    about.bugs.iter().for_each(|bug| screen.verbatim("bug", PLAIN, bug));
    screen.list("labels", LABEL, labels, 3);
}

fn link(screen: &mut Screen, url: Option<&str>) {
    url.and_then(words::link).into_iter().for_each(|url| screen.verbatim("link", DIM, url));
}

fn kind(failure: &Failure) -> &'static str {
    match failure.kind {
        FailureKind::Test => "failed test",
        FailureKind::Step => "failed step",
        FailureKind::Run => "failed run",
    }
}

fn failed(screen: &mut Screen, failure: &Failure) {
    if failure.kind != FailureKind::Run {
        screen.field(kind(failure), PLAIN, &failure.name, 2);
    }
    if let Some(step) = failure.step.as_ref().filter(|_| failure.kind == FailureKind::Test) {
        screen.field("in step", PLAIN, step, 1);
    }
}

fn explained_by(failure: &Failure) -> &str {
    failure.explanation.as_ref().map_or("unexplained", |it| &it.about.id)
}

fn clues(screen: &mut Screen, failure: &Failure, most: usize) {
    failure
        .open_clues()
        .iter()
        .take(most)
        .for_each(|clue| screen.field("clue", PLAIN, &clue.example, 2));
}

fn children(screen: &mut Screen, result: &RunResult, most: usize) {
    let Some(children) = &result.children else { return };
    let runs = plural(children.len(), "other run");
    screen.heading(&format!(
        "An aggregated job: it only counts the results of {runs}. Look at those"
    ));
    children.iter().take(most).for_each(|child| screen.verbatim("child", PLAIN, child));
    if children.len() > most {
        screen.field("", DIM, &format!("and {} more", children.len() - most), 1);
    }
}

/// The findings that explain no failure.
fn others(result: &RunResult) -> impl Iterator<Item = &Finding> {
    result.findings.iter().filter(|finding| {
        let explanations = result.failures.iter().filter_map(|it| it.explanation.as_ref());
        !explanations.chain(&result.verdict).any(|it| it.about.id == finding.about.id)
    })
}

fn why_idle(finding: &Finding, result: &RunResult) -> &'static str {
    match finding.about.role {
        _ if finding.counted == 0 => {
            "dismissed, or only in tests that passed, flaked or only inform"
        }
        Role::Signal => "a signal, which only rules and plugins use",
        _ if result.failures.is_empty() => "nothing failed",
        _ if result.failures_left_out > 0 => "not in the text of any failure that was kept",
        _ => "not in the text of any failure",
    }
}

fn problems(screen: &mut Screen, result: &RunResult, most: usize) {
    if result.complete {
        return;
    }
    screen.gap();
    let problems = plural(result.problems.len(), "problem");
    screen.line(&[(WARNING, &format!("Incomplete, so a finding may be missing: {problems}"))]);
    result.problems.iter().take(most).for_each(|it| screen.wrapped(2, PLAIN, &it.to_string(), 2));
}
