//! Folders and objects of Cloud Storage, and files on the web.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fs, io};

use sigsift_gcs::{Client, Object, Page, Query};
use sigsift_model::Timestamp;

use super::{Content, Folder, Kind, Leaf, Node, Remote};
use crate::prow::layout::{self, TIMED_IDS};
use crate::prow::urls::object_url;

#[derive(Clone)]
pub(crate) struct Bucket {
    pub client: Client,
    pub name: Arc<str>,
}

/// The objects whose names start alike.
pub(crate) struct Prefix {
    bucket: Bucket,
    /// Empty, or ending in a slash.
    prefix: String,
    id: String,
}

struct Stored(Bucket, Object);

/// A file on the web, whose size only a download tells.
pub(crate) struct Web {
    client: Client,
    url: String,
    /// The size and whether the cache had it.
    facts: OnceLock<(u64, bool)>,
    /// The outcome of an early download.
    held: Mutex<Option<io::Result<fs::File>>>,
}

impl Bucket {
    pub fn folder(&self, path: &str) -> Prefix {
        let slash = if path.is_empty() { "" } else { "/" };
        self.prefix(format!("{path}{slash}"))
    }

    fn prefix(&self, prefix: String) -> Prefix {
        let mut id = format!("gs://{}/{prefix}", self.name);
        id.pop();
        Prefix { bucket: self.clone(), prefix, id }
    }

    pub fn stat(&self, name: &str) -> io::Result<Option<Leaf>> {
        let object = self.client.stat(&self.name, name).map_err(io::Error::other)?;
        Ok(object.map(|object| self.leaf(object)))
    }

    fn leaf(&self, object: Object) -> Leaf {
        let path = format!("gs://{}/{}", self.name, object.name);
        Leaf { path, content: Content::Remote(Box::new(Stored(self.clone(), object))) }
    }
}

impl Prefix {
    pub fn is_empty(&self) -> io::Result<bool> {
        let first = self.pages(Query::children(&self.prefix)).next();
        Ok(first.transpose()?.is_none())
    }

    /// The pages that are not empty.
    fn pages(&self, query: Query) -> impl Iterator<Item = io::Result<Page>> {
        let pages = self.bucket.client.list(&self.bucket.name, query);
        let is_empty = |page: &Page| page.objects.is_empty() && page.prefixes.is_empty();
        pages
            .filter(move |page| !page.as_ref().is_ok_and(is_empty))
            .map(|p| p.map_err(io::Error::other))
    }

    fn nodes(&self, pages: impl Iterator<Item = io::Result<Page>>) -> io::Result<Vec<Node>> {
        let name = |full: &str| full.strip_prefix(&self.prefix).unwrap_or(full).to_owned();
        let mut nodes = Vec::new();
        for page in pages {
            let Page { objects, prefixes, .. } = page?;
            // Some tools store an empty object to stand for a folder.
            for object in objects.into_iter().filter(|o| o.size > 0 || !o.name.ends_with('/')) {
                nodes.push(Node {
                    name: name(&object.name),
                    kind: Kind::File(self.bucket.leaf(object)),
                });
            }
            for prefix in prefixes {
                let name = name(&prefix).trim_end_matches('/').into();
                nodes.push(Node { name, kind: Kind::Folder(Arc::new(self.bucket.prefix(prefix))) });
            }
        }
        super::sort(&mut nodes);
        // A folder whose objects span two pages can be on both.
        nodes.dedup_by(|a, b| a.name == b.name && a.is_folder() && b.is_folder());
        Ok(nodes)
    }

    /// The children from one id up to another, in the order of text.
    fn between(
        &self,
        start: Option<u64>,
        end: Option<u64>,
    ) -> impl Iterator<Item = io::Result<Page>> {
        let offset =
            |id: Option<u64>| id.map(|id| format!("{}{id}", self.prefix)).unwrap_or_default();
        let (start_offset, end_offset) = (offset(start), offset(end));
        self.pages(Query { start_offset, end_offset, ..Query::children(&self.prefix) })
    }
}

