//! What the matcher finds, with every kernel.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use regex::Regex;

use crate::testing::{assert_agrees, find, in_ascii, parse};
use crate::{Kernel, Matcher, Pattern, PatternErrorKind, Syntax, line};

fn lines_matching(pattern: &str, log: impl AsRef<[u8]>) -> Vec<String> {
    let hits = find(&[pattern.into()], log.as_ref(), Kernel::default(), 1 << 12, false);
    hits.into_iter().map(|(_, text, _)| text).collect()
}

const WORDS: &[&str] = &[
    "Q",
    "b",
    "QZ",
    "fail",
    "FAIL",
    "error: ",
    "timed out waiting",
    "é",
    "É",
    "7",
    "42",
    " ",
    "_",
];

fn pattern() -> impl Strategy<Value = String> {
    const ATOMS: &[&str] = &[
        ".",
        ".*",
        ".+",
        "^",
        "$",
        r"\b",
        r"\d",
        r"\w",
        r"\s",
        r"\d+",
        "[QZb]",
        "[^Q]",
        "[éb]",
        "[a-f]",
        r"\n",
        r"\r",
        r"\x{fffd}",
        "Z ",
        "",
    ];
    const SUFFIXES: &[&str] = &["?", "*", "+", "{2}", "{1,3}", "{2,}", "+?", "{0}"];
    let leaf = prop_oneof![3 => select(WORDS), 2 => select(ATOMS)].prop_map(String::from);
    let tree = leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            4 => vec(inner.clone(), 2..5).prop_map(|parts| parts.concat()),
            2 => vec(inner.clone(), 2..4).prop_map(|parts| format!("({})", parts.join("|"))),
            2 => (inner.clone(), select(SUFFIXES)).prop_map(|(sub, op)| format!("(?:{sub}){op}")),
            1 => inner.prop_map(|sub| format!("(?i:{sub})")),
        ]
    });
    vec(tree, 1..4).prop_map(|parts| parts.concat())
}

fn log() -> impl Strategy<Value = Vec<u8>> {
    const NOISE: &[&[u8]] = &[
        b"\r",
        b"\r\n",
        b"\x1b[1;31m",
        b"\x1b",
        b"\x1b[",
        b"\x1b]0;",
        b"\x07",
        b"\x1b\\",
        b"\x1b(B",
        b"\xef\xbb\xbf",
        b"\xff",
        b"\xc3",
        b"\0",
        b"\n2026-01-02T03:04:05.678Z ",
    ];
    let word = select(WORDS).prop_map(str::as_bytes);
    let token = prop_oneof![24 => word, 3 => Just(&b"\n"[..]), 2 => select(NOISE)];
    vec(token, 0..200).prop_map(|tokens| tokens.concat())
}

fn seeded(cases: u32) -> Config {
    // PROPTEST_CASES and PROPTEST_RNG_SEED override these, for longer searches.
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), ..Config::default() };
    proptest::test_runner::contextualize_config(Config { failure_persistence: None, ..config })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_kernel_agrees_with_the_oracle(
        patterns in vec(pattern(), 1..12), log in log(), strip in 1..150usize, replan: bool,
    ) {
        assert_agrees(&patterns, &log, strip, replan);
    }

    #[test]
    fn pattern_that_spans_lines_hits_the_line_where_it_starts(
        first in pattern(), second in pattern(), more_lines in 1..4u16,
        lines in vec(vec(select(WORDS), 0..5).prop_map(|words| words.concat()), 1..20),
        ending in select(&["\n", "\r\n"][..]),
    ) {
        let source = format!(r"\b(?:{first}|Q)(?:.*\n)+.*(?:{second})");
        let regex = Regex::new(&format!("(?m){}", in_ascii(&source))).unwrap();
        let starts = |&at: &usize| {
            let passage = lines[at..lines.len().min(at + 1 + more_lines as usize)].join("\n");
            regex.find(&passage).is_some_and(|found| found.start() <= lines[at].len())
        };
        let pattern = Pattern::parse(&source, Syntax { more_lines, ..Syntax::default() }).unwrap();
        let (matcher, log) = (Matcher::new(&[pattern]), lines.join(ending) + ending);
        let mut scratch = matcher.scratch();
        let found = matcher.find(&mut scratch, log.as_bytes()).matches.iter();
        let found: Vec<_> = found.map(|hit| log[..hit.line.start].matches('\n').count()).collect();
        prop_assert_eq!(found, (0..lines.len()).filter(starts).collect::<Vec<_>>());
    }

    #[test]
    fn walking_up_the_lines_retraces_walking_down(log in log()) {
        let down: Vec<_> = line::all(&log).collect();
        let up = std::iter::successors(line::last(&log), |below| line::above(&log, below));
        prop_assert!(up.eq(down.iter().rev().cloned()));
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn sets_too_large_for_one_sieve_agree_with_the_oracle(
        words in vec(vec(select(WORDS), 1..5).prop_map(|words| words.concat()), 1200),
        others in vec(pattern(), 300), log in log(), strip in 1..150usize, replan: bool,
    ) {
        assert_agrees(&[words, others].concat(), &log, strip, replan);
    }
}

