//! An oracle that cleans and matches line by line with `regex`, for tests and fuzzing.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Kernel, Matcher, Pattern, Syntax};

/// The line's number, its text, and the pattern's number.
type Hits = Vec<(usize, String, u32)>;

pub(crate) fn in_ascii(pattern: &str) -> String {
    let ascii = |source: String, class| source.replace(class, &format!("(?-u:{class})"));
    [r"\d", r"\w", r"\s", r"\b"].into_iter().fold(pattern.into(), ascii)
}

/// What a person sees of a log.
pub fn visible(log: &[u8]) -> String {
    static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
        let string = r"[\]PX^_](?:[^\x07\x1b\r\n]*(?:\x07|\x1b\\))?";
        Regex::new(&format!(r"\x1b(?:\[[ -?]*[@-~]?|{string}|[ -/]*[0-~]?)|\x{{feff}}")).unwrap()
    });
    UNSEEN.replace_all(&String::from_utf8_lossy(log), "").into()
}

fn oracle(patterns: &[String], log: &[u8]) -> Hits {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d) ").unwrap()
    });
    let regexes: Vec<_> = patterns.iter().map(|p| Regex::new(&in_ascii(p)).unwrap()).collect();
    let mut hits = Vec::new();
    for (number, line) in (1..).zip(log.split_inclusive(|&byte| byte == b'\n')) {
        let line = visible(line.strip_suffix(b"\n").unwrap_or(line));
        let pieces = line.split('\r').enumerate();
        for (_, piece) in pieces.filter(|(i, piece)| *i == 0 || !piece.is_empty()) {
            for (pattern, regex) in (0..).zip(&regexes) {
                if regex.is_match(piece) || regex.is_match(&STAMP.replace(piece, "")) {
                    hits.push((number, piece.to_string(), pattern));
                }
            }
        }
    }
    hits
}

pub(crate) fn parse(source: &str) -> Pattern {
    Pattern::parse(source, Syntax::default()).unwrap()
}

pub(crate) fn find(
    patterns: &[String],
    log: &[u8],
    kernel: Kernel,
    strip: usize,
    replan: bool,
) -> Hits {
    let patterns: Vec<_> = patterns.iter().map(|source| parse(source)).collect();
    let mut matcher = Matcher::with_kernel(&patterns, kernel);
    matcher.strip = strip;
    let mut scratch = matcher.scratch();
    if replan {
        scratch.search.tuner.lose_patience();
    }
    if strip.is_multiple_of(2) {
        scratch.search.caches.skip_backtracking();
    }
    let found = matcher.find(&mut scratch, log);
    let hit = |hit: &crate::Match| {
        let number = 1 + found.newlines_before(hit.line.start, (0, 0));
        let text = std::str::from_utf8(&found.text[hit.line.clone()]).unwrap();
        (number, text.to_string(), hit.pattern)
    };
    found.matches.iter().map(hit).collect()
}

/// Panics unless every kernel finds what the oracle does, searching `strip` bytes at a time. With
/// `replan`, the least wasted work leads to a new plan. `strip` also picks among other ways to search.
pub fn assert_agrees(patterns: &[String], log: &[u8], strip: usize, replan: bool) {
    let expected = oracle(patterns, log);
    for kernel in Kernel::available() {
        let kernel = if strip.is_multiple_of(3) { kernel.without_numbering() } else { kernel };
        assert_eq!(find(patterns, log, kernel, strip, replan), expected, "{kernel}");
    }
}
