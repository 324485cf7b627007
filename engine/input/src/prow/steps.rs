//! Finds the steps of a ci-operator run.
//!
//! A step's folder gives its result and end. `junit_operator.xml` also knows steps that left no
//! folder, and names the phase of those that failed. Nothing but the log names the phase of the
//! rest, so it is told from their names and order.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::sync::Arc;

use serde_json::Value;
use sigsift_model::{OperatorCase, Outcome, Phase, Step, Test, TestOutcome};

use super::document::Document;
use super::layout::{ARTIFACTS, BUILD_LOG, FINISHED, GRAPH, STARTED, unzipped};
use super::metadata::{self, Reader};
use crate::tree::{Leaf, Node, base_name};

#[derive(Debug, Default)]
pub(crate) struct Steps {
    by_folder: HashMap<String, Arc<Step>>,
    /// In order of phase, end and name.
    pub all: Vec<Step>,
}

/// The steps so far, by target and name.
#[derive(Default)]
struct Known(BTreeMap<(Option<String>, String), Step>);

impl Steps {
    /// Reads the steps from the `nodes` of a run, leaving alone the reports that `may_read` refuses.
    pub fn read(nodes: &[Node], reader: &mut Reader, may_read: impl Fn(&str) -> bool) -> Steps {
        let (folders, mut known) = (folders(nodes), Known::default());
        let finished: Vec<_> =
            folders.iter().filter_map(|(f, leaf)| Some((*f, (*leaf)?))).collect();
        let leaves: Vec<_> = finished.iter().map(|(_, leaf)| *leaf).collect();
        folders.keys().for_each(|folder| _ = known.step(key(folder)));
        for ((folder, _), json) in finished.iter().zip(reader.read(&leaves, metadata::object)) {
            let (step, json) = (known.step(key(folder)), json.unwrap_or_default());
            (step.result, step.finished) =
                (metadata::result(&json), metadata::time(&json["timestamp"]));
        }

        let report = |name| {
            let mut outside =
                nodes.iter().filter(|n| !above(&n.name).any(|f| folders.contains_key(f)));
            outside.find(|n| unzipped(base_name(&n.name)) == name && may_read(&n.name))?.leaf()
        };
        if let Some(junit) = report(OperatorCase::FILE) {
            let report = reader.read(&[junit], Ok).pop().flatten();
            known.add_junit(&report.unwrap_or_default().cases);
        } else if let Some(graph) = report(GRAPH) {
            // It holds every manifest, so it is the larger download.
            let parse =
                |json: Document| io::Result::Ok(serde_json::from_str::<Vec<Value>>(json.text())?);
            reader
                .read(&[graph], parse)
                .iter()
                .flatten()
                .flatten()
                .for_each(|t| known.add_graph(t));
        }
        known.guess_phases();

        let by_folder = folders.keys().map(|&f| (f.into(), Arc::new(known.step(key(f)).clone())));
        let by_folder = by_folder.collect();
        let mut all: Vec<_> = known.0.into_values().collect();
        all.sort_by_key(|s| (s.phase.unwrap_or(Phase::Test), s.finished.is_none(), s.finished));
        Steps { by_folder, all }
    }

    /// The step that wrote the file at this path within the run.
    pub fn of(&self, name: &str) -> Option<Arc<Step>> {
        above(name).find_map(|folder| self.by_folder.get(folder)).cloned()
    }
}

/// The folders above a path, outermost first.
fn above(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(at, _)| &name[..at])
}

/// The folder of each step, with its `finished.json`.
fn folders(nodes: &[Node]) -> BTreeMap<&str, Option<&Leaf>> {
    let (mut folders, mut runs) = (BTreeMap::new(), HashSet::new());
    for node in nodes {
        let Some((folder, name)) = node.name.rsplit_once('/') else { continue };
        let is_step_deep = || matches!(*Vec::from_iter(folder.split('/')), [ARTIFACTS, _, _]);
        match unzipped(name) {
            FINISHED => _ = folders.insert(folder, node.leaf()),
            BUILD_LOG if is_step_deep() => _ = folders.entry(folder).or_default(),
            STARTED => _ = runs.insert(folder),
            _ => {}
        }
    }
    // What a step has gathered, such as the files of other runs, is its own.
    let marked: HashSet<_> = folders.keys().copied().filter(|f| !runs.contains(f)).collect();
    folders.retain(|f, _| marked.contains(f) && !above(f).any(|outer| marked.contains(outer)));
    folders
}

