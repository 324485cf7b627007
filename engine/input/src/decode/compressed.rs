//! gzip, zstd, xz and bzip2.

use std::cell::Cell;
use std::io::{self, BufRead, ErrorKind, Read};
use std::ops::ControlFlow;
use std::thread;

use flate2::bufread::GzDecoder;
use memchr::memmem;

use super::Decoder;
use super::format::Codec;
use super::limits::MAX_WINDOW;
use super::relay::Relay;
use super::stream::{Stream, damaged};
use crate::log::Log;

/// libdeflate is the faster, but needs all of the input and output in memory. These are the most.
const WHOLE_INPUT: usize = 4 << 20;
const WHOLE_OUTPUT: usize = 16 << 20;
/// From this length on, an input that is at hand is worth a thread of its own.
const RELAY_FROM: usize = 1 << 20;

thread_local! {
    /// Fresh pages for each file would cost as much as libdeflate saves.
    static INFLATED: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl Decoder<'_> {
    pub(super) fn compressed(
        &mut self,
        log: &Log,
        codec: Codec,
        mut stream: Stream,
    ) -> ControlFlow<()> {
        let (is_live, budget) = (stream.is_live(), self.budget);
        if codec == Codec::Gzip && !is_live {
            stream.peek(WHOLE_INPUT);
            if stream.is_whole() {
                let mut buffer = INFLATED.take();
                let flow = inflate(stream.peek(0), &mut buffer).map(|text| {
                    match budget.spend(text.len()) {
                        Ok(()) => self.decode(log, Stream::whole(text)),
                        Err(error) => self.unreadable(log, error),
                    }
                });
                INFLATED.set(buffer);
                if let Some(flow) = flow {
                    return flow;
                }
            }
        }
        if self.needs.in_parallel && stream.is_whole() && stream.peek(0).len() >= RELAY_FROM {
            let input = stream.peek(0);
            let flow = thread::scope(|scope| {
                let relay = Relay::start(scope, codec, input).ok()?;
                Some(self.decode(log, Stream::new(budget.spending(relay), None, false)))
            });
            if let Some(flow) = flow {
                return flow;
            }
        }
        match codec.decoder(stream) {
            Ok(decoder) => self.decode(log, Stream::new(budget.spending(decoder), None, is_live)),
            Err(error) => self.unreadable(log, error),
        }
    }
}

/// Inflates a sound gzip file of one member and moderate size.
fn inflate<'a>(gzip: &[u8], buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let (before, trailer) = gzip.split_last_chunk::<4>()?;
    let len = u32::from_le_bytes(*trailer) as usize;
    // libdeflate stops after the first member, and does not say so. If that has the length which
    // the file ends with, and the length is written nowhere else, it was the only one.
    if len > WHOLE_OUTPUT.min(gzip.len() * 1032) || memmem::find(before, trailer).is_some() {
        return None;
    }
    if buffer.len() < len {
        buffer.resize(len, 0);
    }
    let out = &mut buffer[..len];
    (libdeflater::Decompressor::new().gzip_decompress(gzip, out) == Ok(len)).then_some(out)
}

impl Codec {
    pub(super) fn decoder<'a>(self, input: impl BufRead + 'a) -> io::Result<impl Read + 'a> {
        let (name, decoder): (_, Box<dyn Read>) = match self {
            Codec::Gzip => ("gzip", Box::new(Members(Some(GzDecoder::new(input))))),
            Codec::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(MAX_WINDOW.ilog2())?;
                ("zstd", Box::new(decoder))
            }
            Codec::Xz => {
                let (memory, flags) = (MAX_WINDOW + (1 << 20), liblzma::stream::CONCATENATED);
                let state = liblzma::stream::Stream::new_stream_decoder(memory, flags)?;
                ("xz", Box::new(liblzma::bufread::XzDecoder::new_stream(input, state)))
            }
            Codec::Bzip2 => ("bzip2", Box::new(bzip2::bufread::MultiBzDecoder::new(input))),
        };
        Ok(Worded(name, decoder))
    }
}

/// Puts the errors of the named format's decoder in words.
pub(super) struct Worded<R>(pub &'static str, pub R);

impl<R: Read> Read for Worded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.1.read(out).map_err(|error| {
            let (name, cause) = (self.0, error.to_string());
            match error.kind() {
                ErrorKind::UnexpectedEof => damaged(format!("the {name} data is cut off")),
                // Neither library has a type for this.
                _ if cause.contains("too much memory") || cause.contains("memory limit") => {
                    let limit = MAX_WINDOW >> 20;
                    damaged(format!("the {name} window passes the limit of {limit} MiB"))
                }
                // It is in words already, from a layer further out.
                ErrorKind::Other if cause.starts_with("the ") => error,
                _ => damaged(format!("the {name} data is corrupt ({cause})")),
            }
        })
    }
}

/// All the members of a gzip file. Unlike flate2's reader, it allows zeros after each.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(out)?;
            if read > 0 || out.is_empty() {
                return Ok(read);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|m| GzDecoder::new(m.into_inner()));
        }
        Ok(0)
    }
}

/// Tells whether anything follows them.
fn skip_zeros(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = input.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => input.consume(zeros),
        }
    }
}
