//! What the keys of signatures and rules do in a scan.

use serde_json::{Value, json};

use crate::support::{Folder, Output};

fn scan(signatures: &str, log: &str) -> Output {
    let folder = Folder::new();
    folder.write("set.toml", signatures).write("a.log", log);
    folder.run(&["scan", "a.log", "-s", "set.toml", "--format", "jsonl"])
}

fn run(signatures: &str, log: &str) -> Value {
    scan(signatures, log).exits(0).records("run").remove(0)
}

#[test]
fn cause_beats_fallback_then_priority_then_order() {
    let set = "signature = [
        { id = 'signal', literal = 'x', role = 'signal', priority = 99 },
        { id = 'fallback', literal = 'x', role = 'fallback', priority = 98 },
        { id = 'low', literal = 'x', priority = 1 },
        { id = 'first', literal = 'x' },
        { id = 'second', literal = 'x' },
    ]";
    let run = run(set, "x\n");
    assert_eq!(run["verdict"]["id"], "first");
    let rivals = run["failures"][0]["rivals"].as_array().unwrap();
    assert_eq!(rivals.iter().map(|r| &r["id"]).collect::<Vec<_>>(), ["second", "low", "fallback"]);
}

#[test]
fn summary_and_evidence_come_from_the_hit_that_is_picked() {
    let log = "pod \"a\" died\npod \"b\" died\nmsg=\"pod \\\"c\\\" died\"\n";
    for (evidence, line, pod) in [("first", 1, "a"), ("last", 3, "c")] {
        let set = format!(
            "[[signature]]\nid = 'died'\nregex = 'pod \"(?<pod>[^\"]+)\" died'\n\
             summary = '{{pod}} died {{}}'\ngroup_by = 'pod'\nevidence = '{evidence}'"
        );
        let run = run(&set, log);
        assert_eq!(run["verdict"]["line"], line);
        assert_eq!(run["verdict"]["summary"], format!("{pod} died {{}}"));
        assert_eq!(run["findings"][0]["groups"]["values"], json!({"a": 1, "b": 1, "c": 1}));
    }
}

#[test]
fn pattern_spans_lines_across_blocks() {
    let set = r"signature = [{ id = 'tb', lines = 4, regex = '^Traceback(?:\n .*)*\n(?<error>\w+Error)' }]";
    let trace = "Traceback\r\n at a\r\nKeyError: 1\r\nTraceback\n a\n b\n c\nTooFarError\n";
    let hits = scan(set, &trace.repeat(15_000)).exits(0).records("hit");
    assert_eq!(hits.len(), 15_000);
    for (hit, line) in hits.iter().zip((1..).step_by(8)) {
        assert_eq!((&hit["line"], &hit["captures"]["error"]), (&json!(line), &json!("KeyError")));
        assert_eq!(hit["text"], "Traceback\n at a\nKeyError: 1");
    }
}

#[test]
fn ignored_lines_and_regions_hide_hits_from_their_own_file_only() {
    let folder = Folder::new();
    folder
        .write("a.log", "x 1\nx harmless\nx begin\nx 4\nx end\nx 6\nbegin\nx 8\n")
        .write("logs/b.log", "x\n");
    folder.write(
        "set.toml",
        "ignore = [{ literal = 'harmless' }, { begin = 'begin', end = 'end' }]\n\
         signature = [{ id = 'x', literal = 'x' }]",
    );
    let output = folder.run(&["scan", "a.log", "logs", "-s", "set.toml", "-ex", "--count"]);
    assert_eq!(output.exits(0).stdout, "x\t3\n-e:1\t8\n");
}

#[test]
fn file_can_use_the_ignored_lines_of_another_however_many_they_are() {
    let folder = Folder::new();
    let many: Vec<_> = (0..20).map(|n| format!("'harmless {n}$'")).chain(["'^$'".into()]).collect();
    let named = format!("ignore = [{{ id = 'chatter', regex = [{}] }}]\n", many.join(", "));
    folder
        .write("a.log", "x 1\nx harmless 7\r\nx harmless 20\n\nx own\nx harmless 19")
        .write("a.toml", "ignore = [{ use = 'chatter' }]\nsignature = [{ id = 'a', regex = '^', unless = 'own' }]")
        .write("b.toml", named + "signature = [{ id = 'b', literal = 'x' }]");
    let output = folder.run(&["scan", "a.log", "-s", "a.toml", "-s", "b.toml", "--count"]);
    assert_eq!(output.exits(0).stdout, "a\t2\nb\t3\n");
    folder
        .run(&["scan", "a.log", "-s", "a.toml"])
        .refuses("no `[[ignore]]` table has the id `chatter`");
}

#[test]
fn line_without_a_time_takes_that_of_the_nearest_above() {
    let entry = |n: usize| {
        format!("2026-01-02T03:04:{:02}Z {}\n  detail\n  x\n", n % 60, "-".repeat(n % 97))
    };
    let hits =
        scan("signature = [{ id = 'x', regex = 'x$' }]", &(0..9000).map(entry).collect::<String>());
    for (n, hit) in hits.exits(0).records("hit").iter().enumerate() {
        assert_eq!(hit["time"], format!("2026-01-02T03:04:{:02}Z", n % 60));
    }
}

#[test]
fn log_that_ends_in_success_has_no_verdict() {
    let set = "signature = [
        { id = 'refused', literal = 'refused' },
        { id = 'failed', literal = 'FAILED', role = 'fallback' },
        { id = 'passed', literal = 'PASSED', role = 'signal', success = true },
    ]";
    assert_eq!(run(set, "refused\nPASSED\n")["verdict"], Value::Null);
    assert_eq!(run(set, "refused\nPASSED\nFAILED\n")["verdict"]["id"], "refused");
}

