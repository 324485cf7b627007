//! Keeps the outcome of slow, repeatable work between scans.
//!
//! An entry is a file named by its key, which ends in a checksum of its name and content. The
//! checksum finds damage. It cannot find forgery, and some entries are machine code, so a folder
//! that anyone else can write to is never used.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

/// Past this, the entries that were used longest ago are removed.
const CAPACITY: u64 = 1 << 30;

/// The least that an entry counts for, which bounds the number of them.
const SMALLEST: u64 = 256 << 10;

/// Where compiled plugins are kept. Nothing is created until it is needed.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
}

/// The name of an entry.
pub(crate) struct Key(String);

impl Key {
    /// Names an entry of some kind by all that its content depends on.
    pub fn new(kind: &str, parts: &[&[u8]]) -> Key {
        let mut hash = Sha256::new();
        for part in [env!("CARGO_PKG_VERSION").as_bytes()].iter().chain(parts) {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        Key(format!("{}.{kind}", hex::encode(hash.finalize())))
    }

    fn checksum(&self, content: &[u8]) -> [u8; 4] {
        let mut crc = crc32fast::Hasher::new();
        crc.update(self.0.as_bytes());
        crc.update(content);
        crc.finalize().to_le_bytes()
    }
}

/// Why the cache was of no help. The work is then done afresh.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Trouble {
    #[error("the cache entry {0} was damaged, and is made again")]
    Damaged(PathBuf),
    #[error("the cache {0} is not used, because other users can write to it")]
    Shared(PathBuf),
    #[error("the cache {0} cannot be used: {1}")]
    Io(PathBuf, io::Error),
}

impl Cache {
    /// `sigsift/plugins` in the user's cache folder, if the system has one.
    pub fn user() -> Cache {
        Cache { folder: dirs::cache_dir().map(|cache| cache.join("sigsift").join("plugins")) }
    }

    /// A cache in this folder.
    pub fn at(folder: impl Into<PathBuf>) -> Cache {
        Cache { folder: Some(folder.into()) }
    }

    /// No cache: every process compiles its plugins.
    pub fn disabled() -> Cache {
        Cache { folder: None }
    }

    /// Exactly what [`Cache::put`] was given for this key, if anything.
    pub(crate) fn get(&self, key: &Key) -> Result<Option<Vec<u8>>, Trouble> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let path = folder.join(&key.0);
        let mut content = match check_private(folder).and_then(|()| read_own(folder, &path)) {
            Err(Trouble::Io(_, error)) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(None);
            }
            read => read?,
        };
        let checksum = content.split_off(content.len().saturating_sub(4));
        if checksum != key.checksum(&content) {
            return Err(Trouble::Damaged(path));
        }
        Ok(Some(content))
    }

    /// Stores an entry, which other processes see whole or not at all.
    pub(crate) fn put(&self, key: &Key, content: &[u8]) -> Result<(), Trouble> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(trouble_in(folder))?;
        check_private(folder)?;
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(content)?;
            file.write_all(&key.checksum(content))?;
            file.persist(folder.join(&key.0))?;
            evict(folder, CAPACITY)
        };
        // The whole error names the temporary file, so it would be a new warning each time.
        write().map_err(|error| Trouble::Io(folder.clone(), error.kind().into()))
    }
}

/// Other scans may be doing the same, so an entry can vanish at any step.
fn evict(folder: &Path, capacity: u64) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let (name, metadata) = (entry.file_name(), entry.metadata().ok()?);
        let (hash, _kind) = name.to_str()?.split_once('.')?;
        let is_entry = hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_entry.then_some((metadata.accessed().ok()?, metadata.len(), entry.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(describe).collect();
    entries.sort_unstable();
    let mut total = 0;
    for (_, size, path) in entries.iter().rev() {
        total += size.max(&SMALLEST);
        if total > capacity
            && let Err(error) = fs::remove_file(path)
            && error.kind() != io::ErrorKind::NotFound
        {
            return Err(error);
        }
    }
    Ok(())
}

fn trouble_in(folder: &Path) -> impl Fn(io::Error) -> Trouble {
    move |error| Trouble::Io(folder.to_owned(), error)
}

fn check_private(folder: &Path) -> Result<(), Trouble> {
    let metadata = fs::metadata(folder).map_err(trouble_in(folder))?;
    if is_private(&metadata) { Ok(()) } else { Err(Trouble::Shared(folder.to_owned())) }
}

/// Checks the open file too, as the folder could have been swapped since it was checked.
fn read_own(folder: &Path, path: &Path) -> Result<Vec<u8>, Trouble> {
    let mut file = fs::File::open(path).map_err(trouble_in(folder))?;
    if !is_private(&file.metadata().map_err(trouble_in(folder))?) {
        return Err(Trouble::Shared(folder.to_owned()));
    }
    let mut content = Vec::new();
    io::Read::read_to_end(&mut file, &mut content).map_err(trouble_in(folder))?;
    // Most file systems do not record each read. A cache that is mounted read-only still serves.
    let _ = file.set_times(fs::FileTimes::new().set_accessed(SystemTime::now()));
    Ok(content)
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn is_private(metadata: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;

    // SAFETY: `geteuid` takes no arguments and cannot fail.
    let user = unsafe { libc::geteuid() };
    metadata.uid() == user && metadata.mode() & 0o022 == 0
}

/// On Windows, a user's cache folder is private by its inherited access list.
#[cfg(not(unix))]
fn is_private(_: &fs::Metadata) -> bool {
    true
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn entries_used_longest_ago_are_evicted_and_other_files_never() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("cache");
        let cache = Cache::at(&folder);
        let keys = [0, 1, 2].map(|n| Key::new("code", &[&[n]]));
        for (n, key) in (0..).zip(&keys) {
            cache.put(key, b"code").unwrap();
            let then = SystemTime::UNIX_EPOCH + Duration::from_secs(n);
            let file = fs::File::open(folder.join(&key.0)).unwrap();
            file.set_times(fs::FileTimes::new().set_accessed(then)).unwrap();
        }
        fs::write(folder.join("notes.txt"), "mine").unwrap();
        cache.get(&keys[0]).unwrap();
        evict(&folder, 2 * SMALLEST).unwrap();
        assert_eq!(keys.each_ref().map(|key| folder.join(&key.0).exists()), [true, false, true]);

        let huge = fs::File::create(folder.join(&keys[1].0)).unwrap();
        huge.set_len(CAPACITY).unwrap();
        huge.set_times(fs::FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH)).unwrap();
        cache.put(&keys[2], b"code").unwrap();
        assert_eq!(keys.each_ref().map(|key| folder.join(&key.0).exists()), [true, false, true]);
        assert!(folder.join("notes.txt").exists());
    }
}
