//! Finds out what each input is, and whether it lies within a run.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use sigsift_gcs::Client;

use crate::discover::{Pending, leads_to_runs};
use crate::file::Source;
use crate::link::Link;
use crate::outputs::Outputs;
use crate::plan::{Context, Found, Sighting};
use crate::prow::layout::{self, ARTIFACTS, BUILD_LOG, Level, Place};
use crate::tree::local::{self, Local};
use crate::tree::remote::{Bucket, Web};
use crate::tree::{Content, Folder, Kind, Leaf, Node, base_name};

/// An input that exists.
pub(crate) enum Start {
    Folder(Arc<dyn Folder>),
    /// A file, with its name and the folder that it is stored in.
    File(Leaf, String, Option<Arc<dyn Folder>>),
}

/// Whether a folder is a run, for those that have been asked: a shell can name thousands of files.
pub(crate) type Asked = Mutex<HashMap<String, bool>>;

impl Start {
    pub fn local(path: &Path, outputs: &Outputs) -> io::Result<Start> {
        if path == Path::new("-") {
            let leaf = Leaf { path: "<stdin>".into(), content: Content::Local(Source::Stdin) };
            return Ok(Start::File(leaf, "<stdin>".into(), None));
        }
        let name = local::shown(path.file_name().map_or(path, Path::new));
        let parent = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => {
                return Ok(Start::Folder(Arc::new(Local::new(path, outputs)?)));
            }
            Ok(metadata) if metadata.is_file() => {
                path.parent().and_then(|p| Local::new(p, outputs).ok())
            }
            Ok(_) => {
                let content = Content::Local(Source::Pipe(path.into()));
                return Ok(Start::File(Leaf { path: local::shown(path), content }, name, None));
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => None,
            Err(error) => return Err(error),
        };
        Ok(Start::File(local::leaf(path.into()), name, parent.map(|parent| Arc::new(parent) as _)))
    }

    /// A file on the web is taken on trust, unless it is to be downloaded `early`.
    pub fn remote(link: Link, client: &Client, early: bool) -> io::Result<Start> {
        let (bucket, path) = match link {
            Link::Bucket { bucket, path, .. } => {
                (Bucket { client: client.clone(), name: bucket.into() }, path)
            }
            Link::File(url) => {
                let file = Web::new(client.clone(), url);
                let leaf = if early { file.checked()? } else { file }.leaf();
                let name = base_name(&leaf.path).into();
                return Ok(Start::File(leaf, name, None));
            }
        };
        let (object, folder) = (bucket.stat(&path)?, bucket.folder(&path));
        // An empty object may only stand for the folder.
        if object.as_ref().is_none_or(|leaf| leaf.size() == Some(0))
            && (!folder.is_empty()? || path.is_empty())
        {
            return Ok(Start::Folder(Arc::new(folder)));
        }
        let missing = match path.contains('*') {
            true => "wildcards are not expanded; name the folder above, with --job or --include",
            false => {
                "the bucket has no such object or folder; check the path, and that the run has not expired"
            }
        };
        let leaf = object.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, missing))?;
        Ok(Start::File(leaf, base_name(&path).into(), Some(folder.relative(1, ""))))
    }

    /// Where the walk of this input begins, unless all of it is ruled out.
    pub fn begin(
        self,
        input: usize,
        context: &Context,
        asked: &Asked,
    ) -> io::Result<Option<Pending>> {
        let (node, folder) = match self {
            Start::Folder(f) => {
                (Node { name: String::new(), kind: Kind::Folder(f.clone()) }, Some(f))
            }
            Start::File(leaf, name, folder) => (Node { name, kind: Kind::File(leaf) }, folder),
        };
        if let Some(folder) = &folder
            && let Some((run, name)) = enclosing_run(&**folder, &node, asked)?
        {
            let run = Sighting::new(input, run, String::new());
            let parts = Some(vec![Node { name, ..node }]);
            return Ok(Some(Pending::Found(Found::Run(Sighting { parts, ..run }))));
        }
        let is_pointer = |folder: &Arc<dyn Folder>| {
            matches!(Level::of(folder.id()), Level::Pointers(_))
                && layout::pointer_build(&node.name).is_some()
        };
        Ok(match (node.kind, folder.filter(is_pointer)) {
            (Kind::File(leaf), Some(folder)) => Some(Pending::Pointer(input, folder, leaf)),
            (Kind::Folder(folder), _) if context.selection.one_run => {
                let run = Sighting { is_forced: true, ..Sighting::new(input, folder, node.name) };
                Some(Pending::Found(Found::Run(run)))
            }
            (kind @ Kind::Folder(_), _) => Pending::new(context, input, Node { kind, ..node }),
            (kind, _) => Some(Pending::Found(Found::Loose {
                input,
                node: Node { kind, ..node },
                is_named: true,
            })),
        })
    }
}

/// The outermost run above `node`, which is `folder` or a file in it, and its path within that run.
fn enclosing_run(
    folder: &dyn Folder,
    node: &Node,
    asked: &Asked,
) -> io::Result<Option<(Arc<dyn Folder>, String)>> {
    let mut parts = layout::parts(folder.id());
    let depth = parts.len();
    parts.extend(node.leaf().map(|_| node.name.as_str()));
    for at in 1..parts.len() {
        // Asking every folder above would cost requests, and find strays in a home folder.
        if at < depth && parts[at] != ARTIFACTS && !layout::is_number(parts[at - 1]) {
            continue;
        }
        let above = folder.relative(depth - at, "");
        let has = |name: &str| {
            Ok(name == ARTIFACTS && name == parts[at]
                || above.has(name)?
                || above.has(&format!("{name}.gz"))?)
        };
        let place = Place::of(above.id());
        let is_implied = place.is_laid_out && [ARTIFACTS, BUILD_LOG].contains(&parts[at]);
        let asked = || asked.lock().unwrap_or_else(PoisonError::into_inner);
        let known = is_implied.then_some(true).or_else(|| asked().get(above.id()).copied());
        let has_runs = || !place.is_laid_out && leads_to_runs(&*above.relative(0, ""));
        let is_run = match known {
            Some(is_run) => is_run,
            None => place.is_run(false, has)? && !has_runs(),
        };
        if !is_implied {
            asked().insert(above.id().into(), is_run);
        }
        if is_run {
            return Ok(Some((above, parts[at..].join("/"))));
        }
    }
    Ok(None)
}
