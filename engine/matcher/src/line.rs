//! Lines as a person sees them.
//!
//! A line ends at LF, and the CRs before that belong to its ending. Any other CR also ends a
//! line, since a terminal shows what follows it afresh, but only LFs count for line numbers.

use std::ops::Range;

use memchr::{memchr2, memrchr2};

/// The line that holds the byte at `at`.
pub fn around(text: &[u8], at: usize) -> Range<usize> {
    start(text, at)..end(text, at)
}

/// The line below `line`, if there is one.
pub fn below(text: &[u8], line: &Range<usize>) -> Option<Range<usize>> {
    let returns = text[line.end..].iter().take_while(|&&byte| byte == b'\r').count();
    let start = match text.get(line.end + returns)? {
        b'\n' => line.end + returns + 1,
        _ => line.end + returns,
    };
    (start < text.len()).then(|| start..end(text, start))
}

/// The line above `line`, if there is one.
pub fn above(text: &[u8], line: &Range<usize>) -> Option<Range<usize>> {
    let (&ending, before) = text[..line.start].split_last()?;
    debug_assert!(matches!(ending, b'\n' | b'\r'));
    let end = before.iter().rposition(|&byte| byte != b'\r').map_or(0, |last| last + 1);
    Some(start(text, end)..end)
}

/// The last line of `text`.
pub fn last(text: &[u8]) -> Option<Range<usize>> {
    match text.last()? {
        b'\n' | b'\r' => above(text, &(text.len()..text.len())),
        _ => Some(around(text, text.len())),
    }
}

/// All the lines of `text`.
pub fn all(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let first = (!text.is_empty()).then(|| 0..end(text, 0));
    std::iter::successors(first, |line| below(text, line))
}

fn start(text: &[u8], at: usize) -> usize {
    memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |ending| ending + 1)
}

fn end(text: &[u8], at: usize) -> usize {
    memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length)
}

/// The length of the RFC 3339 timestamp and space that GitHub Actions and
/// `kubectl logs --timestamps` put before a line, or 0.
#[inline]
pub fn timestamp_len(line: &[u8]) -> usize {
    if matches!(line, [_, _, _, _, b'-', _, _, b'-', ..]) { stamp_len(line) } else { 0 }
}

fn stamp_len(line: &[u8]) -> usize {
    fn strip<'a>(text: &'a [u8], shape: &[u8]) -> Option<&'a [u8]> {
        let (head, rest) = text.split_at_checked(shape.len())?;
        let fits = |(byte, &shape): (&u8, &u8)| match shape {
            b'0' => byte.is_ascii_digit(),
            b'+' => matches!(byte, b'+' | b'-'),
            _ => byte.eq_ignore_ascii_case(&shape),
        };
        head.iter().zip(shape).all(fits).then_some(rest)
    }
    let Some(mut rest) = strip(line, b"0000-00-00T00:00:00") else { return 0 };
    if let Some(fraction) = strip(rest, b".0") {
        rest = &fraction[fraction.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
    }
    let rest = strip(rest, b"Z ").or_else(|| strip(rest, b"+00:00 "));
    rest.map_or(0, |rest| line.len() - rest.len())
}

/// The offsets from which a line is matched: after its timestamp first, so that captures leave
/// that out, and then whole.
pub(crate) fn readings(line: &[u8]) -> impl Iterator<Item = usize> + use<> {
    Some(timestamp_len(line)).filter(|&length| length > 0).into_iter().chain([0])
}
