//! Reaches the parsers without a file or the network, for fuzzing.

use std::io::Read;
use std::ops::ControlFlow;

use crate::decode::{Budget, Decoder, Stream};
use crate::link::Link;
use crate::split::Splitter;
use crate::{Log, Needs, Overlap, Piece};

/// The pieces of a file that is at hand as a whole, as a mapped one is.
pub fn decode_whole(name: &str, bytes: &[u8], emit: impl FnMut(Piece) -> ControlFlow<()>) {
    decode(name, Stream::whole(bytes), Splitter::new(Overlap::default()), emit);
}

/// The pieces of a file that comes through a pipe, in blocks of about `size` bytes.
pub fn decode_piped(
    name: &str,
    pipe: impl Read,
    size: usize,
    overlap: Overlap,
    emit: impl FnMut(Piece) -> ControlFlow<()>,
) {
    let splitter = Splitter { size, is_eager: true, ..Splitter::new(overlap) };
    decode(name, Stream::new(pipe, None, true), splitter, emit);
}

fn decode(
    name: &str,
    stream: Stream,
    splitter: Splitter,
    mut emit: impl FnMut(Piece) -> ControlFlow<()>,
) {
    let log = Log { path: name.into(), relative: name.into(), ..Log::default() };
    let _ = Decoder::new(splitter, Needs::default(), &|_| true, &Budget::default(), &mut emit)
        .decode(&log, stream);
}

/// The bucket and path that a link leads to, if it leads into a bucket.
pub fn place_in_bucket(link: &str) -> Option<(String, String)> {
    match Link::parse(link).ok()?? {
        Link::Bucket { bucket, path, .. } => Some((bucket, path)),
        Link::File(_) => None,
    }
}
