//! Takes a block of lines through cleaning, the sieves and confirmation.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memchr;

use crate::confirm::{self, Caches, Confirmer, Sight};
use crate::costs::Costs;
use crate::extract::{self, Clause};
use crate::guard::Guard;
use crate::kernel::{Kernel, Survey};
use crate::model::Model;
use crate::numbering::Numbering;
use crate::pattern::Pattern;
use crate::plan::{Candidate, Plan};
use crate::sieve::ones;
use crate::tuner::{Tuner, cost};
use crate::{clean, line, spanning};

/// About how many bytes go through all stages together, so that they stay in the nearest caches.
const STRIP: usize = 32 * 1024;

/// A compiled set of patterns, which threads share. Each thread needs a [`Scratch`].
#[derive(Debug)]
pub struct Matcher {
    kernel: Kernel,
    entries: Vec<Entry>,
    /// The patterns that have no clause, with their numbers.
    unfiltered: Vec<(Vec<u32>, Confirmer)>,
    tuner: Tuner,
    pub(crate) strip: usize,
}

#[derive(Debug)]
struct Entry {
    clauses: Vec<Clause>,
    /// The clauses that are one needle, which a line is checked for before the regex runs.
    guards: OnceLock<Vec<(u32, Guard)>>,
    confirmer: Confirmer,
    /// What confirms the pattern instead, if it spans lines.
    spanning: Option<Pattern>,
}

/// A line that matches a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// The position of the pattern among those that the matcher was made from.
    pub pattern: u32,
    /// Where the line is in [`Found::text`], without its ending.
    pub line: Range<usize>,
}

/// What a matcher found in a block.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    /// The block as [`clean`](crate::clean()) leaves it, but for a last LF that may be missing.
    pub text: &'a [u8],
    /// Each pattern once for each line on which a match starts, ordered by line and then by pattern.
    pub matches: &'a [Match],
    numbering: &'a Numbering,
}

impl Found<'_> {
    /// How many LFs the text has before `at`. `known` is an earlier offset and its own count, or
    /// zeros. It is quick however far apart they are.
    pub fn newlines_before(&self, at: usize, known: (usize, usize)) -> usize {
        self.numbering.before(self.text, at, known)
    }
}

/// One thread's working memory for one [`Matcher`], and what it has learnt of the log.
#[derive(Debug)]
pub struct Scratch {
    cleaned: Vec<u8>,
    pub(crate) search: Search,
}

#[derive(Debug)]
pub(crate) struct Search {
    pub tuner: Tuner,
    candidates: Vec<Candidate>,
    pub caches: Caches,
    /// Where the current line is if all lines that had a candidate are put end to end. So `settled`
    /// never needs clearing.
    place: Range<u64>,
    /// For each pattern, the place before which its candidates need no look.
    settled: Vec<u64>,
    /// The lines of the strip, if any pattern is tried on all of them.
    lines: Vec<Range<usize>>,
    matches: Vec<Match>,
    numbering: Numbering,
}

impl Matcher {
    /// Compiles `patterns` for the fastest kernel of this CPU.
    pub fn new(patterns: &[Pattern]) -> Matcher {
        Matcher::with_kernel(patterns, Kernel::default())
    }

    /// Compiles `patterns` for `kernel`. Every kernel gives the same matches.
    pub fn with_kernel(patterns: &[Pattern], kernel: Kernel) -> Matcher {
        let entry = |(id, pattern): (usize, &Pattern)| Entry {
            clauses: extract::clauses(pattern),
            guards: OnceLock::new(),
            confirmer: Confirmer::new(id, vec![pattern.unless_spanning()]),
            spanning: (pattern.lines() > 1).then(|| pattern.core()),
        };
        let entries: Vec<_> = patterns.iter().enumerate().map(entry).collect();

        let bare = (0..).zip(&entries).filter(|(_, entry)| entry.clauses.is_empty());
        let bare: Vec<u32> = bare.map(|(number, _)| number).collect();
        let group = |(numbers, id): (&[u32], usize)| {
            let members = numbers.iter().map(|&number| patterns[number as usize].unless_spanning());
            (numbers.to_vec(), Confirmer::new(id, members.collect()))
        };
        let unfiltered = bare.chunks(confirm::GROUP).zip(entries.len()..).map(group).collect();

        let clauses = || entries.iter().map(|entry| &entry.clauses[..]);
        let needles = || clauses().flatten().flat_map(|clause| &clause.needles).map(Vec::as_slice);
        let model = Model::of(needles(), kernel);
        let plan = Plan::new(clauses(), &model, kernel);
        let tuner = Tuner::new(plan, model, needles().map(<[_]>::len).sum());
        Matcher { kernel, entries, unfiltered, tuner, strip: STRIP }
    }

