//! Decides which rules hold in a run.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use sigsift_model::SignatureId;
use sigsift_signatures::{Rule, Term};

use crate::account::Kept;
use crate::ledger::Ledger;
use crate::marks::Mark;

/// Why a rule does not hold.
#[derive(Clone, Debug)]
pub(crate) enum Miss {
    /// Something that it needs was not found at all.
    Absent,
    Near(String),
}

/// The hits that show a rule, or why it does not hold.
pub(crate) type Outcome<Hit = Kept> = Result<Vec<Hit>, Miss>;

/// The outcome of each rule of the ledger's set.
pub(crate) fn apply(ledger: &Ledger) -> Vec<Outcome> {
    let mut outcomes: Vec<Outcome> = vec![Err(Miss::Absent); ledger.set.rules().len()];
    for &position in ledger.set.rule_order() {
        let rule = &ledger.set.rules()[position];
        let found = |term: Term| match term {
            Term::Signature(id) => {
                let first =
                    ledger.counted(id).map(|account| &account.first).min_by_key(|hit| hit.serial);
                (ledger.counted(id).map(|account| account.hits).sum(), first)
            }
            Term::Rule(other) => {
                outcomes[other].as_ref().map_or((0, None), |hits| (1, hits.last()))
            }
        };
        outcomes[position] = match count(ledger, rule, found) {
            Err(Miss::Absent) => Err(Miss::Absent),
            _ if rule.compares_hits() => compare(ledger, rule),
            outcome => outcome.map(|hits| hits.into_iter().cloned().collect()),
        };
    }
    outcomes
}

fn name<'l>(ledger: &'l Ledger, term: Term) -> &'l str {
    match term {
        Term::Signature(id) => &ledger.set[id].id,
        Term::Rule(rule) => &ledger.set.rules()[rule].id,
    }
}

/// Checks the parts of a rule that only count. `found` gives a term's hits and the first of them.
fn count<Hit>(
    ledger: &Ledger,
    rule: &Rule,
    found: impl Fn(Term) -> (u64, Option<Hit>),
) -> Outcome<Hit> {
    let any: u64 = rule.any.iter().map(|&term| found(term).0).sum();
    let mut needed =
        rule.all.iter().map(|all| all.0).chain(rule.sequence.iter().map(|&id| Term::Signature(id)));
    if needed.any(|term| found(term).0 == 0) || (any == 0 && !rule.any.is_empty()) {
        return Err(Miss::Absent);
    }
    if let Some(&(term, least)) = rule.all.iter().find(|&&(term, least)| found(term).0 < least) {
        return Err(Miss::Near(format!("{} hit fewer than {least} times", name(ledger, term))));
    }
    if any < rule.at_least {
        return Err(Miss::Near(format!("it needs {} hits, and had {any}", rule.at_least)));
    }
    if let Some(&term) = rule.none.iter().find(|&&term| found(term).0 > 0) {
        return Err(Miss::Near(format!("{} rules it out", name(ledger, term))));
    }
    let shown = rule.all.iter().map(|all| all.0).chain(rule.any.iter().copied());
    Ok(shown.filter_map(|term| found(term).1).collect())
}

/// Checks a rule with `sequence`, `within` or `same` in each group of hits with the same values.
fn compare(ledger: &Ledger, rule: &Rule) -> Outcome {
    let mut groups: BTreeMap<Vec<String>, Vec<&Mark>> = BTreeMap::new();
    for mark in ledger.marks.iter() {
        if rule.terms().any(|term| term == Term::Signature(mark.signature))
            && ledger.counts(mark.text_of)
            && let Some(key) = same_values(ledger, rule, mark)?
        {
            groups.entry(key).or_default().push(mark);
        }
    }
    let mut miss = Miss::Near(format!("its hits do not have the same {}", rule.same.join(" and ")));
    for members in groups.into_values() {
        let mut group: HashMap<SignatureId, Vec<&Mark>> = HashMap::new();
        members.into_iter().for_each(|mark| group.entry(mark.signature).or_default().push(mark));
        let marks = |term: Term| {
            term.signature().and_then(|id| group.get(&id)).map_or(&[][..], Vec::as_slice)
        };
        let found =
            |term| (marks(term).iter().map(|mark| mark.weight).sum(), marks(term).first().copied());
        let timed = |term| {
            let time = |hit: &Mark| hit.stamp.and_then(|stamp| stamp.order(ledger.near));
            marks(term).iter().map(|&hit| Timed { hit, time: time(hit) }).collect()
        };
        let outcome = count(ledger, rule, found).and_then(|mut shown| {
            if !rule.sequence.is_empty() {
                let stages: Vec<_> =
                    rule.sequence.iter().map(|&id| timed(Term::Signature(id))).collect();
                shown.extend(sequence(&stages, rule.within).map_err(Miss::Near)?);
            } else if let Some(within) = rule.within {
                let stages: Vec<_> = rule.all.iter().map(|all| timed(all.0)).collect();
                let together = together(&stages, within).map_err(Miss::Near)?;
                shown.splice(..stages.len(), together);
            }
            Ok(shown)
        });
        match outcome {
            Ok(shown) => return shown.into_iter().map(|mark| recall(ledger, mark)).collect(),
            Err(near @ Miss::Near(_)) => miss = near,
            Err(Miss::Absent) => {}
        }
    }
    Err(miss)
}

