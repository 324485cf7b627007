//! Ways to find the places where a needle may be.
//!
//! A sieve looks for a window of a few bytes in each of its needles. It may report a place where
//! the needle is not, and never misses one where it is.

mod automaton;
mod bank;
mod strided;

use std::ops::Range;

use crate::kernel::{Kernel, Keys, Survey};
use crate::model::Model;
use crate::needle::Unit;
use automaton::Automaton;
use bank::Bank;
use strided::Strided;

/// A needle, with the number under which a sieve reports it.
pub(crate) type Numbered<'a> = (u32, &'a [Unit]);

/// Which needle a window is from, and how far into it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Window {
    pub needle: u32,
    pub offset: u32,
}

#[derive(Debug)]
pub(crate) enum Sieve {
    Bank(Box<Bank>),
    Strided(Strided),
    Automaton(Automaton),
}

impl Sieve {
    /// Deals `needles` out to as few sieves as search them well.
    ///
    /// The vector filter is the fastest, but passes more the fuller it is. A hashed sieve costs
    /// the same for any number of needles, so it relieves the filter of those that it can take.
    pub fn deal(mut needles: Vec<Numbered>, model: &Model, kernel: Kernel) -> Vec<Sieve> {
        let roomy = kernel.vector.map_or(0, |vector| vector.capacity);
        let mut sieves = Vec::new();
        // Long keys halve the work, unless they leave so many needles that others are asked too.
        let left = || needles.iter().filter(|(_, units)| !strided::fits(units, Keys::Long)).count();
        let keys = if needles.len() > roomy && left() <= roomy { Keys::Long } else { Keys::Medium };
        for (keys, crowded) in [(keys, roomy), (Keys::Short, 2 * roomy)] {
            if needles.len() > crowded {
                sieves.extend(Strided::take(&mut needles, keys, model, kernel).map(Sieve::Strided));
            }
        }
        match kernel.vector {
            _ if needles.is_empty() => {}
            Some(vector) => {
                let each = needles.len().div_ceil(needles.len().div_ceil(vector.capacity));
                let banks = needles.chunks(each).map(|part| Bank::new(part, model, vector));
                sieves.extend(banks.map(|bank| Sieve::Bank(Box::new(bank))));
            }
            None => sieves.push(Sieve::Automaton(Automaton::new(&needles))),
        }
        sieves
    }

    /// Reports each window that may start in `range`, and returns how many positions passed the
    /// first stage. A sieve that reads every byte also surveys the range.
    #[inline]
    pub fn search(
        &self,
        text: &[u8],
        range: Range<usize>,
        report: impl FnMut(usize, Window),
    ) -> (usize, Option<Survey>) {
        match self {
            Sieve::Bank(sieve) => {
                let (passed, survey) = sieve.search(text, range, report);
                (passed, Some(survey))
            }
            Sieve::Strided(sieve) => (sieve.search(text, range, report), None),
            Sieve::Automaton(sieve) => (sieve.search(text, range, report), None),
        }
    }
}

/// The places of the bits that are set, lowest first.
#[inline]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
