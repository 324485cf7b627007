//! Copies the hits of a block out of it, with their captures and context.

use std::ops::Range;

use memchr::memrchr;
use sigsift_input::{Origins, Overlap};
use sigsift_matcher::{Found, line};

use crate::mask::{self, Masker};
use crate::meter::Meter;
use crate::search::{Fits, Search};
use crate::stamps::{Nearest, Stamps};

/// The place of a line in its log. Lines that a CR separates share a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The line's number, as `grep -n` gives it.
    pub line: u64,
    /// How many bytes of cleaned text with that number come before it.
    pub column: usize,
}

/// The hits of one block, which no longer need the block.
#[derive(Debug, Default)]
pub(crate) struct Hits {
    /// Each line that is a hit or context, once and in order, with an LF after it.
    pub text: String,
    /// The place of each. Numbers count from the block's first line, overlap included.
    pub positions: Vec<Position>,
    pub spans: Vec<Range<usize>>,
    /// Which of a pattern's groups matched where in `text`.
    pub captures: Vec<(usize, Range<usize>)>,
    pub hits: Vec<Stored>,
    /// The numbers of the block's own lines.
    pub own: Range<u64>,
    /// The lines that were kept around each hit.
    pub context: Overlap,
    /// The stamp that the next block's first lines may take.
    pub last_stamp: Nearest,
    /// For decoded text, the test of each line. Then the positions are already those in the file.
    pub tests: Option<Vec<Option<u32>>>,
}

#[derive(Debug)]
pub(crate) struct Stored {
    pub pattern: u32,
    /// Its place among the lines that were kept.
    pub line: usize,
    /// How many more lines the match reaches into.
    pub more: usize,
    pub captures: Range<usize>,
    pub stamp: Nearest,
}

/// Keeps lines of a block, which must come in order.
struct Keeper<'a> {
    found: Found<'a>,
    block: &'a [u8],
    text: Vec<u8>,
    /// Where each line that was kept is in the block.
    kept: Vec<Range<usize>>,
    hits: Hits,
}

impl Hits {
    pub fn copy(
        search: &Search,
        fits: Fits,
        context: Overlap,
        is_timed: bool,
        masker: Option<&mut Masker>,
        meter: &mut Meter,
    ) -> Hits {
        let Fits { found, own, fits } = fits;
        let (block, len) = (found.text, fits.iter().map(|fit| fit.line.len() + 1).sum::<usize>());
        let mut keeper = Keeper {
            found,
            block,
            text: Vec::with_capacity(len.min(block.len() + 1)),
            kept: Vec::with_capacity(fits.len()),
            hits: Hits {
                positions: Vec::with_capacity(fits.len()),
                spans: Vec::with_capacity(fits.len()),
                hits: Vec::with_capacity(fits.len()),
                context,
                ..Hits::default()
            },
        };
        let (mut index, mut stamps) = (0, Stamps::new(block, own.start));
        let mut stamp_of = |line| if is_timed { stamps.at(line) } else { Nearest::default() };
        for fit in fits {
            keeper.keep_above(&fit.line, context.above);
            keeper.keep(fit.line.clone());
            index += keeper.kept[index..].partition_point(|kept| kept.start < fit.line.start);
            let owned = &search.patterns[fit.pattern as usize];
            let (first, mut more) = (keeper.hits.captures.len(), 0);
            if !owned.groups.is_empty() || owned.pattern.lines() > 1 {
                more = meter.captures.charge(fit.pattern, 1, || {
                    owned.pattern.captures(block, fit.line.clone(), |number, span| {
                        let group = owned.groups.binary_search_by_key(&number, |group| group.0);
                        keeper.hits.captures.extend(group.map(|group| (group, span)));
                    })
                });
            }
            keeper.keep_below(index + context.below.max(more));

            let Keeper { kept, hits, .. } = &mut keeper;
            let copied = |at: usize| {
                let line = index
                    + kept[index..].iter().take(more).take_while(|line| line.end < at).count();
                hits.spans[line].start + at.saturating_sub(kept[line].start)
            };
            hits.captures[first..]
                .iter_mut()
                .for_each(|(_, span)| *span = copied(span.start)..copied(span.end));
            let (captures, stamp) = (first..hits.captures.len(), stamp_of(fit.line));
            hits.hits.push(Stored { pattern: fit.pattern, line: index, more, captures, stamp });
        }
        keeper.hits.last_stamp = line::last(&block[..own.end]).map(stamp_of).unwrap_or_default();
        keeper.finish(own, masker)
    }

