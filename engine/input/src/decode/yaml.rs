//! Joins the scalars that YAML folds over several lines, and undoes their escapes.
//!
//! This is no parser: it goes by indentation, and copies whatever is not a well-formed scalar.
//! Quotes stay, so that `status: "False"` matches as it does for grep. A line break in a scalar
//! becomes a CR, which starts a new line under the same number.

use std::io;

use memchr::{memchr, memchr_iter};

use super::near::{self, spaces as indent};
use super::stream::Stream;
use crate::origin::{Decode, Origin, Origins};

/// A longer scalar stays line by line. Kubernetes stores no object this large.
const MAX_SCALAR: usize = 2 << 20;

pub struct Unfolder<'a> {
    stream: Stream<'a>,
    /// The lines that were read and written.
    read: u64,
    written: u64,
    /// Lines that are indented further than this are copied: they are in a block scalar.
    verbatim: Option<usize>,
}

impl Decode for Unfolder<'_> {
    fn fill(&mut self, out: &mut Vec<u8>, size: usize, origins: &mut Origins) -> io::Result<usize> {
        let (known, mut wanted) = (out.len(), 1);
        // The stream is set aside, as `unfold` needs both its bytes and the rest of `self`.
        let mut stream = std::mem::replace(&mut self.stream, Stream::whole(&[]));
        while out.len() == known && !stream.peek(wanted).is_empty() {
            let is_all = stream.has_ended();
            let text = stream.peek(0);
            wanted = text.len() + 1;
            let used = self.unfold(text, is_all, size, out, origins);
            io::BufRead::consume(&mut stream, used);
        }
        self.stream = stream;
        match out.len() - known {
            0 => self.stream.error().map_or(Ok(0), Err),
            more => Ok(more),
        }
    }
}

impl<'a> Unfolder<'a> {
    pub fn new(stream: Stream<'a>) -> Unfolder<'a> {
        Unfolder { stream, read: 0, written: 0, verbatim: None }
    }

    /// Decodes about `size` bytes of `text`, or as many as do not depend on what follows it.
    fn unfold(
        &mut self,
        text: &[u8],
        is_all: bool,
        size: usize,
        out: &mut Vec<u8>,
        origins: &mut Origins,
    ) -> usize {
        out.reserve(text.len().min(size + size / 8));
        let (mut copied, mut at) = (0, 0);
        while at < text.len().min(size) {
            let rest = &text[at..text.len().min(at + MAX_SCALAR)];
            let (is_last, is_long) =
                (is_all && at + rest.len() == text.len(), rest.len() == MAX_SCALAR);
            let line = match near::find(rest, [b'\n']) {
                Some(end) => &rest[..=end],
                None if is_last || is_long => rest,
                None => break,
            };
            let (mut len, mut lines) = (line.len(), u64::from(line.ends_with(b"\n")));
            if let Some(Scalar { parent, start }) = self.scalar(rest, len) {
                let is_block = matches!(line[start], b'|' | b'>');
                let end = if is_block { None } else { extent(rest, len, parent, is_last) };
                if end.is_none() && !is_block && !is_long {
                    break;
                }
                out.extend_from_slice(&text[copied..at + start]);
                copied = at + start;
                let before = out.len();
                let scalar = |end| rest[start..end].trim_ascii_end();
                match end.filter(|&end| decode(scalar(end), out).is_some()) {
                    Some(end) => {
                        if end > len {
                            self.read += memchr_iter(b'\n', &rest[len..end]).count() as u64;
                            let next = Origin { line: self.read + 2, column: 0, test: None };
                            origins.mark(self.written + 1, next);
                        }
                        (len, copied, lines) = (end, copied + scalar(end).len(), 1);
                    }
                    None => {
                        out.truncate(before);
                        self.verbatim = Some(parent);
                    }
                }
            }
            at += len;
            self.read += lines;
            self.written += lines;
        }
        out.extend_from_slice(&text[copied..at]);
        at
    }

    /// The scalar that starts in the first line of `text`, which has `len` bytes, unless it plainly
    /// needs no decoding.
    fn scalar(&mut self, text: &[u8], len: usize) -> Option<Scalar> {
        let (line, next) = text.split_at(len);
        let (indent, spaces) = (indent(text), indent(next));
        if self.verbatim.is_some_and(|parent| indent > parent || is_blank(line)) {
            return None;
        }
        self.verbatim = None;
        let mut margin =
            next.iter().take(indent + 1).skip(spaces).take_while(|&&byte| byte != b'\n');
        let may_go_on = margin.all(u8::is_ascii_whitespace);
        let line = line.trim_ascii_end();
        let may_have_escapes = match line.last()? {
            b'\'' => true,
            b'"' => memchr(b'\\', line).is_some(),
            _ => false,
        };
        (may_go_on || may_have_escapes).then(|| Scalar::find(line, indent))?
    }
}

struct Scalar {
    /// The column of its key or dash. Its other lines are indented further.
    parent: usize,
    start: usize,
}

impl Scalar {
    fn find(line: &[u8], mut at: usize) -> Option<Scalar> {
        let mut dash = None;
        while line.get(at..)?.starts_with(b"- ") {
            dash = Some(at);
            at += 1 + indent(&line[at + 1..]);
        }
        let key = match line[at] {
            b'#' => return None,
            b'\'' | b'"' => quoted_key_len(&line[at..]),
            _ => key_len(&line[at..]),
        };
        let (parent, mut start) = match key {
            Some(len) => (at, at + len + indent(&line[at + len..])),
            None => (dash?, at),
        };
        loop {
            match line.get(start)? {
                // An anchor or a tag.
                b'&' | b'!' => start += memchr(b' ', &line[start..])?,
                b' ' => start += 1,
                b'#' | b'{' | b'[' => return None,
                _ => return Some(Scalar { parent, start }),
            }
        }
    }
}

/// The length of the key that starts `line`, with its colon.
fn key_len(line: &[u8]) -> Option<usize> {
    let mut ends = memchr_iter(b':', line).map(|colon| colon + 1);
    ends.find(|&end| line.get(end).is_none_or(u8::is_ascii_whitespace))
}

/// As [`key_len`], for a key in quotes that has no escaped quote.
fn quoted_key_len(line: &[u8]) -> Option<usize> {
    let end = 1 + memchr(line[0], &line[1..])?;
    (line[end - 1] != b'\\' && key_len(&line[end + 1..]) == Some(1)).then_some(end + 2)
}

fn is_blank(line: &[u8]) -> bool {
    line.iter().all(u8::is_ascii_whitespace)
}

/// Where the lines from `end` on that belong to `parent` end, if `text` is enough to tell.
fn extent(text: &[u8], mut end: usize, parent: usize, is_all: bool) -> Option<usize> {
    let mut at = end;
    while at < text.len() {
        let line = &text[at..memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len + 1)];
        at += line.len();
        match is_blank(line) {
            true => {}
            false if indent(line) > parent => end = at,
            false => return Some(end),
        }
    }
    is_all.then_some(end)
}

