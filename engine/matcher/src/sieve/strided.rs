//! The sieve for thousands of needles: a hash table that is asked at every few positions.
//!
//! A needle enters one key for each step of the stride, from neighbouring offsets. Wherever it
//! occurs, one of those starts at a position that is asked.

use std::ops::Range;

use super::{Numbered, Window, ones};
use crate::kernel::{Bloom, Kernel, Keys};
use crate::model::{Model, grams};
use crate::needle::Unit;

#[derive(Debug)]
pub(crate) struct Strided {
    kernel: Kernel,
    keys: Keys,
    bloom: Bloom,
    /// Where the entries for each word of `bloom` start.
    starts: Vec<u32>,
    /// Each key's digest, and where it is from.
    entries: Vec<(u32, Window)>,
}

/// Short keys are asked for everywhere, at four times the work, so that any four bytes will do.
fn stride(keys: Keys) -> usize {
    if keys == Keys::Short { 1 } else { keys.spacing() }
}

/// Whether a needle has enough plain units in a row.
pub(super) fn fits(units: &[Unit], keys: Keys) -> bool {
    units.split(|unit| !unit.is_plain()).any(|run| run.len() >= stride(keys) + keys.len() - 1)
}

impl Strided {
    /// Takes the needles that [`fits`] allows, if there are any.
    pub(super) fn take(
        needles: &mut Vec<Numbered>,
        keys: Keys,
        model: &Model,
        kernel: Kernel,
    ) -> Option<Strided> {
        let (mut found, mut rates, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
        needles.retain(|&(needle, units)| {
            let rate = |gram: Option<_>| gram.map_or(f32::INFINITY, |gram| model.gram_rate(gram));
            rates.clear();
            rates.extend(grams(units, keys.len()).map(rate));
            let runs = rates.windows(stride(keys)).map(|run| run.iter().sum::<f32>());
            let rarest = runs.enumerate().min_by_key(|(_, rate)| rate.to_bits());
            let Some((first, _)) = rarest.filter(|(_, rate)| rate.is_finite()) else { return true };
            bytes.clear();
            bytes.extend(units[first..][..stride(keys) + keys.len() - 1].iter().map(|it| it.value));
            let digests = (0..).map_while(|step| keys.digest(&bytes[step..]));
            found.extend(digests.zip((first as u32..).map(|offset| Window { needle, offset })));
            false
        });
        if found.is_empty() {
            return None;
        }

        let mut bloom = Bloom::new(found.len(), keys);
        let mut starts = vec![0; bloom.words() + 1];
        for &(digest, _) in &found {
            bloom.insert(digest);
            starts[bloom.place(digest).0] += 1;
        }
        (0..bloom.words()).for_each(|word| starts[word + 1] += starts[word]);
        let mut entries = vec![Default::default(); found.len()];
        for entry in found {
            let start = &mut starts[bloom.place(entry.0).0];
            *start -= 1;
            entries[*start as usize] = entry;
        }
        Some(Strided { kernel, keys, bloom, starts, entries })
    }

    pub fn search(
        &self,
        text: &[u8],
        range: Range<usize>,
        mut report: impl FnMut(usize, Window),
    ) -> usize {
        let (stride, spacing) = (stride(self.keys), self.keys.spacing());
        let mut passed = 0;
        let batches = (range.start.next_multiple_of(stride)..range.end).step_by(64 * spacing);
        for start in
            batches.flat_map(|start| (start..range.end.min(start + spacing)).step_by(stride))
        {
            let marks = self.kernel.probe(&self.bloom, &text[start..]);
            for at in ones(marks).map(|i| start + i * spacing).take_while(|&at| at < range.end) {
                let Some(digest) = self.keys.digest(&text[at..]) else { break };
                let word = self.bloom.place(digest).0;
                let entries =
                    &self.entries[self.starts[word] as usize..self.starts[word + 1] as usize];
                entries.iter().filter(|it| it.0 == digest).for_each(|it| report(at, it.1));
                passed += 1;
            }
        }
        passed
    }
}
