//! A place that is known to hold results and nothing else.

use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sigsift_input::Shard;

use crate::event::Event;
use crate::place::{Item, Place};
use crate::{Error, SetId, VERSION};

const MARKER: &str = "sigsift-results.json";

/// The files that are read at once.
const WIDTH: usize = 8;

/// A folder or a bucket's prefix that holds results, or nothing yet.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) place: Arc<Place>,
    is_new: bool,
}

/// What every file and record starts with, in every version of the format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Versioned {
    pub version: u32,
}

impl Store {
    /// Opens a folder or `gs://bucket/path`, and writes nothing. A bucket asks `storage` for the
    /// client's settings.
    pub fn open(
        name: &Path,
        storage: impl FnOnce() -> Result<sigsift_gcs::Options, sigsift_gcs::Error>,
    ) -> Result<Store, Error> {
        let mut store = Store { place: Arc::new(Place::new(name, storage)?), is_new: true };
        let mut items = store.place.list("")?;
        // A new volume comes with lost+found.
        items.retain(|item| !item.is_temporary() && item.path != "lost+found");
        if !items.is_empty() && !items.iter().any(|item| item.path == MARKER) {
            // A listing can miss what another scan adds meanwhile, and the marker is added first.
            items = store.place.list("")?;
        }
        match (items.iter().find(|item| item.path == MARKER), items.first()) {
            (Some(marker), _) => store.is_new = store.json::<Versioned>(marker).map(|_| false)?,
            // A rule that deletes old objects takes the marker first.
            (None, Some(_)) if store.has_scans(&items)? => {}
            (None, Some(other)) => {
                return Err(Error::Foreign { place: store.name(), example: other.path.clone() });
            }
            (None, None) => {}
        }
        Ok(store)
    }

    /// Whether `top`, its top folder, leads to the record of a scan.
    fn has_scans(&self, top: &[Item]) -> Result<bool, Error> {
        let has_folder = top.iter().any(|item| item.path == "scans");
        let sets = if has_folder { self.list("scans/")? } else { Vec::new() };
        let Some(set) = sets.iter().find(|set| SetId::is_spelt(set.name())) else {
            return Ok(false);
        };
        let items = self.list(&format!("{}/", set.path))?;
        Ok(items.into_iter().any(|item| Event::parse(self, item).is_some()))
    }

    /// Its name, to show.
    pub fn name(&self) -> String {
        self.place.show("")
    }

    /// Marks it as a place of results, unless it is one.
    pub(crate) fn claim(&self) -> Result<(), Error> {
        if self.is_new { self.add_json(MARKER, &Versioned { version: VERSION }) } else { Ok(()) }
    }

    pub(crate) fn add_json(&self, path: &str, value: &impl Serialize) -> Result<(), Error> {
        let json = serde_json::to_string(value).expect("its keys are strings");
        self.place.add(path, format!("{json}\n").as_bytes())
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, item: &Item) -> Result<T, Error> {
        let path = self.place.show(&item.path);
        let damaged = |error: serde_json::Error| Error::Damaged {
            path: path.clone(),
            cause: error.to_string(),
        };
        let json: serde_json::Value =
            serde_json::from_reader(BufReader::new(self.place.open(item)?)).map_err(damaged)?;
        match Versioned::deserialize(&json).map_err(damaged)?.version {
            version if version > VERSION => Err(Error::Later { path, version }),
            _ => T::deserialize(&json).map_err(damaged),
        }
    }

    /// What is in a folder, but for the hidden files that file managers leave.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<Item>, Error> {
        let mut items = self.place.list(folder)?;
        items.retain(|item| !item.name().starts_with('.'));
        Ok(items)
    }

    pub(crate) fn stray(&self, item: &Item) -> Error {
        let cause = "sigsift gives no file this name".into();
        Error::Damaged { path: self.place.show(&item.path), cause }
    }
}

/// A shard as names spell it.
pub(crate) fn shard_name(shard: Shard) -> String {
    shard.to_string().replace('/', "of")
}

pub(crate) fn parse_shard(name: &str) -> Option<Shard> {
    name.replace("of", "/").parse().ok()
}

/// What `read` gives for each of `items`, in order. A few are read at once.
pub(crate) fn read_each<'a, I: Sync, T: Send>(
    items: &'a [I],
    read: impl Fn(&'a I) -> T + Sync,
) -> impl Iterator<Item = T> {
    items.chunks(WIDTH).flat_map(move |batch| {
        let read = &read;
        thread::scope(|scope| {
            let start =
                |item| (item, thread::Builder::new().spawn_scoped(scope, move || read(item)));
            let started = Vec::from_iter(batch.iter().map(start));
            Vec::from_iter(started.into_iter().map(|(item, thread)| match thread {
                Ok(thread) => thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)),
                Err(_) => read(item),
            }))
        })
    })
}
