//! Keeps downloads between scans.
//!
//! An entry is a file that holds exactly the downloaded bytes, named by a hash of where they came
//! from. It is written in `partial/` and renamed into place, and its checksum is verified at each
//! use. So nothing needs syncing to disk: whatever a crash leaves is whole or is fetched again.
//! Where no listing gives the checksum, a note beside the entry does.

mod folder;
mod spool;

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::folder::Ledger;
pub use self::folder::{Cache, Usage};
pub(crate) use self::spool::{Spool, Sum};
use crate::{Download, Error, Options};

/// The name of an entry.
pub(crate) struct Key(String);

impl Key {
    pub fn new(parts: &[&str]) -> Key {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        Key(hex::encode(hash.finalize()))
    }

    fn note(&self) -> Key {
        Key::new(&["note", &self.0])
    }
}

/// What is known of an entry that no listing describes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    pub sum: Sum,
    pub etag: Option<String>,
    pub modified: Option<String>,
}

/// A client's use of its cache, which works on without one.
pub(crate) struct Store {
    cache: Option<Cache>,
    /// Absent if the cache cannot be written to.
    ledger: OnceLock<Option<Ledger>>,
    trusted: OnceLock<bool>,
    warn: Arc<dyn Fn(&str) + Send + Sync>,
    warned: Once,
    /// Completed once a write to the cache has failed, after which no entry is added.
    retired: Once,
}

impl Store {
    pub fn new(options: &Options) -> Store {
        Store {
            cache: options.cache.clone().filter(|cache| cache.capacity > 0),
            ledger: OnceLock::new(),
            trusted: OnceLock::new(),
            warn: options.warn.clone(),
            warned: Once::new(),
            retired: Once::new(),
        }
    }

    pub fn has(&self, key: &Key, size: u64) -> bool {
        let entry = self.path(key).and_then(|path| fs::metadata(path).ok());
        entry.is_some_and(|entry| entry.len() == size || self.note(key).is_some())
    }

    /// The entry, if its content is what was `listed` or what its note says.
    pub fn get(&self, key: &Key, listed: Option<Sum>) -> Option<(Download, Option<Note>)> {
        let mut file = self.open(key)?;
        let sum = Sum::of(&file).ok()?;
        let note = match listed == Some(sum) {
            true => None,
            false => Some(self.note(key).filter(|note| note.sum == sum)?),
        };
        file.rewind().ok()?;
        Some((Download { file, size: sum.size, cached: true }, note))
    }

    /// Somewhere to download to: in the cache if possible, so that keeping it is a rename.
    pub fn spool(&self) -> Result<Spool, Error> {
        let inside = self.ledger().and_then(|ledger| self.or_warn(Spool::named(ledger.partial())));
        inside.map_or_else(Spool::anonymous, Ok)
    }

    /// Adds to a download, which leaves the cache if there is no room for it there.
    pub fn append(&self, spool: &mut Spool, bytes: &[u8]) -> Result<(), Error> {
        let cause = match spool.append(bytes) {
            Err(Error::DiskFull { .. }) if spool.is_named() => None,
            Err(Error::Disk { cause, .. }) if spool.is_named() => Some(cause),
            outcome => return outcome,
        };
        self.retired.call_once(|| {
            // The cache may be what filled the disk, which temporary files and results need too.
            self.cache.iter().filter(|_| cause.is_none()).for_each(|cache| drop(cache.halve()));
            let full = "its disk is full; free some space, or lower SIGSIFT_CACHE_SIZE";
            self.or_warn::<()>(Err(io::Error::other(cause.unwrap_or(full.into()))));
        });
        spool.move_out().and_then(|()| spool.append(bytes))
    }

    /// Makes a finished download an entry, if the cache can take it.
    pub fn put(&self, key: &Key, spool: Spool, note: Option<Note>) -> Result<Download, Error> {
        let size = spool.sum().size;
        let download = spool.finish(|path| {
            if let Some(ledger) = self.ledger() {
                self.or_warn(ledger.admit(path, &key.0, size));
            }
        })?;
        if let Some(note) = note.filter(|_| self.has(key, size)) {
            let mut spool = self.spool()?;
            self.append(&mut spool, &serde_json::to_vec(&note).expect("a note is plain data"))?;
            self.put(&key.note(), spool, None)?;
        }
        Ok(download)
    }

    fn note(&self, key: &Key) -> Option<Note> {
        serde_json::from_reader(io::BufReader::new(self.open(&key.note())?)).ok()
    }

    /// Opens an entry, and marks it as used. A read-only cache still serves.
    fn open(&self, key: &Key) -> Option<File> {
        let file = File::open(self.path(key)?).ok()?;
        drop(file.set_modified(SystemTime::now()));
        Some(file)
    }

    fn path(&self, key: &Key) -> Option<PathBuf> {
        Some(self.cache()?.folder.join(&key.0))
    }

    fn cache(&self) -> Option<&Cache> {
        let cache = self.cache.as_ref()?;
        self.trusted.get_or_init(|| self.or_warn(cache.prepare()).is_some()).then_some(cache)
    }

    fn ledger(&self) -> Option<&Ledger> {
        let ledger = self.ledger.get_or_init(|| self.or_warn(Ledger::open(self.cache()?)));
        ledger.as_ref().filter(|_| !self.retired.is_completed())
    }

    fn or_warn<T>(&self, outcome: io::Result<T>) -> Option<T> {
        let folder = self.cache.as_ref()?.folder.display();
        let warn = |error| {
            (self.warn)(&format!("downloads are not kept in the cache {folder}: {error}"));
        };
        outcome.map_err(|error| self.warned.call_once(|| warn(error))).ok()
    }
}