    /// Makes the working memory for one thread.
    pub fn scratch(&self) -> Scratch {
        let search = Search {
            tuner: self.tuner.clone(),
            candidates: Vec::new(),
            caches: Caches::new(self.entries.len() + self.unfiltered.len()),
            place: 0..0,
            settled: vec![0; self.entries.len()],
            lines: Vec::new(),
            matches: Vec::new(),
            numbering: Numbering::default(),
        };
        Scratch { cleaned: Vec::new(), search }
    }

    /// Finds the matches in `block`, which holds whole lines. `scratch` must be this matcher's.
    pub fn find<'a>(&self, scratch: &'a mut Scratch, block: &'a [u8]) -> Found<'a> {
        self.measure(scratch, block, &mut Costs::default())
    }

    /// Does what [`Matcher::find`] does, and adds what each pattern cost to `costs`.
    pub fn measure<'a>(
        &self,
        scratch: &'a mut Scratch,
        block: &'a [u8],
        costs: &mut Costs,
    ) -> Found<'a> {
        let Scratch { cleaned, search } = scratch;
        search.matches.clear();
        search.numbering.clear();
        let (mut text, mut strips) = (block, self.strips(block));
        // Most blocks need no cleaning, and are searched where they lie.
        let is_dirty = |strip: &Range<usize>| {
            !self.search_strip(search, costs, block, strip.clone(), clean::is_clean)
        };
        if let Some(dirty) = strips.find(is_dirty) {
            cleaned.clear();
            cleaned.extend_from_slice(&block[..dirty.start]);
            for strip in [dirty].into_iter().chain(strips) {
                let start = cleaned.len();
                clean::clean(&block[strip], cleaned);
                self.search_strip(search, costs, cleaned, start..cleaned.len(), |_| true);
            }
            text = cleaned;
        }
        spanning::confirm(text, &mut search.matches, costs, |at| {
            self.entries[at as usize].spanning.as_ref()
        });
        Found { text, matches: &search.matches, numbering: &search.numbering }
    }

    /// Cuts `text` into strips of whole lines.
    fn strips(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let (start, least) = (end, text.len().min(end + self.strip));
            end = memchr(b'\n', &text[least..]).map_or(text.len(), |more| least + more + 1);
            (start < end).then_some(start..end)
        })
    }

    /// Searches one strip, unless it is not plain and `accept` refuses it.
    fn search_strip(
        &self,
        search: &mut Search,
        costs: &mut Costs,
        text: &[u8],
        strip: Range<usize>,
        accept: fn(&[u8]) -> bool,
    ) -> bool {
        let first = search.matches.len();
        let Some(newlines) = self.search_filtered(search, costs, text, strip.clone(), accept)
        else {
            search.matches.truncate(first);
            return false;
        };
        if self.kernel.counts_lines() {
            search.numbering.push(strip.end, newlines);
        }
        self.search_unfiltered(search, costs, &text[..strip.end], strip.start);
        search.matches[first..].sort_unstable_by_key(|found| (found.line.start, found.pattern));
        true
    }

    /// Counts the LFs of the strip too, or gives up if `accept` refuses it.
    fn search_filtered(
        &self,
        search: &mut Search,
        costs: &mut Costs,
        text: &[u8],
        strip: Range<usize>,
        accept: fn(&[u8]) -> bool,
    ) -> Option<usize> {
        let Search { tuner, candidates, caches, place, settled, matches, .. } = search;
        let mut line = 0..0;
        let (mut waste, mut survey) = (0, Survey::default());
        // A strip with a long line is cut, to bound the candidates that are held at once.
        let longest = 2 * self.strip;
        for start in strip.clone().step_by(longest) {
            let chunk = start..strip.end.min(start + longest);
            let (wasted, seen) = tuner.plan().search(text, chunk, candidates);
            if seen.is_suspect && !survey.is_suspect && !accept(&text[strip.clone()]) {
                return None;
            }
            waste += wasted;
            survey += seen;
            for candidate in candidates.iter() {
                if candidate.at >= line.end {
                    // A needle's hole for a class such as `\w` admits a line ending too.
                    if matches!(text[candidate.at], b'\n' | b'\r') {
                        continue;
                    }
                    line = line::around(text, candidate.at);
                    *place = place.end..place.end + line.len() as u64;
                }
                let pattern = candidate.pattern;
                let (entry, settled) =
                    (&self.entries[pattern as usize], &mut settled[pattern as usize]);
                let open = settled.saturating_sub(place.start) as usize..candidate.at - line.start;
                if open.start > open.end {
                    continue;
                }
                let confirm =
                    || entry.confirm(caches, &text[line.clone()], &open, candidate.clause);
                *settled = match costs.charge(pattern, usize::from(open.start == 0), confirm) {
                    Sight::Match => {
                        matches.push(Match { pattern, line: line.clone() });
                        place.end
                    }
                    Sight::NoneBefore(end) => {
                        waste += cost::LINE + (end - open.start) * cost::LINE_BYTE;
                        place.start + end as u64
                    }
                };
            }
        }
        // Only between lines: `confirm` relies on seeing the first needle of one clause.
        let clauses = self.entries.iter().map(|entry| &entry.clauses[..]);
        tuner.observe(&text[strip], waste, |model| Plan::new(clauses, model, self.kernel));
        Some(survey.newlines)
    }

    fn search_unfiltered(&self, search: &mut Search, costs: &mut Costs, text: &[u8], start: usize) {
        if self.unfiltered.is_empty() {
            return;
        }
        let Search { caches, matches, lines, .. } = search;
        lines.clear();
        lines.extend(line::all(&text[start..]).map(|line| start + line.start..start + line.end));
        let mut run = |numbers: &[u32], confirmer: &Confirmer| {
            confirmer.each_line(caches, text, lines, |line, found| {
                let found = ones(found).map(|i| Match { pattern: numbers[i], line: line.clone() });
                matches.extend(found);
            });
        };
        for (numbers, confirmer) in &self.unfiltered {
            if !costs.is_measuring() {
                run(numbers, confirmer);
                continue;
            }
            // A shared DFA cannot tell whose time it takes, so each pattern runs alone.
            for &number in numbers {
                costs.charge(number, lines.len(), || {
                    run(&[number], &self.entries[number as usize].confirmer)
                });
            }
        }
    }
}

impl Entry {
    /// Looks for a match in `line` from the start of `open` on. The end of that is inside the first
    /// needle of `clause` there. A pattern that spans lines passes for now.
    fn confirm(&self, caches: &mut Caches, line: &[u8], open: &Range<usize>, clause: u32) -> Sight {
        let Clause { sufficient, reach, .. } = self.clauses[clause as usize];
        if sufficient || self.spanning.is_some() {
            return Sight::Match;
        }
        let from = reach.map_or(0, |reach| open.end.saturating_sub(reach)).max(open.start);
        let mut others = self.guards().iter().filter(|(other, _)| *other != clause);
        // Once for each line, as a guard reads all the rest of it.
        if open.start == 0 && !others.all(|(_, guard)| guard.is_in(&line[from..])) {
            return Sight::NoneBefore(line.len());
        }
        self.confirmer.look(caches, line, from..open.end + 1)
    }

    fn guards(&self) -> &[(u32, Guard)] {
        let guard = |(number, clause): (u32, &Clause)| {
            let [needle] = &clause.needles[..] else { return None };
            Some((number, Guard::new(needle)?))
        };
        self.guards.get_or_init(|| (0..).zip(&self.clauses).filter_map(guard).collect())
    }
}
