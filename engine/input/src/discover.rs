//! Walks the inputs down to their runs, and no further.
//!
//! Files outside any run come first, as they are found. Runs are kept by name until the walk ends,
//! so that each comes once, in order of job and build, however the inputs overlap.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sigsift_model::Problem;

use crate::plan::{Context, Found, Sighting};
use crate::prow::document::Document;
use crate::prow::layout::{self, Level, Place};
use crate::select::Refusal;
use crate::tree::{Folder, Kind, Leaf, Node, base_name};
use crate::{Shard, ahead};

/// Something that the walk has come across.
pub(crate) enum Pending {
    /// Anything, by its path from the input of this number.
    Node(usize, Node),
    /// A file in this folder of `pr-logs/directory`.
    Pointer(usize, Arc<dyn Folder>, Leaf),
    Found(Found),
}

pub(crate) struct Discovery {
    context: Arc<Context>,
    /// The next one last.
    pending: Vec<Pending>,
    runs: BTreeMap<Order, Sighting>,
}

/// Job, digits of the build, build and id.
type Order = (String, usize, String, String);

impl Discovery {
    pub fn new(context: Arc<Context>, mut starts: Vec<Pending>) -> Discovery {
        starts.reverse();
        Discovery { context, pending: starts, runs: BTreeMap::new() }
    }

    fn keep(&mut self, run: Sighting) {
        let (id, place) = (run.folder.id(), Place::of(run.folder.id()));
        if !self.context.owns(&run.inputs, |shard| shard.has_run(id)) {
            return;
        }
        let (job, build) = (place.job.unwrap_or_default(), place.build.unwrap_or_default());
        match self.runs.entry((job.into(), build.len(), build.into(), id.into())) {
            Entry::Occupied(mut known) => known.get_mut().merge(run),
            Entry::Vacant(new) => {
                self.context.progress.found.fetch_add(1, Relaxed);
                new.insert(run);
            }
        }
    }

    /// Replaces the next folder by what is in it, and in a bucket those that follow it too.
    fn descend(&mut self) {
        let is_slow = |pending: &Pending| pending.folder().is_some_and(|folder| folder.is_remote());
        let width = if self.pending.last().is_some_and(is_slow) { self.context.width } else { 1 };
        let batch = self.pending.split_off(self.pending.len().saturating_sub(width));
        let opened = ahead::each(batch, width, |pending| match width == 1 || is_slow(&pending) {
            true => self.context.open(pending),
            false => vec![pending],
        });
        for pending in opened.into_iter().flat_map(|inside| inside.into_iter().rev()) {
            match pending {
                // Left among the pending, runs would crowd the next folders out of the batch.
                Pending::Found(Found::Run(run)) => self.keep(run),
                other => self.pending.push(other),
            }
        }
    }
}

impl Iterator for Discovery {
    type Item = Found;

    fn next(&mut self) -> Option<Found> {
        loop {
            match self.pending.pop() {
                None => return self.runs.pop_first().map(|(_, run)| Found::Run(run)),
                Some(Pending::Found(Found::Run(run))) => self.keep(run),
                Some(Pending::Found(Found::Loose { input, node, is_named })) => {
                    let name = |leaf: &Leaf| leaf.key().unwrap_or_else(|| leaf.path.clone());
                    // Every shard tells of what cannot be listed, as it may hold runs of any.
                    let has = |shard: Shard| node.leaf().is_none_or(|leaf| shard.has(&name(leaf)));
                    if self.context.owns(&[input], has) {
                        return Some(Found::Loose { input, node, is_named });
                    }
                }
                Some(Pending::Node(input, node)) if !node.is_folder() => {
                    let loose = Found::Loose { input, node, is_named: false };
                    self.pending.push(Pending::Found(loose));
                }
                Some(folder) => {
                    self.pending.push(folder);
                    self.descend();
                }
            }
        }
    }
}

impl Pending {
    /// The folder that has to be asked before this is known.
    fn folder(&self) -> Option<&dyn Folder> {
        match self {
            Pending::Node(_, Node { kind: Kind::Folder(folder), .. })
            | Pending::Pointer(_, folder, _) => Some(&**folder),
            _ => None,
        }
    }

    /// What is known of `node` by its name alone, or nothing if that rules it out.
    pub fn new(context: &Context, input: usize, node: Node) -> Option<Pending> {
        let Kind::Folder(folder) = &node.kind else { return Some(Pending::Node(input, node)) };
        let (place, selection) = (Place::of(folder.id()), &context.selection);
        let admits = |verdict| context.progress.admits(&[input], verdict);
        // Local metadata is cheap to read, and knows better than the folder of a copy.
        let admits_job = |job| !folder.is_remote() || admits(selection.job(job));
        if place.is_laid_out && (folder.is_remote() || place.time().is_some()) {
            let is_wanted = admits_job(place.job) && admits(selection.build(place.build?));
            let run = || Sighting::new(input, folder.clone(), node.name.clone());
            return is_wanted.then(|| Pending::Found(Found::Run(run())));
        }
        match Level::of(folder.id()) {
            Level::Job(job) | Level::Pointers(job) if !admits_job(Some(job)) => None,
            _ => Some(Pending::Node(input, node)),
        }
    }
}

