//! Lets a scan pass over the runs whose results are known already.

use std::path::Path;
use std::{fmt, fs, io};

use sha2::{Digest, Sha256};
use sigsift_model::{Run, Timestamp};

use crate::file::Source;
use crate::inputs::shown;
use crate::link::Link;
use crate::plan::Context;
use crate::tree::{Content, Leaf, Node, local};

/// What earlier scans have left. Any thread may ask it.
pub trait Memory: fmt::Debug + Send + Sync {
    /// Whether the run `key` had ended, uploads and all, and was scanned whole. Nothing of such a run
    /// in a bucket is listed. It is part of this scan if it `is_selected`.
    fn has_ended(&self, key: &str, is_selected: &dyn Fn(&Run) -> bool) -> bool;

    /// Whether the result of a selected run is known for its files as they are now. If not, the run
    /// is scanned.
    fn is_current(&self, visit: Visit) -> bool;
}

/// A run that is about to be scanned.
#[derive(Clone, Debug)]
pub struct Visit {
    /// The id that its result will have.
    pub id: String,
    /// Its [`full_name`]. A pipe has none, as it never gives the same log twice.
    pub key: Option<String>,
    /// Its path from its input, if it is a file outside any run.
    pub relative: Option<String>,
    /// Changes whenever one of its files does, if that can be told without reading them.
    pub stamp: Option<String>,
    /// When its newest object was written, if it is a run in a bucket.
    pub updated: Option<Timestamp>,
    /// Whether all of it was named, and not only some files in it.
    pub is_whole: bool,
}

/// The one name of an input, however it was written. It holds no credential.
pub fn full_name(name: &Path) -> String {
    match Link::parse(&name.to_string_lossy()) {
        Ok(Some(Link::Bucket { bucket, path, .. })) => {
            format!("gs://{bucket}/{path}").trim_end_matches('/').into()
        }
        Ok(None) => local::shown(&name.canonicalize().unwrap_or_else(|_| name.into())),
        _ => shown(name),
    }
}

/// Refuses a link that can lead to no file, with no request. Any path passes.
pub fn check_link(name: &Path) -> io::Result<()> {
    Link::parse(&name.to_string_lossy()).map(drop).map_err(io::Error::other)
}

impl Leaf {
    pub fn key(&self) -> Option<String> {
        match &self.content {
            Content::Local(Source::Path(path)) => Some(full_name(path)),
            Content::Local(_) => None,
            Content::Remote(_) => Some(self.path.clone()),
        }
    }

    fn version(&self) -> Option<String> {
        match &self.content {
            Content::Local(Source::Path(path)) => {
                let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
                // Unpacking an archive sets the time of modification, and cannot set this one.
                #[cfg(unix)]
                let changed = {
                    use std::os::unix::fs::MetadataExt;
                    (file.ctime(), file.ctime_nsec())
                };
                #[cfg(not(unix))]
                let changed = file.modified().ok()?;
                Some(format!("{} {changed:?}", file.len()))
            }
            Content::Local(_) => None,
            Content::Remote(remote) => remote.generation().map(|it| it.to_string()),
        }
    }
}

/// The [`Visit::stamp`] of these files, by their names.
pub(crate) fn stamp<'a>(files: impl IntoIterator<Item = (&'a str, &'a Leaf)>) -> Option<String> {
    let mut hash = Sha256::new();
    for (name, leaf) in files {
        hash.update(format!("{name}\0{}\0", leaf.version()?));
    }
    Some(hex::encode(&hash.finalize()[..12]))
}

/// The [`Visit::updated`] of these files.
pub(crate) fn updated<'a>(files: impl Iterator<Item = &'a Node>) -> Option<Timestamp> {
    let time = |leaf: &Leaf| match &leaf.content {
        Content::Remote(remote) => remote.updated(),
        Content::Local(_) => None,
    };
    files.filter_map(Node::leaf).filter_map(time).max()
}

pub(crate) fn named_leaf(node: &Node) -> Option<(&str, &Leaf)> {
    Some((&node.name, node.leaf()?))
}

impl Context {
    pub fn has_ended(&self, inputs: &[usize], key: &str) -> bool {
        let is_selected = |run: &Run| {
            let is_selected = self.progress.admits(inputs, self.selection.run(run, false));
            if is_selected {
                self.progress.gave_a_file(inputs);
            }
            is_selected
        };
        self.selection.memory.as_ref().is_some_and(|memory| memory.has_ended(key, &is_selected))
    }

    pub fn is_current(&self, inputs: &[usize], visit: impl FnOnce() -> Visit) -> bool {
        let is_current = self.selection.memory.as_ref().is_some_and(|it| it.is_current(visit()));
        if is_current {
            self.progress.gave_a_file(inputs);
        }
        is_current
    }
}
