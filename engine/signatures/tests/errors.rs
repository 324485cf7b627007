//! What mistakes look like. The golden files are in `snapshots/`.

use std::fs;

use insta::assert_snapshot;
use sigsift_signatures::{Builder, MAX_SIGNATURES, SignatureSet};

fn errors(add: impl FnOnce(&mut Builder) -> &mut Builder) -> String {
    let mut builder = SignatureSet::builder();
    add(&mut builder);
    format!("{:#}", builder.build().expect_err("the sources have mistakes"))
}

fn toml_errors(text: &str) -> String {
    errors(|builder| builder.add_text("team.toml", text))
}

#[test]
fn each_kind_of_bad_pattern_has_its_own_advice() {
    assert_snapshot!(toml_errors(
        r#"[[signature]]
id = "a"
regex = ['failed(?! to retry)', '(a)\1', '(a{2000}){2000}', '', "\bword"]
literal = "two\nlines"
unless = '''
ends with a break
'''
jobs = '*e2e'
"#
    ));
}

#[test]
fn caret_is_right_in_every_kind_of_string() {
    assert_snapshot!(toml_errors(
        r#"[[signature]]
id = "a"
regex = [
  'é\d (',
  "\\d \"\u00e9\U0001F600\x41\t (?=x)",
  '''
(?x) first
  second{2,1} third''',
  """\
  first\\. \
  [z-a] last""",
]
"#
    ));
}

#[test]
fn mistakes_in_keys_and_values_are_all_reported_in_order() {
    assert_snapshot!(toml_errors(
        r#"[[signature]]
id = "typos"
regexp = 'a'
colour = "red"
role = "fallbak"

[[signature]]
id = 7
literal = ["a", 1]
priority = "60"
ignore_case = "yes"
files = ["a[", "/var/log/*", "artifacts/"]

[[signature]]
regex = []
priority = 3000000000

[[signature]]
id = "tab\there"
regex = 'a'

[[signatures]]
"#
    ));
}

#[test]
fn broken_toml_gives_one_error_for_each_line() {
    assert_snapshot!(toml_errors("[[signature]]\nid = a-b\nregex = \"\\d\\é\"\nowner = 'it's'\n"));
}

#[test]
fn duplicate_id_shows_both_places() {
    let text = "[[signature]]\nid = 'oom'\nregex = 'a'\n";
    assert_snapshot!(errors(|builder| builder.add_text("a.toml", text).add_text("b.toml", text)));
}

#[test]
fn lists_expressions_and_manifests_show_their_pattern() {
    assert_snapshot!(errors(|builder| {
        builder.add_text("net.txt", "\u{feff}fine\r\n\r\nopen (\r\nold\rmac");
        builder.add_expression("fine").add_expression("(?<=a)b").add_expression("");
        builder.add_plugin("scc", "name = 'scc'\n[[signature]]\nid = 'a'\nregex = '['")
    }));
}

#[test]
fn files_that_give_no_signature_are_named() {
    let dir = tempfile::tempdir().unwrap();
    let files: [(_, &[u8]); 5] = [
        ("blank.txt", b"\n \n"),
        ("comment.toml", b"# later\n"),
        ("latin1.txt", b"fine\ncaf\xe9\n"),
        ("utf16.txt", b"a\0b\0"),
        ("rules.yaml", b"a"),
    ];
    fs::create_dir(dir.path().join("empty")).unwrap();
    let shown = errors(|builder| {
        for (name, bytes) in files {
            fs::write(dir.path().join(name), bytes).unwrap();
            builder.add_path(dir.path().join(name));
        }
        builder.add_path(dir.path().join("empty")).add_path(dir.path().join("missing.toml"));
        builder.add_text("tab\there.txt", "a")
    });
    assert_snapshot!(shown.replace(dir.path().to_str().unwrap(), "DIR"));
}

#[test]
fn set_past_the_limit_is_refused_before_it_is_parsed() {
    let text = "(\n".repeat(MAX_SIGNATURES);
    assert_snapshot!(errors(|builder| builder.add_expression("a").add_text("huge.txt", &text)));
}
