//! Tells apart the causes of "unable to validate against any security context constraint".
//!
//! Each rejection is labelled with what its provider list says. An empty list says nothing: it is
//! what a pod gets in the moments before its new namespace has security ranges, but also what it
//! gets if its account may use no constraint. Only the order of events in the run tells which.

mod moment;
mod rejection;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use sigsift_sdk::{Error, Evidence, Finding, Hit, Opinion, Plugin, Role, Run};

use crate::moment::{Moment, Sightings};
use crate::rejection::{Cause, Rejection};

// These keep the state and the findings within the sandbox's limits, however many hits a run has.
const MAX_SUBJECTS: usize = 1000;
const MAX_NAMESPACES: usize = 10_000;

#[derive(Default, serde::Deserialize)]
struct Settings {
    owners: BTreeMap<String, String>,
}

impl Settings {
    fn owner(&self, namespace: Option<&str>) -> Option<&str> {
        let namespace = namespace?;
        let by_prefix = || {
            let prefixes = self.owners.iter().filter_map(|(k, v)| Some((k.strip_suffix('*')?, v)));
            let fitting = prefixes.filter(|(prefix, _)| namespace.starts_with(prefix));
            fitting.max_by_key(|(prefix, _)| prefix.len()).map(|(_, owner)| owner)
        };
        self.owners.get(namespace).or_else(by_prefix).map(String::as_str)
    }
}

/// What one finding is about.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    namespace: Option<String>,
    workload: String,
    cause: Cause,
}

#[derive(Default)]
struct Scc {
    settings: Settings,
    /// When each workload was last rejected.
    rejected: BTreeMap<Subject, Sightings>,
    /// When each namespace first had ranges.
    ranges: BTreeMap<String, Sightings>,
    /// The first rejection or grant of ranges for which there was no room, and their number.
    untracked: Option<(Evidence, u64)>,
}

impl Plugin for Scc {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Scc, Error> {
        let inner_star = |key: &&String| key.strip_suffix('*').unwrap_or(key).contains('*');
        if let Some(key) = settings.owners.keys().find(inner_star) {
            return Err(format!("in `owners`, \"{key}\" has a `*` that is not at its end").into());
        }
        Ok(Scc { settings, ..Scc::default() })
    }

    fn on_hit(&mut self, hit: &Hit) -> Option<Opinion> {
        if hit.signature() == "scc-ranges-created" {
            let named = hit.capture("namespace");
            let namespace = named.or_else(|| rejection::namespace(&hit.text, &hit.path))?;
            if self.ranges.len() < MAX_NAMESPACES || self.ranges.contains_key(namespace) {
                self.ranges.entry(namespace.into()).or_default().keep(Ordering::Less, hit);
            } else {
                self.leave_untracked(hit);
            }
            return None;
        }
        let text = rejection::single_spaced(&hit.text);
        let rejections = rejection::parse(&text, &hit.path);
        for rejection in &rejections {
            let subject = Subject {
                namespace: rejection.namespace.map(String::from),
                workload: rejection.workload.into(),
                cause: rejection.causes[0],
            };
            if self.rejected.len() < MAX_SUBJECTS || self.rejected.contains_key(&subject) {
                self.rejected.entry(subject).or_default().keep(Ordering::Greater, hit);
            } else {
                self.leave_untracked(hit);
            }
        }
        (!rejections.is_empty()).then(|| self.opinion(&rejections))
    }

    fn finish(self, _: &Run) -> Vec<Finding> {
        let subjects = self.rejected.iter();
        let findings = subjects.filter_map(|(subject, rejected)| self.finding(subject, rejected));
        let untracked = self.untracked.clone().filter(|_| !self.rejected.is_empty());
        let rest = untracked.map(|(first, count)| {
            let summary = format!(
                "{count} more events are in no finding: a run is followed for {MAX_SUBJECTS} \
                 rejected workloads and {MAX_NAMESPACES} namespaces"
            );
            Finding::new("untracked", summary, first).role(Role::Signal)
        });
        findings.chain(rest).collect()
    }
}

sigsift_sdk::export!(Scc);

impl Scc {
    fn leave_untracked(&mut self, hit: &Hit) {
        self.untracked.get_or_insert_with(|| (hit.evidence(), 0)).1 += 1;
    }

    fn opinion(&self, rejections: &[Rejection]) -> Opinion {
        let each = || rejections.iter();
        let labels = distinct(each().flat_map(|r| &r.causes).map(|cause| cause.label()));
        let mut opinion = labels.into_iter().fold(Opinion::new(), Opinion::label);

        let mut owners = distinct(each().filter_map(|r| self.settings.owner(r.namespace)));
        if owners.len() == 1 {
            opinion.owner = owners.pop().map(String::from);
        }
        for (name, values) in [
            ("cause", distinct(each().map(|r| r.causes[0].label()))),
            ("workload", distinct(each().map(|r| r.workload))),
            ("kind", distinct(each().filter_map(|r| r.kind))),
            ("namespace", distinct(each().filter_map(|r| r.namespace))),
            ("owners", owners),
        ] {
            if !values.is_empty() {
                opinion = opinion.field(name, values.join(", "));
            }
        }
        opinion.field("count", each().map(|r| r.count).fold(0, u64::saturating_add))
    }

    fn finding(&self, subject: &Subject, rejected: &Sightings) -> Option<Finding> {
        let namespace = subject.namespace.as_deref();
        let ranges = namespace.and_then(|namespace| self.ranges.get(namespace));
        let timing = ranges.filter(|_| subject.cause == Cause::NoProviders);
        let (id, reason, rejection, ranges) = match timing.and_then(|at| race(rejected, at)) {
            Some((id, reason, rejection, ranges)) => (id, reason, rejection, Some(ranges)),
            None => (subject.cause.label(), subject.cause.reason(), rejected.iter().next()?, None),
        };
        let place = namespace.map(|namespace| format!("{namespace}/")).unwrap_or_default();
        // What stands before the colon is the finding's group.
        let summary = format!("{place}{}: its pods were rejected; {reason}", subject.workload);
        // Healthy clusters reject pods too, so whether a rejection explains a failure is left to
        // the place of its hit.
        let mut finding = Finding::new(id, summary, rejection.at.clone()).role(Role::Signal);
        finding.evidence.extend(ranges.map(|ranges| ranges.at.clone()));
        finding.owner = self.settings.owner(namespace).map(String::from);
        Some(finding)
    }
}

/// If the order of events settles it: a finding's id and reason, the rejection and the ranges.
fn race<'a>(
    rejected: &'a Sightings,
    ranges: &'a Sightings,
) -> Option<(&'static str, &'static str, &'a Moment, &'a Moment)> {
    let pairs = || rejected.iter().flat_map(|pod| ranges.iter().map(move |range| (pod, range)));
    if let Some((pod, range)) = pairs().find(|(pod, range)| range.is_before(pod)) {
        let reason = "the namespace already had its ranges, so this is not the start-up race";
        return Some(("race-ruled-out", reason, pod, range));
    }
    let all_early = !rejected.is_partial
        && !ranges.is_partial
        && rejected.iter().all(|pod| ranges.iter().any(|range| pod.is_before(range)));
    let (pod, range) = pairs().find(|(pod, range)| all_early && pod.is_before(range))?;
    Some(("startup-race", "the namespace did not have its ranges yet", pod, range))
}

/// Each value once, in the order of first appearance.
fn distinct<'a>(values: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::BTreeSet::new();
    values.filter(|value| seen.insert(*value)).collect()
}
