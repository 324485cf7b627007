//! The lines on which a plugin was given hits, against which its evidence is checked.

use std::collections::HashMap;
use std::mem;

/// The words that are kept besides each file's first, which come to 1 MiB.
const MAX_WORDS: usize = 1 << 16;

/// A sparse bitmap for each file. When they fill up, each bit comes to stand for twice as many
/// lines. So a hit is never forgotten, and at worst a line near one passes for it.
#[derive(Default)]
pub(crate) struct Seen {
    numbers: HashMap<String, usize>,
    files: Vec<Bitmap>,
    current: usize,
    /// A bit stands for two to the power of this many lines.
    scale: u32,
    /// Counted as for `MAX_WORDS`.
    words: usize,
}

impl Seen {
    /// Sets the file of the lines that follow.
    pub fn enter(&mut self, path: &str) {
        self.current = *self.numbers.entry(path.to_owned()).or_insert_with(|| {
            self.files.push(Bitmap::default());
            self.files.len() - 1
        });
    }

    pub fn insert(&mut self, line: u64) {
        let file = &mut self.files[self.current];
        let before = file.later_words();
        file.insert(line >> self.scale);
        self.words += file.later_words() - before;
        while self.words > MAX_WORDS {
            self.scale += 1;
            self.files.iter_mut().for_each(Bitmap::halve);
            self.words = self.files.iter().map(Bitmap::later_words).sum();
        }
    }

    pub fn contains(&self, path: &str, line: u64) -> bool {
        self.numbers.get(path).is_some_and(|&file| self.files[file].contains(line >> self.scale))
    }
}

/// Sorted pairs of a number divided by 64, and a bit for each remainder.
#[derive(Default)]
struct Bitmap(Vec<(u64, u64)>);

impl Bitmap {
    fn insert(&mut self, number: u64) {
        let (word, bit) = split(number);
        match self.0.last_mut() {
            Some((last, bits)) if *last == word => *bits |= bit,
            _ => match self.find(word) {
                Ok(at) => self.0[at].1 |= bit,
                Err(at) => self.0.insert(at, (word, bit)),
            },
        }
    }

    fn contains(&self, number: u64) -> bool {
        let (word, bit) = split(number);
        self.find(word).is_ok_and(|at| self.0[at].1 & bit != 0)
    }

    fn find(&self, word: u64) -> Result<usize, usize> {
        self.0.binary_search_by_key(&word, |&(word, _)| word)
    }

    /// Replaces each number by its half.
    fn halve(&mut self) {
        for (word, mut bits) in mem::take(&mut self.0) {
            while bits != 0 {
                self.insert((word * 64 + u64::from(bits.trailing_zeros())) / 2);
                bits &= bits - 1;
            }
        }
    }

    /// No halving frees the first.
    fn later_words(&self) -> usize {
        self.0.len().saturating_sub(1)
    }
}

fn split(number: u64) -> (u64, u64) {
    (number / 64, 1 << (number % 64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_exactly_the_lines_given_in_any_order() {
        let given = [("a", 63), ("a", 64), ("b", 5), ("a", 200), ("a", 1), ("a", 130), ("a", 131)];
        let mut seen = Seen::default();
        for (path, line) in given {
            seen.enter(path);
            seen.insert(line);
        }
        for path in ["a", "b", "c"] {
            for line in 0..300 {
                assert_eq!(seen.contains(path, line), given.contains(&(path, line)));
            }
        }
    }

    #[test]
    fn millions_of_scattered_hits_take_bounded_room_and_none_is_forgotten() {
        let lines = || (0..1_000_000).map(|hit| hit * 1009);
        let mut seen = Seen::default();
        for path in ["a", "b"] {
            seen.enter(path);
            lines().for_each(|line| seen.insert(line));
        }
        let room: usize = seen.files.iter().map(|file| file.0.capacity()).sum();
        assert!(room <= 2 * MAX_WORDS, "{room}");
        assert!(lines().step_by(7).all(|it| seen.contains("a", it) && seen.contains("b", it)));
        assert!(!seen.contains("a", 1_010_000_000) && !seen.contains("c", 1009));
    }
}
