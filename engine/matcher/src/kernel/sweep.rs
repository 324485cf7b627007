//! The loop that sees every byte of a log, written once over [`Lanes`].
//!
//! The filter looks at a window of a few bytes through several [`Probe`]s, each of which hashes
//! one or two of them to a *slot*. A table for each probe gives the set of eight *buckets* that
//! have no needle with that slot. A position passes if one bucket is in none of the sets. The
//! tables fit in registers, so a vector of positions costs a handful of shuffles.
//!
//! The text is surveyed on the way, which spares a second pass over it.

use std::ops::AddAssign;

use super::probe::{PROBES, Probe, SLOTS, WINDOW};
use crate::clean::ESC;
use crate::needle::CASE;

/// The positions that one word of marks covers.
const STEP: usize = 64;
/// The most positions of one sweep.
pub(crate) const SWEEP: usize = 64 * STEP;
/// How far ahead the loop asks for memory: past where the end of the next strip is looked for.
const PREFETCH: usize = 40 * 1024;

/// For each probe and each slot, a bit for each bucket that refuses it.
pub(crate) type Tables = [[u8; SLOTS]; PROBES];

/// A bit for each position that passed.
#[derive(Debug)]
pub(crate) struct Marks {
    words: [u64; SWEEP / STEP],
    /// A bit for each word that has any. The others may be stale.
    any: u64,
}

impl Marks {
    pub const NONE: Marks = Marks { words: [0; _], any: 0 };

    /// Takes the first position. One flat loop over these has fewer branches to miss than a loop
    /// over each word.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<usize> {
        let step = self.any.trailing_zeros() as usize;
        let word = self.words.get_mut(step)?;
        let at = step * STEP + word.trailing_zeros() as usize;
        *word &= *word - 1;
        self.any ^= u64::from(*word == 0) << step;
        Some(at)
    }
}

/// What a first look at some text shows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survey {
    /// Whether it may have ESC or anything but ASCII.
    pub is_suspect: bool,
    /// Of no use if they were not asked for.
    pub newlines: usize,
}

impl Survey {
    pub fn portably(text: &[u8]) -> Survey {
        let is_suspect = !text.is_ascii() || memchr::memchr(ESC, text).is_some();
        Survey { is_suspect, newlines: memchr::memchr_iter(b'\n', text).count() }
    }
}

impl AddAssign for Survey {
    fn add_assign(&mut self, other: Survey) {
        self.is_suspect |= other.is_suspect;
        self.newlines += other.newlines;
    }
}

/// How many of a kernel's probes a sweep asks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Depth {
    /// For a survey alone.
    None,
    /// Enough while each needle has a bucket of its own.
    Half,
    Full,
}

impl Depth {
    pub(super) const fn of(self, probes: &[Probe]) -> &[Probe] {
        probes.split_at([0, probes.len().div_ceil(2), probes.len()][self as usize]).0
    }
}

/// What a sweep is to do. The loop is bound by its instructions, so each case has its own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode {
    pub depth: Depth,
    pub counts_lines: bool,
}

/// A vector of bytes.
///
/// # Safety
///
/// Every method needs a CPU with the implementation's instructions.
pub(super) trait Lanes: Copy {
    const WIDTH: usize;
    const PROBES: &[Probe];
    /// A table in the form that [`Lanes::look_up`] wants.
    type Table: Copy;

    /// Reads the first [`Lanes::WIDTH`] bytes, and panics if there are fewer.
    unsafe fn load(bytes: &[u8]) -> Self;
    unsafe fn splat(byte: u8) -> Self;
    unsafe fn table(entries: &[u8; SLOTS]) -> Self::Table;
    /// Ignores the bits of an index that pass the kernel's number of slots, but may give zero for
    /// one that has the top bit.
    unsafe fn look_up(self, table: &Self::Table) -> Self;
    unsafe fn and(self, other: Self) -> Self;
    unsafe fn or(self, other: Self) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    unsafe fn add(self, other: Self) -> Self;
    /// Rounds up.
    unsafe fn mean(self, other: Self) -> Self;
    unsafe fn min_signed(self, other: Self) -> Self;
    /// A bit for each pair of lanes that are equal.
    unsafe fn same(self, other: Self) -> u64;
    /// A hint, harmless at any address.
    unsafe fn prefetch(address: *const u8);
}

