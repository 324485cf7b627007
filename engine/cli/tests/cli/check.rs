//! `sigsift check`

use crate::support::{Folder, Output};

fn check(signatures: &str) -> Output {
    Folder::new().write("s.toml", signatures).run(&["check", "s.toml"])
}

#[track_caller]
fn assert_headings(output: &Output, expected: &[&str]) {
    let is_heading = |line: &&str| line.starts_with("error") || line.starts_with("warning");
    assert_eq!(output.stderr.lines().filter(is_heading).collect::<Vec<_>>(), expected);
}

#[test]
fn examples_are_matched_as_a_log_is() {
    let signatures = r#"
[[ignore]]
literal = "+ echo"
[[ignore]]
begin = "^--- cache"
end = "^--- end"

[[signature]]
id = "denied"
regex = '^pod "\w+" denied$'
unless = "canary"
examples = [
  '2025-03-14T10:15:02.371Z pod "web" denied',
  "pod \"web\" \u001b[31mdenied\u001b[0m\r\n",
  'pod \"web\" denied',
  "--- cache\n--- end\npod \"web\" denied",
]
counterexamples = ['pod "canary" denied', "--- cache\npod \"web\" denied", ""]

[[signature]]
id = "panic"
regex = 'panic: .*\n\ngoroutine'
lines = 3
files = "**/build-log.txt"
jobs = "e2e"
examples = "panic: nil map\n\ngoroutine 1"
counterexamples = ["panic: nil map", "+ echo panic: x\n\ngoroutine 1"]
"#;
    for text in [signatures.to_owned(), format!("\u{feff}{}", signatures.replace('\n', "\r\n"))] {
        let output = check(&text).exits(0);
        assert_eq!(output.stdout, "2 signatures, 0 rules, 10 examples: 0 errors, 0 warnings\n");
    }
}

#[test]
fn failing_examples_are_shown_with_what_stops_them() {
    let output = check(
        "[[signature]]
id = 'full'
literal = 'disk full'
unless = 'retry'
examples = ['disk is full', 'disk full, no retry']
counterexamples = 'ramdisk full'",
    );
    let missed = "error: `full` does not hit its example";
    assert_headings(&output, &[missed, missed, "error: `full` hits its counterexample"]);
    output
        .exits(1)
        .tells("s.toml:5:13")
        .tells("|             ^^^^^^^^^^^^^^\n")
        .tells("----------- this does not match it")
        .tells("------- this excludes it");
}

#[test]
fn load_errors_hide_no_failing_example_and_cause_none() {
    let folder = Folder::new();
    folder.write("s/a.toml", "[[signature]\n").write(
        "s/b.toml",
        "signature = [
  { id = 'broken', regex = 'lost(?! it)', examples = 'lost' },
  { id = 'sound', literal = 'disk full', examples = 'disk is full' },
]",
    );
    let output = folder.run(&["check", "s"]).exits(1).tells("invalid TOML").tells("look-ahead");
    assert!(output.tells("`sound` does not hit").stdout.ends_with("3 errors, 0 warnings\n"));
}

#[test]
fn patterns_that_match_every_line_or_none_are_errors() {
    let output = check(
        r"ignore = [{ regex = 'debug|' }]
signature = [
  { id = 'a', regex = 'fatal|' },
  { id = 'b', regex = 'costs $5' },
  { id = 'c', regex = '^', role = 'signal', allow = 'every-line' },
]",
    );
    assert_headings(
        &output.exits(1),
        &[
            "error: the exception matches every line, so nothing is left to hit",
            "error: the pattern matches every line",
            "error: the pattern can match no line",
        ],
    );
}

#[test]
fn warnings_fail_only_when_denied() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        r"signature = [
  { id = 'words', regex = '^\S+\s+\S+$' },
  { id = 'first', regex = '.*(disk full)' },
  { id = 'again', literal = 'disk full' },
  { id = 'scoped', literal = 'disk full', jobs = 'e2e' },
  { id = 'meant', literal = 'disk full', allow = 'duplicate' },
]",
    );
    assert_headings(
        &folder.run(&["check", "s.toml"]).exits(0),
        &[
            "warning: the pattern has nothing to filter on, so it is tried on every line",
            "warning: `first` already has this pattern",
        ],
    );
    folder.run(&["check", "s.toml", "--deny-warnings"]).exits(1);
}

