//! Folders on this machine.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io, iter};

use sigsift_model::Problem;

use super::{Content, Folder, Kind, Leaf, Node};
use crate::file::Source;
use crate::outputs::Outputs;
use crate::select::OWN_OUTPUT;

/// Follows a link only where it leads to something that would not be reached otherwise. So no loop
/// hangs a walk, and no log counts twice.
pub(crate) struct Local {
    path: PathBuf,
    real: PathBuf,
    id: String,
    /// The real paths of the folder where the walk began, and of all that followed links led to.
    roots: Arc<Mutex<Vec<PathBuf>>>,
    outputs: Arc<Outputs>,
}

impl Local {
    pub fn new(path: &Path, outputs: &Outputs) -> io::Result<Local> {
        let real = Path::new(".").join(path).canonicalize()?;
        Ok(Local::root(path.components().collect(), real, Arc::new(outputs.clone())))
    }

    fn root(path: PathBuf, real: PathBuf, outputs: Arc<Outputs>) -> Local {
        Local {
            path,
            id: shown(&real),
            roots: Arc::new(Mutex::new(vec![real.clone()])),
            real,
            outputs,
        }
    }

    fn kind(&self, name: &OsStr, mut kind: fs::FileType, is_output: bool) -> io::Result<Kind> {
        let mut path = PathBuf::with_capacity(self.path.as_os_str().len() + 1 + name.len());
        path.extend([self.path.as_os_str(), name]);
        let skip = |reason| Ok(Kind::Skipped(Problem::with_file(shown(&path), reason)));
        if is_output {
            return skip(OWN_OUTPUT);
        }
        if kind.is_symlink() {
            let target = match path.canonicalize() {
                Err(error) if error.raw_os_error() == Some(libc::ELOOP) => {
                    return skip("a link that leads back to itself");
                }
                target => target?,
            };
            let mut roots = self.roots.lock().unwrap_or_else(PoisonError::into_inner);
            if roots.iter().any(|root| target.starts_with(root)) {
                return skip("a link to what is scanned under another name");
            }
            if roots.iter().any(|root| root.starts_with(&target)) {
                return skip("a link to a folder above");
            }
            let metadata = fs::metadata(&target)?;
            if self.outputs.has(&metadata) {
                return skip(OWN_OUTPUT);
            }
            kind = metadata.file_type();
            roots.push(target);
        }
        if kind.is_file() {
            return Ok(Kind::File(leaf(path)));
        }
        if !kind.is_dir() {
            return skip("not a regular file");
        }
        let (real, roots) = (self.real.join(name), self.roots.clone());
        Ok(Kind::Folder(Arc::new(Local {
            path,
            id: shown(&real),
            real,
            roots,
            outputs: self.outputs.clone(),
        })))
    }
}

impl Folder for Local {
    fn id(&self) -> &str {
        &self.id
    }

    fn path(&self) -> String {
        shown(&self.path)
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn has(&self, name: &str) -> io::Result<bool> {
        Ok(self.real.join(name).exists())
    }

    fn children(&self) -> io::Result<Vec<Node>> {
        let named = |entry: fs::DirEntry| {
            (entry.file_name(), entry.file_type(), self.outputs.has_entry(&entry))
        };
        let entries = fs::read_dir(&self.path)?.map(|entry| entry.map(named));
        let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let node = |(name, kind, is_output): (OsString, io::Result<_>, bool)| Node {
            kind: kind.and_then(|kind| self.kind(&name, kind, is_output)).unwrap_or_else(|error| {
                Kind::Problem(Problem::with_file(shown(&self.path.join(&name)), error))
            }),
            name: name.into_string().unwrap_or_else(|name| shown(name.as_ref())),
        };
        Ok(entries.into_iter().map(node).collect())
    }

    fn descendants(&self) -> io::Result<Vec<Node>> {
        let (mut found, mut pending) = (Vec::new(), self.children()?);
        pending.reverse();
        while let Some(node) = pending.pop() {
            match &node.kind {
                Kind::Folder(folder) => match folder.children() {
                    Ok(nodes) => {
                        pending.extend(nodes.into_iter().rev().map(|n| n.below(&node.name)))
                    }
                    Err(error) => found.push(Node::unlisted(node.name, &**folder, error)),
                },
                _ => found.push(node),
            }
        }
        Ok(found)
    }

    fn relative(&self, up: usize, down: &str) -> Arc<dyn Folder> {
        let go = |from: &Path| {
            let top = from.ancestors().nth(up)?;
            Some(if down.is_empty() { top.to_owned() } else { top.join(down) })
        };
        let real = go(&self.real).unwrap_or_else(|| self.real.clone());
        // The user's way to name it is kept, and where that does not reach so far, it is led on.
        let led_on = self.path.components().filter(|part| *part != Component::CurDir);
        let led_on = led_on.chain(iter::repeat_n(Component::ParentDir, up));
        let led_on = led_on.chain(Path::new(down).components()).collect();
        let ways = go(&self.path).into_iter().chain([led_on]);
        let mut ways = ways.map(|way| if way.as_os_str().is_empty() { ".".into() } else { way });
        let leads_there = |way: &PathBuf| way.canonicalize().is_ok_and(|end| end == real);
        let path = ways.find(leads_there);
        Arc::new(Local::root(path.unwrap_or_else(|| real.clone()), real, self.outputs.clone()))
    }
}

pub(crate) fn leaf(path: PathBuf) -> Leaf {
    Leaf { path: shown(&path), content: Content::Local(Source::Path(path)) }
}

pub(crate) fn shown(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