    /// Gives decoded lines the places that they have in their file.
    pub fn trace(&mut self, origins: &Origins) {
        // Another test's lines tell nothing of when this one ran.
        for hit in &mut self.hits {
            let line = self.positions[hit.line].line;
            hit.stamp.keep_if(|up| {
                origins.of(line.saturating_sub(up as u64)).test == origins.of(line).test
            });
        }
        let trace = |position: &mut Position| {
            let origin = origins.of(position.line);
            *position = Position { line: origin.line, column: origin.column + position.column };
            origin.test
        };
        self.tests = Some(self.positions.iter_mut().map(trace).collect());
    }

    /// The place among the log's test cases of the one that holds a line.
    pub fn test(&self, line: usize) -> Option<usize> {
        Some(self.tests.as_ref()?[line]? as usize)
    }

    /// A line with its context, which ends where its test does.
    #[inline]
    pub fn around(&self, line: usize, context: Overlap) -> Range<usize> {
        let is_near = |&other: &usize| self.test(other) == self.test(line);
        let above = (0..line).rev().take(context.above).take_while(is_near).count();
        let below = (line + 1..self.spans.len()).take(context.below).take_while(is_near).count();
        line - above..line + 1 + below
    }

    pub fn memory(&self) -> usize {
        self.text.capacity()
            + size_of_val(&self.positions[..])
            + size_of_val(&self.spans[..])
            + size_of_val(&self.captures[..])
            + size_of_val(&self.hits[..])
    }
}

impl Keeper<'_> {
    fn is_new(&self, line: &Range<usize>) -> bool {
        self.kept.last().is_none_or(|last| last.start < line.start)
    }

    fn keep(&mut self, line: Range<usize>) {
        if !self.is_new(&line) {
            return;
        }
        let Range { start, end } = self.kept.last().cloned().unwrap_or_default();
        let last = self.hits.positions.last().copied().unwrap_or_default();
        self.hits.positions.push(match &self.block[end..line.start] {
            b"\n" => Position { line: last.line + 1, column: 0 },
            between if let Some(at) = memrchr(b'\n', between) => {
                let number = self.found.newlines_before(line.start, (end, last.line as usize));
                Position { line: number as u64, column: between.len() - at - 1 }
            }
            _ => Position { line: last.line, column: last.column + line.start - start },
        });
        self.hits.spans.push(self.text.len()..self.text.len() + line.len());
        self.text.extend_from_slice(&self.block[line.clone()]);
        self.text.push(b'\n');
        self.kept.push(line);
    }

    fn keep_above(&mut self, line: &Range<usize>, count: usize) {
        if count > 0 {
            let above = std::iter::successors(Some(line.clone()), |it| line::above(self.block, it));
            let new: Vec<_> = above.skip(1).take(count).take_while(|l| self.is_new(l)).collect();
            new.into_iter().rev().for_each(|line| self.keep(line));
        }
    }

    /// Goes on from the last line that was kept until there is one at `index`.
    fn keep_below(&mut self, index: usize) {
        while self.kept.len() <= index
            && let Some(next) = self.kept.last().and_then(|last| line::below(self.block, last))
        {
            self.keep(next);
        }
    }

    fn finish(self, own: Range<usize>, masker: Option<&mut Masker>) -> Hits {
        let Keeper { found, block, mut text, kept, mut hits } = self;
        if let Some(masker) = masker {
            masker.mask(&mut text);
            for (line, span) in kept.iter().zip(&hits.spans) {
                if let Some(row) = mask::key_row(block, line) {
                    text[span.start + row.start - line.start..][..row.len()].fill(b'*');
                }
            }
        }
        // Only a mapped file that is rewritten in place can have spoilt the cleaned text.
        hits.text = String::from_utf8(text).unwrap_or_else(|spoilt| {
            let ascii = |&byte: &u8| if byte.is_ascii() { byte as char } else { '?' };
            spoilt.as_bytes().iter().map(ascii).collect()
        });
        let [first, last] = [own.start, own.end].map(|at| found.newlines_before(at, (0, 0)) as u64);
        hits.own = first..last;
        hits
    }
}
