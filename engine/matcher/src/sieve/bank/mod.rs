//! The sieve for up to a few hundred needles: the vector filter, and a closer look at what passes.

mod layout;

use std::ops::Range;

use super::{Numbered, Window, ones};
use crate::kernel::{Depth, Marks, SWEEP, Survey, Tables, Vector};
use crate::model::Model;
use crate::needle::{Unit, word_at};

/// How many of the bytes that the second stage looks at come before the window.
const BEFORE: usize = 2;
/// The second stage tells this many groups of needles apart.
const GROUPS: usize = u64::BITS as usize;
/// How many positions that passed both stages are reported together.
const HELD: usize = 32;

#[derive(Debug)]
pub(crate) struct Bank {
    vector: Vector,
    tables: Tables,
    /// For each of eight bytes around a window, the groups that admit each value.
    admitting: [[u64; 256]; 8],
    /// Group `g` has those at `g`, `g + GROUPS` and so on.
    windows: Vec<Window>,
}

impl Bank {
    pub(super) fn new(needles: &[Numbered], model: &Model, mut vector: Vector) -> Bank {
        if needles.len() <= layout::BUCKETS {
            vector.mode.depth = Depth::Half;
        }
        let (tables, offsets) = layout::choose(needles, model, &vector);
        let (mut admitting, mut windows) = ([[0; 256]; 8], Vec::new());
        for (member, (&(needle, units), offset)) in needles.iter().zip(offsets).enumerate() {
            for (i, values) in admitting.iter_mut().enumerate() {
                let unit = (offset + i).checked_sub(BEFORE).and_then(|at| units.get(at));
                for byte in unit.unwrap_or(&Unit::ANY).bytes() {
                    values[byte as usize] |= 1 << (member % GROUPS);
                }
            }
            windows.push(Window { needle, offset: offset as u32 });
        }
        Bank { vector, tables, admitting, windows }
    }

    #[inline]
    pub fn search(
        &self,
        text: &[u8],
        range: Range<usize>,
        mut report: impl FnMut(usize, Window),
    ) -> (usize, Survey) {
        let (mut marks, mut passed, mut survey) = (Marks::NONE, 0, Survey::default());
        // No CPU can predict which positions some group admits, so they are gathered without a branch.
        let (mut held, mut count) = ([(0, 0); HELD], 0);
        let mut release = |held: &[(usize, u64)]| {
            for &(at, groups) in held {
                for group in ones(groups) {
                    let windows = self.windows[group..].iter().step_by(GROUPS);
                    windows.for_each(|&window| report(at, window));
                }
            }
        };
        for start in range.clone().step_by(SWEEP) {
            let len = SWEEP.min(range.end - start);
            survey += self.vector.filter(&self.tables, &text[start..], len, &mut marks);
            while let Some(at) = marks.pop().map(|at| start + at) {
                let groups = self.groups_at(text, at);
                held[count] = (at, groups);
                (passed, count) = (passed + 1, count + usize::from(groups != 0));
                if count == held.len() {
                    release(&held[..std::mem::take(&mut count)]);
                }
            }
        }
        release(&held[..count]);
        (passed, survey)
    }

    #[inline(always)]
    fn groups_at(&self, text: &[u8], at: usize) -> u64 {
        let admitting = |bytes: &[u8; 8]| {
            self.admitting.iter().zip(bytes).fold(!0, |all, (values, &b)| all & values[b as usize])
        };
        match text.get(at.wrapping_sub(BEFORE)..).and_then(<[u8]>::first_chunk) {
            Some(bytes) => admitting(bytes),
            None => {
                let word = word_at(text, at.saturating_sub(BEFORE));
                admitting(&(word << (8 * BEFORE.saturating_sub(at))).to_le_bytes())
            }
        }
    }
}