const ABC: &str = r"signature = [
    { id = 'a', regex = 'a=(?<pod>\w+)', role = 'signal' },
    { id = 'b', regex = 'b=(?<pod>\w+)', role = 'signal' },
    { id = 'c', regex = 'c=(?<pod>\w+)', role = 'signal' },
]";

/// Whether a rule holds in a log of `words`, a minute apart unless they start with `!`.
fn holds(rule: &str, words: &str) -> bool {
    let line = |(minute, word): (usize, &str)| match word.strip_prefix('!') {
        Some(untimed) => format!("{untimed}\n"),
        None => format!("I0102 03:{minute:02}:00.0 {word}\n"),
    };
    let log: String = words.split(' ').enumerate().map(line).collect();
    let set = format!(
        "{ABC}\nrule = [{{ id = 'r', {rule} }}, {{ id = 'ab', all = ['a', 'b'], role = 'signal' }}]"
    );
    run(&set, &log)["verdict"]["id"] == "r"
}

#[test]
fn rules_hold_when_all_their_parts_do() {
    for (rule, fits, does_not) in [
        ("all = ['a', 'b']", "b=1 a=1", "a=1 a=1"),
        ("any = ['a', 'b']", "b=1", "c=1"),
        ("any = ['a', 'b'], at_least = 3", "a=1 b=1 a=1", "a=1 b=1"),
        ("all = ['a', 'b'], at_least = 2", "a=1 b=1 a=1 b=1", "a=1 a=1 a=1 b=1"),
        ("all = 'ab', none = 'c'", "a=1 b=1", "a=1 b=1 c=1"),
        ("sequence = ['a', 'b', 'c']", "!b=1 !a=1 !b=1 !c=1", "!b=1 !a=1 !c=1 !b=1"),
        ("sequence = ['a', 'a']", "a=1 a=1", "a=1"),
        ("sequence = ['a', 'b'], within = '2m'", "a=1 . . a=1 . b=1", "a=1 . . b=1 a=1"),
        ("sequence = ['a', 'b'], within = '2m'", "a=1 !b=1", "!a=1 !b=1"),
        ("all = ['a', 'b'], within = '1m'", "a=1 . . b=1 a=1", "b=1 . a=1"),
        ("all = ['a', 'b'], same = 'pod'", "a=1 b=2 a=2", "a=1 b=2"),
        ("all = 'a', none = 'b', same = 'pod'", "a=1 b=1 a=2", "a=1 b=1"),
    ] {
        assert!(holds(rule, fits), "{rule} should hold in {fits}");
        assert!(!holds(rule, does_not), "{rule} should not hold in {does_not}");
    }
}

#[test]
fn mistakes_in_rules_are_named() {
    for (rule, message) in [
        ("all = ['a', 'bb']", "no signature or rule is called `bb`"),
        ("all = 'r'", "cycle"),
        ("all = ['a', 'b'], same = 'pods'", "did you mean `pod`?"),
        ("all = 'a', summary = '{node}'", "nothing captures `node`"),
        ("sequence = ['a', 'b'], within = '10'", "not a duration"),
        ("sequence = ['a', 'r']", "`r` is a rule"),
        ("priority = 1", "no condition"),
    ] {
        scan(&format!("{ABC}\nrule = [{{ id = 'r', {rule} }}]"), "").exits(2).tells(message);
    }
}

fn report(cases: &str) -> Folder {
    let folder = Folder::new();
    folder.write("junit.xml", format!("<testsuite>{cases}</testsuite>"));
    folder
}

#[test]
fn credential_in_a_test_name_is_masked() {
    let folder = report(
        "<testcase name='get https://bot:hunter2@example.com'><failure>x</failure></testcase>",
    );
    let output = folder.run(&["scan", "junit.xml", "-ex", "--format", "jsonl"]).exits(0);
    assert_eq!(output.records("hit")[0]["test"], "get https://bot:*******@example.com");
    assert!(!output.stdout.contains("hunter2"));
}

#[test]
fn only_a_subtest_of_go_hides_its_parent() {
    let names = [("a", "T"), ("a", "T/x"), ("b", "T"), ("a", "GET /api"), ("a", "GET /api/x")];
    let case = |(class, name)| {
        format!("<testcase classname='{class}' name='{name}'><failure/></testcase>")
    };
    let output =
        report(&names.map(case).concat()).run(&["scan", "junit.xml", "-ex", "--format", "jsonl"]);
    let failures = output.records("run")[0]["failures"].as_array().unwrap().clone();
    assert_eq!(
        failures.iter().map(|it| &it["name"]).collect::<Vec<_>>(),
        ["T/x", "T", "GET /api", "GET /api/x"]
    );
}

#[test]
fn text_outside_the_known_elements_of_a_report_is_matched() {
    let folder = report(
        "<testcase name='t'><error type='a.Boom'/></testcase></testsuite>\n<nil> Boom\n<testsuite>",
    );
    let output = folder.run(&["scan", "junit.xml", "-e", "^a.Boom$|^<nil> Boom$", "--count"]);
    assert_eq!(output.exits(0).stdout, "-e:1\t2\n");
}

#[test]
fn log_in_a_packed_folder_gives_a_verdict() {
    let folder = Folder::new();
    folder.write("logs/build.log", "write x: no space left on device\n");
    let mut tar = std::process::Command::new("tar");
    assert!(
        tar.args(["cf", "a.tar", "logs"]).current_dir(folder.path("")).status().unwrap().success()
    );
    folder.run(&["scan", "a.tar", "--fail-on", "infrastructure"]).exits(1);
    folder.run(&["scan", "a.tar", "--fail-on", "product"]).exits(0);
}
