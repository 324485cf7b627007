//! What changes from an old set to a new one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use sigsift_signatures::SignatureSet;

use crate::Subject;
use crate::quality::Explained;
use crate::runs::Runs;
use crate::speed::{Rounds, Slowdown, Speed};

#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    pub changed_runs: usize,
    pub changes: Vec<Change>,
    pub slowdown: Slowdown,
    pub old: Old,
}

#[derive(Debug, Serialize)]
pub(crate) struct Old {
    pub signatures: usize,
    pub plugins: usize,
    pub compile_seconds: f64,
    pub speed: Speed,
    #[serde(flatten)]
    pub explained: Explained,
}

/// The runs whose verdict went from one finding, or none, to another.
#[derive(Debug, Serialize)]
pub(crate) struct Change {
    pub from: Option<String>,
    pub to: Option<String>,
    pub runs: Vec<String>,
}

type Side<'a> = (&'a Subject, &'a Runs, &'a Rounds);

impl Comparison {
    pub fn new(old: Side, new: Side) -> Comparison {
        // A set leaves out a plain log that none of its signatures applies to.
        let mut verdicts = BTreeMap::<_, [Option<&str>; 2]>::new();
        for (side, runs) in [old.1, new.1].into_iter().enumerate() {
            for row in &runs.rows {
                verdicts.entry(&row.run.id).or_default()[side] = row.verdict_id();
            }
        }
        let mut pairs = BTreeMap::<_, Vec<_>>::new();
        verdicts
            .into_iter()
            .for_each(|(run, pair)| pairs.entry(pair).or_default().push(run.clone()));

        let (old_set, new_set) = (old.0.scanner.signatures(), new.0.scanner.signatures());
        let differs = |[from, to]: [Option<&str>; 2]| {
            let patterns = (listed_pattern(old_set, from), listed_pattern(new_set, to));
            if let (Some(from), Some(to)) = patterns { from != to } else { from != to }
        };
        let mut changes: Vec<_> = (pairs.into_iter().filter(|(pair, _)| differs(*pair)))
            .map(|([from, to], runs)| Change {
                from: from.map(Into::into),
                to: to.map(Into::into),
                runs,
            })
            .collect();
        changes.sort_by_key(|change| Reverse(change.runs.len()));
        Comparison {
            changed_runs: changes.iter().map(|change| change.runs.len()).sum(),
            changes,
            slowdown: Slowdown::between(&old.2.seconds, &new.2.seconds),
            old: Old {
                signatures: old_set.len(),
                plugins: old.0.scanner.plugins().count(),
                compile_seconds: old.0.compile.as_secs_f64(),
                speed: Speed::of(old.2),
                explained: Explained::of(old.1),
            },
        }
    }
}

/// The pattern of a signature whose id is only its place in a list, and moves when a line is added.
fn listed_pattern(set: &SignatureSet, id: Option<&str>) -> Option<String> {
    let signature = &set[set.find(id?)?];
    signature.is_bare().then(|| signature.patterns[0].to_string())
}