impl Context {
    /// Whether something of these inputs is for this shard. If not, the inputs are still not idle.
    fn owns(&self, inputs: &[usize], has: impl FnOnce(Shard) -> bool) -> bool {
        let owns = self.selection.shard.is_none_or(has);
        if !owns {
            self.progress.gave_a_file(inputs);
        }
        owns
    }

    fn open(&self, pending: Pending) -> Vec<Pending> {
        match pending {
            Pending::Node(input, Node { name, kind: Kind::Folder(folder) }) => {
                self.list(input, &name, &folder).unwrap_or_else(|error| {
                    vec![Pending::Node(input, Node::unlisted(name, &*folder, error))]
                })
            }
            Pending::Pointer(input, folder, leaf) => vec![match follow(&*folder, &leaf) {
                Ok(run) => Pending::Found(Found::Run(Sighting::new(input, run, String::new()))),
                Err(error) => {
                    let problem =
                        Problem::with_file(leaf.path, format!("cannot follow it: {error}"));
                    Pending::Node(input, Node { name: String::new(), kind: Kind::Problem(problem) })
                }
            }],
            known => vec![known],
        }
    }

    fn list(&self, input: usize, name: &str, folder: &Arc<dyn Folder>) -> io::Result<Vec<Pending>> {
        let level = Level::of(folder.id());
        let mut nodes = match level {
            Level::Job(_) | Level::Pointers(_) if self.selection.has_window() => {
                self.progress.admits(&[input], Err(Refusal::Filtered));
                folder.builds(self.selection.ids())?
            }
            _ => folder.children()?,
        };
        if holds_a_run(folder.id(), &nodes) {
            let top = Some(nodes);
            let run = Sighting { top, ..Sighting::new(input, folder.clone(), name.into()) };
            return Ok(vec![Pending::Found(Found::Run(run))]);
        }
        if level == Level::Presubmits {
            self.choose_index(&**folder, &mut nodes);
        }
        let pending = nodes.into_iter().filter_map(|node| {
            let build =
                layout::pointer_build(&node.name).filter(|_| matches!(level, Level::Pointers(_)));
            match (build, node.kind) {
                (Some(build), Kind::File(leaf)) => {
                    let is_wanted = self.progress.admits(&[input], self.selection.build(build))
                        && self
                            .owns(&[input], |shard| shard.has_build(base_name(folder.id()), build));
                    is_wanted.then(|| Pending::Pointer(input, folder.clone(), leaf))
                }
                (_, kind) => Pending::new(self, input, Node { kind, ..node }.below(name)),
            }
        });
        Ok(pending.collect())
    }

    /// Presubmits can be found by pull request or by job. The second way takes a request for each
    /// run, but needs no look at other jobs and times. It does not lead to batches.
    fn choose_index(&self, presubmits: &dyn Folder, nodes: &mut Vec<Node>) {
        let find = |name| nodes.iter().position(|node| node.is_folder() && node.name == name);
        let (Some(by_pull), Some(by_job)) = (find("pull"), find("directory")) else { return };
        if presubmits.is_remote() && self.selection.is_narrow() {
            let name = String::from("pull/batch");
            nodes[by_pull] = Node { kind: Kind::Folder(presubmits.relative(0, &name)), name };
        } else {
            nodes.remove(by_job);
        }
    }
}

/// Whether the folder `id` is a run, given its children or its descendants.
pub(crate) fn holds_a_run(id: &str, nodes: &[Node]) -> bool {
    let has = |name: &str| {
        let is_it = |rest| matches!(rest, "" | ".gz") || str::starts_with(rest, '/');
        Ok(nodes.iter().any(|node| node.name.strip_prefix(name).is_some_and(is_it)))
    };
    let is_flat = nodes.iter().all(|node| !node.is_folder() && base_name(&node.name) == node.name);
    let place = Place::of(id);
    // A second listing from the same root would take each link for one that it has followed.
    let has_runs =
        |node| on_the_way(node).is_some_and(|it| is_or_leads_to_run(&*it.relative(0, "")));
    place.is_run(is_flat, has).is_ok_and(|is_run| is_run)
        && (place.is_laid_out || !nodes.iter().any(has_runs))
}

/// Whether there are runs in Prow's layout below `folder`, so that its own metadata is a stray.
pub(crate) fn leads_to_runs(folder: &dyn Folder) -> bool {
    let nodes = folder.children().unwrap_or_default();
    nodes.iter().filter_map(on_the_way).any(is_or_leads_to_run)
}

fn is_or_leads_to_run(folder: &dyn Folder) -> bool {
    match Place::of(folder.id()) {
        place if place.is_laid_out => place.is_run(false, |name| folder.has(name)).unwrap_or(false),
        _ => leads_to_runs(folder),
    }
}

fn on_the_way(node: &Node) -> Option<&dyn Folder> {
    let Kind::Folder(folder) = &node.kind else { return None };
    layout::is_on_the_way(folder.id()).then_some(&**folder)
}

/// The run that a file in the folder `pointers` stands for.
fn follow(pointers: &dyn Folder, pointer: &Leaf) -> io::Result<Arc<dyn Folder>> {
    let pointer = Document::read(pointer)?;
    let target = layout::pointer_target(pointer.text());
    Ok(pointers.relative(2, target.ok_or(io::Error::other("it holds no path of a run"))?))
}
