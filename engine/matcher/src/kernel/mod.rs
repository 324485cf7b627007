//! The vector loops, and the choice among the instructions that they are compiled for.
#![allow(unsafe_code, reason = "vector instructions have no safe form that can be generic")]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod bloom;
#[cfg(target_arch = "aarch64")]
mod neon;
mod probe;
mod sweep;

use std::fmt;
use std::str::FromStr;

pub(crate) use bloom::{Bloom, Keys};
pub(crate) use probe::{PROBES, Probe, SLOTS, WINDOW};
use sweep::Mode;
pub(crate) use sweep::{Depth, Marks, SWEEP, Survey, Tables};

/// The instructions with which a matcher searches. Only those of this CPU can be named.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    name: &'static str,
    pub(crate) vector: Option<Vector>,
}

/// The loops, compiled for instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vector {
    probes: &'static [Probe],
    pub mode: Mode,
    pub slots: usize,
    /// The most needles that the tables hold well.
    pub capacity: usize,
    sweep: unsafe fn(Mode, &Tables, &[u8], usize, &mut Marks) -> Survey,
    probe: unsafe fn(&Bloom, &[u8]) -> u64,
}

impl Vector {
    /// The probes that the filter asks.
    pub fn probes(&self) -> &'static [Probe] {
        self.mode.depth.of(self.probes)
    }

    /// The bytes that the filter looks at for one position.
    pub fn window(&self) -> usize {
        1 + self.probes().iter().flat_map(|probe| probe.offsets()).fold(0, usize::max)
    }

    /// Surveys the first `len` bytes of `text`, at most [`SWEEP`], and marks those that pass.
    pub fn filter(&self, tables: &Tables, text: &[u8], len: usize, marks: &mut Marks) -> Survey {
        // SAFETY: a `Vector` is made only after its instructions were detected.
        unsafe { (self.sweep)(self.mode, tables, text, len, marks) }
    }
}

impl Kernel {
    /// The kernels that this CPU can run, fastest first.
    pub fn available() -> Vec<Kernel> {
        let vectors: &[(_, Option<Vector>)] = &[
            #[cfg(target_arch = "x86_64")]
            ("avx512", avx512::detect()),
            #[cfg(target_arch = "x86_64")]
            ("avx2", avx2::detect()),
            #[cfg(target_arch = "aarch64")]
            ("neon", neon::detect()),
        ];
        let detected = vectors.iter().filter(|(_, vector)| vector.is_some());
        let kernels = detected.chain(&[("portable", None)]);
        kernels.map(|&(name, vector)| Kernel { name, vector }).collect()
    }

    /// The same for a matcher whose lines will seldom be numbered. It searches a little faster, and
    /// [`Found::newlines_before`](crate::Found::newlines_before) has to read the text again.
    pub fn without_numbering(mut self) -> Kernel {
        self.vector.iter_mut().for_each(|vector| vector.mode.counts_lines = false);
        self
    }

    pub(crate) fn counts_lines(&self) -> bool {
        self.vector.is_none_or(|vector| vector.mode.counts_lines)
    }

    /// Runs [`Bloom::probe`] with this kernel's instructions.
    pub(crate) fn probe(&self, bloom: &Bloom, text: &[u8]) -> u64 {
        let probe = self.vector.map_or(Bloom::probe::<u32> as _, |vector| vector.probe);
        // SAFETY: a `Vector` is made only after its instructions were detected.
        unsafe { probe(bloom, text) }
    }

    /// Surveys the first `len` bytes of `text`.
    pub(crate) fn survey(&self, text: &[u8], len: usize) -> Survey {
        let Some(mut vector) = self.vector else { return Survey::portably(&text[..len]) };
        vector.mode.depth = Depth::None;
        let (mut survey, mut marks) = (Survey::default(), Marks::NONE);
        for start in (0..len).step_by(SWEEP) {
            survey +=
                vector.filter(&[[0; _]; _], &text[start..], SWEEP.min(len - start), &mut marks);
        }
        survey
    }
}

impl Default for Kernel {
    /// The fastest kernel of this CPU.
    fn default() -> Kernel {
        Kernel::available()[0]
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// The name of a kernel that does not exist, or that this CPU cannot run.
#[derive(Debug, thiserror::Error)]
#[error("this CPU has only these kernels: {}", .0.join(", "))]
pub struct UnknownKernel(Vec<&'static str>);

impl FromStr for Kernel {
    type Err = UnknownKernel;

    fn from_str(name: &str) -> Result<Kernel, UnknownKernel> {
        let kernels = Kernel::available();
        let named = kernels.iter().find(|kernel| kernel.name.eq_ignore_ascii_case(name));
        named.copied().ok_or_else(|| UnknownKernel(kernels.iter().map(|k| k.name).collect()))
    }
}

/// Writes methods that are little more than an intrinsic each.
macro_rules! lanes {
    ($(fn $name:ident($($argument:tt)*) $(-> $output:ty)? $body:block)*) => {$(
        #[inline(always)]
        unsafe fn $name($($argument)*) $(-> $output)? {
            // SAFETY: the caller vouches for the instructions, and for what a method's docs ask.
            unsafe { $body }
        }
    )*};
}

/// Writes `detect`, which compiles the loops for its types of vector and offers them if they can run.
macro_rules! detect {
    ($lanes:ty, $words:ty, slots = $slots:literal, capacity = $capacity:literal, $detected:ident, $($feature:tt),+) => {
        pub(super) fn detect() -> Option<super::Vector> {
            use super::sweep::{Depth, Marks, Mode, Survey, Tables};
            $(#[target_feature(enable = $feature)])+
            fn sweep(mode: Mode, tables: &Tables, text: &[u8], len: usize, marks: &mut Marks) -> Survey {
                // SAFETY: this function has the instructions enabled.
                unsafe { super::sweep::sweep::<$lanes>(mode, tables, text, len, marks) }
            }
            $(#[target_feature(enable = $feature)])+
            fn probe(bloom: &super::Bloom, text: &[u8]) -> u64 {
                // SAFETY: this function has the instructions enabled.
                unsafe { bloom.probe::<$words>(text) }
            }
            let (probes, slots, capacity) = (<$lanes>::PROBES, $slots, $capacity);
            let mode = Mode { depth: Depth::Full, counts_lines: true };
            let vector = super::Vector { probes, mode, slots, capacity, sweep, probe };
            ($(std::arch::$detected!($feature))&&+).then_some(vector)
        }
    };
}

use {detect, lanes};
