//! Decides whether a line matches.
//!
//! A lazy DFA is the fastest once it is warm, but costs a hundred lines' time to warm up, and
//! most patterns of a large set see fewer. So a pattern's first lines go to the backtracker.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::backtrack::{self, BoundedBacktracker};
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_automata::util::{look::Look, start};
use regex_automata::{Input, MatchKind};

use crate::line;
use crate::pattern::Pattern;

/// The most patterns that share a DFA. Its states can grow exponentially with their number.
pub(crate) const GROUP: usize = 32;
/// The memory past which a thread drops the states that it has built.
const MAX_MEMORY: usize = 48 << 20;
/// The memory for the states of one DFA. Hundreds of branches with `.*` need megabytes, and with
/// less they would be built again for every line.
pub(crate) const MAX_STATES: usize = 32 << 20;
/// The bytes that a thread gives the backtracker for one pattern.
const BACKTRACKED: usize = 4 << 10;

const NO_UNICODE_WORDS: &str = "the dialect has no Unicode word boundaries";
const NEVER_QUITS: &str = "the DFA has no quit bytes and no limit on clearing its cache";

/// One pattern that is run on its candidates, or a group that is run on every line.
#[derive(Debug)]
pub(crate) struct Confirmer {
    /// Its place in [`Caches`].
    id: usize,
    patterns: Vec<Pattern>,
    backtracker: OnceLock<BoundedBacktracker>,
    dfa: OnceLock<Box<DFA>>,
}

/// What a look at a part of a line shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sight {
    Match,
    /// If the line has a match, it has one that starts at this offset or later.
    NoneBefore(usize),
}

impl Sight {
    pub fn of(is_match: bool, line: &[u8]) -> Sight {
        if is_match { Sight::Match } else { Sight::NoneBefore(line.len()) }
    }
}

/// The states that one thread has built of each DFA.
#[derive(Debug)]
pub(crate) struct Caches {
    caches: Vec<Option<Box<Cache>>>,
    memory: usize,
    /// The bytes that each confirmer has been asked about.
    seen: Vec<usize>,
    /// Shared by all backtrackers, as it keeps nothing between lines.
    visited: Option<backtrack::Cache>,
    /// Kept because it sets up large tables for its first Unicode class.
    compiler: thompson::Compiler,
}

impl Caches {
    pub fn new(confirmers: usize) -> Caches {
        let mut compiler = thompson::Compiler::new();
        compiler.configure(thompson::Config::new().which_captures(WhichCaptures::None));
        let (caches, seen) = (vec![None; confirmers], vec![0; confirmers]);
        Caches { caches, memory: 0, seen, visited: None, compiler }
    }

    /// Sends every line to the DFAs, so that tests reach them on small inputs.
    #[cfg(any(test, feature = "testing"))]
    pub fn skip_backtracking(&mut self) {
        self.seen.fill(BACKTRACKED);
    }
}

impl Confirmer {
    pub fn new(id: usize, patterns: Vec<Pattern>) -> Confirmer {
        Confirmer { id, patterns, backtracker: OnceLock::new(), dfa: OnceLock::new() }
    }

    /// Looks in `line` for a match of its one pattern that starts within `starts`, or later.
    pub fn look(&self, caches: &mut Caches, line: &[u8], starts: Range<usize>) -> Sight {
        let (backtracker, from) = (self.backtracker(caches), starts.start);
        caches.seen[self.id] += line.len() - from + 16;
        if caches.seen[self.id] < BACKTRACKED && line.len() < backtracker.max_haystack_len() {
            let visited = caches.visited.get_or_insert_with(|| backtracker.create_cache());
            let skip = skip(backtracker.get_nfa(), line, from);
            let mut inputs = [0]
                .into_iter()
                .chain(skip)
                .map(|skip| Input::new(&line[skip..]).range(from.saturating_sub(skip)..));
            let is_match = |input| backtracker.try_is_match(visited, input).expect("it is short");
            return Sight::of(inputs.any(is_match), line);
        }
        self.with_dfa(caches, |dfa, cache| match skip(dfa.get_nfa(), line, from) {
            Some(_) => Sight::of(decide(dfa, cache, line, from) != 0, line),
            None => glance(dfa, cache, line, starts),
        })
    }

    /// Calls `each` with every one of `lines` that matches, and a bit for each of its patterns.
    pub fn each_line(
        &self,
        caches: &mut Caches,
        text: &[u8],
        lines: &[Range<usize>],
        mut each: impl FnMut(&Range<usize>, u64),
    ) {
        self.with_dfa(caches, |dfa, cache| {
            for line in lines {
                if let found @ 1.. = decide(dfa, cache, &text[line.clone()], 0) {
                    each(line, found);
                }
            }
        });
    }

