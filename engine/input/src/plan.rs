//! Turns a run that has been found into its facts and the logs to read.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sigsift_model::{LogUrl, Problem, Run};

use crate::discover::holds_a_run;
use crate::inputs::Entry;
use crate::log::Log;
use crate::memory::{self, Visit};
use crate::progress::Progress;
use crate::prow::layout::{ARTIFACTS, Place, is_metadata};
use crate::prow::metadata::Reader;
use crate::prow::steps::Steps;
use crate::prow::urls::Urls;
use crate::select::{self, Refusal, Selection};
use crate::tree::{self, Folder, Kind, Leaf, Node};

/// What all stages share.
pub(crate) struct Context {
    pub selection: Selection,
    pub progress: Arc<Progress>,
    pub urls: Urls,
    /// The requests that one stage may wait for at once.
    pub width: usize,
    /// Whether no log will be read, so that steps are of no use.
    pub is_dry: bool,
}

pub(crate) enum Found {
    /// Anything but a folder, outside any run. What the user named is a log, whatever its name.
    Loose {
        input: usize,
        node: Node,
        is_named: bool,
    },
    Run(Sighting),
}

/// A folder that is a run, or in a bucket is where one would be.
pub(crate) struct Sighting {
    /// The numbers of the inputs that lead to it.
    pub inputs: Vec<usize>,
    pub folder: Arc<dyn Folder>,
    /// Its path from the first of them.
    pub name: String,
    /// Its children, if they have been listed.
    pub top: Option<Vec<Node>>,
    /// The files and folders in it that were named, unless all of it is to be scanned.
    pub parts: Option<Vec<Node>>,
    /// Whether it is one run, whatever it holds.
    pub is_forced: bool,
}

/// An [`Entry`] whose file may have yet to be fetched.
pub(crate) enum Item {
    Tell(Entry),
    File(Log, Leaf),
    /// The metadata of the run with this id took a download of so many bytes.
    Spent(String, u64),
}

impl Sighting {
    pub fn new(input: usize, folder: Arc<dyn Folder>, name: String) -> Sighting {
        Sighting { inputs: vec![input], folder, name, top: None, parts: None, is_forced: false }
    }

    /// Adds another sighting of the same run.
    pub fn merge(&mut self, mut other: Sighting) {
        if self.parts.is_some() && other.parts.is_none() {
            std::mem::swap(self, &mut other);
        }
        self.inputs.extend(other.inputs);
        if let (Some(parts), Some(more)) = (&mut self.parts, other.parts) {
            parts.extend(more);
        }
    }
}

impl Context {
    pub fn plan(&self, found: Found) -> Vec<Item> {
        match found {
            Found::Loose { input, node, is_named } => self.loose(&[input], node, is_named),
            Found::Run(sighting) => {
                let mut reader = Reader::default();
                if sighting.folder.is_remote() {
                    reader.width = self.width / self.progress.found.load(Relaxed).max(1) as usize;
                }
                let id = sighting.folder.id().to_owned();
                let mut items = self.run(sighting, &mut reader);
                if items.is_empty() {
                    self.progress.dropped.fetch_add(1, Relaxed);
                }
                items.insert(0, Item::Spent(id, reader.downloaded));
                items
            }
        }
    }

    fn loose(&self, inputs: &[usize], node: Node, is_named: bool) -> Vec<Item> {
        match node.kind {
            Kind::File(leaf) => self.lone_file(inputs, node.name, leaf, is_named),
            kind => Vec::from_iter(self.item(inputs, None, Node { kind, ..node }, is_named)),
        }
    }

