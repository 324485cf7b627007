//! A table of bounded size that keeps the values that occur most.

use std::cmp::Reverse;
use std::collections::HashMap;

use foldhash::fast::RandomState;

use crate::{Count, Values};

/// Holds up to twice `KEEP` values. When full, it forgets all but the `KEEP` heaviest.
#[derive(Default)]
pub(crate) struct Frequent<T, const KEEP: usize> {
    entries: HashMap<String, Entry<T>, RandomState>,
    /// The memory of forgotten values. Those that never repeat, such as names of pods, are many.
    spare: Vec<String>,
    total: u64,
    /// How many values were forgotten. One that came back counts each time.
    pub forgotten: usize,
}

struct Entry<T> {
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
        if let Some(entry) = self.entries.get_mut(value) {
            entry.weight += weight;
            entry.touched = self.total;
            return update(&mut entry.data);
        }
        if self.entries.len() == 2 * KEEP {
            let mut ranks: Vec<_> =
                self.entries.values().map(|it| (it.weight, it.touched)).collect();
            let lightest = *ranks.select_nth_unstable(KEEP).1;
            let rare = self.entries.extract_if(|_, it| (it.weight, it.touched) < lightest);
            self.spare.extend(rare.map(|(value, _)| value));
            self.forgotten += KEEP;
        }
        let mut data = T::default();
        update(&mut data);
        let mut key = self.spare.pop().unwrap_or_default();
        value.clone_into(&mut key);
        self.entries.insert(key, Entry { weight, touched: self.total, data });
    }

    /// The values with their weights and data, heaviest first.
    pub fn into_ranked(self) -> Vec<(String, u64, T)> {
        let entries = self.entries.into_iter();
        let mut ranked: Vec<_> = entries.map(|(value, it)| (value, it.weight, it.data)).collect();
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
