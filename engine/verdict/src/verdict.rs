//! Explains each failure, and makes the run's result.

use std::cmp::Reverse;
use std::collections::HashMap;

use sigsift_model::{
    About, Conclusion, Explanation, Failure, FailureKind, Finding, FindingKind, Loser, Outcome,
    Problem, Role, RunResult, SignatureId,
};
use sigsift_signatures::Pick;

use crate::account::{Account, CHILD, Text};
use crate::failures::{self, Open};
use crate::findings;
use crate::ledger::Ledger;
use crate::rules::{self, Miss};

/// The most failures that a result lists, and rivals for each.
const MAX_FAILURES: usize = 200;
const MAX_RIVALS: usize = 10;

pub(crate) fn reach(ledger: Ledger, conclusions: Vec<Conclusion>) -> RunResult {
    let mut findings = findings::of_signatures(&ledger);
    let (mut near_misses, mut problems) = (Vec::new(), Vec::new());
    for (rule, outcome) in ledger.set.rules().iter().zip(rules::apply(&ledger)) {
        let is_unsure = match outcome {
            Ok(hits) => {
                findings.push(findings::of_rule(&ledger, rule, &hits));
                !rule.none.is_empty()
            }
            Err(Miss::Near(reason)) => {
                near_misses.push(Loser { id: rule.id.clone(), reason });
                true
            }
            Err(Miss::Absent) => false,
        };
        if let Some(shortfall) =
            ledger.marks.shortfall().filter(|_| is_unsure && rule.compares_hits())
        {
            let message = format!("the rule {} {shortfall}", rule.id);
            problems.push(Problem::with_file(&ledger.result.run.id, message));
        }
    }
    findings.extend(findings::of_plugins(&ledger, conclusions));

    let open = failures::list(&ledger);
    let failures_left_out = open.len().saturating_sub(MAX_FAILURES) as u64;
    let candidates = Candidates::new(&ledger, &findings);
    let mut failures: Vec<_> =
        open.into_iter().take(MAX_FAILURES).map(|open| candidates.explain(open)).collect();
    // The first keeps its clues, as a report may find that its cause is noise.
    failures.iter_mut().skip(1).filter(|it| it.cause().is_some()).for_each(|it| it.clues.clear());
    // With no result to say that a log failed, something in it has to. Every log has last lines.
    if ledger.result.run.result == Outcome::Unknown && ledger.top.bad.is_empty() {
        failures.retain(|it| it.kind != FailureKind::Run || it.explanation.is_some());
    }

    let mut result = ledger.result;
    result.problems.extend(problems);
    let children = children(&result, &findings);
    let verdict = failures.first().and_then(|first| first.explanation.clone());
    RunResult { verdict, failures, failures_left_out, findings, children, near_misses, ..result }
}

fn children(result: &RunResult, findings: &[Finding]) -> Option<Vec<String>> {
    let tallies = findings.iter().filter_map(|finding| finding.captures.get(CHILD));
    let mut children: Vec<_> = tallies.flat_map(|tally| tally.values.keys().cloned()).collect();
    children.sort();
    children.dedup();
    let is_named = result.run.job.as_ref().is_some_and(|job| job.starts_with("aggregat"));
    (is_named || !children.is_empty()).then_some(children)
}

/// What can explain the failures of a run.
struct Candidates<'l> {
    ledger: &'l Ledger<'l>,
    by_text: HashMap<Text, Vec<(SignatureId, &'l Account)>>,
    /// The accounts of signatures that are conclusive wherever they hit.
    anywhere: Vec<(SignatureId, &'l Account)>,
    /// The findings of rules and plugins.
    run_wide: Vec<Explanation>,
}

impl<'l> Candidates<'l> {
    fn new(ledger: &'l Ledger, findings: &[Finding]) -> Candidates<'l> {
        let (mut by_text, mut anywhere) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (&(id, text), account) in &ledger.accounts {
            if ledger.set[id].meaning.role != Role::Signal && ledger.counts(text) {
                by_text.entry(text).or_default().push((id, account));
                anywhere.extend(ledger.set[id].anywhere.then_some((id, account)));
            }
        }
        let explains = |f: &&Finding| {
            f.kind != FindingKind::Signature && f.about.role != Role::Signal && f.counted > 0
        };
        let explanation = |finding: &Finding| Explanation {
            about: finding.about.clone(),
            labels: Vec::new(),
            evidence: finding.evidence.last().cloned().unwrap_or_default(),
        };
        Candidates {
            ledger,
            by_text,
            anywhere,
            run_wide: findings.iter().filter(explains).map(explanation).collect(),
        }
    }

    fn explain(&self, Open { mut failure, texts }: Open) -> Failure {
        let ledger = self.ledger;
        let own = texts.iter().flat_map(|text| self.by_text.get(text)).flatten();
        let mut hits: Vec<_> =
            own.chain(&self.anywhere).map(|&(id, account)| (id, account.best())).collect();
        // One hit stands for each signature: the highest in priority, from the failure's own text.
        hits.sort_by_key(|&(id, hit)| {
            let signature = &ledger.set[id];
            let serial = if signature.evidence == Pick::Last { !hit.serial } else { hit.serial };
            let text = texts.iter().position(|text| *text == hit.text_of).unwrap_or(texts.len());
            (id, Reverse(hit.assess(&signature.meaning).priority), text, serial)
        });
        hits.dedup_by_key(|(id, _)| *id);
        hits.sort_by_key(|(_, hit)| !texts.contains(&hit.text_of));
        let of_hits = hits.into_iter().map(|(id, hit)| Explanation {
            about: hit.about(&ledger.set[id], |name| ledger.value(hit, name)),
            labels: hit.labels().collect(),
            evidence: ledger.sighting(hit),
        });

        let mut ranked: Vec<_> = of_hits.chain(self.run_wide.iter().cloned()).collect();
        ranked.sort_by_key(|each| (each.about.role, Reverse(each.about.priority)));
        let mut ranked = ranked.into_iter();
        if let Some(best) = ranked.next() {
            let lose = |rival: Explanation| Loser {
                reason: reason(&rival.about, &best.about),
                id: rival.about.id,
            };
            failure.rivals = ranked.take(MAX_RIVALS).map(lose).collect();
            failure.explanation = Some(best);
        }
        failure
    }
}

fn reason(loser: &About, winner: &About) -> String {
    if loser.role != winner.role {
        "it is a fallback, and a cause was found".into()
    } else if loser.priority != winner.priority {
        format!("its priority {} is below {}", loser.priority, winner.priority)
    } else {
        format!("it has the same priority, and {} is nearer or defined first", winner.id)
    }
}