/// What a hit has for each name in a rule's `same`, unless it lacks one.
fn same_values(ledger: &Ledger, rule: &Rule, mark: &Mark) -> Result<Option<Vec<String>>, Miss> {
    if rule.same.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let hit = recall(ledger, mark)?;
    Ok(rule.same.iter().map(|name| ledger.value(&hit, name).map(String::from)).collect())
}

fn recall(ledger: &Ledger, mark: &Mark) -> Result<Kept, Miss> {
    ledger.marks.recall(mark).map_err(Miss::Near)
}

#[derive(Clone, Copy)]
struct Timed<'l> {
    hit: &'l Mark,
    time: Option<Timestamp>,
}

/// The best way to reach a hit: when the chain began, and its previous hit's position.
type Link = Option<(Option<Timestamp>, usize)>;

/// The earliest chain with one hit of each stage, in order.
fn sequence<'l>(
    stages: &[Vec<Timed<'l>>],
    within: Option<SignedDuration>,
) -> Result<Vec<&'l Mark>, String> {
    let mut links: Vec<Vec<Link>> =
        vec![stages[0].iter().map(|first| Some((first.time, 0))).collect()];
    for pair in stages.windows(2) {
        links.push(extend(&pair[0], &links[links.len() - 1], &pair[1]));
    }
    let ends = stages[stages.len() - 1].iter().zip(&links[stages.len() - 1]).enumerate();
    let ends: Vec<_> =
        ends.filter_map(|(at, (end, link))| Some((at, link.as_ref()?.0, end.time))).collect();
    let is_quick = |began: Option<Timestamp>, ended: Option<Timestamp>| {
        within.is_none_or(|most| {
            ended.zip(began).is_some_and(|(to, from)| to.duration_since(from) <= most)
        })
    };
    let quick = ends.iter().filter(|&&(_, began, ended)| is_quick(began, ended));
    let Some(&(mut at, ..)) = quick.min_by_key(|(at, _, ended)| (ended.is_none(), *ended, *at))
    else {
        return Err(match within {
            _ if stages.iter().flatten().any(|hit| hit.time.is_none()) => UNTIMED.into(),
            Some(within) if !ends.is_empty() => too_far(within),
            _ => "its hits are not in the order of its sequence".into(),
        });
    };
    let mut chain = Vec::new();
    for (stage, links) in stages.iter().zip(&links).rev() {
        chain.push(stage[at].hit);
        at = links[at].map_or(0, |(_, previous)| previous);
    }
    chain.reverse();
    Ok(chain)
}

const UNTIMED: &str = "the order or distance of its hits cannot be known, as some have no time";

fn too_far(within: SignedDuration) -> String {
    format!("its hits are more than {within:#} apart")
}

