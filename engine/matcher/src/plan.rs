//! Decides what to look for, and finds it.

use std::ops::Range;

use crate::extract::Clause;
use crate::kernel::{Kernel, Survey};
use crate::model::Model;
use crate::needle::{Needle, Packed};
use crate::sieve::Sieve;
use crate::tuner::cost;

/// A place where a needle occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Candidate {
    /// A position inside the needle.
    pub at: usize,
    pub pattern: u32,
    /// Which of the pattern's clauses the needle is from.
    pub clause: u32,
}

#[derive(Debug)]
struct Target {
    needle: Packed,
    pattern: u32,
    clause: u32,
}

/// One clause for each pattern that has any, and the sieves that find their needles.
#[derive(Debug)]
pub(crate) struct Plan {
    kernel: Kernel,
    targets: Vec<Target>,
    sieves: Vec<Sieve>,
}

impl Plan {
    /// Plans for the clauses of each pattern.
    pub fn new<'a>(
        patterns: impl Iterator<Item = &'a [Clause]>,
        model: &Model,
        kernel: Kernel,
    ) -> Plan {
        let (mut targets, mut needles) = (Vec::new(), Vec::new());
        for (pattern, clauses) in (0..).zip(patterns) {
            let Some(clause) = rarest(clauses, model) else { continue };
            for needle in &clauses[clause].needles {
                needles.push((targets.len() as u32, &needle[..]));
                targets.push(Target {
                    needle: Packed::new(needle),
                    pattern,
                    clause: clause as u32,
                });
            }
        }
        Plan { kernel, targets, sieves: Sieve::deal(needles, model, kernel) }
    }

    /// Collects in order the needles whose windows start in `range`. Returns the wasted work,
    /// and the survey of that range.
    pub fn search(
        &self,
        text: &[u8],
        range: Range<usize>,
        candidates: &mut Vec<Candidate>,
    ) -> (usize, Survey) {
        candidates.clear();
        let (mut passed, mut compared, mut survey) = (0, 0, None);
        for sieve in &self.sieves {
            let (more, seen) = sieve.search(text, range.clone(), |at, window| {
                let &Target { ref needle, pattern, clause } = &self.targets[window.needle as usize];
                let start = at.checked_sub(window.offset as usize);
                compared += 1;
                if start.is_some_and(|start| needle.occurs_at(text, start)) {
                    candidates.push(Candidate { at, pattern, clause });
                }
            });
            (passed, survey) = (passed + more, seen.or(survey));
        }
        candidates.sort_unstable_by_key(|candidate| candidate.at);
        let waste = passed.saturating_sub(candidates.len()) * cost::POSITION
            + (compared - candidates.len()) * cost::COMPARISON;
        (waste, survey.unwrap_or_else(|| self.kernel.survey(&text[range.start..], range.len())))
    }
}

fn rarest(clauses: &[Clause], model: &Model) -> Option<usize> {
    if clauses.len() == 1 {
        return Some(0);
    }
    let rate = |needles: &[Needle]| needles.iter().map(|needle| model.rate(needle)).sum::<f32>();
    (0..clauses.len()).min_by_key(|&clause| rate(&clauses[clause].needles).to_bits())
}
