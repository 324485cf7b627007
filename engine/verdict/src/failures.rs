//! Lists what failed in a run, first things first.

use std::collections::BTreeMap;

use sigsift_model::{Clue, Failure, FailureKind, Outcome, Phase, Role, Step};

use crate::account::Text;
use crate::cases::TestEntry;
use crate::clue::MAX_CLUES;
use crate::ledger::{Ledger, Newest};
use crate::origin::Report;

/// A failure that is yet to be explained, and the texts that are its own.
pub(crate) struct Open {
    pub failure: Failure,
    pub texts: Vec<Text>,
}

/// Whether a capture of this name starts or ends the part of a log that follows from a failure, if
/// it does either.
pub fn starts_aftermath(capture: &str) -> Option<bool> {
    match capture {
        "aftermath_begins" => Some(true),
        "aftermath_ends" => Some(false),
        _ => None,
    }
}

/// Whether a step only watches or cleans up, so that it mostly fails because another did.
fn is_aftermath(step: &Step) -> bool {
    step.phase == Some(Phase::Post)
        || ["observer", "gather", "teardown", "deprovision"]
            .iter()
            .any(|word| step.name.contains(word))
}

pub(crate) fn list(ledger: &Ledger) -> Vec<Open> {
    let Ledger { steps, tests, result, .. } = ledger;
    if result.run.result == Outcome::Passed || ledger.has_unread_result {
        return Vec::new();
    }
    let rank = |step: &Step| (is_aftermath(step), step.phase.unwrap_or(Phase::Test), step.finished);
    let mut failed: Vec<_> =
        (0..steps.len()).filter(|&s| steps[s].step.result == Outcome::Failed).collect();
    failed.sort_by_key(|&step| rank(&steps[step].step));

    // A report that is in no step's folder comes from the step that ran the tests.
    let primary = &failed[..failed.partition_point(|&step| !is_aftermath(&steps[step].step))];
    let runs_tests = |&&step: &&usize| rank(&steps[step].step).1 == Phase::Test;
    let tester = primary.iter().find(runs_tests).or(primary.first()).copied();
    let step_of =
        |test: &TestEntry| test.step.or(tester.filter(|_| test.report != Report::Gathered));
    let place = |(test, parents): (usize, _)| (test, step_of(&tests[test]), parents);
    let leaves: Vec<_> = leaves(ledger).map(place).collect();

    let failure = |kind, name: &str, step: Option<usize>, clues| {
        let step = step.map(|step| &steps[step].step);
        let (phase, name) = (step.and_then(|step| step.phase), name.into());
        let order = step.map_or((false, Phase::Post, None), rank);
        (
            order,
            Failure {
                kind,
                name,
                step: step.map(|s| s.name.clone()),
                phase,
                clues,
                ..Failure::default()
            },
        )
    };
    let mut open = Vec::new();
    for &step in failed.iter().filter(|&&step| leaves.iter().all(|leaf| leaf.1 != Some(step))) {
        let entry = &steps[step];
        // The top-level log quotes every failed step, so it can speak only for a lone one.
        let quoted = if ledger.shows_aftermath_start == Some(true) { primary } else { &failed };
        let borrows_top = !entry.clues.has_log && quoted == [step];
        let top = borrows_top.then_some(&ledger.top);
        let clues = newest([Some(&entry.clues), top].into_iter().flatten());
        let (order, failure) = failure(FailureKind::Step, &entry.step.name, Some(step), clues);
        let texts = [Text::Step(step)].into_iter().chain(top.map(|_| Text::Top)).collect();
        open.push((order, Open { failure, texts }));
    }
    // kubetest's cases only give the exit status of a stage, whose output is the top-level log.
    let is_stage = |test: usize| tests[test].report == Report::Runner;
    let mut top = leaves.iter().all(|leaf| is_stage(leaf.0)).then_some(&ledger.top);
    for (test, step, parents) in leaves {
        let TestEntry { name, clues, report, .. } = &tests[test];
        let top = top.take();
        let mut clues = [newest(top), clues.clone()].concat();
        clues.truncate(MAX_CLUES);
        let (mut order, failure) = failure(FailureKind::Test, name, step, clues);
        order.0 |= *report == Report::Gathered;
        let texts = [test]
            .into_iter()
            .chain(parents)
            .map(Text::Test)
            .chain(top.map(|_| Text::Top))
            .collect();
        open.push((order, Open { failure, texts }));
    }
    open.sort_by_key(|(order, _)| *order);

    let may_have_failed = match result.run.result {
        Outcome::Unknown => !ended_well(ledger),
        other => other == Outcome::Failed,
    };
    if open.is_empty() && may_have_failed {
        let (_, failure) = failure(FailureKind::Run, &result.run.id, None, newest([&ledger.top]));
        return vec![Open { failure, texts: vec![Text::Top] }];
    }
    open.into_iter().map(|(_, open)| open).collect()
}

/// The tests that failed for good, each with its parents. Go reports those of a failed subtest as
/// failed too, in the same package, and has no spaces in its names.
fn leaves(ledger: &Ledger) -> impl Iterator<Item = (usize, Vec<usize>)> {
    let failed = || (0..ledger.tests.len()).filter(|&test| ledger.counts(Text::Test(test)));
    let key = |test: usize| (ledger.tests[test].class, ledger.tests[test].name.as_str());
    let names: BTreeMap<_, _> = failed().map(|test| (key(test), test)).collect();
    failed().filter_map(move |test| {
        let (class, name) = key(test);
        if name.contains(' ') {
            return Some((test, Vec::new()));
        }
        let below = format!("{name}/");
        let next = names.range((class, below.as_str())..).next();
        let is_parent = next.is_some_and(|(next, _)| next.0 == class && next.1.starts_with(&below));
        let parents =
            name.rmatch_indices('/').filter_map(|(at, _)| names.get(&(class, &name[..at])));
        (!is_parent).then(|| (test, parents.copied().collect()))
    })
}

/// Whether the top-level log reports success after the last sign of a failure.
fn ended_well(ledger: &Ledger) -> bool {
    let in_top = ledger.accounts.iter().filter(|((_, text), _)| *text == Text::Top);
    let signs = in_top.map(|((id, _), account)| (account.last().serial, &ledger.set[*id]));
    let signs =
        signs.filter(|(_, signature)| signature.success || signature.meaning.role != Role::Signal);
    signs.max_by_key(|(serial, _)| *serial).is_some_and(|(_, signature)| signature.success)
}

fn newest<'c>(logs: impl IntoIterator<Item = &'c Newest>) -> Vec<Clue> {
    let mut clues: Vec<Clue> = Vec::new();
    for Newest { bad, last, .. } in logs {
        for clue in bad.iter().rev().take(MAX_CLUES - last.len()).chain(last.iter().rev()) {
            if clues.len() < MAX_CLUES && clues.iter().all(|known| known.template != clue.template)
            {
                clues.push(clue.clone());
            }
        }
    }
    clues
}