impl Folder for Prefix {
    fn id(&self) -> &str {
        &self.id
    }

    fn path(&self) -> String {
        self.id.clone()
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn has(&self, name: &str) -> io::Result<bool> {
        Ok(self.bucket.stat(&format!("{}{name}", self.prefix))?.is_some())
    }

    fn children(&self) -> io::Result<Vec<Node>> {
        self.nodes(self.between(None, None))
    }

    /// Counters do not sort by time. They show within the window, or on a page that is sampled
    /// from either end of the job or just past the window, and the job is then listed whole.
    fn builds(&self, ids: RangeInclusive<u64>) -> io::Result<Vec<Node>> {
        let start = Some(*ids.start()).filter(|id| id > TIMED_IDS.start());
        let end = Some(*ids.end()).filter(|id| id < TIMED_IDS.end()).map(|id| id + 1);
        let within = self.nodes(self.between(start, end))?;
        let oldest = start.and_then(|_| self.between(None, start).next());
        let later = end.into_iter().flat_map(|end| [end, layout::id_at(Timestamp::now())]);
        let later = later.filter_map(|id| self.between(Some(id), None).next());
        let outside = self.nodes(oldest.into_iter().chain(later))?;
        let is_counter = |node: &Node| {
            let build = layout::pointer_build(&node.name).unwrap_or(&node.name);
            layout::is_number(build) && layout::time_of(build).is_none()
        };
        if within.iter().chain(&outside).any(is_counter) { self.children() } else { Ok(within) }
    }

    fn descendants(&self) -> io::Result<Vec<Node>> {
        self.nodes(self.pages(Query::under(&self.prefix)))
    }

    fn relative(&self, up: usize, down: &str) -> Arc<dyn Folder> {
        let mut parts: Vec<_> = self.prefix.split_terminator('/').collect();
        parts.truncate(parts.len().saturating_sub(up));
        parts.extend(down.split_terminator('/'));
        Arc::new(self.bucket.folder(&parts.join("/")))
    }
}

impl Remote for Stored {
    fn size(&self) -> Option<u64> {
        Some(self.1.size)
    }

    fn generation(&self) -> Option<u64> {
        Some(self.1.generation)
    }

    fn updated(&self) -> Option<Timestamp> {
        self.1.updated
    }

    fn is_cached(&self) -> bool {
        self.0.client.is_cached(&self.0.name, &self.1)
    }

    fn url(&self) -> String {
        object_url(&self.0.name, &self.1.name)
    }

    fn fetch(&self) -> io::Result<fs::File> {
        Ok(self.0.client.fetch(&self.0.name, &self.1).map_err(io::Error::other)?.file)
    }
}

impl Web {
    pub fn new(client: Client, url: String) -> Web {
        Web { client, url, facts: OnceLock::new(), held: Mutex::default() }
    }

    /// Downloads it now, to know that it exists.
    pub fn checked(self) -> io::Result<Web> {
        Ok(Web { held: Mutex::new(Some(Ok(self.fetch()?))), ..self })
    }

    pub fn leaf(self) -> Leaf {
        Leaf { path: self.url(), content: Content::Remote(Box::new(self)) }
    }
}

impl Remote for Web {
    fn size(&self) -> Option<u64> {
        Some(self.facts.get()?.0)
    }

    fn learn_size(&self) {
        let outcome = self.fetch();
        *self.held.lock().unwrap_or_else(PoisonError::into_inner) = Some(outcome);
    }

    fn is_cached(&self) -> bool {
        self.facts.get().is_some_and(|facts| facts.1)
    }

    fn url(&self) -> String {
        sigsift_gcs::redact(&self.url)
    }

    fn fetch(&self) -> io::Result<fs::File> {
        let held = self.held.lock().unwrap_or_else(PoisonError::into_inner).take();
        held.unwrap_or_else(|| {
            let download = self.client.fetch_url(&self.url).map_err(io::Error::other)?;
            self.facts.get_or_init(|| (download.size, download.cached));
            Ok(download.file)
        })
    }
}
