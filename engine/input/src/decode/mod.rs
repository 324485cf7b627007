//! Finds the logs in a file, in whatever form they are stored.
//!
//! Each layer is told by its first bytes and turns one [`Stream`] into others, until text is left.

mod compressed;
mod format;
mod junit;
mod limits;
pub mod names;
mod near;
mod relay;
mod stream;
mod tar;
mod yaml;
mod zip;

use std::io::{self, Read};
use std::ops::ControlFlow::{self, Continue};

use encoding_rs_io::DecodeReaderBytes;
use sigsift_model::Problem;

pub(crate) use self::format::Format;
pub(crate) use self::limits::Budget;
use self::limits::{MAX_DEPTH, MAX_REPORT};
pub(crate) use self::names::{is_archive, uncompressed};
pub(crate) use self::stream::Stream;
use crate::file::{Emit, Needs, Piece};
use crate::log::Log;
use crate::split::Splitter;

/// Decodes one file.
pub(crate) struct Decoder<'a> {
    splitter: Splitter,
    needs: Needs,
    wants: &'a dyn Fn(&Log) -> bool,
    budget: &'a Budget,
    emit: Emit<'a>,
    /// The layers around what is being decoded.
    depth: usize,
    problems: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(
        splitter: Splitter,
        needs: Needs,
        wants: &'a dyn Fn(&Log) -> bool,
        budget: &'a Budget,
        emit: Emit<'a>,
    ) -> Decoder<'a> {
        Decoder { splitter, needs, wants, budget, emit, depth: 0, problems: 0 }
    }

    pub fn decode(&mut self, log: &Log, mut stream: Stream) -> ControlFlow<()> {
        if self.depth > MAX_DEPTH {
            let limit = format!("it is packed more than the limit of {MAX_DEPTH} layers deep");
            return self.problem(log, limit);
        }
        let format = Format::of_stream(&mut stream, log);
        self.depth += 1;
        let flow = match format {
            Format::Text => self.text(log, stream),
            Format::Junit => self.junit(log, stream),
            Format::Yaml => self.yaml(log, stream),
            Format::Utf16 => {
                let is_live = stream.is_live();
                self.decode(log, Stream::new(DecodeReaderBytes::new(stream), None, is_live))
            }
            Format::Compressed(codec) => self.compressed(log, codec, stream),
            Format::Tar => self.tar(log, stream),
            Format::Zip => self.zip(log, stream),
            Format::Binary(what) => self.skip(log, what),
            Format::Unsupported(name) => {
                self.problem(log, format!("{name} is not supported; unpack it first"))
            }
        };
        self.depth -= 1;
        flow
    }

    fn splitter_of(&self, stream: &Stream) -> Splitter {
        Splitter { is_eager: stream.is_live(), ..self.splitter }
    }

    fn text(&mut self, log: &Log, mut stream: Stream) -> ControlFlow<()> {
        self.emit(Piece::Log(log.clone()))?;
        let splitter = self.splitter_of(&stream);
        splitter.split_stream(|buffer, size| stream.fill(buffer, size), &mut |p| self.emit(p))
    }

    fn yaml(&mut self, log: &Log, stream: Stream) -> ControlFlow<()> {
        self.emit(Piece::Log(log.clone()))?;
        let splitter = self.splitter_of(&stream);
        splitter.split_decoded(yaml::Unfolder::new(stream), &mut |piece| self.emit(piece))
    }

    /// A report is held whole, since a test's outcome depends on the cases after it.
    fn junit(&mut self, log: &Log, mut stream: Stream) -> ControlFlow<()> {
        let splitter = self.splitter_of(&stream);
        stream.peek(MAX_REPORT + 1);
        let (is_whole, error) = (stream.has_ended(), stream.error());
        let mut xml = stream.peek(0);
        if error.is_some() {
            // A line that an error cut off could match what the whole line does not.
            xml = &xml[..memchr::memrchr2(b'\n', b'>', xml).map_or(0, |at| at + 1)];
        }
        let report = if is_whole {
            junit::parse(xml, self.needs.only_lines)
        } else {
            Err(junit::Refusal::Size)
        };
        let junit::Report { cases, text } = match report {
            Ok(report) => report,
            Err(refusal) => {
                self.problem(log, format!("{refusal}, so it was matched as plain lines"))?;
                return self.text(log, stream);
            }
        };
        self.emit(Piece::Log(log.clone()))?;
        if !self.needs.only_lines {
            self.emit(Piece::Tests(cases))?;
        }
        splitter.split_decoded(text, &mut |piece| self.emit(piece))?;
        error.map_or(Continue(()), |error| self.emit(Piece::Error(error)))
    }

    /// Decodes a member of an archive, and sees to it that a failure of `reader` is told once.
    /// Gives whether there was none.
    fn member(
        &mut self,
        log: &Log,
        reader: impl Read,
        len: Option<u64>,
        is_live: bool,
    ) -> ControlFlow<(), bool> {
        let (problems, mut failure) = (self.problems, None);
        let watched = stream::Watched { reader, failure: &mut failure };
        self.decode(log, Stream::new(watched, len, is_live))?;
        let Some(error) = failure else { return Continue(true) };
        if self.problems == problems {
            self.unreadable(log, error)?;
        }
        Continue(false)
    }

    fn skip(&mut self, log: &Log, what: &str) -> ControlFlow<()> {
        self.emit(Piece::Skipped(Problem::with_file(&log.path, what)))
    }

    fn unreadable(&mut self, log: &Log, error: io::Error) -> ControlFlow<()> {
        self.emit(Piece::unreadable(log, error))
    }

    fn problem(&mut self, log: &Log, message: String) -> ControlFlow<()> {
        self.emit(Piece::Problem(Problem::with_file(&log.path, message)))
    }

    fn emit(&mut self, piece: Piece) -> ControlFlow<()> {
        self.problems += usize::from(matches!(piece, Piece::Error(_) | Piece::Problem(_)));
        (self.emit)(piece)
    }
}
