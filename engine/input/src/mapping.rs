//! Maps a file, and survives its being truncated.
//!
//! Touching a page that its file no longer has raises SIGBUS. The handler here puts zeros in
//! place of the rest of the mapping and notes the loss, so the scan goes on and can tell.
#![allow(unsafe_code, reason = "mapping a file and handling a signal have no safe form")]

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};

use memmap2::Mmap;

/// Unmapping interrupts every thread, so it waits until this many bytes have been read.
const UNMAP_EVERY: usize = 24 << 20;

/// The addresses of one mapping. Atomics, as a signal handler can take no lock.
#[derive(Debug)]
struct Region {
    start: AtomicUsize,
    /// Zero while the region is not in use.
    end: AtomicUsize,
    /// The first address that was replaced by zeros, or `end`.
    lost: AtomicUsize,
}

/// With more files than this open at once, the others are read.
static REGIONS: [Region; 512] = [const {
    Region { start: AtomicUsize::new(0), end: AtomicUsize::new(0), lost: AtomicUsize::new(0) }
}; 512];

/// A file, mapped at the length that it had when it was opened.
#[derive(Debug)]
pub(crate) struct Mapping {
    map: Mmap,
    file: File,
    region: &'static Region,
    /// What has been read, and is still mapped.
    done: Mutex<Vec<Range<usize>>>,
}

impl Mapping {
    /// Maps `file`, or gives it back if that cannot be done safely.
    pub fn new(file: File) -> Result<Mapping, File> {
        if !os::install() {
            return Err(file);
        }
        // SAFETY: another process can change these bytes. Readers take them as arbitrary bytes,
        // index them with bounds checks, and copy a line before they validate it as text.
        let Ok(map) = (unsafe { Mmap::map(&file) }) else { return Err(file) };
        let Range { start, end } = map.as_ptr_range();
        let claim = |region: &&Region| {
            region.start.compare_exchange(0, start as usize, SeqCst, SeqCst).is_ok()
        };
        let Some(region) = REGIONS.iter().find(claim) else { return Err(file) };
        region.lost.store(end as usize, SeqCst);
        region.end.store(end as usize, SeqCst);
        Ok(Mapping { map, file, region, done: Mutex::default() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Whether the file still has its first `len` bytes.
    pub fn holds(&self, len: usize) -> bool {
        // The page in which a file now ends reads as zeros without any signal.
        self.map.as_ptr() as usize + len <= self.region.lost.load(SeqCst)
            && self.file.metadata().is_ok_and(|metadata| metadata.len() >= len as u64)
    }

    /// Calls `read` with `range`, and drops the result if the file lost any of that.
    pub fn read<T>(&self, range: Range<usize>, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        os::map_pages(&self.map, &range);
        let result = read(&self.map[range.clone()]);
        self.release(range.clone());
        self.holds(range.end).then_some(result)
    }

    fn release(&self, range: Range<usize>) {
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        done.push(range);
        if done.iter().map(Range::len).sum::<usize>() < UNMAP_EVERY {
            return;
        }
        done.sort_unstable_by_key(|range| range.start);
        for run in done.chunk_by(|a, b| a.end >= b.start) {
            os::unmap_pages(&self.map, &(run[0].start..run[run.len() - 1].end));
        }
        done.clear();
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.region.end.store(0, SeqCst);
        self.region.start.store(0, SeqCst);
    }
}

/// Elsewhere wasmtime owns SIGBUS, so files are read.
#[cfg(not(target_os = "linux"))]
mod os {
    pub fn install() -> bool {
        false
    }

    pub fn map_pages(_: &memmap2::Mmap, _: &std::ops::Range<usize>) {}

    pub fn unmap_pages(_: &memmap2::Mmap, _: &std::ops::Range<usize>) {}
}

#[cfg(target_os = "linux")]
mod os {
    use std::sync::OnceLock;
    use std::{mem, ptr};

    use libc::{c_int, c_void, sigaction, siginfo_t};

    use memmap2::{Advice, Mmap, UncheckedAdvice};

    use super::{REGIONS, Range, SeqCst};

    struct Installed {
        previous: sigaction,
        page: usize,
    }

    static INSTALLED: OnceLock<Option<Installed>> = OnceLock::new();

    pub fn install() -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and `handle` is safe to run in a signal.
        let install = || unsafe {
            let (mut action, mut previous): (sigaction, sigaction) = mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            (sigaction(libc::SIGBUS, &action, &mut previous) == 0)
                .then_some(Installed { previous, page })
        };
        INSTALLED.get_or_init(install).is_some()
    }

    /// One call is cheaper than a fault for every few pages, and lets the matcher prefetch.
    /// Advice that the kernel refuses costs only speed.
    pub fn map_pages(map: &Mmap, range: &Range<usize>) {
        if range.start == 0 {
            let _ = map.advise(Advice::HugePage);
        }
        let _ = map.advise_range(Advice::PopulateRead, range.start, range.len());
    }

    /// Shares out the work of unmapping, and keeps page tables small however large the file is.
    pub fn unmap_pages(map: &Mmap, range: &Range<usize>) {
        // SAFETY: the mapping is never written, so the pages come back the same if they are read.
        let _ = unsafe {
            map.unchecked_advise_range(UncheckedAdvice::DontNeed, range.start, range.len())
        };
    }

    extern "C" fn handle(signal: c_int, info: *mut siginfo_t, _: *mut c_void) {
        let Some(Some(Installed { previous, page })) = INSTALLED.get() else { return };
        // SAFETY: with SA_SIGINFO the kernel passes a valid `siginfo_t`.
        let address = unsafe { (*info).si_addr() } as usize;
        for region in &REGIONS {
            let (start, end) = (region.start.load(SeqCst), region.end.load(SeqCst));
            // The second look at `start` tells that both ends are those of one mapping.
            if start != 0 && (start..end).contains(&address) && region.start.load(SeqCst) == start {
                let from = address / page * page;
                region.lost.fetch_min(from, SeqCst);
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
                // SAFETY: the pages belong to a mapping that the faulting thread keeps alive.
                let zeros =
                    unsafe { libc::mmap(from as _, end - from, libc::PROT_READ, flags, -1, 0) };
                if zeros != libc::MAP_FAILED {
                    return;
                }
            }
        }
        // SAFETY: `previous` came from the kernel. The fault repeats, and goes to its owner.
        unsafe { sigaction(signal, previous, ptr::null_mut()) };
    }
}
