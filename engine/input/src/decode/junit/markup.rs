//! Finds the tags of an XML document, however broken it is.
//!
//! XML parsers rightly stop at invalid UTF-8, a bare `<` or `&` and an early end. Real reports
//! have all of these, most of all when something went wrong.

use std::ops::Range;

use memchr::{memchr, memmem};

use crate::decode::near;

pub const CDATA: &[u8] = b"<![CDATA[";
pub const CDATA_END: &[u8] = b"]]>";

pub struct Tag<'a> {
    /// Empty for a comment, a declaration or an instruction.
    pub name: &'a [u8],
    pub opens: bool,
    pub closes: bool,
    pub span: Range<usize>,
}

/// The first tag from `at` on whose name `is_markup`. Others are text, as is all in CDATA.
pub fn next_tag(xml: &[u8], mut at: usize, is_markup: impl Fn(&[u8]) -> bool) -> Option<Tag<'_>> {
    loop {
        let near = xml[at..].first_chunk().and_then(|chunk| near::in_chunk(chunk, [b'<']));
        let start = at + near.or_else(|| memchr(b'<', &xml[at..]))?;
        let rest = &xml[start..];
        let past = |end: &[u8]| memmem::find(rest, end).map(|len| start + len + end.len());
        let other = |end| Tag { name: b"", opens: false, closes: false, span: start..end };
        at = start + 1;
        match rest {
            _ if rest.starts_with(CDATA) => at = past(CDATA_END)?,
            [_, b'!' | b'?', ..] if !is_markup(b"") => {}
            [_, b'!', b'-', b'-', ..] => return past(b"-->").map(other),
            [_, b'?', ..] => return past(b"?>").map(other),
            // The declarations within a DOCTYPE each come as a tag of their own.
            [_, b'!', ..] => return Some(other(tag_end(xml, at, b'[')?)),
            _ => {
                let is_end = rest.starts_with(b"</");
                let name = &rest[1 + usize::from(is_end)..];
                let ends = |byte: &u8| byte.is_ascii_whitespace() || b"/><".contains(byte);
                let name = &name[..name.iter().position(ends)?];
                if !name.is_empty() && is_markup(name) {
                    let end = tag_end(xml, at, b'>').unwrap_or(xml.len());
                    let closes = is_end || xml[..end].ends_with(b"/>");
                    return Some(Tag { name, opens: !is_end, closes, span: start..end });
                }
            }
        }
    }
}

/// The place after the next `>` or `other` that is not in quotes.
fn tag_end(xml: &[u8], mut at: usize, other: u8) -> Option<usize> {
    loop {
        let len = near::find(&xml[at..], [b'>', b'"', b'\''])?;
        if other != b'>'
            && let Some(len) = memchr(other, &xml[at..at + len])
        {
            return Some(at + len + 1);
        }
        at += len + 1;
        match xml[at - 1] {
            b'>' => return Some(at),
            quote => at += near::find(&xml[at..], [quote])? + 1,
        }
    }
}

impl Tag<'_> {
    /// The name of each attribute, and where its value is.
    pub fn attributes<'a>(&self, xml: &'a [u8]) -> impl Iterator<Item = (&'a [u8], Range<usize>)> {
        let (xml, mut at) = (&xml[..self.span.end], self.span.start + 1 + self.name.len());
        std::iter::from_fn(move || {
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
