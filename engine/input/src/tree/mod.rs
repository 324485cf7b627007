//! What a local folder and a bucket have in common, so that Prow's layout is read in one way.

pub(crate) mod local;
pub(crate) mod remote;

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::{fs, io};

use sigsift_model::Problem;

use crate::file::Source;

/// A folder, or the objects that share a prefix.
pub(crate) trait Folder: Send + Sync {
    /// Its one full name, by whatever way it was reached. The parts are separated by `/`.
    fn id(&self) -> &str;

    /// The name to show.
    fn path(&self) -> String;

    /// Whether looking into it takes a request.
    fn is_remote(&self) -> bool;

    /// Whether a file of this name is directly in it.
    fn has(&self, name: &str) -> io::Result<bool>;

    /// What is directly in it, in order of name.
    fn children(&self) -> io::Result<Vec<Node>>;

    /// As `children`, but free to leave out 19-digit builds outside `ids`, and what is no build.
    fn builds(&self, _ids: RangeInclusive<u64>) -> io::Result<Vec<Node>> {
        self.children()
    }

    /// All below it but folders, in the order of a walk.
    fn descendants(&self) -> io::Result<Vec<Node>>;

    /// The folder that is reached by going `up` so many levels, and then `down` a path.
    fn relative(&self, up: usize, down: &str) -> Arc<dyn Folder>;
}

/// Something in a folder.
pub(crate) struct Node {
    /// Its path from that folder.
    pub name: String,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Folder(Arc<dyn Folder>),
    File(Leaf),
    Skipped(Problem),
    Problem(Problem),
}

/// A file or an object.
pub(crate) struct Leaf {
    /// The name to show.
    pub path: String,
    pub content: Content,
}

pub(crate) enum Content {
    Local(Source),
    Remote(Box<dyn Remote>),
}

/// Something that has to be downloaded.
pub(crate) trait Remote: Send + Sync {
    /// Its size as stored, if that is known beforehand.
    fn size(&self) -> Option<u64>;
    /// Makes `size` known, even if that takes the download.
    fn learn_size(&self) {}
    /// Changes whenever the content does, if it is known.
    fn generation(&self) -> Option<u64> {
        None
    }
    /// When it was last written, if that is known.
    fn updated(&self) -> Option<sigsift_model::Timestamp> {
        None
    }
    fn is_cached(&self) -> bool;
    fn url(&self) -> String;
    fn fetch(&self) -> io::Result<fs::File>;
}

impl Node {
    pub fn leaf(&self) -> Option<&Leaf> {
        if let Kind::File(leaf) = &self.kind { Some(leaf) } else { None }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder(_))
    }

    /// The same, as seen from further up, where its folder is called `folder`.
    pub fn below(self, folder: &str) -> Node {
        if folder.is_empty() {
            self
        } else {
            Node { name: [folder, "/", &self.name].concat(), ..self }
        }
    }

    /// Stands for a folder that could not be listed.
    pub fn unlisted(name: String, folder: &dyn Folder, error: io::Error) -> Node {
        Node { name, kind: Kind::Problem(Problem::with_file(folder.path(), error)) }
    }
}

impl Leaf {
    pub fn open(&self) -> io::Result<fs::File> {
        match &self.content {
            Content::Local(Source::Path(path)) => fs::File::open(path),
            Content::Local(_) => Err(io::ErrorKind::Unsupported.into()),
            Content::Remote(remote) => remote.fetch(),
        }
    }

    pub fn url(&self) -> Option<String> {
        if let Content::Remote(remote) = &self.content { Some(remote.url()) } else { None }
    }

    /// The bytes that opening it would download.
    pub fn cost(&self) -> u64 {
        match &self.content {
            Content::Remote(remote) if !remote.is_cached() => remote.size().unwrap_or(0),
            _ => 0,
        }
    }

    /// Its size as stored. For a local file, that takes a system call.
    pub fn size(&self) -> Option<u64> {
        match &self.content {
            Content::Local(Source::Path(path)) => fs::metadata(path).ok().map(|file| file.len()),
            Content::Local(_) => None,
            Content::Remote(remote) => remote.size(),
        }
    }
}

/// Puts nodes in the order of a walk, in which `a/b` comes before `a.log`.
pub(crate) fn sort(nodes: &mut [Node]) {
    nodes.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
}

/// The last part of a path.
pub(crate) fn base_name(path: &str) -> &str {
    memchr::memrchr(b'/', path.as_bytes()).map_or(path, |slash| &path[slash + 1..])
}