/// Appends a scalar as one line, or fails if it is not well-formed.
fn decode(scalar: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let (quote, body) = match scalar {
        [quote @ (b'\'' | b'"'), body @ ..] => (Some(*quote), body.strip_suffix(&[*quote])?),
        _ => (None, scalar),
    };
    out.extend(quote);
    let mut lines = body.split(|&byte| byte == b'\n').enumerate().peekable();
    let mut joint = None;
    while let Some((index, mut line)) = lines.next() {
        let is_last = lines.peek().is_none();
        line = if index > 0 { line.trim_ascii_start() } else { line };
        line = if is_last { line } else { line.trim_ascii_end() };
        if line.is_empty() && index > 0 && !is_last {
            joint = Some(b'\r');
            continue;
        }
        out.extend(joint.replace(b' '));
        match quote {
            Some(b'"') => joint = unescape(line, out)?.then_some(b' '),
            Some(_) => undouble(line, out)?,
            None if line.starts_with(b"#") || key_len(line).is_some() => return None,
            None => out.extend_from_slice(line),
        }
    }
    out.extend(quote);
    Some(())
}

fn undouble(mut line: &[u8], out: &mut Vec<u8>) -> Option<()> {
    while let Some(at) = memchr(b'\'', line) {
        out.extend_from_slice(&line[..=at]);
        line = line[at + 1..].strip_prefix(b"'")?;
    }
    out.extend_from_slice(line);
    Some(())
}

/// Gives whether a space stands for the line's end, which a backslash before it prevents.
fn unescape(mut line: &[u8], out: &mut Vec<u8>) -> Option<bool> {
    while let Some(at) = memchr::memchr2(b'\\', b'"', line) {
        out.extend_from_slice(&line[..at]);
        let (code, rest) = match &line[at..] {
            [b'\\', code, rest @ ..] => (*code, rest),
            [b'\\'] => return Some(false),
            _ => return None,
        };
        let digits = match code {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let (hex, rest) = rest.split_at_checked(digits)?;
        let character = match code {
            b'x' | b'u' | b'U' => {
                char::from_u32(u32::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()?)?
            }
            b'"' | b'\\' | b'/' | b' ' | b'\t' => code.into(),
            _ => ESCAPES.iter().find(|escape| escape.0 == code)?.1,
        };
        let character = if character == '\n' { '\r' } else { character };
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        line = rest;
    }
    out.extend_from_slice(line);
    Some(true)
}

const ESCAPES: [(u8, char); 13] = [
    (b'n', '\n'),
    (b't', '\t'),
    (b'r', '\r'),
    (b'e', '\x1b'),
    (b'0', '\0'),
    (b'a', '\x07'),
    (b'b', '\x08'),
    (b'v', '\x0b'),
    (b'f', '\x0c'),
    (b'N', '\u{85}'),
    (b'_', '\u{a0}'),
    (b'L', '\u{2028}'),
    (b'P', '\u{2029}'),
];