fn key(folder: &str) -> (Option<&str>, &str) {
    let mut parts = folder.rsplit('/');
    let name = parts.next().unwrap_or(folder);
    (parts.next().filter(|target| *target != ARTIFACTS), name)
}

impl Known {
    fn step(&mut self, (target, name): (Option<&str>, &str)) -> &mut Step {
        let (target, name) = (target.map(String::from), String::from(name));
        let entry = self.0.entry((target.clone(), name.clone()));
        entry.or_insert(Step { name, target, ..Step::default() })
    }

    /// Notes that a step has ended.
    fn ended(&mut self, target: &str, name: &str, failed: bool) -> &mut Step {
        let step = self.step((Some(target), name));
        step.result = match step.result {
            Outcome::Unknown | Outcome::Passed if failed => Outcome::Failed,
            Outcome::Unknown => Outcome::Passed,
            known => known,
        };
        step
    }

    fn add_junit(&mut self, cases: &[(Test, String)]) {
        for (test, text) in cases.iter().filter(|(test, _)| test.outcome != TestOutcome::Skipped) {
            let failed = test.outcome != TestOutcome::Passed;
            match OperatorCase::of(&test.name) {
                OperatorCase::Step { target, name } => _ = self.ended(target, name, failed),
                OperatorCase::Phase(phase) if failed => self.add_errors(phase, text),
                _ => {}
            }
        }
    }

    /// A phase quotes each of its errors: `"<target>" pod "<pod>" failed: ...`
    fn add_errors(&mut self, phase: Phase, text: &str) {
        for window in Vec::from_iter(text.split('"')).windows(4) {
            if let [target, " pod ", pod, rest] = *window
                && rest.starts_with(" failed")
            {
                self.ended(target, OperatorCase::step_in(target, pod), true).phase = Some(phase);
            }
        }
    }

    fn add_graph(&mut self, target: &Value) {
        for substep in target["substeps"].as_array().into_iter().flatten() {
            if let (Some(target), Some(pod)) = (target["name"].as_str(), substep["name"].as_str()) {
                let name = OperatorCase::step_in(target, pod);
                let step = self.ended(target, name, substep["failed"] == true);
                step.finished = step.finished.or(metadata::time(&substep["finished_at"]));
            }
        }
    }

    fn guess_phases(&mut self) {
        for step in self.0.values_mut() {
            step.phase = step.phase.or_else(|| phase_by_name(&step.name));
        }
        // Phases follow each other, so a step between two of one phase is of that phase too.
        let timed = self.0.values_mut().filter(|s| s.finished.is_some() && !is_observer(&s.name));
        let mut timed: Vec<_> = timed.collect();
        timed.sort_by_key(|step| step.finished);
        let mut before = Phase::Pre;
        for steps in timed.split_inclusive_mut(|step| step.phase.is_some()) {
            let after = steps.last().and_then(|step| step.phase).unwrap_or(Phase::Post);
            if before == after {
                steps.iter_mut().for_each(|step| step.phase = Some(after));
            }
            before = after;
        }
    }
}

fn is_observer(name: &str) -> bool {
    name.split('-').any(|word| word == "observer" || word == "observers")
}

fn phase_by_name(name: &str) -> Option<Phase> {
    const POST: [&str; 7] =
        ["gather", "deprovision", "teardown", "destroy", "dump", "cleanup", "delete"];
    const PRE: [&str; 7] = ["install", "conf", "provision", "setup", "create", "rbac", "deploy"];
    const TEST: [&str; 4] = ["test", "tests", "e2e", "conformance"];
    let has = |words: &[&str]| name.split('-').any(|word| words.contains(&word));
    if has(&POST) || name.ends_with("clean-up") || is_observer(name) {
        Some(Phase::Post)
    } else if has(&PRE) && !name.rsplit('-').next().is_some_and(|last| TEST.contains(&last)) {
        Some(Phase::Pre)
    } else {
        has(&TEST).then_some(Phase::Test)
    }
}
