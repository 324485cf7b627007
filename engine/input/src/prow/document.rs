//! A file of metadata, decoded as any log is and held whole.

use std::io;
use std::ops::ControlFlow::{Break, Continue};

use sigsift_model::Test;

use crate::block::Block;
use crate::file::{File, Needs, Piece, Source};
use crate::log::Log;
use crate::tree::Leaf;

pub(crate) const MAX_METADATA: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Document {
    /// All that is in no test.
    text: String,
    /// The cases of a JUnit report, each with all of its text.
    pub cases: Vec<(Test, String)>,
    size: usize,
}

impl Document {
    pub fn read(leaf: &Leaf) -> io::Result<Document> {
        let file = File { log: Log::default(), source: Source::Opened(leaf.open()?) };
        let mut document = Document::default();
        let mut outcome = Ok(());
        let _ = file.read(Needs::default(), &|_| false, &mut |piece| {
            outcome = document.take(piece);
            if outcome.is_ok() { Continue(()) } else { Break(()) }
        });
        outcome.map(|()| document)
    }

    pub fn text(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    /// Takes the next piece of a file that is read with no overlap.
    pub fn take(&mut self, piece: Piece) -> io::Result<()> {
        let too_long =
            || io::Error::other(format!("it passes the limit of {} MiB", MAX_METADATA >> 20));
        let truncated = || io::Error::other("it was truncated during the scan");
        match piece {
            Piece::Log(_) => {}
            Piece::Tests(cases) => {
                self.cases = cases.into_iter().map(|case| (case.test, String::new())).collect();
            }
            Piece::Block(block) if self.size + block.own.len() <= MAX_METADATA => {
                block.read(|bytes| self.add(&block, bytes)).ok_or_else(truncated)?;
            }
            Piece::Block(_) | Piece::LongLine => return Err(too_long()),
            Piece::Truncated => return Err(truncated()),
            Piece::Error(error) => return Err(error),
            Piece::Skipped(why) | Piece::Problem(why) => return Err(io::Error::other(why.message)),
        }
        Ok(())
    }

    fn add(&mut self, block: &Block, bytes: &[u8]) {
        self.size += bytes.len();
        for (at, line) in (0..).zip(String::from_utf8_lossy(bytes).split_inclusive('\n')) {
            let test = block.origins.as_ref().and_then(|origins| origins.of(at).test);
            test.map_or(&mut self.text, |test| &mut self.cases[test as usize].1).push_str(line);
        }
    }
}
