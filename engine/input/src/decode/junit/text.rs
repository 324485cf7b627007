//! Turns the text of a report back into the lines that the tests printed.

use std::io;
use std::ops::Range;

use memchr::{memchr_iter, memmem};

use super::markup::{CDATA, CDATA_END};
use crate::decode::near;
use crate::origin::{Decode, Origin, Origins};

/// What Go and pytest leave of the start of a colour code, since XML has no ESC.
const LOST: [&[u8]; 2] = ["\u{fffd}[".as_bytes(), b"#x1B["];
const GO: u8 = LOST[0][0];
const PYTEST: u8 = LOST[1][0];

/// The value of an attribute or the body of an element.
pub struct Passage {
    pub span: Range<usize>,
    pub test: Option<u32>,
}

/// The lines of all the passages of a report.
pub struct Text<'a> {
    xml: &'a [u8],
    passages: std::vec::IntoIter<Passage>,
    current: Escaped<'a>,
    /// Where the current passage ends, and up to where `next.line` has counted.
    end: usize,
    next: Origin,
    written: u64,
}

impl<'a> Text<'a> {
    pub fn new(xml: &'a [u8], passages: Vec<Passage>) -> Text<'a> {
        let (passages, current) = (passages.into_iter(), Escaped::new(&[]));
        Text { xml, passages, current, end: 0, next: Origin::FIRST, written: 0 }
    }
}

impl Decode for Text<'_> {
    fn fill(&mut self, out: &mut Vec<u8>, size: usize, origins: &mut Origins) -> io::Result<usize> {
        let known = out.len();
        out.reserve((size + size / 8).min(self.xml.len() - self.end + self.current.rest.len()));
        while out.len() - known < size {
            if self.current.rest.is_empty() {
                let Some(Passage { span, test }) = self.passages.next() else { break };
                self.next.test = test;
                if let lines @ 1.. = memchr_iter(b'\n', &self.xml[self.end..span.start]).count() {
                    self.next = Origin { line: self.next.line + lines as u64, column: 0, test };
                }
                (self.end, self.current) = (span.end, Escaped::new(&self.xml[span]));
            }
            let start = out.len();
            let ending = self.current.line(out);
            if ending == Ending::Passage && out.len() == start {
                continue;
            }
            out.push(b'\n');
            origins.mark(self.written, self.next);
            self.written += 1;
            self.next = match ending {
                Ending::Literal => Origin { line: self.next.line + 1, column: 0, ..self.next },
                _ => Origin { column: self.next.column + out.len() - start, ..self.next },
            };
        }
        Ok(out.len() - known)
    }
}

/// Decodes a whole passage.
pub fn unescape(raw: &[u8]) -> Vec<u8> {
    if near::find(raw, [b'&', b'<', GO, PYTEST]).is_none() {
        return raw.into();
    }
    let (mut escaped, mut out) = (Escaped::new(raw), Vec::with_capacity(raw.len()));
    while escaped.line(&mut out) != Ending::Passage {
        out.push(b'\n');
    }
    out
}

struct Escaped<'a> {
    rest: &'a [u8],
    in_cdata: bool,
}

#[derive(PartialEq)]
enum Ending {
    Literal,
    /// `&#xA;`, after which the XML's line goes on.
    Reference,
    Passage,
}

impl<'a> Escaped<'a> {
    fn new(rest: &'a [u8]) -> Escaped<'a> {
        Escaped { rest, in_cdata: false }
    }

    /// Appends the next line, without its LF.
    fn line(&mut self, out: &mut Vec<u8>) -> Ending {
        let (start, mut rest, mut has_lost) = (out.len(), self.rest, false);
        let ending = loop {
            rest = match self.in_cdata {
                true => copy_until(rest, [b'\n', b']', GO, PYTEST], out),
                false => copy_until(rest, [b'\n', b'&', b'<', GO, PYTEST], out),
            };
            match rest {
                [] => break Ending::Passage,
                [b'\n', after @ ..] => {
                    rest = after;
                    break Ending::Literal;
                }
                [b'&', name @ ..] if let Some((character, after)) = reference(name) => {
                    rest = after;
                    match character {
                        '\n' => break Ending::Reference,
                        ..'\u{80}' => out.push(character as u8),
                        _ => {
                            has_lost = true;
                            out.extend(character.encode_utf8(&mut [0; 4]).bytes());
                        }
                    }
                }
                _ if let Some(after) =
                    rest.strip_prefix(if self.in_cdata { CDATA_END } else { CDATA }) =>
                {
                    (rest, self.in_cdata) = (after, !self.in_cdata);
                }
                [byte, after @ ..] => {
                    (rest, has_lost) = (after, has_lost || matches!(*byte, GO | PYTEST));
                    out.push(*byte);
                }
            }
        };
        self.rest = rest;
        if has_lost {
            LOST.iter().for_each(|lost| restore_colours(out, start, lost));
        }
        ending
    }
}

/// Appends `text` up to the first of `stops`, and returns the rest. Copying a whole chunk and
/// taking some back is faster than copying a length that is not known beforehand.
#[inline(always)]
fn copy_until<'a, const N: usize>(
    mut text: &'a [u8],
    stops: [u8; N],
    out: &mut Vec<u8>,
) -> &'a [u8] {
    while let Some((chunk, after)) = text.split_first_chunk() {
        let known = out.len();
        out.extend_from_slice(chunk);
        if let Some(len) = near::in_chunk(chunk, stops) {
            out.truncate(known + len);
            return &text[len..];
        }
        text = after;
    }
    let len = near::find(text, stops).unwrap_or(text.len());
    out.extend_from_slice(&text[..len]);
    &text[len..]
}

/// The character that the bytes after an `&` stand for, and what follows them. An entity that the
/// document declares stays as it is written, so none is ever fetched or expanded.
#[inline(always)]
fn reference(bytes: &[u8]) -> Option<(char, &[u8])> {
    fn number(digits: &[u8], radix: u32) -> Option<(char, &[u8])> {
        let mut sum = 0u32;
        for (at, &digit) in digits.iter().enumerate().take(12) {
            if digit == b';' && at > 0 {
                return Some((char::from_u32(sum)?, &digits[at + 1..]));
            }
            sum = sum.checked_mul(radix)?.checked_add(char::from(digit).to_digit(radix)?)?;
        }
        None
    }
    let named = |name: &[u8], character| Some((character, bytes.strip_prefix(name)?));
    match bytes {
        [b'#', b'x' | b'X', digits @ ..] => number(digits, 16),
        [b'#', digits @ ..] => number(digits, 10),
        _ => (named(b"quot;", '"').or_else(|| named(b"apos;", '\'')))
            .or_else(|| named(b"lt;", '<'))
            .or_else(|| named(b"gt;", '>'))
            .or_else(|| named(b"amp;", '&')),
    }
}

/// Puts ESC back before the colour codes from `start` on.
fn restore_colours(out: &mut Vec<u8>, start: usize, lost: &[u8]) {
    let (line, mut copied) = (out.split_off(start), 0);
    for at in memmem::find_iter(&line, lost) {
        let mut code = line[at + lost.len()..].iter();
        if let Some(b'm' | b'K') = code.find(|byte| !matches!(byte, b'0'..=b'9' | b';')) {
            out.extend_from_slice(&line[copied..at]);
            out.extend_from_slice(b"\x1b[");
            copied = at + lost.len();
        }
    }
    out.extend_from_slice(&line[copied..]);
}
