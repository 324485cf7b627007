//! Bytes that can be looked at before they are read.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use crate::split::{BLOCK, as_it_comes, in_bulk};

type Fill<'a> = Box<dyn FnMut(&mut Vec<u8>, usize) -> io::Result<usize> + 'a>;

/// The bytes of one layer. An error comes after all the bytes before it, and then stays.
pub struct Stream<'a> {
    buffer: Cow<'a, [u8]>,
    /// How much of the buffer was read.
    at: usize,
    rest: Rest<'a>,
    is_live: bool,
}

/// What follows the buffer.
enum Rest<'a> {
    More(Fill<'a>),
    Nothing,
    Error(io::Error),
}

impl<'a> Stream<'a> {
    /// Reads about `len` bytes. A live stream never waits for more than it is asked for.
    pub fn new(reader: impl Read + 'a, len: Option<u64>, is_live: bool) -> Stream<'a> {
        let fill: Fill = match is_live {
            true => Box::new(as_it_comes(reader)),
            false => Box::new(in_bulk(reader, len.map_or(usize::MAX, |len| len as usize))),
        };
        Stream { buffer: Cow::default(), at: 0, rest: Rest::More(fill), is_live }
    }

    pub fn whole(bytes: &'a [u8]) -> Stream<'a> {
        Stream { buffer: bytes.into(), at: 0, rest: Rest::Nothing, is_live: false }
    }

    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// Whether [`peek`](Self::peek) shows all that is left.
    pub fn has_ended(&self) -> bool {
        !matches!(self.rest, Rest::More(_))
    }

    /// Whether it has ended without an error.
    pub fn is_whole(&self) -> bool {
        matches!(self.rest, Rest::Nothing)
    }

    /// The error that follows what [`peek`](Self::peek) shows.
    pub fn error(&self) -> Option<io::Error> {
        let Rest::Error(error) = &self.rest else { return None };
        Some(copy(error))
    }

    /// The next bytes: at least `len`, unless there are no more.
    pub fn peek(&mut self, len: usize) -> &[u8] {
        while self.buffer.len() - self.at < len && !self.has_ended() {
            let buffer = self.buffer.to_mut();
            buffer.drain(..std::mem::take(&mut self.at));
            self.rest.read(buffer, BLOCK, self.is_live);
        }
        &self.buffer[self.at..]
    }

    /// Appends up to about `size` bytes to `out`, and none only at the end.
    pub fn fill(&mut self, out: &mut Vec<u8>, size: usize) -> io::Result<usize> {
        let (known, held) = (out.len(), self.buffer.len() - self.at);
        match &mut self.buffer {
            _ if held == 0 => self.rest.read(out, size, self.is_live),
            Cow::Owned(buffer) if known == 0 && self.at == 0 && held <= size => {
                std::mem::swap(buffer, out);
            }
            buffer => {
                out.extend_from_slice(&buffer[self.at..][..held.min(size)]);
                self.at += held.min(size);
            }
        }
        match out.len() - known {
            0 => self.error().map_or(Ok(0), Err),
            more => Ok(more),
        }
    }
}

impl Rest<'_> {
    fn read(&mut self, out: &mut Vec<u8>, size: usize, is_live: bool) {
        let Rest::More(fill) = self else { return };
        match fill(out, size) {
            Ok(more) if more == 0 || more < size && !is_live => *self = Rest::Nothing,
            Ok(_) => {}
            Err(error) => *self = Rest::Error(error),
        }
    }
}

impl BufRead for Stream<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.peek(1).is_empty()
            && let Some(error) = self.error()
        {
            return Err(error);
        }
        Ok(self.peek(0))
    }

    fn consume(&mut self, len: usize) {
        self.at += len;
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, out)
    }
}

/// The `read` of any type that is `BufRead` first.
pub fn read_buffered(reader: &mut impl BufRead, out: &mut [u8]) -> io::Result<usize> {
    let read = reader.fill_buf()?.read(out)?;
    reader.consume(read);
    Ok(read)
}

/// Keeps a copy of a reader's error, for when the layers above have no use for it.
pub struct Watched<'a, R> {
    pub reader: R,
    pub failure: &'a mut Option<io::Error>,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.reader.read(out).inspect_err(|error| *self.failure = Some(copy(error)))
    }
}

fn copy(error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), error.to_string())
}

/// An error that says in words what is wrong with the data, and that outer layers pass on as it is.
pub fn damaged(message: impl Into<String>) -> io::Error {
    io::Error::other(message.into())
}
