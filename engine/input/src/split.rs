//! Cuts a log into blocks of whole lines.

use std::io::{self, Read};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use memchr::{memchr, memchr_iter, memrchr, memrchr_iter};

use crate::block::{Block, Bytes, Overlap};
use crate::file::{Emit, Piece};
use crate::mapping::Mapping;

/// The longest line that is matched, in bytes. A longer one is reported, and the scan goes on.
pub const MAX_LINE: usize = 128 << 20;

/// About how many bytes are read at once.
pub(crate) const BLOCK: usize = 256 << 10;

/// How a log is cut.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Splitter {
    pub overlap: Overlap,
    /// About how long a block is. One that was read should still be in the cache when matched.
    pub size: usize,
    /// The same in a mapped file, where each block costs a few system calls.
    pub mapped_size: usize,
    /// Whether lines are passed on as soon as they come, however few they are.
    pub is_eager: bool,
    pub max_line: usize,
}

impl Splitter {
    pub fn new(overlap: Overlap) -> Splitter {
        Splitter { overlap, size: BLOCK, mapped_size: 4 << 20, is_eager: false, max_line: MAX_LINE }
    }

    pub fn split_mapped(&self, mapping: Mapping, emit: Emit) -> ControlFlow<()> {
        let mapping = Arc::new(mapping);
        let bytes = mapping.bytes();
        let line_end = |at| memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |more| at + more + 1);
        // No overlap reaches back past `floor`, where a line that was too long ended.
        let (mut floor, mut start, mut size) = (0, 0, self.mapped_size);
        while start < bytes.len() {
            let least = (start + size).min(bytes.len() - 1);
            let mut end = line_end(least);
            if !mapping.holds(end) {
                return emit(Piece::Truncated);
            }
            let last = start + memrchr(b'\n', &bytes[start..least]).map_or(0, |at| at + 1);
            if self.is_too_long(&bytes[last..end]) {
                if last == start {
                    emit(Piece::LongLine)?;
                    (floor, start) = (end, end);
                    continue;
                }
                end = last;
            }
            let all = floor + self.above(&bytes[floor..start])..end + self.below(&bytes[end..]);
            let own = start - all.start..end - all.start;
            size = (all.len() - own.len())
                .clamp(self.mapped_size, self.mapped_size.max(self.max_line));
            emit(Piece::Block(Block {
                bytes: Bytes::Mapped(mapping.clone(), all),
                own,
                origins: None,
                is_live: false,
            }))?;
            start = end;
        }
        ControlFlow::Continue(())
    }

    /// Splits what `fill` appends to a buffer, which is nothing only at the end. The lines before
    /// an error are passed on, and the error after them.
    pub fn split_stream(
        &self,
        mut fill: impl FnMut(&mut Vec<u8>, usize) -> io::Result<usize>,
        emit: Emit,
    ) -> ControlFlow<()> {
        // `buffer` has overlap, then the whole lines of `own`, then the start of another line.
        let (mut buffer, mut own) = (Vec::new(), 0..0);
        let mut skipping = false;
        loop {
            let known = buffer.len();
            let result = fill(&mut buffer, self.size);
            let ended = !matches!(result, Ok(1..));
            let first = memchr(b'\n', &buffer[known..]).map(|at| known + at + 1);
            let first_end = first.unwrap_or(buffer.len());
            if skipping || self.is_too_long(&buffer[own.end..first_end]) {
                let rest = buffer.split_off(first_end);
                if !skipping {
                    buffer.truncate(own.end);
                    self.emit(buffer, own, emit)?;
                    emit(Piece::LongLine)?;
                }
                skipping = first.is_none();
                own = 0..memrchr(b'\n', &rest).map_or(0, |at| at + 1);
                buffer = rest;
            } else if first.is_some() {
                own.end = known + memrchr(b'\n', &buffer[known..]).map_or(0, |at| at + 1);
            }

            if ended {
                // A line that an error cut off could match what the whole line does not.
                buffer.truncate(if result.is_ok() { buffer.len() } else { own.end });
                own.end = buffer.len();
                self.emit(buffer, own, emit)?;
                return result
                    .map_or_else(|e| emit(Piece::Error(e)), |_| ControlFlow::Continue(()));
            }
            let ready = own.start + last_lines(&buffer[own.clone()], self.overlap.below);
            // Among very long lines, a block could otherwise be nearly all overlap.
            let least =
                if self.is_eager { 1 } else { (self.size / 2).max(own.end - (ready - own.start)) };
            if first.is_some() && ready > own.start && ready - own.start >= least {
                let keep = self.above(&buffer[..ready]);
                let next = buffer[keep..].to_vec();
                buffer.truncate(own.end);
                self.emit(buffer, own.start..ready, emit)?;
                (buffer, own) = (next, ready - keep..own.end - keep);
            }
        }
    }

    fn emit(&self, bytes: Vec<u8>, own: Range<usize>, emit: Emit) -> ControlFlow<()> {
        if own.is_empty() {
            return ControlFlow::Continue(());
        }
        emit(Piece::Block(Block {
            bytes: Bytes::Owned(bytes),
            own,
            origins: None,
            is_live: self.is_eager,
        }))
    }

    fn is_too_long(&self, line: &[u8]) -> bool {
        line.strip_suffix(b"\n").unwrap_or(line).len() > self.max_line
    }

    /// Where the overlap starts among the `lines` before a block.
    fn above(&self, lines: &[u8]) -> usize {
        last_lines(lines, self.overlap.above)
    }

    /// Where the overlap ends among the `lines` after a block.
    fn below(&self, lines: &[u8]) -> usize {
        let ends = memchr_iter(b'\n', lines).map(|at| at + 1).chain([lines.len()]);
        let mut start = 0;
        for end in ends.take(self.overlap.below) {
            if self.is_too_long(&lines[start..end]) {
                break;
            }
            start = end;
        }
        start
    }
}