/// Links each of `next` to the hit before it whose chain began last, which suits `within` best.
/// Lines decide within a file and times across files.
fn extend(previous: &[Timed], links: &[Link], next: &[Timed]) -> Vec<Link> {
    let reached = || links.iter().enumerate().filter_map(|(at, link)| Some((link.as_ref()?.0, at)));
    let log = |link: Link| link.map(|(_, at)| previous[at].hit.log);
    let mut best: Vec<Link> = vec![None; next.len()];

    let (mut earlier, mut in_file) = (reached().peekable(), None);
    for (best, Timed { hit, .. }) in best.iter_mut().zip(next) {
        while let Some(link) = earlier
            .next_if(|&(_, at)| (previous[at].hit.log, previous[at].hit.line) < (hit.log, hit.line))
        {
            in_file = in_file.filter(|_| log(in_file) == log(Some(link))).max(Some(link));
        }
        *best = in_file.filter(|_| log(in_file) == Some(hit.log));
    }

    let mut earlier: Vec<_> = reached().filter(|&(_, at)| previous[at].time.is_some()).collect();
    earlier.sort_by_key(|&(_, at)| previous[at].time);
    let mut order: Vec<_> = (0..next.len()).collect();
    order.sort_by_key(|&at| next[at].time);
    // The best of all, and the best in another file than that.
    let (mut earlier, mut leaders) = (earlier.into_iter().peekable(), [None; 2]);
    for at in order {
        while let Some(link) = earlier.next_if(|&(_, before)| previous[before].time < next[at].time)
        {
            let rival = usize::from(log(leaders[0]) != log(Some(link)));
            leaders[rival] = leaders[rival].max(Some(link));
            leaders.sort_by(|a, b| b.cmp(a));
        }
        let elsewhere = leaders.into_iter().find(|&link| log(link) != Some(next[at].hit.log));
        best[at] = best[at].max(elsewhere.flatten());
    }
    best
}

/// The earliest hits, one of each stage, that are no further apart than `within`.
fn together<'l>(
    stages: &[Vec<Timed<'l>>],
    within: SignedDuration,
) -> Result<Vec<&'l Mark>, String> {
    let all = stages
        .iter()
        .enumerate()
        .flat_map(|(stage, hits)| hits.iter().map(move |hit| (stage, hit)));
    let mut timed: Vec<_> =
        all.filter_map(|(stage, hit)| Some((hit.time?, stage, hit.hit))).collect();
    timed.sort_by_key(|&(time, ..)| time);
    let mut latest = vec![None; stages.len()];
    for (now, stage, hit) in timed {
        latest[stage] = Some((now, hit));
        let recent = |seen: &Option<(Timestamp, &'l Mark)>| {
            seen.filter(|(then, _)| now.duration_since(*then) <= within)
        };
        if let Some(hits) = latest.iter().map(|seen| Some(recent(seen)?.1)).collect() {
            return Ok(hits);
        }
    }
    Err(if latest.iter().any(Option::is_none) { UNTIMED.into() } else { too_far(within) })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn mark(log: usize, line: u64) -> Mark {
        let (text_of, stamp, quote) = Default::default();
        Mark { signature: SignatureId(0), weight: 1, text_of, log, line, stamp, quote }
    }

    fn precedes(a: &Timed, b: &Timed) -> bool {
        match a.hit.log == b.hit.log {
            true => a.hit.line < b.hit.line,
            false => a.time.is_some() && a.time < b.time,
        }
    }

    proptest! {
        #![proptest_config(Config {
            cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn sequence_holds_exactly_where_trying_every_chain_finds_one(
            mut hits in vec((0..3usize, 0..3usize, proptest::option::weighted(0.8, 0..9i64)), 0..12),
            within in proptest::option::of(0..5i64),
        ) {
            hits.sort_by_key(|&(log, ..)| log);
            let kept = (0..).zip(&hits).map(|(line, &(log, ..))| mark(log, line));
            let kept: Vec<_> = kept.collect();
            let mut stages = vec![Vec::new(); 3];
            for (hit, &(_, stage, second)) in kept.iter().zip(&hits) {
                let time = second.map(|second| Timestamp::from_second(second).unwrap());
                stages[stage].push(Timed { hit, time });
            }
            let is_quick = |a: &Timed, c: &Timed| within.is_none_or(|most| {
                a.time.zip(c.time).is_some_and(|(a, c)| c.as_second() - a.as_second() <= most)
            });
            let exists = stages[0].iter().any(|a| stages[1].iter().any(|b| {
                stages[2].iter().any(|c| precedes(a, b) && precedes(b, c) && is_quick(a, c))
            }));
            prop_assert_eq!(sequence(&stages, within.map(SignedDuration::from_secs)).is_ok(), exists);
        }
    }
}
