//! Estimates how often a string occurs in the log.

use crate::kernel::{Kernel, PROBES, Probe, SLOTS, WINDOW};
use crate::needle::{CASE, Unit};

/// The lengths of the strings that are counted.
const LENGTHS: [usize; 3] = [16, 8, 4];
/// The bytes of a needle that every kernel's filter sees.
const SEEN: usize = 5;

/// A needle whose rarest few bytes pass more positions than this is no better than a DFA.
const SELECTIVE: f32 = 0.012;

/// A rough share of each byte in logs, for when there is nothing else to go by.
const SHARE: [f32; 256] = {
    let mut share = [0.0005; 256];
    let mut byte = 0;
    while byte < 128 {
        share[byte] = match byte as u8 {
            b' ' => 0.1,
            b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' => 0.04,
            b'j' | b'q' | b'x' | b'z' => 0.002,
            b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b'/' | b':' | b'"' => 0.014,
            b'!'..=b'~' => 0.002,
            _ => 0.0005,
        };
        byte += 1;
    }
    share
};

/// A guess at the share of positions where `units` occur. Text is far from random, so the rarest
/// unit tells most of it, and each other one at best halves that.
pub(crate) fn guess(units: &[Unit]) -> f32 {
    let share = |unit: &Unit| unit.bytes().map(|byte| SHARE[byte as usize]).sum::<f32>().min(1.0);
    let (rarest, others) =
        units.iter().take(64).map(share).fold((1.0, 1.0), |(rarest, others), share| {
            (share.min(rarest), others * share.max(rarest).clamp(0.5, 1.0))
        });
    rarest * others
}

/// Whether a sieve can rule out most positions by a few bytes of `needle`.
pub(crate) fn is_selective(needle: &[Unit]) -> bool {
    needle.windows(needle.len().min(SEEN)).any(|window| guess(window) < SELECTIVE)
}

/// The folded bytes of the `len` units at each offset of `needle`, where all of those are plain.
pub(crate) fn grams(needle: &[Unit], len: usize) -> impl Iterator<Item = Option<u128>> {
    let rolling = needle.iter().scan((0, 0), move |(gram, plain), unit| {
        *gram = *gram >> 8 | u128::from(unit.value | CASE) << (8 * (len - 1));
        *plain = if unit.is_plain() { *plain + 1 } else { 0 };
        Some((*plain >= len).then_some(*gram))
    });
    rolling.skip(len - 1)
}

/// Mixes a gram so that the top bits depend on all of it.
#[inline(always)]
const fn hash(gram: u128) -> u64 {
    let high = ((gram >> 64) as u64).wrapping_mul(0xc2b2_ae3d_27d4_eb4f);
    (gram as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(high)
}

/// Counts of the short strings in a sample, ignoring case.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    grams: Vec<u16>,
    shift: u32,
    probes: &'static [Probe],
    slots: [[u32; SLOTS]; PROBES],
    total: u32,
}

impl Model {
    /// A model of the needles' own text: what many signatures say, logs say often.
    pub fn of<'a>(needles: impl Iterator<Item = &'a [Unit]>, kernel: Kernel) -> Model {
        let text: Vec<u8> = needles.flatten().map(|unit| unit.value).collect();
        let size = (text.len() * 4).next_power_of_two().clamp(1 << 16, 1 << 21);
        let shift = u64::BITS - size.ilog2();
        let probes = kernel.vector.map_or(&[][..], |vector| vector.probes());
        let mut model =
            Model { grams: vec![0; size], shift, probes, slots: [[1; SLOTS]; _], total: 1 << 12 };
        model.learn(&text);
        model
    }

    pub fn learn(&mut self, sample: &[u8]) {
        for &bytes in sample.array_windows() {
            let gram = u128::from_le_bytes(bytes) | u128::from_le_bytes([CASE; _]);
            for gram in LENGTHS.map(|len| gram & u128::MAX >> (128 - 8 * len)) {
                let count = &mut self.grams[(hash(gram) >> self.shift) as usize];
                *count = count.saturating_add(1);
            }
        }
        // Slots are so few that a part of the sample tells their rates.
        for (probe, counts) in self.probes.iter().zip(&mut self.slots) {
            let [a, b] = probe.offsets();
            for window in sample.as_chunks::<WINDOW>().0 {
                counts[usize::from(probe.hash(window[a], window[b])) % SLOTS] += 1;
            }
        }
        self.total += sample.len() as u32;
    }

    /// Halves the weight of all that was learnt, so that the model follows the log.
    pub fn fade(&mut self) {
        self.grams.iter_mut().for_each(|count| *count -= *count / 2);
        self.slots.iter_mut().flatten().for_each(|count| *count -= *count / 2);
        self.total /= 2;
    }

    /// The share of positions at which a gram of one of the [`LENGTHS`] occurs.
    #[inline]
    pub fn gram_rate(&self, gram: u128) -> f32 {
        f32::from(self.grams[(hash(gram) >> self.shift) as usize]) / self.total as f32
    }

    /// The share of positions at which one of the vector filter's probes gives each of `slots`.
    pub fn slot_rates(&self, probe: usize, slots: usize) -> [f32; SLOTS] {
        let (counts, mut rates) = (&self.slots[probe], [0.0; SLOTS]);
        let total = counts.iter().sum::<u32>() as f32;
        counts.iter().enumerate().for_each(|(slot, &n)| rates[slot % slots] += n as f32 / total);
        rates
    }

    /// The share of positions at which `units` occur.
    pub fn rate(&self, units: &[Unit]) -> f32 {
        let rate = |gram: Option<_>| Some(self.gram_rate(gram?));
        let rarest = |len| grams(units, len).filter_map(rate).reduce(f32::min);
        let rarest = LENGTHS.into_iter().filter(|&len| len <= units.len()).find_map(rarest);
        // Of two strings that the sample lacks, the longer is the safer choice.
        rarest
            .map_or_else(|| guess(units), |rarest| rarest * (1.0 + 8.0 / units.len() as f32) / 2.0)
    }
}
