//! What the set, each signature and each plugin cost, and what to do about it.

use std::time::Duration;

use serde::Serialize;
use sigsift_report::words::plural;
use sigsift_scan::{Profile, SignatureCost, Summary};
use sigsift_signatures::{Signature, SignatureSet};

use crate::runs::Runs;
use crate::speed::{Rounds, Speed, median};

/// Below this share of the time, or this time, there is nothing to gain by advice.
const NOTABLE: (f64, Duration) = (0.02, Duration::from_millis(1));
/// A try that takes longer does more than step through a line in a warm DFA.
const SLOW_TRY: Duration = Duration::from_micros(5);
const SLOW_CALL: Duration = Duration::from_micros(50);

#[derive(Debug, Serialize)]
pub(crate) struct Cost {
    pub compile_seconds: f64,
    pub speed: Speed,
    pub peak_memory: Option<u64>,
    /// The time of all threads on blocks, of which the next two and the signatures' are parts.
    pub matching_seconds: f64,
    pub shared_seconds: f64,
    pub regions_seconds: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct SignatureRow {
    pub id: String,
    pub place: String,
    pub candidates: u64,
    pub hits: u64,
    pub seconds: f64,
    pub share: f64,
    pub advice: Option<String>,
    pub failed_runs: u64,
    pub passed_runs: u64,
    pub verdict_runs: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct PluginRow {
    pub name: String,
    pub calls: u64,
    pub failures: u64,
    pub seconds: f64,
    /// Of a pass by the clock, as plugins take their hits in order.
    pub share: f64,
    pub advice: Option<&'static str>,
}

impl Cost {
    pub fn new(compile: Duration, rounds: &Rounds, memory: Option<u64>, profile: &Profile) -> Cost {
        Cost {
            compile_seconds: compile.as_secs_f64(),
            speed: Speed::of(rounds),
            peak_memory: memory,
            matching_seconds: total(profile).as_secs_f64(),
            shared_seconds: profile.shared.as_secs_f64(),
            regions_seconds: profile.regions.as_secs_f64(),
        }
    }
}

fn total(profile: &Profile) -> Duration {
    profile.shared
        + profile.regions
        + profile.signatures.iter().map(SignatureCost::time).sum::<Duration>()
}

/// For each part, its cheaper pass.
pub(crate) fn least(one: Profile, other: Profile) -> Profile {
    let cheaper = |(one, other)| std::cmp::min_by_key(one, other, SignatureCost::time);
    Profile {
        signatures: one.signatures.into_iter().zip(other.signatures).map(cheaper).collect(),
        regions: one.regions.min(other.regions),
        shared: one.shared.min(other.shared),
    }
}

pub(crate) fn signatures(set: &SignatureSet, runs: &Runs, profile: &Profile) -> Vec<SignatureRow> {
    let total = total(profile).max(Duration::from_nanos(1));
    let mut rows = Vec::new();
    for ((signature, track), cost) in set.iter().zip(&runs.tracks).zip(&profile.signatures) {
        let share = cost.time().div_duration_f64(total);
        rows.push(SignatureRow {
            id: signature.id.clone(),
            place: signature.place.to_string(),
            candidates: cost.candidates,
            hits: track.hits,
            seconds: cost.time().as_secs_f64(),
            share,
            advice: is_notable(share, cost.time()).then(|| advice(signature, cost, track.hits)),
            failed_runs: track.failed_runs,
            passed_runs: track.passed_runs,
            verdict_runs: track.verdicts,
        });
    }
    rows.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    rows
}

fn is_notable(share: f64, time: Duration) -> bool {
    share >= NOTABLE.0 && time >= NOTABLE.1
}

fn advice(signature: &Signature, cost: &SignatureCost, hits: u64) -> String {
    let tried = plural(cost.candidates, "line");
    let each = cost.matching.div_f64(cost.candidates.max(1) as f64);
    if cost.captures > cost.matching.max(cost.unless) {
        format!(
            "Most of its time goes into the captures of {}. Drop the groups that nothing uses, \
             and give the others a narrow class of characters.",
            plural(hits, "hit")
        )
    } else if cost.unless > cost.matching {
        "Most of its time goes into its unless, or the lines that its file ignores. Make the \
         pattern itself narrower, or those simpler."
            .into()
    } else if signature.patterns.iter().any(|pattern| pattern.is_unfiltered()) {
        "It has no literal to filter on, so it is tried on every line. Add fixed text that \
         every match holds, in each of its alternatives."
            .into()
    } else if each > SLOW_TRY {
        format!(
            "It is tried on {tried}, at {each:.0?} each. Add rarer fixed text, and avoid \
             counted repeats of wide classes."
        )
    } else if cost.candidates > 2 * hits {
        format!(
            "Its fixed text is common: it is tried on {tried} for {}. Add longer or rarer text.",
            plural(hits, "hit")
        )
    } else {
        format!("It hits {}. If most are not wanted, make it narrower.", plural(hits, "line"))
    }
}

pub(crate) fn plugins(summary: &Summary, rounds: &Rounds) -> Vec<PluginRow> {
    let pass = median(&rounds.seconds);
    let mut rows = Vec::new();
    for (usage, seconds) in summary.plugins.iter().zip(&rounds.plugins) {
        let seconds = median(seconds);
        let time = Duration::from_secs_f64(seconds);
        let advice = if usage.failures > 0 {
            Some("It failed in some runs, and its time covers only the calls before that.")
        } else if !is_notable(seconds / pass, time) {
            None
        } else if time.div_f64(usage.calls.max(1) as f64) > SLOW_CALL {
            Some(
                "Its calls are slow, counting its start in each run. Do less in both, or keep it to fewer jobs.",
            )
        } else {
            Some("Its calls are quick but many. Subscribe to fewer signatures, or narrower ones.")
        };
        let (name, calls, failures) = (usage.name.clone(), usage.calls, usage.failures);
        rows.push(PluginRow { name, calls, failures, seconds, share: seconds / pass, advice });
    }
    rows.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    rows
}
