//! Finds the tags of an XML document, however broken it is.
//!
//! XML parsers rightly stop at invalid UTF-8, a bare `<`, `&` or quote and an early end. Real reports
//! have all of these, most of all when something went wrong.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

use crate::decode::near;

pub const CDATA: &[u8] = b"<![CDATA[";
pub const CDATA_END: &[u8] = b"]]>";

pub struct Tag<'a> {
    /// Empty for a comment, a declaration or an instruction.
    pub name: &'a [u8],
    pub opens: bool,
    pub closes: bool,
    pub span: Range<usize>,
    /// Whether its quotes do not pair up as those of attributes do.
    is_loose: bool,
}

/// The first tag from `at` on whose name `is_markup`. Others are text, as is all in CDATA.
pub fn next_tag(xml: &[u8], mut at: usize, is_markup: impl Fn(&[u8]) -> bool) -> Option<Tag<'_>> {
    loop {
        let near = xml[at..].first_chunk().and_then(|chunk| near::in_chunk(chunk, [b'<']));
        let start = at + near.or_else(|| memchr(b'<', &xml[at..]))?;
        let rest = &xml[start..];
        let past = |end: &[u8]| memmem::find(rest, end).map(|len| start + len + end.len());
        let other =
            |end| Tag { name: b"", opens: false, closes: false, span: start..end, is_loose: false };
        at = start + 1;
        match rest {
            _ if rest.starts_with(CDATA) => at = past(CDATA_END)?,
            [_, b'!' | b'?', ..] if !is_markup(b"") => {}
            [_, b'!', b'-', b'-', ..] => return past(b"-->").map(other),
            [_, b'?', ..] => return past(b"?>").map(other),
            // The declarations within a DOCTYPE each come as a tag of their own.
            [_, b'!', ..] => return Some(other(declaration_end(xml, at)?)),
            _ => {
                let is_end = rest.starts_with(b"</");
                let name = &rest[1 + usize::from(is_end)..];
                let ends = |byte: &u8| byte.is_ascii_whitespace() || b"/><".contains(byte);
                let name = &name[..name.iter().position(ends)?];
                if !name.is_empty() && is_markup(name) {
                    let strict = tag_end(xml, at);
                    let end = strict.unwrap_or_else(|| loose_end(xml, at));
                    let closes = is_end || xml[..end].ends_with(b"/>");
                    return Some(Tag {
                        name,
                        opens: !is_end,
                        closes,
                        span: start..end,
                        is_loose: strict.is_none(),
                    });
                }
            }
        }
    }
}

/// The place after the next `>` that is not in quotes, if each of those follows a `=` and is closed.
fn tag_end(xml: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += near::find(&xml[at..], [b'>', b'"', b'\''])? + 1;
        match xml[at - 2..at] {
            [_, b'>'] => return Some(at),
            [b'=', quote] => at += near::find(&xml[at..], [quote])? + 1,
            _ => return None,
        }
    }
}

/// The place after the next `>` or `[` that is not in quotes.
fn declaration_end(xml: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += near::find(&xml[at..], [b'>', b'[', b'"', b'\''])? + 1;
        match xml[at - 1] {
            b'>' | b'[' => return Some(at),
            quote => at += near::find(&xml[at..], [quote])? + 1,
        }
    }
}

#[cold]
fn loose_end(xml: &[u8], mut at: usize) -> usize {
    while loose_attribute(xml, &mut at).is_some() {}
    at
}

/// Moves `at` past the next attribute, whose value may hold bare quotes, or else past the tag.
#[cold]
fn loose_attribute<'a>(xml: &'a [u8], at: &mut usize) -> Option<(&'a [u8], Range<usize>)> {
    loop {
        let from = std::mem::replace(at, xml.len());
        let stop = from + near::find(&xml[from..], [b'>', b'"', b'\''])?;
        *at = stop + 1;
        if xml[stop] == b'>' {
            return None;
        }
        if let Some(name) = xml[from..stop].trim_ascii().strip_suffix(b"=") {
            let (name, start) = (name.trim_ascii(), stop + 1);
            let mut quotes = memchr_iter(xml[stop], &xml[start..]).map(|len| start + len);
            let end = quotes.find(|&end| ends_value(name, &xml[end + 1..])).unwrap_or(xml.len());
            *at = xml.len().min(end + 1);
            return Some((name, start..end));
        }
    }
}

/// Whether the tag's end or another attribute is what comes `after` a quote in the value of `name`.
fn ends_value(name: &[u8], after: &[u8]) -> bool {
    let rest = after.trim_ascii_start();
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_:.".contains(byte);
    let (next, rest) = rest.split_at(rest.iter().take_while(is_name).count());
    match (next, rest.trim_ascii_start()) {
        ([], [] | [b'>', ..] | [b'/', b'>', ..]) => true,
        ([_, ..], [b'=', value @ ..]) => {
            // A message may quote a log's `key="value"`.
            matches!(value.trim_ascii_start(), [b'"' | b'\'', ..])
                && (name != b"message" || next == b"type")
        }
        _ => false,
    }
}

impl Tag<'_> {
    /// The name of each attribute, and where its value is.
    pub fn attributes<'a>(&self, xml: &'a [u8]) -> impl Iterator<Item = (&'a [u8], Range<usize>)> {
        let (xml, mut at) = (&xml[..self.span.end], self.span.start + 1 + self.name.len());
        let is_loose = self.is_loose;
        std::iter::from_fn(move || {
            if is_loose {
                return loose_attribute(xml, &mut at);
            }
            let quote = at + near::find(xml.get(at..)?, [b'"', b'\''])?;
            let name = xml[at..quote].trim_ascii();
            let name = name.strip_suffix(b"=").unwrap_or(name).trim_ascii();
            let end =
                near::find(&xml[quote + 1..], [xml[quote]]).map_or(xml.len(), |n| quote + 1 + n);
            at = end + 1;
            Some((name, quote + 1..end))
        })
    }

    pub fn attribute(&self, xml: &[u8], name: &[u8]) -> Option<Range<usize>> {
        self.attributes(xml).find(|attribute| attribute.0 == name).map(|attribute| attribute.1)
    }
}
