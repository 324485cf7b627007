//! All of a run's evidence, in order of time.

use std::collections::BTreeMap;

use sigsift_model::{Finding, FindingKind, RunResult, Sighting};

use super::screen::{PLAIN, Screen};
use super::style::{DIM, FINDING, PATH, STRONG};
use crate::words::{duration, place, plural};

/// One line of a log, and the findings that point at it.
struct Event<'a> {
    sighting: &'a Sighting,
    notes: Vec<String>,
    is_verdict: bool,
}

pub(super) fn write(screen: &mut Screen, result: &RunResult) {
    let verdict = result.verdict.as_ref().map(|it| &it.about.id);
    let own = result.findings.iter().flat_map(|finding| {
        let sightings = finding.evidence.iter().enumerate();
        sightings.map(move |(at, it)| (&finding.about.id, it, note(finding, at)))
    });
    let explaining = result.failures.iter().filter_map(|it| it.explanation.as_ref());
    let explaining = explaining.map(|it| (&it.about.id, &it.evidence, it.about.id.clone()));

    let mut events = BTreeMap::new();
    for (id, sighting, note) in own.chain(explaining).filter(|it| !it.1.path.is_empty()) {
        // The tests of one report can have hits on lines of the same number.
        let key =
            (sighting.time.is_none(), sighting.time, &sighting.path, sighting.line, &sighting.test);
        let event =
            events.entry(key).or_insert(Event { sighting, notes: Vec::new(), is_verdict: false });
        event.is_verdict |= Some(id) == verdict;
        if !event.notes.iter().any(|it| it.split(" (").next() == Some(id)) {
            event.notes.push(note);
        }
    }
    let mut heading = String::new();
    for Event { sighting, notes, is_verdict } in events.into_values() {
        let day = sighting.time.map(|time| time.strftime("Timeline, %Y-%m-%d UTC").to_string());
        let day = day.unwrap_or_else(|| "Evidence with no time".into());
        if day != heading {
            screen.heading(&day);
            heading = day;
        }
        let clock = sighting.time.map(|time| time.strftime("%H:%M:%S").to_string());
        screen.list(
            &clock.unwrap_or_default(),
            if is_verdict { FINDING } else { STRONG },
            &notes,
            3,
        );
        screen.field("", PLAIN, &sighting.text, 2);
        // The verdict has given the run's own path, which would crowd out the file's.
        let place = place(sighting);
        let within = place.strip_prefix(&result.run.id).and_then(|rest| rest.strip_prefix('/'));
        screen.field("", PATH.effects(DIM.get_effects()), within.unwrap_or(&place), 1);
    }
}

/// The finding's id, and what its sighting number `at` is among its hits.
fn note(finding: &Finding, at: usize) -> String {
    let (id, count) = (&finding.about.id, finding.evidence.len());
    if count == 1 {
        return id.clone();
    }
    let times = || finding.evidence.iter().filter_map(|it| it.time);
    let (first, own) = (times().min(), finding.evidence[at].time);
    let later = first.zip(own).filter(|(first, own)| first < own);
    // A signature's hits are kept in the order of their files, which need not be that of time.
    let is_first = later.is_none() && (at == 0 || own.is_some() && own < times().max());
    let which = match finding.kind {
        FindingKind::Signature if is_first => format!("first of {}", plural(finding.hits, "hit")),
        FindingKind::Signature => format!("last of {}", plural(finding.hits, "hit")),
        _ => format!("{} of {count}", at + 1),
    };
    let later = later.map(|(first, own)| format!(", {} after the first", duration(first, own)));
    format!("{id} ({which}{})", later.unwrap_or_default())
}
