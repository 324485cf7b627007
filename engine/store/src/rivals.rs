//! Decides which record counts, where several tell of the same logs.

use std::cmp::Reverse;
use std::collections::HashMap;

use sigsift_model::{Outcome, Run};

use crate::Entry;
use crate::part::Record;

/// The entries that count, in order of key. `place` breaks ties.
pub(crate) fn winners<P: Ord>(mut entries: Vec<Entry>, place: impl Fn(&Entry) -> P) -> Vec<Entry> {
    let order = |entry: &Entry| Reverse((entry.record.scanned, place(entry)));
    entries.sort_unstable_by(|a, b| {
        a.record.run_key.cmp(&b.record.run_key).then_with(|| order(a).cmp(&order(b)))
    });
    let mut wins = Vec::with_capacity(entries.len());
    for rivals in entries.chunk_by(|a, b| a.record.run_key == b.record.run_key) {
        let winner = best(rivals);
        wins.extend((0..rivals.len()).map(|at| Some(at) == winner));
    }
    keep(&mut entries, wins);
    let wins = apart(&entries);
    keep(&mut entries, wins);
    entries
}

fn keep(entries: &mut Vec<Entry>, wins: Vec<bool>) {
    let mut wins = wins.into_iter();
    entries.retain(|_| wins.next() == Some(true));
}

/// Of one key's results, given latest first: a whole one, then one that had ended, then one of the
/// files as they were last seen, then a complete one, then the latest.
///
/// Left out are those of a build whose folder a later build has taken, and the incomplete ones of a
/// run that is gone.
fn best(rivals: &[Entry]) -> Option<usize> {
    let (mut last_seen, mut last_start, mut is_gone) = (HashMap::new(), None, false);
    let ranks = rivals.iter().enumerate().filter_map(|(at, Entry { record: it, .. })| {
        let seen = *last_seen.entry(&it.stamp).or_insert(it.scanned);
        last_start = it.run.started.max(last_start);
        is_gone |= it.gone;
        let counts = it.run.started == last_start && (it.complete || !is_gone);
        counts.then_some((it.whole, it.ended, seen, it.complete, Reverse(at)))
    });
    ranks.max().map(|(.., Reverse(at))| at)
}

/// Which of `entries` to keep so that no run holds the logs of another. A folder becomes a run, or
/// stops being one, as its metadata comes and goes.
fn apart(entries: &[Entry]) -> Vec<bool> {
    let mut wins = vec![true; entries.len()];
    for (at, Entry { record: outer, .. }) in entries.iter().enumerate() {
        // In a bucket or on the web, a file's name can be the start of another's.
        if !wins[at] || !outer.is_local() && outer.run.result == Outcome::Unknown {
            continue;
        }
        let folder = format!("{}/", outer.run_key);
        let start = entries.partition_point(|it| it.record.run_key < folder);
        let within = entries[start..].iter().map(|it| &it.record);
        let within = Vec::from_iter(within.take_while(|it| it.run_key.starts_with(&folder)));
        if within.iter().any(|inner| displaces(inner, outer)) {
            wins[at] = false;
        } else if outer.whole {
            wins[start..][..within.len()].fill(false);
        }
    }
    wins
}

/// Whether `inner`, which lies within `outer`, counts in its place. One that was only named by
/// itself does not, as it says nothing of the folders above it.
fn displaces(inner: &Record<Run>, outer: &Record<Run>) -> bool {
    let input = inner.relative.as_ref().and_then(|name| inner.run_key.strip_suffix(name));
    let took_it_for_no_run = input.is_some_and(|input| input.len() <= outer.run_key.len() + 1);
    let is_later = inner.scanned > outer.scanned;
    // What is left of a settled run while its objects expire is no news.
    took_it_for_no_run && (!outer.whole || is_later && !outer.settled)
        || is_later && inner.run.started > outer.run.started
}
