//! Chooses for each needle of a bank a window and a bucket, so that few positions pass.

use std::array;

use crate::kernel::{PROBES, Probe, SLOTS, Tables, Vector};
use crate::model::Model;
use crate::needle::Unit;
use crate::sieve::{Numbered, ones};

pub(super) const BUCKETS: usize = 8;
/// How many of a needle's rarest windows are tried.
const CHOICES: usize = 12;
/// Each round after the first places every needle again, now knowing of all the others.
const ROUNDS: usize = 3;

/// A share of positions for each bucket. All are weighed at once, in a vector.
type Rates = [f32; BUCKETS];

/// One way to look for a needle.
struct Choice {
    offset: usize,
    /// The share of positions at which the window itself occurs.
    rate: f32,
    slots: [u128; PROBES],
}

/// The slots that each bucket takes up in one probe's table.
struct Table {
    /// The share of positions that fall in each slot.
    rates: [f32; SLOTS],
    users: [[u16; BUCKETS]; SLOTS],
    /// The rate of each slot, or zero where the bucket has it already.
    prices: [Rates; SLOTS],
    /// The share of positions that fall in a slot with users.
    taken: Rates,
    every_slot: u128,
}

impl Table {
    fn new(rates: [f32; SLOTS], slots: usize) -> Table {
        let (users, prices) = ([[0; BUCKETS]; SLOTS], rates.map(|rate| [rate; BUCKETS]));
        let every_slot = u128::MAX >> (SLOTS - slots);
        Table { rates, users, prices, taken: [0.0; BUCKETS], every_slot }
    }

    /// What each bucket would have taken with `slots` too.
    #[inline]
    fn with(&self, slots: u128) -> Rates {
        if slots == self.every_slot {
            return [1.0; BUCKETS];
        }
        each(slots).fold(self.taken, |sum, slot| array::from_fn(|b| sum[b] + self.prices[slot][b]))
    }

    fn change(&mut self, bucket: usize, slots: u128, users: i16) {
        for slot in each(slots) {
            let count = &mut self.users[slot][bucket];
            *count = count.strict_add_signed(users);
            let price = if *count == 0 { self.rates[slot] } else { 0.0 };
            self.taken[bucket] += std::mem::replace(&mut self.prices[slot][bucket], price) - price;
        }
    }

    fn refusals(&self) -> [u8; SLOTS] {
        self.users.map(|users| users.iter().fold(0, |bits, &n| bits << 1 | u8::from(n == 0)))
    }
}

fn each(slots: u128) -> impl Iterator<Item = usize> {
    ones(slots as u64).chain(ones((slots >> 64) as u64).map(|slot| slot + 64))
}

/// The filter's tables, and the offset of each needle's window.
pub(super) fn choose(needles: &[Numbered], model: &Model, vector: &Vector) -> (Tables, Vec<usize>) {
    let choices: Vec<_> = needles.iter().map(|(_, units)| choices(units, model, vector)).collect();
    // Needles with the least choice go first, and the others fit in around them.
    let mut order: Vec<_> = (0..needles.len()).collect();
    order.sort_by_key(|&needle| needles[needle].1.len());

    let table = |probe| Table::new(model.slot_rates(probe, vector.slots), vector.slots);
    let mut tables: Vec<_> = (0..vector.probes().len()).map(table).collect();
    let change = |tables: &mut [Table], (bucket, choice): (usize, &Choice), users| {
        tables.iter_mut().zip(choice.slots).for_each(|(it, slots)| it.change(bucket, slots, users));
    };
    let mut placed = vec![None; needles.len()];
    for &needle in order.iter().cycle().take(ROUNDS * order.len()) {
        placed[needle].into_iter().for_each(|place| change(&mut tables, place, -1));
        let place = cheapest(&tables, &choices[needle]);
        change(&mut tables, place, 1);
        placed[needle] = Some(place);
    }
    let refusals = array::from_fn(|probe| tables.get(probe).map_or([0; SLOTS], Table::refusals));
    (refusals, placed.iter().flatten().map(|(_, choice)| choice.offset).collect())
}

/// The bucket and window that let the fewest more positions pass: by chance, and where it occurs.
fn cheapest<'a>(tables: &[Table], choices: &'a [Choice]) -> (usize, &'a Choice) {
    let passing = |slots: &[u128]| {
        let rates = tables.iter().zip(slots).map(|(table, &slots)| table.with(slots));
        rates.fold([1.0; BUCKETS], |all, rates| array::from_fn(|b| all[b] * rates[b]))
    };
    let before = passing(&[0; PROBES]);
    let mut best = (f32::INFINITY, 0, &choices[0]);
    for choice in choices {
        for (bucket, after) in passing(&choice.slots).into_iter().enumerate() {
            let cost = after - before[bucket] + choice.rate;
            if cost < best.0 {
                best = (cost, bucket, choice);
            }
        }
    }
    (best.1, best.2)
}

fn choices(units: &[Unit], model: &Model, vector: &Vector) -> Vec<Choice> {
    // A window may run past the end of a short needle, to put its rarest byte first.
    let len = vector.window();
    let offsets = if units.len() < len { units.len() } else { units.len() - len + 1 };
    let window = |offset: usize| &units[offset..units.len().min(offset + len)];
    let mut rated: Vec<_> = (0..offsets).map(|at| (model.rate(window(at)), at)).collect();
    rated.sort_unstable_by_key(|&(rate, offset)| (rate.to_bits(), offset));
    let choice = |&(rate, offset): &(f32, usize)| {
        let slots = |probe: &Probe| probe.slots(window(offset), vector.slots);
        Choice {
            offset,
            rate,
            slots: array::from_fn(|at| vector.probes().get(at).map_or(0, slots)),
        }
    };
    rated.iter().take(CHOICES).map(choice).collect()
}