/// Where the last `count` of some whole `lines` start.
fn last_lines(lines: &[u8], count: usize) -> usize {
    memrchr_iter(b'\n', lines).nth(count).map_or(0, |at| at + 1)
}

/// A `fill` that reads whole blocks from a source of about `len` bytes.
pub(crate) fn in_bulk(
    mut reader: impl Read,
    len: usize,
) -> impl FnMut(&mut Vec<u8>, usize) -> io::Result<usize> {
    let mut read = 0;
    move |buffer, size| {
        // One byte more than a small file has lets the same read find its end.
        buffer.reserve(if read > len { size } else { size.min((len - read).saturating_add(1)) });
        let more = reader.by_ref().take(size as u64).read_to_end(buffer)?;
        read += more;
        Ok(more)
    }
}

/// A `fill` that passes on what a pipe has now, so that a live log's hits show at once.
pub(crate) fn as_it_comes(
    reader: impl Read,
) -> impl FnMut(&mut Vec<u8>, usize) -> io::Result<usize> {
    let mut reader = io::BufReader::with_capacity(BLOCK, reader);
    move |buffer, _| {
        let more = io::BufRead::fill_buf(&mut reader)?.len();
        buffer.extend_from_slice(reader.buffer());
        io::BufRead::consume(&mut reader, more);
        Ok(more)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const MAX: usize = 40;

    /// Each line with the context that its block gives it, or nothing for a line that is too long.
    type Seen = Vec<Option<Vec<String>>>;

    fn with_context(lines: &[&str], own: Range<usize>, overlap: Overlap) -> Seen {
        let around = |i: usize| {
            let end = lines.len().min(i + 1 + overlap.below);
            Some(
                lines[i.saturating_sub(overlap.above)..end].iter().map(|s| s.to_string()).collect(),
            )
        };
        own.map(around).collect()
    }

    fn seen(overlap: Overlap, split: impl FnOnce(Emit) -> ControlFlow<()>) -> Seen {
        let mut seen = Seen::new();
        let _ = split(&mut |piece| {
            match piece {
                Piece::LongLine => seen.push(None),
                Piece::Block(block) => {
                    let text =
                        block.read(|bytes| String::from_utf8(bytes.into()).unwrap()).unwrap();
                    let own = text[..block.own.start].lines().count()
                        ..text[..block.own.end].lines().count();
                    seen.extend(with_context(&text.lines().collect::<Vec<_>>(), own, overlap));
                }
                other => panic!("{other:?}"),
            }
            ControlFlow::Continue(())
        });
        seen
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn every_line_is_in_one_block_with_its_context(
            lines in vec(prop_oneof![9 => "[a-z]{0,9}", 1 => "[a-z]{38,60}"], 1..40),
            ending in "\n?", is_eager: bool, size in 1..10usize, above in 0..4usize, below in 0..4usize,
        ) {
            let log = format!("{}.{ending}", lines.join("\n"));
            let overlap = Overlap { above, below };
            let lines: Vec<_> = log.lines().collect();
            let stretches = lines.split(|line| line.len() > MAX);
            let expected: Vec<_> = stretches.map(|s| with_context(s, 0..s.len(), overlap)).collect();
            let expected = expected.join(&None);

            let splitter = Splitter { overlap, size, mapped_size: size, is_eager, max_line: MAX };
            let read = |emit: Emit| splitter.split_stream(in_bulk(log.as_bytes(), 0), emit);
            prop_assert_eq!(&seen(overlap, read), &expected);

            let mut file = tempfile::tempfile().unwrap();
            file.write_all(log.as_bytes()).unwrap();
            let mapping = Mapping::new(file);
            prop_assert_eq!(mapping.is_ok(), cfg!(target_os = "linux"));
            if let Ok(mapping) = mapping {
                prop_assert_eq!(seen(overlap, |emit| splitter.split_mapped(mapping, emit)), expected);
            }
        }
    }
}