    fn run(&self, sighting: Sighting, reader: &mut Reader) -> Vec<Item> {
        let Sighting { inputs, folder, name, top, parts, is_forced } = sighting;
        let (id, selection) = (folder.id(), &self.selection);
        if folder.is_remote() && parts.is_none() && self.has_ended(&inputs, id) {
            return Vec::new();
        }
        let needs_all =
            parts.as_ref().is_none_or(|p| p.iter().any(|p| p.name.starts_with(ARTIFACTS)));
        // One listing gives both metadata and logs, but is wasted on a run that the former rules out.
        let is_in_doubt = !selection.results.is_empty()
            || selection.has_window() && Place::of(id).time().is_none();
        let listed = match top {
            Some(top) => Ok(top),
            None if needs_all && folder.is_remote() && !is_in_doubt => folder.descendants(),
            None => folder.children(),
        };
        let nodes =
            listed.unwrap_or_else(|error| vec![Node::unlisted(String::new(), &*folder, error)]);
        let is_listed =
            !matches!(&nodes[..], [Node { name, kind: Kind::Problem(_) }] if name.is_empty());
        let is_prow = parts.is_some() || holds_a_run(id, &nodes) || nodes.is_empty() && !is_forced;
        if !is_prow && !is_forced {
            let nodes = below(nodes).into_iter();
            return nodes.flat_map(|node| self.loose(&inputs, node.below(&name), false)).collect();
        }

        let facts = if is_prow { reader.run(id, &nodes) } else { Run::default() };
        // The full name of a local folder would show a user's home in the reports that they share.
        let mut run = Run { id: folder.path(), ..facts };
        let is_damaged = !is_listed || !reader.problems.is_empty();
        if !self.progress.admits(&inputs, selection.run(&run, is_damaged)) {
            if run.started.is_none()
                && selection.has_window()
                && selection.job(run.job.as_deref()).is_ok()
            {
                let skipped =
                    Problem::with_file(folder.path(), "nothing says when this run started");
                return vec![Item::Tell(Entry::Skipped(skipped))];
            }
            return Vec::new();
        }
        if nodes.is_empty() && is_prow {
            reader
                .problems
                .push(Problem::with_file(folder.path(), "nothing is stored of this run"));
        }
        if let (Some(_), Some(Node { kind: Kind::Problem(problem), .. }), false) =
            (&parts, nodes.first(), is_listed)
        {
            reader.problems.push(problem.clone());
        }
        let nodes = match needs_all {
            true if folder.is_remote() && nodes.iter().any(Node::is_folder) => {
                descendants(&*folder)
            }
            true => below(nodes),
            false => nodes,
        };
        let named: Vec<_> =
            parts.iter().flatten().filter_map(|part| Some(part.leaf()?.path.clone())).collect();
        let parts = parts.map(below);
        let visit = || {
            let all = || nodes.iter().chain(parts.iter().flatten());
            let is_known = reader.problems.is_empty()
                && !all().any(|node| matches!(node.kind, Kind::Problem(_)));
            // The paths of parts are as they were typed, so they do not follow from the run's id.
            let typed = parts.iter().flatten().filter_map(Node::leaf).map(|it| (&*it.path, it));
            let files = nodes.iter().filter_map(memory::named_leaf).chain(typed);
            let stamp = memory::stamp(files).filter(|_| is_known);
            let (updated, is_whole) = (memory::updated(all()), parts.is_none());
            Visit {
                id: run.id.clone(),
                key: Some(id.into()),
                relative: None,
                stamp,
                updated,
                is_whole,
            }
        };
        if self.is_current(&inputs, visit) {
            return Vec::new();
        }
        let mut steps = match self.is_dry {
            true => Steps::default(),
            false => Steps::read(&nodes, reader, |name| selection.passes(name)),
        };
        run.steps = std::mem::take(&mut steps.all);
        let urls = self.urls.of(&mut run);

        let mut logs = parts.unwrap_or(nodes);
        tree::sort(&mut logs);
        logs.dedup_by(|a, b| a.name == b.name && inputs.len() > 1);
        let mut items =
            Vec::from_iter(reader.problems.drain(..).map(|p| Item::Tell(Entry::Problem(p))));
        for node in logs {
            let is_named = node.leaf().is_some_and(|leaf| named.contains(&leaf.path));
            if is_named || node.leaf().is_none() || !is_metadata(&node.name) {
                items.extend(self.item(&inputs, run.job.as_deref(), node, is_named));
                if let Some(Item::File(log, _)) = items.last_mut() {
                    log.step = steps.of(&log.relative);
                    urls.link(log);
                }
            }
        }
        items.insert(0, Item::Tell(Entry::Begin(run.into())));
        items.push(Item::Tell(Entry::End));
        items
    }

    fn item(
        &self,
        inputs: &[usize],
        job: Option<&str>,
        node: Node,
        is_named: bool,
    ) -> Option<Item> {
        let leaf = match node.kind {
            Kind::File(leaf) => leaf,
            Kind::Skipped(skipped) => return Some(Item::Tell(Entry::Skipped(skipped))),
            Kind::Problem(problem) => return Some(Item::Tell(Entry::Problem(problem))),
            Kind::Folder(_) => return None,
        };
        let verdict = self.selection.file(job, &node.name);
        if !(is_named && verdict == Err(Refusal::Unwanted) || self.progress.admits(inputs, verdict))
        {
            return None;
        }
        if let Some(skipped) = by_product(&node.name, &leaf).filter(|_| !is_named) {
            return Some(skipped);
        }
        self.progress.gave_a_file(inputs);
        Some(Item::File(log(node.name, &leaf), leaf))
    }
}

pub(crate) fn log(relative: String, leaf: &Leaf) -> Log {
    Log { path: leaf.path.clone(), relative, url: leaf.url().map(LogUrl::Whole), ..Log::default() }
}

pub(crate) fn by_product(name: &str, leaf: &Leaf) -> Option<Item> {
    let reason = select::is_by_product(name)?;
    Some(Item::Tell(Entry::Skipped(Problem::with_file(&leaf.path, reason))))
}

fn descendants(folder: &dyn Folder) -> Vec<Node> {
    folder.descendants().unwrap_or_else(|error| vec![Node::unlisted(String::new(), folder, error)])
}

/// Replaces each folder by all that is below it.
fn below(nodes: Vec<Node>) -> Vec<Node> {
    let mut all = Vec::new();
    for node in nodes {
        match &node.kind {
            Kind::Folder(f) => {
                all.extend(descendants(&**f).into_iter().map(|n| n.below(&node.name)))
            }
            _ => all.push(node),
        }
    }
    all
}
