//! A table of bounded size that keeps the values that occur most.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{Count, Values};

/// Holds up to twice `KEEP` values. When full, it forgets all but the `KEEP` heaviest.
///
/// Most values never repeat, such as the names of pods, and hundreds of tables take turns. So
/// values lie in one string, where adding and forgetting them touches little memory.
#[derive(Default)]
pub(crate) struct Frequent<T, const KEEP: usize> {
    text: String,
    entries: Vec<Entry<T>>,
    /// Positions in `entries`.
    index: HashTable<u32>,
    hasher: RandomState,
    total: u64,
    /// How many values were forgotten. One that came back counts each time.
    pub forgotten: usize,
}

struct Entry<T> {
    value: Range<usize>,
    hash: u64,
    weight: u64,
    /// The table's total when this last grew, which makes ties fall the same way every time.
    touched: u64,
    data: T,
}

impl<T: Default, const KEEP: usize> Frequent<T, KEEP> {
    pub fn add(&mut self, value: &str, weight: u64, update: impl FnOnce(&mut T)) {
        if weight == 0 {
            return;
        }
        self.total += weight;
        let hash = self.hasher.hash_one(value);
        let is_it = |it: &Entry<T>| it.hash == hash && self.text[it.value.clone()] == *value;
        let known = self.index.find(hash, |&at| is_it(&self.entries[at as usize]));
        let at = known.map(|&at| at as usize).unwrap_or_else(|| {
            if self.entries.len() == 2 * KEEP {
                self.forget();
            }
            self.push(value, Entry { value: 0..0, hash, weight: 0, touched: 0, data: T::default() })
        });
        let entry = &mut self.entries[at];
        entry.weight += weight;
        entry.touched = self.total;
        update(&mut entry.data);
    }

    fn push(&mut self, value: &str, entry: Entry<T>) -> usize {
        let (at, start) = (self.entries.len(), self.text.len());
        self.text.push_str(value);
        self.index.insert_unique(entry.hash, at as u32, |&at| self.entries[at as usize].hash);
        self.entries.push(Entry { value: start..self.text.len(), ..entry });
        at
    }

    fn forget(&mut self) {
        self.entries.select_nth_unstable_by_key(KEEP, |it| Reverse((it.weight, it.touched)));
        self.entries.truncate(KEEP);
        let (kept, text) = (Vec::from_iter(self.entries.drain(..)), self.text.split_off(0));
        self.index.clear();
        kept.into_iter().for_each(|it| _ = self.push(&text[it.value.clone()], it));
        self.forgotten += KEEP;
    }

    /// The values with their weights and data, heaviest first.
    pub fn into_ranked(self) -> Vec<(String, u64, T)> {
        let entries = self.entries.into_iter();
        let mut ranked: Vec<(String, _, _)> =
            entries.map(|it| (self.text[it.value].into(), it.weight, it.data)).collect();
        ranked.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        ranked
    }
}

/// Counts values, to list the commonest.
#[derive(Default)]
pub(crate) struct Commonest(Frequent<(), 128>);

impl Commonest {
    const LISTED: usize = 10;

    pub fn add(&mut self, value: &str, times: u64) {
        self.0.add(value, times, |()| ());
    }

    pub fn add_nameless(&mut self, times: u64) {
        self.0.total += times;
    }

    pub fn finish(self) -> Values {
        let total = self.0.total;
        let ranked = self.0.into_ranked().into_iter().take(Self::LISTED);
        let values: Vec<_> = ranked.map(|(value, count, ())| Count { value, count }).collect();
        Values { left_out: total - values.iter().map(|it| it.count).sum::<u64>(), values }
    }
}
