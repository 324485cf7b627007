//! Reads one file.

use std::io::Read;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::{fs, io};

use sigsift_model::{Problem, TestCase};

use crate::block::{Block, Overlap};
use crate::decode::{Budget, Decoder, Format, Stream};
use crate::log::Log;
use crate::mapping::Mapping;
use crate::split::Splitter;

/// Below this length, reading a file is cheaper than mapping it.
const MAP_FROM: u64 = 1 << 20;

/// A file of a run, not yet opened.
#[derive(Debug)]
pub struct File {
    /// What the file is called.
    pub log: Log,
    pub(crate) source: Source,
}

#[derive(Debug)]
pub(crate) enum Source {
    Path(PathBuf),
    /// A pipe or device, which can be read only once, and may keep its reader waiting.
    Pipe(PathBuf),
    /// A download.
    Opened(fs::File),
    Stdin,
}

/// What reading a file gives, in order.
#[derive(Debug)]
pub enum Piece {
    /// The start of a log: the file itself, or a member of an archive.
    Log(Log),
    /// The log is a JUnit report with these cases. They come before its blocks.
    Tests(Vec<TestCase>),
    /// The log's next lines.
    Block(Block),
    /// The next line passes [`MAX_LINE`](crate::MAX_LINE), and is in no block.
    LongLine,
    /// The log lost its remaining lines while it was read.
    Truncated,
    /// The rest of the log could not be read.
    Error(io::Error),
    /// The file or a member is no log.
    Skipped(Problem),
    /// The file or a member could not be opened or unpacked.
    Problem(Problem),
}

/// What the reader of a file needs of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// The lines that each block repeats.
    pub overlap: Overlap,
    /// Whether it can do without [`Piece::Tests`], and so without the tests in [`Block::origins`].
    pub only_lines: bool,
    /// Whether a large compressed file may take a second thread.
    pub in_parallel: bool,
}

impl Piece {
    pub(crate) fn unreadable(log: &Log, error: io::Error) -> Piece {
        Piece::Problem(Problem::with_file(&log.path, format!("cannot read it: {error}")))
    }
}

/// Takes the pieces of a file, until it breaks.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(Piece) -> ControlFlow<()>;

/// A file that is ready to be decoded.
enum Opened {
    Mapped(Mapping),
    Regular(fs::File, u64),
    Pipe(Box<dyn Read>),
}

impl Opened {
    fn new(file: fs::File) -> io::Result<Opened> {
        let metadata = file.metadata()?;
        Ok(match metadata.len() {
            _ if !metadata.is_file() => Opened::Pipe(Box::new(file)),
            len @ ..MAP_FROM => Opened::Regular(file, len),
            len => {
                Mapping::new(file).map_or_else(|file| Opened::Regular(file, len), Opened::Mapped)
            }
        })
    }
}

impl File {
    /// Passes the pieces of the file's logs to `emit`. Members of archives that `wants` refuses
    /// are passed over. A file that grows is read at least as far as it went when it was opened.
    pub fn read(&self, needs: Needs, wants: &dyn Fn(&Log) -> bool, emit: Emit) -> ControlFlow<()> {
        let (log, splitter, budget) = (&self.log, Splitter::new(needs.overlap), Budget::default());
        let wants = &|member: &Log| log.has_as_log(member) && wants(member);
        let decode = |stream: Stream, emit: Emit| {
            Decoder::new(splitter, needs, wants, &budget, emit).decode(log, stream)
        };
        match self.open() {
            Err(error) => emit(Piece::unreadable(log, error)),
            Ok(Opened::Pipe(pipe)) => decode(Stream::new(budget.earning(pipe), None, true), emit),
            Ok(Opened::Regular(file, len)) => {
                budget.earn(len);
                // That spares a read to find the end. Files that are made as they are read say 0.
                let file = file.take(if len > 0 { len } else { u64::MAX });
                decode(Stream::new(file, Some(len), false), emit)
            }
            Ok(Opened::Mapped(mapping)) => {
                let bytes = mapping.bytes();
                if Format::of(bytes, true, log) == Some(Format::Text) {
                    emit(Piece::Log(log.clone()))?;
                    return splitter.split_mapped(mapping, emit);
                }
                budget.earn(bytes.len() as u64);
                // What was decoded after a loss came from zeros.
                let mut is_whole = true;
                let flow = decode(Stream::whole(bytes), &mut |piece| {
                    is_whole = mapping.holds(bytes.len());
                    if is_whole { emit(piece) } else { ControlFlow::Break(()) }
                });
                if is_whole {
                    return flow;
                }
                emit(Piece::unreadable(log, io::Error::other("it was truncated during the scan")))
            }
        }
    }

    /// Whether it is a regular file on this machine, and takes up nothing until it is read.
    pub fn is_at_rest(&self) -> bool {
        matches!(self.source, Source::Path(_))
    }

    fn open(&self) -> io::Result<Opened> {
        match &self.source {
            Source::Path(path) | Source::Pipe(path) => Opened::new(fs::File::open(path)?),
            Source::Opened(file) => Opened::new(file.try_clone()?),
            Source::Stdin => Ok(Opened::Pipe(Box::new(io::stdin().lock()))),
        }
    }
}
