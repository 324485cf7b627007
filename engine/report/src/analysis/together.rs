//! Finds what occurs together more than by chance.
//!
//! Runs are compared within one job and one result. Otherwise any two findings of failed runs,
//! or of one platform, would seem related. But where a finding is in nearly all of a job's failed
//! runs, only the passing runs can show what life is like without it, so they join the comparison.

use std::ops::Range;

use sigsift_model::Role;

use super::exact::{Draw, at_least};
use super::{ALPHA, MIN_RUNS};
use crate::history::{History, Row, Standing};
use crate::lines::Lines;
use crate::{Cluster, Companion, FindingReport};

/// How many findings are compared, from the top of the report.
const COMPARED: usize = 500;
const LISTED: usize = 5;
/// How many of the latest runs that two findings share show whether they hit the same lines.
const SAMPLED: usize = 25;

/// The rated runs of a finding or a cluster.
struct Profile<'a> {
    id: &'a str,
    template: Option<&'a str>,
    /// A fallback comes with any failure, so passing runs say nothing of its company.
    is_fallback: bool,
    lines: &'a Lines,
    bits: Vec<u64>,
    runs: u64,
    /// How many are in each cell.
    counts: Vec<u64>,
}

/// Each job has two cells: its failed runs, then its passed runs.
fn cell(row: &Row) -> usize {
    2 * row.job + usize::from(row.standing == Standing::Passed)
}

pub(crate) fn find_companions(
    history: &History,
    findings: &mut [FindingReport],
    clusters: &[Cluster],
) {
    let mut sizes = vec![0; 2 * history.timelines.len()];
    history.rows.iter().filter(|row| row.is_rated()).for_each(|row| sizes[cell(row)] += 1);
    let profile = |id, runs: &[u32], lines| Profile::new(id, runs, lines, history, sizes.len());
    // Signals are the parts of rules, and so come with those by definition.
    let (compared, mut profiles): (Vec<_>, Vec<_>) = (findings.iter().enumerate())
        .filter(|(_, it)| it.overall.failed_runs >= MIN_RUNS as u64)
        .filter(|(_, it)| !it.noise && it.about.role != Role::Signal)
        .take(COMPARED)
        .map(|(at, it)| {
            let is_fallback = it.about.role == Role::Fallback;
            (at, Profile { is_fallback, ..profile(&it.about.id, &it.runs, &it.lines) })
        })
        .unzip();
    let clusters = clusters.iter().filter(|it| it.rows.len() >= MIN_RUNS);
    profiles.extend(clusters.map(|it| Profile {
        template: Some(&it.template),
        ..profile(&it.id, &it.rows, &it.lines)
    }));
    let subjects = compared.into_iter().zip(&profiles);
    let found: Vec<_> = subjects.map(|(at, own)| (at, own.companions(&profiles, &sizes))).collect();
    found.into_iter().for_each(|(at, companions)| findings[at].occurs_with = companions);
}

impl<'a> Profile<'a> {
    fn new(
        id: &'a str,
        runs: &[u32],
        lines: &'a Lines,
        history: &History,
        cells: usize,
    ) -> Profile<'a> {
        let (mut bits, mut counts) = (vec![0; history.rows.len().div_ceil(64)], vec![0; cells]);
        for &at in runs.iter().filter(|&&at| history.row(at).is_rated()) {
            bits[at as usize / 64] |= 1 << (at % 64);
            counts[cell(history.row(at))] += 1;
        }
        Profile {
            id,
            template: None,
            is_fallback: false,
            lines,
            bits,
            runs: counts.iter().sum(),
            counts,
        }
    }

    /// The sets of cells within which runs are compared.
    fn strata(&self, sizes: &[u64], may_pool: bool) -> Vec<Range<usize>> {
        let jobs = (0..sizes.len()).step_by(2).flat_map(|at| {
            let failed = self.counts[at];
            let is_pooled = may_pool && failed >= MIN_RUNS as u64 && 5 * failed >= 4 * sizes[at];
            let middle = if is_pooled { at + 2 } else { at + 1 };
            [at..middle, middle..at + 2]
        });
        jobs.filter(|cells| self.counts[cells.clone()].iter().any(|&count| count > 0)).collect()
    }

    /// Whether, in most of the runs that have both, the two are about one and the same line.
    fn is_alias_of(&self, other: &Profile) -> bool {
        let words = self.bits.iter().zip(&other.bits).map(|(a, b)| a & b).enumerate().rev();
        let shared = words.filter(|&(_, word)| word != 0).flat_map(|(at, word)| {
            (0..64)
                .rev()
                .filter(move |bit| word >> bit & 1 == 1)
                .map(move |bit| 64 * at as u32 + bit)
        });
        let votes =
            shared.take(SAMPLED).map(|at| if self.lines.meet(other.lines, at) { 1 } else { -1 });
        votes.sum::<i32>() > 0
    }

    fn companions(&self, all: &[Profile], sizes: &[u64]) -> Vec<Companion> {
        let (apart, pooled) = (self.strata(sizes, false), self.strata(sizes, !self.is_fallback));
        let (mut compared, mut likely) = (0, Vec::new());
        for other in all.iter().filter(|&other| !std::ptr::eq(other, self)) {
            let strata = if other.is_fallback { &apart } else { &pooled };
            let draws = strata.iter().map(|cells| {
                let sum = |counts: &[u64]| counts[cells.clone()].iter().sum();
                Draw { runs: sum(sizes), marked: sum(&other.counts), drawn: sum(&self.counts) }
            });
            if !draws.clone().any(|it| it.drawn < it.runs && (1..it.runs).contains(&it.marked)) {
                continue;
            }
            compared += 1;
            let both = self.bits.iter().zip(&other.bits).map(|(a, b)| (a & b).count_ones());
            let both = u64::from(both.sum::<u32>());
            if both >= self.runs.div_ceil(4).max(MIN_RUNS as u64) {
                let expected: f64 = draws.clone().map(Draw::expected).sum();
                if both as f64 >= 1.2 * expected {
                    likely.push((both as f64 - expected, other, both, expected, draws));
                }
            }
        }
        likely.sort_by(|a, b| b.0.total_cmp(&a.0));
        let distinct = likely.into_iter().filter(|(_, other, ..)| !self.is_alias_of(other));
        let tested = distinct.take(LISTED).map(|(_, other, runs, expected, draws)| Companion {
            id: other.id.into(),
            template: other.template.map(String::from),
            runs,
            expected,
            p_value: at_least(&draws.collect::<Vec<_>>(), runs) * f64::from(compared),
        });
        tested.filter(|it| it.p_value <= ALPHA).collect()
    }
}