#[test]
#[cfg(target_arch = "aarch64")]
fn arm_has_its_kernel() {
    assert_eq!(Kernel::default().to_string(), "neon");
}

#[test]
fn needle_is_found_at_every_alignment_and_at_both_ends() {
    let patterns = ["QZ".to_string(), "timed out waiting".to_string()];
    for padding in (0..140).chain([2000]) {
        let log = format!("{}QZ\n{0}timed out waiting", "x".repeat(padding));
        assert_agrees(&patterns, log.as_bytes(), 64, false);
    }
}

#[test]
fn each_length_of_key_finds_its_needles_at_every_alignment() {
    for len in [4, 11, 22, 23, 40] {
        let word = |n: usize| format!("{n:03}Q").repeat(10)[..len].to_string();
        let patterns: Vec<_> = (0..600).map(word).collect();
        let lines = (0..70).map(|padding| "x".repeat(padding) + &patterns[padding * 8]);
        let log = lines.collect::<Vec<_>>().join("\n");
        assert_eq!(find(&patterns, log.as_bytes(), Kernel::default(), 500, false).len(), 70);
        assert_agrees(&patterns, log.as_bytes(), 500, false);
    }
}

#[test]
fn match_is_found_after_any_number_of_near_misses_in_its_line() {
    let patterns = [r"refused\s+\d", r"\bx+ refused y", r"(?:^|=)refused\b", "a.{0,9}refused ?z"]
        .map(String::from);
    for misses in 0..4 {
        for end in ["", "refused  7", " xx refused y", "=refused", "a refused refusedz"] {
            let line = format!("{}{end}\n", "refused axx refused y ".repeat(misses));
            let log = format!("{line}2026-01-02T03:04:05Z {line}-{line}");
            assert_agrees(&patterns, log.as_bytes(), 1000, false);
        }
    }
}

#[test]
fn needle_that_fits_across_a_line_ending_counts_no_line_twice() {
    assert_agrees(&[r"\wQ+".into()], b"QQ\nQ\nQQ\rQ", 1000, false);
}

#[test]
fn colour_far_into_a_long_line_is_removed_and_counts_nothing_twice() {
    let patterns = ["QZ".to_string(), "timed out waiting".to_string()];
    for padding in [4090, 4096, 9000, 20_000] {
        let filler = "x".repeat(padding);
        let log = format!("QZ\n{filler}\nQZ{filler}timed \x1b[1mout waiting\n\nQZ");
        assert_agrees(&patterns, log.as_bytes(), 3000, false);
    }
}

#[test]
fn perl_classes_and_word_boundaries_are_ascii() {
    assert_eq!(lines_matching(r"^\d$", "7\n٧\n"), ["7"]);
    assert_eq!(lines_matching(r"^\W\S$", "é\u{a0}\nab\n"), ["é\u{a0}"]);
    assert_eq!(lines_matching(r"\bfail\b", "éfailé\nfailed\n"), ["éfailé"]);
    assert_eq!(lines_matching(r"\B", "aéb\nab\n"), ["ab"]);
}

#[test]
fn ascii_letters_fold_only_to_ascii() {
    let log = "k\nK\n\u{212a}\n";
    assert_eq!(lines_matching("(?i)k", log), ["k", "K"]);
    assert_eq!(lines_matching("(?i)[j-l]", log), ["k", "K"]);
    assert_eq!(lines_matching("(?i)[^k]", log), ["\u{212a}"]);
    assert_eq!(lines_matching(r"(?i)[\W]", log), ["\u{212a}"]);
    assert_eq!(lines_matching(r"(?i)[[:^lower:]]", log), ["\u{212a}"]);
}

