//! The cache's folder, and how it is held to its size.
//!
//! All processes keep one running total in a locked file. The folder is read only when that total
//! passes the capacity, and a tenth is then freed, so the cost is spread over many downloads. A
//! kill can only leave the total too high, which the next reading corrects.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use tempfile::TempPath;

const LEDGER: &str = "size";
const PARTIAL: &str = "partial";

/// Files take whole blocks of the disk, which also bounds how many there can be.
const BLOCK: u64 = 4096;

/// How long to wait for another process, which may have been suspended with the lock in hand.
const PATIENCE: Duration = Duration::from_secs(5);

/// Where downloads are kept. Nothing is created until it is needed.
#[derive(Clone, Debug)]
pub struct Cache {
    /// A folder for this purpose alone.
    pub folder: PathBuf,
    /// Past this many bytes, the entries that were used longest ago go. At 0, nothing is kept.
    pub capacity: u64,
}

/// What a cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The number of entries.
    pub files: u64,
    /// The space that they count for.
    pub bytes: u64,
}

struct Entry {
    used: SystemTime,
    cost: u64,
    path: PathBuf,
}

impl Cache {
    /// `sigsift/downloads` in the user's cache folder, if the system has one.
    pub fn user(capacity: u64) -> Option<Cache> {
        Some(Cache { folder: dirs::cache_dir()?.join("sigsift").join("downloads"), capacity })
    }

    /// Counts the entries.
    pub fn usage(&self) -> io::Result<Usage> {
        Ok(usage(&self.entries()?))
    }

    /// Removes every entry, and tells what they came to. Scans that are running come to no harm.
    pub fn clear(&self) -> io::Result<Usage> {
        let entries = self.entries()?;
        entries.iter().try_for_each(|entry| remove(&entry.path))?;
        self.remove_abandoned();
        Ok(usage(&entries))
    }

    /// Frees half of what it holds.
    pub(super) fn halve(&self) -> io::Result<u64> {
        self.evict(self.usage()?.bytes / 2)
    }

    /// Makes sure that the folder exists, and that nobody else can plant entries in it.
    pub(super) fn prepare(&self) -> io::Result<()> {
        create_private(&self.folder)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = fs::metadata(&self.folder)?.permissions().mode();
            if mode & 0o077 != 0 {
                let closed = fs::set_permissions(&self.folder, PermissionsExt::from_mode(0o700));
                if closed.is_err() && mode & 0o022 != 0 {
                    return Err(io::Error::other("other users can write to it"));
                }
            }
        }
        Ok(())
    }

    /// Other processes may be at work, so an entry can vanish at any step.
    fn entries(&self) -> io::Result<Vec<Entry>> {
        let describe = |entry: fs::DirEntry| {
            let name = entry.file_name().into_encoded_bytes();
            let ours = name.len() == 64 && name.iter().all(u8::is_ascii_hexdigit);
            let file = entry.metadata().ok().filter(|file| ours && file.is_file())?;
            Some(Entry { used: file.modified().ok()?, cost: cost(file.len()), path: entry.path() })
        };
        match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            listing => Ok(listing?.flatten().filter_map(describe).collect()),
        }
    }

    /// Removes the oldest entries until at most `target` bytes are left, and tells how many are.
    fn evict(&self, target: u64) -> io::Result<u64> {
        let mut entries = self.entries()?;
        entries.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.used));
        let mut total = usage(&entries).bytes;
        while total > target
            && let Some(oldest) = entries.pop()
        {
            remove(&oldest.path)?;
            total -= oldest.cost;
        }
        Ok(total)
    }

    fn remove_abandoned(&self) {
        for entry in fs::read_dir(self.folder.join(PARTIAL)).into_iter().flatten().flatten() {
            if File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
                drop(fs::remove_file(entry.path()));
            }
        }
    }
}

/// The right to add entries.
pub(super) struct Ledger {
    cache: Cache,
    /// Keeps this process's threads in line, and holds how long they wait for other processes.
    patience: Mutex<Duration>,
}

impl Ledger {
    pub fn open(cache: &Cache) -> io::Result<Ledger> {
        create_private(&cache.folder.join(PARTIAL))?;
        cache.remove_abandoned();
        Ok(Ledger { cache: cache.clone(), patience: Mutex::new(PATIENCE) })
    }

    pub fn partial(&self) -> PathBuf {
        self.cache.folder.join(PARTIAL)
    }

    /// Makes room for a finished file and moves it in, unless it could never fit.
    pub fn admit(&self, file: TempPath, name: &str, size: u64) -> io::Result<()> {
        let (cost, capacity) = (cost(size), self.cache.capacity);
        let Some(room) = capacity.checked_sub(cost) else { return Ok(()) };
        let mut patience = self.patience.lock().unwrap();
        let locked = self.lock(*patience);
        *patience = if locked.is_ok() { PATIENCE } else { Duration::ZERO };
        let mut ledger = locked?;
        let mut total = [0; 8];
        let total = match ledger.read_exact(&mut total).map(|()| u64::from_le_bytes(total)) {
            Ok(total) if total <= room => total,
            _ => self.cache.evict(room.min(capacity - capacity / 10))?,
        };
        ledger.rewind()?;
        ledger.write_all(&(total + cost).to_le_bytes())?;
        match file.persist(self.cache.folder.join(name)) {
            // Another process took it for abandoned, in the instant before it was locked.
            Err(failed) if failed.error.kind() == io::ErrorKind::NotFound => Ok(()),
            moved => Ok(moved?),
        }
    }

    fn lock(&self, patience: Duration) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file =
            options.read(true).write(true).create(true).open(self.cache.folder.join(LEDGER))?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if start.elapsed() >= patience => {
                    return Err(io::Error::other("another process keeps it locked"));
                }
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_micros(200)),
            }
        }
    }
}

fn cost(size: u64) -> u64 {
    size.max(1).next_multiple_of(BLOCK)
}

fn usage(entries: &[Entry]) -> Usage {
    Usage { files: entries.len() as u64, bytes: entries.iter().map(|entry| entry.cost).sum() }
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
