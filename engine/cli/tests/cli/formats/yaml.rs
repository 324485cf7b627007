//! Kubernetes YAML.

use super::{hits, scan};

pub const EVENTS: &str = r#"---
apiVersion: v1
items:
- message: 'pods "web" is forbidden:
    it isn''t

    allowed'
  note: the probe
    failed
  log: "say \"hi\"\nto a long\
    \ line \u00e9"
  short: 'it''s'
  script: |
    echo: 'a''b
      c'
  args:
  - one
    two
  status: "False"
"#;

#[test]
fn folded_scalar_is_one_line_under_its_first_number() {
    let expected = [
        "1 ---",
        "2 apiVersion: v1",
        "3 items:",
        r#"4 - message: 'pods "web" is forbidden: it isn't"#,
        "4 allowed'",
        "8   note: the probe failed",
        r#"10   log: "say "hi""#,
        r#"10 to a long line é""#,
        "12   short: 'it's'",
        "13   script: |",
        "14     echo: 'a''b",
        "15       c'",
        "16   args:",
        "17   - one two",
        r#"19   status: "False""#,
    ];
    for yaml in [EVENTS.into(), EVENTS.replace('\n', "\r\n"), EVENTS.trim_end().into()] {
        assert_eq!(hits(&scan("events", yaml, &["-e^"]).exits(0), &["line", "text"]), expected);
    }
}

#[test]
fn yaml_is_known_by_its_first_key_after_comments() {
    let yaml = "# café\n\n---\nkind: Event\nmessage: it\n  failed\n";
    assert_eq!(hits(&scan("events", yaml, &["-eit failed"]), &["line"]), ["5"]);
}

#[test]
fn numbers_are_right_across_blocks() {
    let item = |n| format!("- message: 'line {}\n    of {:>60}'\n  kind: Event\n", 3 * n + 1, "x");
    let yaml: String = (0..9000).map(item).collect();
    let output = scan("events.yaml", yaml, &[r"-eline (\d+) of", "-C1"]).exits(0);
    let expected = (0..9000).map(|n| format!(r#"{0} {{"1":"{0}"}}"#, 3 * n + 1));
    assert_eq!(hits(&output, &["line", "captures"]), expected.collect::<Vec<_>>());
}

#[test]
fn what_only_looks_like_yaml_keeps_every_line() {
    let log = "kind: creating a cluster\n  error: no space\n  retrying\nsaid: 'never\n  closed\n\
               path: \"C:\\dir\"\n- \n-\n: \nquote: '\nboth: 'a' and 'b'\n  more\ncut: \"off";
    let output = scan("kind.log", log, &["-e^"]).exits(0);
    let expected = log.lines().zip(1..).map(|(line, number)| format!("{number} {line}"));
    assert_eq!(hits(&output, &["line", "text"]), expected.collect::<Vec<_>>());
}

#[test]
fn spaces_stay_at_the_end_of_a_line_whatever_follows_it() {
    let yaml = "kind: Pod\na: x  \nb: x  \n\nc: 'x'  \nd: y\n  x  \ne: x  ";
    assert_eq!(hits(&scan("pod", yaml, &["-ex'?  $"]), &["line"]), ["2", "3", "5", "6", "8"]);
}

#[test]
fn block_scalar_that_starts_with_a_short_blank_line_is_not_decoded() {
    let yaml = "kind: Pod\na:\n  c: |\n \n\n    d: 'it''s'\n";
    assert_eq!(hits(&scan("pod", yaml, &["-eit''s"]), &["line"]), ["6"]);
}

#[test]
fn scalar_is_joined_under_a_quoted_key_and_after_a_tag_or_anchor() {
    let yaml = "\"a\": 'one\n  two'\nb: !!str &x one\n  two\nc: &y\n  'd': one\n    two\n\
                e:\n- \"f\\\": one\n  two\"\n- !!binary |\n  one\n  two\n";
    let expected = [
        r#"1 "a": 'one two'"#,
        "3 b: !!str &x one two",
        "6   'd': one two",
        r#"9 - "f": one two""#,
    ];
    assert_eq!(hits(&scan("a.yaml", yaml, &["-eone two"]), &["line", "text"]), expected);
}