/// Surveys the first `len` bytes of `text`, at most [`SWEEP`], and marks those that pass.
///
/// # Safety
///
/// The CPU must have the instructions of `V`.
#[inline(always)]
pub(super) unsafe fn sweep<V: Lanes>(
    mode: Mode,
    tables: &Tables,
    text: &[u8],
    len: usize,
    marks: &mut Marks,
) -> Survey {
    let (half, full) = (Depth::Half.of(V::PROBES), V::PROBES);
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        match (mode.depth, mode.counts_lines) {
            (Depth::None, _) => sweep_with::<V, true>(&[], tables, text, len, marks),
            (Depth::Half, true) => sweep_with::<V, true>(half, tables, text, len, marks),
            (Depth::Half, false) => sweep_with::<V, false>(half, tables, text, len, marks),
            (Depth::Full, true) => sweep_with::<V, true>(full, tables, text, len, marks),
            (Depth::Full, false) => sweep_with::<V, false>(full, tables, text, len, marks),
        }
    }
}

/// # Safety
///
/// The CPU must have the instructions of `V`.
#[inline(always)]
unsafe fn sweep_with<V: Lanes, const COUNTS_LINES: bool>(
    probes: &[Probe],
    tables: &Tables,
    text: &[u8],
    len: usize,
    marks: &mut Marks,
) -> Survey {
    const SPAN: usize = STEP + WINDOW - 1;
    let whole = len.min(SWEEP).min(text.len().saturating_sub(WINDOW - 1)) / STEP;
    // What follows a small text is somebody else's memory.
    let ahead = if text.len() > PREFETCH { PREFETCH } else { 0 };
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        let mut loaded = [V::table(&tables[0]); PROBES];
        for (loaded, table) in loaded.iter_mut().zip(tables) {
            *loaded = V::table(table);
        }
        let (mut least, mut newlines) = (V::splat(1), 0);
        let mut counts = [0; SWEEP / STEP];
        let mut note = |i: usize, [passed, ends]: [u64; 2]| {
            (marks.words[i], counts[i]) = (passed, passed.count_ones() as u8);
            newlines += if COUNTS_LINES { ends.count_ones() as usize } else { 0 };
        };
        for i in 0..whole {
            let text = &text[i * STEP..][..SPAN];
            V::prefetch(text.as_ptr().wrapping_add(ahead));
            note(i, step(probes, &loaded, text, &mut least));
        }
        for i in whole..len.div_ceil(STEP) {
            let (mut padded, rest) = ([0; SPAN], &text[i * STEP..text.len().min(i * STEP + SPAN)]);
            padded[..rest.len()].copy_from_slice(rest);
            let asked = u64::MAX >> ((i + 1) * STEP).saturating_sub(len);
            note(i, step(probes, &loaded, &padded, &mut least).map(|bits| bits & asked));
        }
        marks.any = !0;
        for lane in (0..counts.len()).step_by(V::WIDTH) {
            marks.any ^= V::load(&counts[lane..]).same(V::splat(0)) << lane;
        }
        Survey { is_suspect: least.same(V::splat(1)).count_ones() < V::WIDTH as u32, newlines }
    }
}

/// Of the first [`STEP`] positions of `text`, those that pass and those of LFs. Unless all are
/// ASCII without ESC, a lane of `least` falls below one.
///
/// # Safety
///
/// The CPU must have the instructions of `V`.
#[inline(always)]
unsafe fn step<V: Lanes>(
    probes: &[Probe],
    tables: &[V::Table; PROBES],
    text: &[u8],
    least: &mut V,
) -> [u64; 2] {
    let (mut refused, mut ends) = (0, 0);
    for lane in (0..STEP / V::WIDTH).map(|part| part * V::WIDTH) {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let (bytes, mut refusals) = (V::load(&text[lane..]), V::splat(0));
            for (&probe, table) in probes.iter().zip(tables) {
                refusals = refusals.or(hash::<V>(probe, &text[lane..]).look_up(table));
            }
            refused |= refusals.same(V::splat(!0)) << lane;
            ends |= bytes.same(V::splat(b'\n')) << lane;
            // XOR makes ESC zero and leaves other ASCII positive.
            *least = least.min_signed(bytes.xor(V::splat(ESC)));
        }
    }
    [!refused, ends]
}

/// [`Probe::hash`] of a vector of windows.
///
/// # Safety
///
/// The CPU must have the instructions of `V`.
#[inline(always)]
unsafe fn hash<V: Lanes>(probe: Probe, text: &[u8]) -> V {
    let [a, b] = probe.offsets();
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        let (a, b) = (V::load(&text[a..]), V::load(&text[b..]));
        match probe {
            Probe::Byte(_) => a,
            Probe::Quarter(_) => a.mean(V::splat(0)).mean(V::splat(0)),
            Probe::Pair { .. } => a.add(a).add(a.add(a)).xor(b.and(V::splat(!CASE))),
            Probe::Mean(..) => a.mean(b),
        }
    }
}
