//! Tells formats apart. Prow strips `.gz` from names, so only the first bytes can.

use memchr::{memchr, memchr_iter};

use super::stream::Stream;
use super::{junit, tar};
use crate::log::Log;

/// How far into a file its root element is looked for.
const PROLOG: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Junit,
    Yaml,
    Utf16,
    Compressed(Codec),
    Tar,
    Zip,
    /// No log, but this.
    Binary(&'static str),
    /// It may hold logs.
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Codec {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

const IMAGE: Format = Format::Binary("an image");
const PROGRAM: Format = Format::Binary("compiled code");
const MEDIA: Format = Format::Binary("an image, sound or video");
const FONT: Format = Format::Binary("a font");
const DATABASE: Format = Format::Binary("a database");

/// Offsets and bytes that no text has there.
const MAGIC: &[(usize, &[u8], Format)] = &[
    (0, b"\x1f\x8b", Format::Compressed(Codec::Gzip)),
    (0, b"\x28\xb5\x2f\xfd", Format::Compressed(Codec::Zstd)),
    (0, b"P*M\x18", Format::Compressed(Codec::Zstd)),
    (0, b"\xfd7zXZ\0", Format::Compressed(Codec::Xz)),
    (0, b"PK\x03\x04", Format::Zip),
    (0, b"PK\x05\x06", Format::Zip),
    (0, b"\xff\xfe\0\0", Format::Unsupported("UTF-32")),
    (0, b"\0\0\xfe\xff", Format::Unsupported("UTF-32")),
    (0, b"\xff\xfe", Format::Utf16),
    (0, b"\xfe\xff", Format::Utf16),
    (0, b"7z\xbc\xaf\x27\x1c", Format::Unsupported("7z")),
    (0, b"Rar!\x1a\x07", Format::Unsupported("RAR")),
    (0, b"\x04\x22\x4d\x18", Format::Unsupported("LZ4")),
    (0, b"\x89PNG", IMAGE),
    (0, b"\xff\xd8\xff", IMAGE),
    (0, b"II*\0", IMAGE),
    (0, b"MM\0*", IMAGE),
    (0, b"\x7fELF", PROGRAM),
    (0, b"\xcf\xfa\xed\xfe", PROGRAM),
    (0, b"\xce\xfa\xed\xfe", PROGRAM),
    (0, b"\xca\xfe\xba\xbe", PROGRAM),
    (0, b"\0asm\x01\0", PROGRAM),
    (0, b"\x1a\x45\xdf\xa3", MEDIA),
    (0, b"OggS\0", MEDIA),
    (0, b"wOFF\0\x01", FONT),
    (0, b"wOF2\0\x01", FONT),
    (0, b"SQLite format 3\0", DATABASE),
    (16, b"\xed\xda\x0c\xed", DATABASE),
    (0, b"\xd4\xc3\xb2\xa1", Format::Binary("a packet capture")),
    (0, b"\xed\xab\xee\xdb", Format::Binary("an RPM package")),
    (0, b"\0\x05\x16\x07", Format::Binary("macOS file attributes")),
];

impl Format {
    /// Waits for no more of the stream than it takes to tell.
    pub fn of_stream(stream: &mut Stream, log: &Log) -> Format {
        let mut len = 1;
        loop {
            len = stream.peek(len).len() + 1;
            let is_all = stream.has_ended() || len > PROLOG;
            if let Some(format) = Format::of(stream.peek(0), is_all, log) {
                return format;
            }
        }
    }

    /// The format of what starts with `head`. Unless that `is_all`, it may take more to tell.
    pub fn of(head: &[u8], is_all: bool, log: &Log) -> Option<Format> {
        let head = &head[..head.len().min(PROLOG)];
        // A tar archive starts with a name, which can look like anything.
        if tar::is_header(head) {
            return Some(Format::Tar);
        }
        let has = |at, magic: &[u8]| head.get(at) == magic.first() && head[at..].starts_with(magic);
        if let Some(&(.., format)) = MAGIC.iter().find(|(at, magic, _)| has(*at, magic)) {
            return Some(format);
        }
        // A whole first line without a NUL starts no header, so a live log need not wait.
        let start = &head[..head.len().min(tar::RECORD)];
        let has_line = memchr(b'\n', start).is_some_and(|end| !start[..end].contains(&0));
        if !(is_all || has_line || start.len() == tar::RECORD) {
            return None;
        }
        Format::lettered(head).or_else(|| Format::of_text(head, is_all, log))
    }

    /// The formats that start with letters, as a log can too.
    fn lettered(head: &[u8]) -> Option<Format> {
        let has_nul = head.iter().take(16).any(|&byte| byte == 0);
        match head {
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
            {
                Some(Format::Compressed(Codec::Bzip2))
            }
            [b'M', b'Z', ..] => {
                let at = u32::from_le_bytes(*head.get(0x3c..)?.first_chunk()?);
                head.get(at as usize..)?.starts_with(b"PE\0\0").then_some(PROGRAM)
            }
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if has_nul => Some(IMAGE),
            [b'B', b'M', _, _, _, _, 0, 0, 0, 0, _, _, 0, 0, ..] => Some(IMAGE),
            [b'R', b'I', b'F', b'F', ..] if has_nul || head.get(8..12) == Some(b"WEBP") => {
                Some(MEDIA)
            }
            [0, 0, _, _, b'f', b't', b'y', b'p', ..] => Some(MEDIA),
            [b'%', b'P', b'D', b'F', b'-', _, b'.', _, b'\r' | b'\n', ..] => {
                Some(Format::Binary("a PDF document"))
            }
            _ if has_nul && head.starts_with(b"LPKSHHRH") => {
                Some(Format::Binary("a binary journal, which journalctl can print"))
            }
            _ => None,
        }
    }

    fn of_text(head: &[u8], is_all: bool, log: &Log) -> Option<Format> {
        let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
        let undecided = is_all.then_some(Format::Text);
        if log.is_yaml() {
            return Some(Format::Yaml);
        }
        if text.starts_with(b"<") {
            let format = |is_report| if is_report { Format::Junit } else { Format::Text };
            return junit::is_report(text).map(format).or(undecided);
        }
        if matches!(text.trim_ascii_end(), b"" | b"---") {
            return undecided;
        }
        // Comments are not waited out, since a live log can start with `#` too.
        let mut start = 0;
        let ends = memchr_iter(b'\n', text).chain([text.len()]);
        let mut lines = ends.map(|end| text[std::mem::replace(&mut start, end)..end].trim_ascii());
        let first =
            lines.find(|line| !matches!(*line, [] | b"---" | [b'#', ..])).unwrap_or_default();
        let key = first.strip_prefix(b"- ").unwrap_or(first);
        let key = &key[..memchr(b':', &key[..key.len().min(16)]).unwrap_or(0)];
        let is_yaml = matches!(key, b"apiVersion" | b"kind" | b"items" | b"metadata");
        Some(if is_yaml { Format::Yaml } else { Format::Text })
    }
}
