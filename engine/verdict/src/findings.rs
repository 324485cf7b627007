//! Turns accounts, rules that held and plugins' conclusions into findings.

use sigsift_model::{
    About, Conclusion, Evidence, Finding, FindingKind, Sighting, SignatureId, Tally,
};
use sigsift_signatures::{DEFAULT_PRIORITY, Rule};

use crate::account::{self, Account, Kept, MAX_GROUPS, most_values};
use crate::ledger::Ledger;

/// The most hits that are shown for a plugin's finding.
const MAX_EVIDENCE: usize = 10;

pub(crate) fn of_signatures(ledger: &Ledger) -> Vec<Finding> {
    let accounts: Vec<_> =
        ledger.accounts.iter().map(|((id, _), account)| (*id, account)).collect();
    accounts.chunk_by(|a, b| a.0 == b.0).map(|all| of_signature(ledger, all)).collect()
}

fn of_signature(ledger: &Ledger, all: &[(SignatureId, &Account)]) -> Finding {
    let id = all[0].0;
    let mut counted: Vec<_> = ledger.counted(id).collect();
    counted.sort_by_key(|account| account.first.serial);
    let mut finding =
        Finding { hits: all.iter().map(|(_, account)| account.hits).sum(), ..Finding::default() };
    for account in &counted {
        finding.counted += account.hits;
        finding.groups.merge(&account.groups, MAX_GROUPS);
        for (name, tally) in &account.captures {
            finding.captures.entry(name.clone()).or_default().merge(tally, most_values(name));
        }
    }
    let shown = if counted.is_empty() {
        all.iter().map(|(_, account)| *account).collect()
    } else {
        counted
    };
    let mut ends: Vec<_> =
        shown.iter().flat_map(|account| [&account.first, account.last()]).collect();
    ends.sort_by_key(|hit| hit.serial);
    ends.dedup_by_key(|hit| hit.serial);
    ends.drain(1..ends.len().max(2) - 1);
    finding.about = ends[0].about(&ledger.set[id], |name| ledger.value(ends[0], name));
    finding.evidence = ends.iter().map(|hit| ledger.sighting(hit)).collect();
    finding
}

pub(crate) fn of_rule(ledger: &Ledger, rule: &Rule, hits: &[Kept]) -> Finding {
    let value = |name: &str| hits.iter().find_map(|hit| ledger.value(hit, name));
    let mut groups = Tally::default();
    account::group(&rule.meaning, value).iter().for_each(|group| groups.add(group, 1, MAX_GROUPS));
    Finding {
        about: rule.meaning.about(&rule.id, value),
        kind: FindingKind::Rule,
        hits: 1,
        counted: 1,
        evidence: hits.iter().map(|hit| ledger.sighting(hit)).collect(),
        groups,
        ..Finding::default()
    }
}

/// What tells the instances of a plugin's finding apart: the word before the colon of a summary
/// such as `shop/web: its pods were rejected`, or else all of it.
fn subject(summary: &str) -> &str {
    let subject = summary.split_once(": ").map(|(subject, _)| subject);
    subject.filter(|subject| !subject.contains(' ')).unwrap_or(summary)
}

/// One finding for each id, with a group for each [`subject`].
pub(crate) fn of_plugins(ledger: &Ledger, mut conclusions: Vec<Conclusion>) -> Vec<Finding> {
    let accounts = || ledger.accounts.values().flat_map(|account| [&account.first, account.last()]);
    let kept =
        conclusions.first().into_iter().flat_map(|_| ledger.citable.iter().chain(accounts()));
    let kept: std::collections::HashMap<_, _> =
        kept.map(|hit| ((ledger.logs[hit.log].path.as_str(), hit.line), hit)).collect();
    let cited = |at: &Evidence| kept.get(&(at.path.as_str(), at.line)).copied();
    let counts = |conclusion: &&Conclusion| {
        conclusion.evidence.iter().any(|at| cited(at).is_none_or(|hit| ledger.counts(hit.text_of)))
    };
    let sighting = |at: &Evidence| match cited(at) {
        Some(hit) => ledger.sighting(hit),
        None => Sighting { path: at.path.clone(), line: at.line, ..Sighting::default() },
    };

    conclusions.sort_by(|a, b| a.id.cmp(&b.id));
    let finding = |all: &[Conclusion]| {
        let Conclusion { id, summary, role, category, owner, priority, evidence, .. } =
            all.iter().find(counts).unwrap_or(&all[0]).clone();
        let priority = priority.unwrap_or(DEFAULT_PRIORITY);
        let mut groups = Tally::default();
        all.iter()
            .filter(counts)
            .for_each(|each| groups.add(subject(&each.summary), 1, MAX_GROUPS));
        Finding {
            about: About {
                id,
                role,
                category,
                summary: Some(summary),
                priority,
                owner,
                bugs: Vec::new(),
            },
            kind: FindingKind::Plugin,
            hits: all.len() as u64,
            counted: all.iter().filter(counts).count() as u64,
            evidence: evidence.iter().take(MAX_EVIDENCE).map(sighting).collect(),
            groups,
            ..Finding::default()
        }
    };
    conclusions.chunk_by(|a, b| a.id == b.id).map(finding).collect()
}
