//! Colours, and text that is safe in a terminal.

use std::fmt;

use anstyle::{AnsiColor, Style};
use wide::u8x16;

/// What stops the program.
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
/// What deserves a look.
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
/// What matters less.
pub const DIM: Style = Style::new().dimmed();
/// A file's name.
pub const PATH: Style = AnsiColor::Magenta.on_default();
/// A line's number.
pub const NUMBER: Style = AnsiColor::Green.on_default();
/// A finding's id.
pub const FINDING: Style = AnsiColor::Red.on_default().bold();
/// A label.
pub const LABEL: Style = AnsiColor::Cyan.on_default();
/// A heading, or the answer.
pub const STRONG: Style = Style::new().bold();
/// Good news.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();

/// Shows control characters as escapes, so that a log or a file's name cannot drive the terminal.
pub struct Inert<'a>(pub &'a str);

impl Inert<'_> {
    /// Whether the text may have anything to escape.
    #[inline]
    pub fn is_suspect(&self) -> bool {
        let bytes = self.0.as_bytes();
        let Some(last) = bytes.last_chunk() else {
            return bytes.iter().any(|b| !matches!(b, b' '..=b'~'));
        };
        let suspects = |chunk: &[u8; 16]| {
            let bytes = u8x16::from_array(*chunk);
            let is = |byte| bytes.simd_eq(u8x16::splat(byte));
            // 0xC2 starts the second range of controls.
            bytes.min(u8x16::splat(0x1f)).simd_eq(bytes) & !is(b'\t') | is(0x7f) | is(0xc2)
        };
        bytes.as_chunks().0.iter().fold(suspects(last), |any, chunk| any | suspects(chunk)).any()
    }
}

impl fmt::Display for Inert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut start = 0;
        for (at, control) in self.0.match_indices(|c: char| c.is_control() && c != '\t') {
            write!(f, "{}{}", &self.0[start..at], control.escape_debug())?;
            start = at + control.len();
        }
        f.write_str(&self.0[start..])
    }
}
