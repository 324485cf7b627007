//! Which lines a finding or a cluster stands on, so that two names for one line are not taken for
//! two things that occur together.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

/// Evidence and clues are cut at different lengths, both longer than this.
const COMPARED: usize = 300;

/// Stands for the start of a line. Its text counts and not its place, as logs quote each other.
pub(crate) fn hash(text: &str) -> u32 {
    let line = text.trim_start().as_bytes();
    FixedState::default().hash_one(line[..line.len().min(COMPARED)].trim_ascii_end()) as u32
}

/// Runs, each with the hash of a line, in order of run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lines(pub Vec<(u32, u32)>);

impl Lines {
    /// Whether both have some line in the run `at`.
    pub fn meet(&self, other: &Lines, at: u32) -> bool {
        self.of(at).any(|own| other.of(at).any(|line| line == own))
    }

    fn of(&self, at: u32) -> impl Iterator<Item = u32> {
        let later = &self.0[self.0.partition_point(|&(run, _)| run < at)..];
        later.iter().take_while(move |&&(run, _)| run == at).map(|&(_, line)| line)
    }
}