#[test]
fn other_scripts_work_in_literals_classes_and_folding() {
    assert_eq!(lines_matching("(?i)ошибка", "ОШИБКА\nok\n"), ["ОШИБКА"]);
    assert_eq!(lines_matching(r"^\p{Greek}+\P{Greek}$", "αβx\nαβ\n"), ["αβx"]);
}

#[test]
fn flags_end_with_their_group() {
    assert_eq!(lines_matching("((?i)a)b", "Ab\nAB\n"), ["Ab"]);
    assert_eq!(lines_matching("x(?i)a|b", "B\nXa\n"), ["B"]);
}

#[test]
fn captures_leave_out_a_leading_timestamp() {
    let (pattern, line) =
        (parse(r"^(?<what>.*) failed( twice)?"), "2026-01-02T03:04:05Z lint failed");
    let mut captured = Vec::new();
    pattern.captures(line.as_bytes(), 0..line.len(), |group, span| {
        captured.push((group, &line[span]))
    });
    assert_eq!(captured, [(1, "lint")]);
    assert_eq!(pattern.groups(), [(1, "what".into()), (2, "2".into())]);
}

#[test]
fn captures_reach_into_later_lines_past_their_timestamps() {
    let syntax = Syntax { more_lines: 5, ..Syntax::default() };
    let pattern = Pattern::parse(r"^Traceback$(?:\n .*)*\n(\w+): ", syntax).unwrap();
    let text = ["Traceback", " at x", "KeyError: 7", "done"]
        .map(|s| format!("2026-01-02T03:04:05Z {s}\r\n"))
        .concat();
    let mut captured = "";
    let more = pattern.captures(text.as_bytes(), line::around(text.as_bytes(), 0), |_, span| {
        captured = &text[span]
    });
    assert_eq!((captured, more), ("KeyError", 2));
}

#[test]
fn quotes_can_match_where_a_logger_escaped_them() {
    let (source, syntax) =
        (r#"pod "([^"]+)" in ["']"#, Syntax { escaped_quotes: true, ..Syntax::default() });
    let pattern = Pattern::parse(source, syntax).unwrap();
    for line in [r#"pod "web" in ""#, r#"pod \"web\" in \""#, r#"pod \\\"web\\\" in '"#] {
        let mut captured = "";
        pattern.captures(line.as_bytes(), 0..line.len(), |_, span| captured = &line[span]);
        assert_eq!(captured, "web");
        assert_eq!(parse(source).is_match(line.as_bytes()), !line.contains('\\'));
    }
}

#[test]
fn lines_can_start_with_the_prefixes_of_jenkins_and_buildkit() {
    let (actions, jenkins) = ("2025-03-14T10:15:02Z ", "[2025-03-14T10:15:02.371Z] ");
    let source = r"^panic: (.+)\n\ngoroutine";
    for start in ["", jenkins, "#12 3.456 ", &format!("{actions}#1 0.5 "), "#12 ", "[1] "] {
        let log =
            ["panic: oops", "", "goroutine 1"].map(|line| format!("{start}{line}\n")).concat();
        let hits = [false, true].map(|prefixes| {
            let syntax = Syntax { prefixes, more_lines: 2, ..Syntax::default() };
            let matcher = Matcher::new(&[Pattern::parse(source, syntax).unwrap()]);
            matcher.find(&mut matcher.scratch(), log.as_bytes()).matches.len()
        });
        assert_eq!(hits, [start.is_empty(), start.len() != 4].map(usize::from), "{start}");
    }
}

#[test]
fn refused_pattern_tells_its_kind_and_place() {
    let refusal = |source| {
        let error = Pattern::parse(source, Syntax::default()).unwrap_err();
        (error.kind, &source[error.span])
    };
    assert_eq!(refusal("a(?!b)"), (PatternErrorKind::LookAround, "(?!"));
    assert_eq!(refusal(r"(a)\1"), (PatternErrorKind::BackReference, r"\1"));
    assert_eq!(refusal(r"a\p{Nope}"), (PatternErrorKind::Syntax, r"\p{Nope}"));
    assert_eq!(refusal(r"(?-u)\xff"), (PatternErrorKind::Syntax, r"\xff"));
    assert_eq!(refusal("(a{9999}){9999}").0, PatternErrorKind::TooLarge);
}