#[test]
fn shadowed_signature_is_told_who_wins() {
    let output = check(
        "signature = [
  { id = 'scoped', literal = 'quota', jobs = 'aws', priority = 99 },
  { id = 'any', literal = 'exceeded' },
  { id = 'cpu', literal = 'cpu quota', examples = 'cpu quota exceeded' },
  { id = 'ram', literal = 'ram quota', examples = ['ram quota exceeded', 'ram quota hit'] },
  { id = 'gpu', literal = 'gpu quota', examples = 'gpu quota exceeded', priority = 51 },
  { id = 'ssd', literal = 'ssd quota', examples = 'ssd quota exceeded', role = 'signal' },
]",
    );
    assert_headings(
        &output.exits(0),
        &["warning: `cpu` is never the verdict on its own examples: `any` wins, as it comes first"],
    );
}

#[test]
fn configuration_names_what_to_check_and_is_checked_itself() {
    let folder = Folder::new();
    folder.write("team/s.toml", "[[signature]]\nid = 'a'\nliteral = 'lost'\nexamples = 'found'");
    folder.write("team/sigsift.toml", "signatures = ['s.toml']\n[plugin.nobody]");
    folder.run(&["check", "team/sigsift.toml"]).exits(1).tells("nobody").tells("does not hit");

    folder.write("sigsift.toml", "signature = ['team/s.toml']");
    folder.run(&["check"]).exits(1).tells("sigsift.toml:1: unknown key `signature`");
    folder.run(&["check", "team/s.toml"]).exits(1).tells("unknown key").tells("does not hit");
    folder.run(&["check", "absent.toml"]).exits(2).tells("cannot read absent.toml");
}

#[test]
fn built_in_signatures_are_the_default_and_pass() {
    let folder = Folder::new();
    let named = folder.run(&["check", "builtin"]).exits(0).stdout;
    assert_eq!(folder.run(&["check"]).exits(0).stdout, named);
    assert!(!named.contains(" 0 examples"), "{named}");
}

#[test]
fn flood_of_mistakes_shows_a_screenful_with_errors_first_and_counts_the_rest() {
    let folder = Folder::new();
    folder.write("a.log", "").write("bad.txt", "(\n".repeat(100_000));
    let output = folder.run(&["scan", "a.log", "-s", "bad.txt"]).exits(2);
    assert_headings(&output.tells("and 99990 more"), &["error: unclosed group"; 10]);

    folder.write("s.txt", "same text\n".repeat(31) + "stray|");
    let output = folder.run(&["check", "s.txt"]).exits(1).prints("1 error, 30 warnings");
    assert!(output.tells("and 21 more").stderr.starts_with("error: the pattern matches every"));
    let all = folder.run(&["check", "s.txt", "--all"]).stderr;
    assert_eq!(all.matches("already has this pattern").count(), 30);
}

#[test]
fn signatures_in_a_bucket_are_checked_as_a_scan_would_load_them() {
    let (folder, server) = (Folder::new(), sigsift_gcs::testing::Server::start());
    server.put("team", "set/a.TXT", "disk full");
    server.put("team", "set/sigsift.toml", "signatures = ['.']");
    let mut check = folder.command(&["check", "gs://team/set"]);
    check.env("STORAGE_EMULATOR_HOST", server.endpoint()).env("SIGSIFT_CACHE_SIZE", "0");
    Output::from(check.output().unwrap()).exits(0).prints("1 signature,");
}

#[test]
fn no_break_space_is_a_warning_unless_it_is_spelt_out() {
    let output = check("signature = [{ id = 'a', regex = ['disk\u{a0}full', 'disk\\xA0lost'] }]");
    assert_headings(&output.exits(0), &["warning: the pattern has a no-break space"]);
}
