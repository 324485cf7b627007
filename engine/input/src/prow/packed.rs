//! A run's folder that was packed into an archive.
//!
//! A run's job and result decide how its logs are matched, and can be the last members. So a local
//! archive is looked through once for them. The look ends at the first member that Prow would not
//! have written, which spares other archives from being unpacked twice.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow::{Break, Continue};

use sigsift_model::{OperatorCase, Problem, Run};

use super::document::{Document, MAX_METADATA};
use super::layout::{ARTIFACTS, is_metadata, unzipped};
use super::metadata::Reader;
use super::steps::Steps;
use super::urls::{RunUrls, Urls};
use crate::decode::is_archive;
use crate::discover::holds_a_run;
use crate::file::{File, Needs, Piece, Source};
use crate::log::Log;
use crate::select::{self, Selection};
use crate::tree::{Content, Kind, Leaf, Node, base_name, local};

/// The one run in an archive.
pub(crate) struct Packed {
    pub run: Run,
    pub members: Members,
    pub skipped: Vec<Problem>,
    pub problems: Vec<Problem>,
}

/// Gives the members of an archive their places in its run.
#[derive(Debug)]
pub(crate) struct Members {
    /// How the paths of the run's files start.
    prefix: String,
    steps: Steps,
    urls: RunUrls,
    /// The paths of the members that are no logs.
    passed_over: HashSet<String>,
}

impl Packed {
    /// The run in `leaf`, if that is a local archive of exactly one.
    pub fn find(leaf: &Leaf, selection: &Selection, urls: &Urls) -> Option<Packed> {
        let Content::Local(Source::Path(path)) = &leaf.content else { return None };
        if !is_archive(&leaf.path) {
            return None;
        }
        let (names, held) =
            look_through(File { log: Log::default(), source: Source::Path(path.clone()) })?;
        let top = format!("{}!/", leaf.path);
        let nodes_in = |folder: &str| {
            let node = |name: &String| {
                let within = name.strip_prefix(folder)?.into();
                Some(Node {
                    name: within,
                    kind: Kind::File(local::leaf(format!("{top}{name}").into())),
                })
            };
            Vec::from_iter(names.iter().filter_map(node))
        };
        // In this order, the outermost comes first.
        let marked = BTreeSet::from_iter(
            held.keys().filter(|name| is_metadata(name)).map(|name| folder_of(name)),
        );
        let root = *marked.first()?;
        let artifacts = format!("{root}{ARTIFACTS}/");
        let (place, nodes) = (root.trim_end_matches('/'), nodes_in(root));
        if marked.iter().any(|it| *it != root && !it.starts_with(&artifacts))
            || names.iter().any(|name| !name.starts_with(root) && !is_hidden(name))
            || !holds_a_run(place, &nodes)
        {
            return None;
        }

        let (place, prefix) = (place.to_owned(), format!("{top}{root}"));
        let held = held.into_iter().map(|(name, it)| (format!("{top}{name}"), it)).collect();
        let mut reader = Reader { held, ..Reader::default() };
        let mut run = Run { id: leaf.path.clone(), ..reader.run(&place, &nodes) };
        let mut steps = Steps::read(&nodes, &mut reader, |name| selection.passes(name));
        run.steps = std::mem::take(&mut steps.all);
        let (mut passed_over, mut skipped) = (HashSet::new(), Vec::new());
        for Node { name, .. } in &nodes {
            let (path, reason) = (format!("{prefix}{name}"), select::is_by_product(name));
            skipped.extend(reason.map(|reason| Problem::with_file(&path, reason)));
            passed_over.extend((reason.is_some() || is_metadata(name)).then_some(path));
        }
        let members = Members { prefix, steps, urls: urls.of(&mut run), passed_over };
        Some(Packed { run, members, skipped, problems: reader.problems })
    }
}

impl Members {
    pub fn place(&self, member: &mut Log) {
        if let Some(relative) = member.path.strip_prefix(&self.prefix) {
            (member.relative, member.step) = (relative.into(), self.steps.of(relative));
            self.urls.link(member);
        }
    }

    pub fn is_log(&self, member: &Log) -> bool {
        !self.passed_over.contains(&member.path)
    }
}

/// The names of all members and the metadata among them, unless the archive is plainly no run or
/// has more metadata than can be held.
fn look_through(archive: File) -> Option<(Vec<String>, HashMap<String, Document>)> {
    let name_of = |member: &Log| member.relative.trim_start_matches('/').to_owned();
    let look = RefCell::new(Look::default());
    let wants = |member: &Log| {
        let name = name_of(member);
        let is_wanted = is_metadata(&name) || unzipped(base_name(&name)) == OperatorCase::FILE;
        look.borrow_mut().add(name);
        // Only a member that is read gives the chance to stop.
        is_wanted || look.borrow().is_over()
    };
    let mut held = Vec::<(String, Document)>::new();
    let flow = archive.read(Needs::default(), &wants, &mut |piece| {
        let mut look = look.borrow_mut();
        match &piece {
            Piece::Log(member) => held.push((name_of(member), Document::default())),
            Piece::Block(block) => look.size += block.own.len(),
            Piece::Tests(cases) => {
                look.size +=
                    cases.iter().map(|it| size_of_val(it) + it.test.name.len()).sum::<usize>();
            }
            // The scan itself tells of damage to the archive.
            Piece::Problem(_) | Piece::Skipped(_) if !look.is_over() => return Continue(()),
            _ => {}
        }
        let is_sound = !look.is_over()
            && held.last_mut().is_some_and(|(name, it)| !name.is_empty() && it.take(piece).is_ok());
        if is_sound { Continue(()) } else { Break(()) }
    });
    flow.is_continue().then(|| (look.into_inner().names, held.into_iter().collect()))
}

/// What the members of an archive have shown so far.
#[derive(Default)]
struct Look {
    names: Vec<String>,
    /// The folder of the run that they would be in.
    home: Option<String>,
    beside_artifacts: usize,
    has_metadata: bool,
    has_stranger: bool,
    /// About the memory that names and metadata will take.
    size: usize,
}

impl Look {
    fn add(&mut self, name: String) {
        // A name is copied into several nodes and paths.
        self.size += 8 * name.len() + size_of::<Node>();
        if !is_hidden(&name) {
            let parts =
                name.split_inclusive('/').take_while(|it| it.strip_suffix('/') != Some(ARTIFACTS));
            let above = &name[..parts.map(str::len).sum()];
            let (base, is_beside) = (unzipped(base_name(&name)), above == name);
            self.beside_artifacts += usize::from(is_beside);
            self.has_metadata |= is_metadata(&name);
            // Beside `artifacts`, Prow writes a few files of text and JSON.
            let is_prows = !is_beside || base.ends_with(".txt") || base.ends_with(".json");
            let is_prows = is_prows && self.beside_artifacts <= 32;
            self.has_stranger |= !(is_prows || self.has_metadata)
                || self.home.get_or_insert_with(|| folder_of(above).into()) != folder_of(above);
        }
        self.names.push(name);
    }

    fn is_over(&self) -> bool {
        self.has_stranger || self.size > MAX_METADATA
    }
}

/// Desktops add such files to archives.
fn is_hidden(name: &str) -> bool {
    base_name(name).starts_with('.')
}

/// With its slash, or empty at the top.
fn folder_of(name: &str) -> &str {
    &name[..name.len() - base_name(name).len()]
}
