//! Literal extraction, plans and kernels: none of them may lose or invent a hit.

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use sigsift_matcher::{Matcher, Pattern, Syntax, clean, line, testing};

const ATOMS: &[&str] = &[
    ".", ".*", "^", "$", r"\b", r"\d", r"\w", r"\s", r"\d+", "[a-f]", "[^a]", "[éb]", "[0-9:]",
    r"\n", r"\r", "",
];
const REPEATS: &[&str] = &["?", "*", "+", "+?", "{0}", "{2}", "{1,3}", "{2,}"];

/// Every kernel agrees with the oracle. The first line chooses patterns, made of bits of the rest.
pub fn kernels(bytes: &[u8]) {
    let (choices, log) = first_line(bytes);
    let text = testing::visible(log);
    // The oracle folds these two to ASCII letters.
    if text.contains(['\u{17f}', '\u{212a}']) {
        return;
    }
    let (mut choices, text) = (Unstructured::new(choices), text.chars().collect::<Vec<_>>());
    let (strip, replan): (u8, bool) = choices.arbitrary().unwrap_or_default();
    let patterns = std::iter::from_fn(|| match choices.is_empty() {
        true => None,
        false => pattern(&mut choices, &text, 4).ok(),
    });
    let patterns: Vec<_> = patterns.take(40).collect();
    testing::assert_agrees(&patterns, log, 1 + usize::from(strip), replan);
}

fn pattern(choices: &mut Unstructured, text: &[char], depth: usize) -> Result<String> {
    let part = |choices: &mut Unstructured| pattern(choices, text, depth - 1);
    Ok(match choices.int_in_range(0..=if depth == 0 { 2 } else { 8 })? {
        0 | 1 => {
            let (start, len) = (choices.int_in_range(0..=text.len())?, choices.choose_index(24)?);
            text[start..].iter().take(len).map(|&c| format!(r"\x{{{:x}}}", c as u32)).collect()
        }
        2 => choices.choose(ATOMS)?.to_string(),
        3..=5 => part(choices)? + &part(choices)?,
        6 => format!("({}|{})", part(choices)?, part(choices)?),
        7 => format!("(?:{}){}", part(choices)?, choices.choose(REPEATS)?),
        _ => format!("(?i:{})", part(choices)?),
    })
}

/// Whatever pattern the first line spells, a search finds the lines that it matches one by one.
pub fn patterns(bytes: &[u8]) {
    let Some((flags, bytes)) = bytes.split_first() else { return };
    let (source, log) = first_line(bytes);
    let source = String::from_utf8_lossy(source);
    let [literal, ignore_case, escaped_quotes, prefixes] =
        [1, 2, 4, 32].map(|bit| flags & bit != 0);
    let syntax =
        Syntax { literal, ignore_case, escaped_quotes, prefixes, more_lines: (flags >> 6).into() };
    let pattern = match Pattern::parse(&source, syntax) {
        Ok(pattern) => pattern,
        Err(error) => return assert!(source.get(error.span).is_some()),
    };
    let mut text = Vec::new();
    clean(log, &mut text);
    let matcher = Matcher::new(std::slice::from_ref(&pattern));
    let mut scratch = matcher.scratch();
    let found = matcher.find(&mut scratch, log);
    for hit in found.matches {
        pattern.captures(found.text, hit.line.clone(), |_, span| {
            assert!(str::from_utf8(&found.text[span]).is_ok());
        });
    }
    if pattern.lines() == 1 {
        let expected = line::all(&text).map(|line| &text[line]).filter(|it| pattern.is_match(it));
        let found = found.matches.iter().map(|hit| &found.text[hit.line.clone()]);
        assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }
}

fn first_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}