    fn with_dfa<T>(&self, caches: &mut Caches, work: impl FnOnce(&DFA, &mut Cache) -> T) -> T {
        if caches.memory > MAX_MEMORY {
            caches.caches.fill(None);
            caches.memory = 0;
        }
        let dfa = self.dfa.get_or_init(|| lazy_dfa(self.backtracker(caches).get_nfa()));
        let slot = &mut caches.caches[self.id];
        let before = slot.as_ref().map_or(0, |cache| cache.memory_usage());
        let cache = slot.get_or_insert_with(|| Box::new(dfa.create_cache()));
        let result = work(dfa, cache);
        caches.memory = caches.memory + cache.memory_usage() - before;
        result
    }

    fn backtracker(&self, caches: &Caches) -> &BoundedBacktracker {
        self.backtracker.get_or_init(|| {
            let cores: Vec<_> = self.patterns.iter().map(Pattern::core).collect();
            let cores: Vec<_> = cores.iter().map(Pattern::hir).collect();
            let nfa = caches.compiler.build_many_from_hir(&cores);
            let nfa = nfa.expect("sizes were checked in parsing");
            BoundedBacktracker::new_from_nfa(nfa).expect(NO_UNICODE_WORDS)
        })
    }
}

/// The length of the timestamp without which `line` has to be tried too, from `from` on. Only `^`
/// can tell the two apart.
#[inline]
fn skip(nfa: &NFA, line: &[u8], from: usize) -> Option<usize> {
    let is_anchored = nfa.look_set_any().contains(Look::Start);
    is_anchored.then(|| line::timestamp_len(line)).filter(|&len| len > 0 && len >= from)
}

#[inline(always)]
fn decide(dfa: &DFA, cache: &mut Cache, line: &[u8], from: usize) -> u64 {
    let found = run(dfa, cache, line, from, 0);
    let again = |skip: usize| run(dfa, cache, &line[skip..], from.saturating_sub(skip), found);
    skip(dfa.get_nfa(), line, from).map_or(found, again)
}

fn lazy_dfa(nfa: &NFA) -> Box<DFA> {
    let config = DFA::config().match_kind(MatchKind::All).skip_cache_capacity_check(true);
    let config = config.cache_capacity(MAX_STATES);
    Box::new(DFA::builder().configure(config).build_from_nfa(nfa.clone()).expect(NO_UNICODE_WORDS))
}

/// Runs the DFA of one pattern only until, past `starts`, it is back where it began. Then no match
/// is under way, and the sieve is quicker to find the next place in a long line.
fn glance(dfa: &DFA, cache: &mut Cache, line: &[u8], starts: Range<usize>) -> Sight {
    let config = start::Config::new().look_behind(line[..starts.start].last().copied());
    let start = dfa.start_state(cache, &config).expect(NEVER_QUITS);
    // Clearing the cache gives the states new ids.
    let (mut state, clears) = (start, cache.clear_count());
    for (at, &byte) in (starts.start..).zip(&line[starts.start..]) {
        if at >= starts.end && state == start && cache.clear_count() == clears {
            return Sight::NoneBefore(at);
        }
        state = dfa.next_state(cache, state, byte).expect(NEVER_QUITS);
        if state.is_match() || state.is_dead() {
            return Sight::of(state.is_match(), line);
        }
    }
    Sight::of(dfa.next_eoi_state(cache, state).expect(NEVER_QUITS).is_match(), line)
}

/// Adds to `found` until every pattern is in it or none can match any more.
fn run(dfa: &DFA, cache: &mut Cache, line: &[u8], from: usize, mut found: u64) -> u64 {
    let all = (1 << dfa.pattern_len()) - 1;
    let patterns = |cache: &Cache, state: LazyStateID| {
        if all == 1 {
            return 1;
        }
        let patterns = (0..dfa.match_len(cache, state)).map(|i| dfa.match_pattern(cache, state, i));
        patterns.fold(0, |bits, pattern| bits | 1 << pattern.as_usize())
    };
    let start = start::Config::new().look_behind(line[..from].last().copied());
    let mut state = dfa.start_state(cache, &start).expect(NEVER_QUITS);
    for &byte in &line[from..] {
        state = dfa.next_state(cache, state, byte).expect(NEVER_QUITS);
        if state.is_tagged() {
            // A match shows one byte late. An empty one inside a character does not count.
            if state.is_match() && byte & 0xc0 != 0x80 {
                found |= patterns(cache, state);
            }
            if found == all || state.is_dead() {
                return found;
            }
        }
    }
    state = dfa.next_eoi_state(cache, state).expect(NEVER_QUITS);
    if state.is_match() { found | patterns(cache, state) } else { found }
}
