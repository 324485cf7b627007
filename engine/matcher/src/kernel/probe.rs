//! What the vector filter asks about each position.

use crate::needle::{CASE, Unit};

/// The most bytes that any kernel looks at for one position.
pub(crate) const WINDOW: usize = 8;
/// The most slots that any kernel tells apart.
pub(crate) const SLOTS: usize = 128;
/// The most probes that any kernel has.
pub(crate) const PROBES: usize = 10;

/// A hash of the bytes at some offsets in the window. A kernel keeps as many of its low bits as its
/// tables have room for.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only AVX2 asks some of them"))]
pub(crate) enum Probe {
    /// One byte as it is.
    Byte(usize),
    /// A quarter of one byte, which brings its case into the low four bits.
    Quarter(usize),
    /// Two bytes, whatever their case.
    Pair { shifted: usize, plain: usize },
    /// The mean of two bytes. That takes one instruction, and ASCII stays ASCII.
    Mean(usize, usize),
}

/// For tables of 64 slots or more, where pairs tell most. The single byte serves needles that are
/// too short for several pairs, and those whose capital letter is what makes them rare. Shifting
/// only odd bytes shares that work.
pub(super) const FEW: &[Probe] = &[
    Probe::Byte(0),
    Probe::Pair { shifted: 1, plain: 0 },
    Probe::Pair { shifted: 3, plain: 2 },
    Probe::Pair { shifted: 1, plain: 2 },
    Probe::Pair { shifted: 3, plain: 4 },
];

/// For tables of 16 slots. Each tells little, but twice as many probes cost half of what it would
/// to make large tables out of small ones.
#[cfg(target_arch = "x86_64")]
pub(super) const MANY: &[Probe] = &[
    Probe::Quarter(0),
    Probe::Byte(0),
    Probe::Byte(1),
    Probe::Byte(2),
    Probe::Byte(3),
    Probe::Byte(4),
    Probe::Mean(0, 1),
    Probe::Mean(1, 2),
    Probe::Mean(2, 3),
    Probe::Mean(3, 4),
];

impl Probe {
    /// The offsets of its two bytes, which may be the same.
    pub const fn offsets(self) -> [usize; 2] {
        match self {
            Probe::Byte(at) | Probe::Quarter(at) => [at, at],
            Probe::Pair { shifted: a, plain: b } | Probe::Mean(a, b) => [a, b],
        }
    }

    /// The hash of the bytes at its offsets.
    #[inline]
    pub fn hash(self, a: u8, b: u8) -> u8 {
        let mean = |a: u8, b: u8| (u16::from(a) + u16::from(b)).div_ceil(2) as u8;
        match self {
            Probe::Byte(_) => a,
            Probe::Quarter(_) => mean(mean(a, 0), 0),
            Probe::Pair { .. } => a << 2 ^ b & !CASE,
            Probe::Mean(..) => mean(a, b),
        }
    }

    /// A bit for each slot, out of `slots`, in which a window that starts with `units` can fall.
    pub fn slots(self, units: &[Unit], slots: usize) -> u128 {
        let [first, second] = self.offsets();
        let [a, b] = [first, second].map(|at| units.get(at).copied().unwrap_or(Unit::ANY));
        let open = a.mask.count_zeros() + if first == second { 0 } else { b.mask.count_zeros() };
        // So many pairs leave few slots out, if any.
        if open > 8 || b == Unit::ANY {
            return u128::MAX >> (SLOTS - slots);
        }
        let b = if first == second { Unit::byte(0) } else { b };
        let hashes = a.bytes().flat_map(|a| b.bytes().map(move |b| self.hash(a, b)));
        hashes.fold(0, |bits, hash| bits | 1 << (usize::from(hash) & (slots - 1)))
    }
}
