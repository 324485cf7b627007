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
pub(crate) use sweep::{Marks, STEP, SWEEP, Survey, Tables};

/// The instructions with which a matcher searches. Only those of this CPU can be named.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    name: &'static str,
    pub(crate) vector: Option<Vector>,
}

/// The loops, compiled for instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vector {
    pub probes: &'static [Probe],
    pub slots: usize,
    /// The most needles that the tables hold well.
    pub capacity: usize,
    survey: unsafe fn(&[u8], usize) -> Survey,
    filter: Filter,
    light_filter: Filter,
    probe: unsafe fn(&Bloom, &[u8]) -> u64,
}

type Filter = unsafe fn(&Tables, &[u8], usize, &mut Marks) -> Survey;

impl Vector {
    /// The same with fewer probes, for a handful of needles.
    pub fn light(self) -> Vector {
        Vector { probes: probe::first_half(self.probes), filter: self.light_filter, ..self }
    }

    /// The bytes that the filter looks at for one position.
    pub fn window(&self) -> usize {
        1 + self.probes.iter().flat_map(|probe| probe.offsets()).fold(0, usize::max)
    }

    /// Surveys the first `len` bytes of `text`, at most [`SWEEP`], and marks those that pass.
    pub fn filter(&self, tables: &Tables, text: &[u8], len: usize, marks: &mut Marks) -> Survey {
        // SAFETY: a `Vector` is made only after its instructions were detected.
        unsafe { (self.filter)(tables, text, len, marks) }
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

    /// Runs [`Bloom::probe`] with this kernel's instructions.
    pub(crate) fn probe(&self, bloom: &Bloom, text: &[u8]) -> u64 {
        let probe = self.vector.map_or(Bloom::probe::<u32> as _, |vector| vector.probe);
        // SAFETY: a `Vector` is made only after its instructions were detected.
        unsafe { probe(bloom, text) }
    }

    /// Surveys the first `len` bytes of `text`.
    pub(crate) fn survey(&self, text: &[u8], len: usize) -> Survey {
        let Some(vector) = self.vector else { return Survey::portably(&text[..len]) };
        let mut survey = Survey::default();
        for start in (0..len).step_by(SWEEP) {
            // SAFETY: a `Vector` is made only after its instructions were detected.
            survey += unsafe { (vector.survey)(&text[start..], SWEEP.min(len - start)) };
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
            use super::sweep::{Marks, Survey, Tables, sweep};
            $(#[target_feature(enable = $feature)])+
            fn survey(text: &[u8], len: usize) -> Survey {
                let mut marks = Marks::NONE;
                // SAFETY: this function has the instructions enabled.
                unsafe { sweep::<$lanes>(&[], &[[0; SLOTS]; _], text, len, &mut marks) }
            }
            $(#[target_feature(enable = $feature)])+
            fn filter<const LIGHT: bool>(
                tables: &Tables,
                text: &[u8],
                len: usize,
                marks: &mut Marks,
            ) -> Survey {
                let probes = if LIGHT { probe::first_half(<$lanes>::PROBES) } else { <$lanes>::PROBES };
                // SAFETY: this function has the instructions enabled.
                unsafe { sweep::<$lanes>(probes, tables, text, len, marks) }
            }
            $(#[target_feature(enable = $feature)])+
            fn probe(bloom: &super::Bloom, text: &[u8]) -> u64 {
                // SAFETY: this function has the instructions enabled.
                unsafe { bloom.probe::<$words>(text) }
            }
            let (probes, slots, capacity) = (<$lanes>::PROBES, $slots, $capacity);
            let (filter, light_filter) = (filter::<false>, filter::<true>);
            let vector = super::Vector { probes, slots, capacity, survey, filter, light_filter, probe };
            ($(std::arch::$detected!($feature))&&+).then_some(vector)
        }
    };
}

use {detect, lanes};
