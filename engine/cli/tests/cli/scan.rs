//! What counts as a hit, and how hits are shown.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Folder, Output, corpus};

/// Several blocks of numbered lines, in all the forms that need cleaning.
fn large_log() -> String {
    let line = |n: usize| match n % 1000 {
        0 => format!("\x1b[31mline\x1b[0m {n}\r\n"),
        _ => format!("line {n}\n"),
    };
    (1..=400_000).map(line).collect()
}

#[test]
fn demo_shows_hits_that_the_plugin_labelled() {
    let output = Folder::new().run(&["scan", &corpus("demo"), "--format", "jsonl"]).exits(0);
    let hits = output.records("hit");
    let labels: Vec<_> = hits.iter().flat_map(|hit| hit["labels"].as_array().unwrap()).collect();
    assert!(labels.contains(&&json!("scc/no-providers")), "{labels:?}");
    assert!(labels.contains(&&json!("scc/host-network")), "{labels:?}");
}

#[test]
fn numbers_captures_and_context_are_right_across_every_split() {
    let folder = Folder::new();
    folder.write("big.log", large_log());
    let args = ["scan", "-e", r"^line (?<n>\d*[05])$", "-C3", "--format", "jsonl"];
    let mapped = folder.run(&[&args[..], &["big.log"]].concat());
    let mut piped = folder.command(&[&args[..], &["-"]].concat());
    let piped =
        Output::from(piped.stdin(File::open(folder.path("big.log")).unwrap()).output().unwrap());
    for output in [mapped.exits(0), piped.exits(0)] {
        let hits = output.records("hit");
        assert_eq!(hits.len(), 80_000);
        for (hit, n) in hits.iter().zip((5..).step_by(5)).take(79_999) {
            let lines = |from: usize| json!([0, 1, 2].map(|i| format!("line {}", from + i)));
            assert_eq!((&hit["line"], &hit["captures"]), (&json!(n), &json!({"n": n.to_string()})));
            assert_eq!((&hit["before"], &hit["after"]), (&lines(n - 3), &lines(n + 1)));
        }
    }
}

#[test]
fn output_is_the_same_for_any_threads_and_kernel() {
    let folder = Folder::new();
    folder.write("logs/m.log", large_log());
    for n in 0..300 {
        folder.write(&format!("logs/{}/{n}.log", n % 7), format!("line {n}00\n"));
    }
    let scan = |more: &[&str]| {
        folder.run(&[&["scan", "logs", "-e", r"line \d+00$", "-C1"], more].concat()).exits(0).stdout
    };
    let expected = scan(&["-j1"]);
    assert_eq!(expected.matches("[-e:1]").count(), 4300);
    for more in [&["-j2"][..], &["-j9"], &["--kernel", "portable"]] {
        assert!(scan(more) == expected, "{more:?}");
    }
}

#[test]
fn log_is_matched_as_a_person_sees_it() {
    let folder = Folder::new();
    let log: [&[u8]; 6] = [
        b"\xef\xbb\xbffail 1\r\r\n",
        b"10%\rfail 2\r90%\n",
        b"\x1b[1mfa\x1b[0mil 3\n",
        b"2026-01-02T03:04:05.6Z fail 4\n",
        b"\0\xff\n",
        b"fail \xff",
    ];
    let output = folder.write("a.log", log.concat()).run(&["scan", "a.log", "-e", "^fail .$"]);
    assert_eq!(
        output.exits(0).stdout,
        "a.log:1: [-e:1] fail 1\n\
         a.log:2: [-e:1] fail 2\n\
         a.log:3: [-e:1] fail 3\n\
         a.log:4: [-e:1] 2026-01-02T03:04:05.6Z fail 4\n\
         a.log:6: [-e:1] fail \u{fffd}\n"
    );
}

#[test]
fn each_signature_counts_once_a_line_within_its_scope() {
    let folder = Folder::new();
    folder
        .write("logs/a.log", "disk full, disk slow\ndisk full as planned\n")
        .write("logs/b.txt", "disk full\n");
    folder.write(
        "set.toml",
        "[[signature]]\nid = 'either'\nliteral = ['full', 'slow']\nunless = 'planned'\n\
         [[signature]]\nid = 'txt'\nliteral = 'disk'\nfiles = '*.txt'\n\
         [[signature]]\nid = 'never'\nregex = 'oom'\n",
    );
    let output = folder
        .write("more.txt", "\ndisk\n")
        .run(&["scan", "logs", "-s", "set.toml", "-s", "more.txt", "--count"]);
    assert_eq!(output.exits(0).stdout, "either\t2\ntxt\t1\nnever\t0\nmore:2\t3\n");
}

#[test]
fn context_of_close_hits_is_merged() {
    let folder = Folder::new();
    let output = folder.write("a", "1\nx\nx\n4\n5\n6\n7\nx\n").run(&["scan", "a", "-ex", "-C1"]);
    let expected = "a-1- 1\na:2: [-e:1] x\na:3: [-e:1] x\na-4- 4\n--\na-7- 7\na:8: [-e:1] x\n";
    assert_eq!(output.exits(0).stdout, expected);
}

#[test]
fn credentials_are_masked_in_text_captures_and_context() {
    let folder = Folder::new();
    let row = "aB3/".repeat(16);
    folder.write("a", format!("{row}\nclone https://bot:hunter2@example.com failed\n"));
    let args = ["scan", "a", "-e", r"clone (?<url>\S+)", "-C1", "--format", "jsonl"];
    let hit = &folder.run(&args).records("hit")[0];
    assert_eq!(hit["text"], "clone https://bot:*******@example.com failed");
    assert_eq!(hit["captures"]["url"], "https://bot:*******@example.com");
    assert_eq!(hit["before"][0], "*".repeat(64));
    assert!(folder.run(&[&args[..], &["--no-mask"]].concat()).stdout.contains("hunter2"));
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let folder = Folder::new();
    let output =
        folder.write("logs/\x1b[2J", "x\x07\u{9b}\ty\n").run(&["scan", "logs", "-ex", "--hits"]);
    assert_eq!(output.stdout, "logs/\\u{1b}[2J:1: [-e:1] x\\u{7}\\u{9b}\ty\n");
}

#[test]
fn hit_in_a_live_pipe_shows_before_the_pipe_ends() {
    let folder = Folder::new();
    let mut command = folder.command(&["scan", "-", "-ex"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(b"a line with an x in it\n").unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "<stdin>:1: [-e:1] a line with an x in it\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn hits_of_small_files_and_of_live_yaml_do_not_wait_for_a_pipe() {
    let folder = Folder::new();
    (0..5).for_each(|number| _ = folder.write(&format!("logs/{number}"), "boom\n"));
    let mut command = folder.command(&["scan", "logs", "-", "-eboom", "--hits", "-j1"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.nth(4).unwrap(), "logs/4:1: [-e:1] boom");
    child.stdin.as_ref().unwrap().write_all(b"kind: Pod\nm: boom\nn: 1\n").unwrap();
    assert_eq!(lines.next().unwrap(), "<stdin>:2: [-e:1] m: boom");
    assert!(child.wait().unwrap().success());
}

#[test]
fn pipes_with_one_writer_are_read_side_by_side() {
    let folder = Folder::new();
    (0..7).for_each(|number| _ = folder.write(&format!("logs/{number}"), "boom\n"));
    let script = r#"mkfifo a b; yes boom | head -n 99999 | tee a >b & exec timeout 60 "$0" "$@""#;
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_sigsift")]);
    command.args(["scan", "logs", "a", "b", "-ceboom", "-j2"]);
    let output = Output::from(folder.set_up(&mut command).output().unwrap());
    assert_eq!(output.exits(0).stdout, "-e:1\t200005\n");
}

#[test]
fn large_files_among_small_ones_keep_their_order() {
    let folder = Folder::new();
    let names: Vec<_> = (100..300).map(|number| format!("logs/{number}")).collect();
    for (number, name) in names.iter().enumerate() {
        folder.write(name, "x\n".repeat(if number % 50 < 47 { 1 } else { 200_000 }) + "boom\n");
    }
    for threads in ["-j1", "-j4"] {
        let output = folder.run(&["scan", "logs", "-eboom", "--format=jsonl", threads]).exits(0);
        assert_eq!(output.hits("path"), serde_json::json!(names));
        assert_eq!(output.hits("run"), serde_json::json!(names));
    }
}

#[test]
fn search_says_where_it_matches_and_makes_no_clusters() {
    let folder = Folder::new();
    folder
        .write("logs/a", "error: the disk went boom\n")
        .write("logs/b", "error: something else\n");
    let report = folder.run(&["scan", "logs", "-eboom"]).exits(0).stdout;
    assert_eq!(report.lines().next(), Some("-e:1 matches in 1 of 2 logs"));
    assert!(!report.contains("cluster"), "{report}");
}

#[test]
fn closed_pipe_ends_the_scan_quietly() {
    let folder = Folder::new();
    let mut command = folder.write("big.log", large_log()).command(&["scan", "big.log", "-eline"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(Output::from(child.wait_with_output().unwrap()).exits(0).stderr, "");
}

#[test]
fn expression_takes_the_flags_of_grep() {
    let folder = Folder::new();
    folder.write("a.log", "a.c\nA.C\nabc\nABC\n");
    for (flags, hits) in [("-c", 2), ("-ci", 4), ("-cF", 1), ("-ciF", 2)] {
        folder.run(&["scan", "a.log", "-e", "a.c", flags]).exits(0).prints(&format!("\t{hits}\n"));
    }
    folder.run(&["scan", "a.log", "-i", "-e", ""]).refuses("the pattern is empty");
    folder.run(&["scan", "a.log", "-i"]).refuses("--regexp");
    folder.run(&["scan", ".", "-e", "abc"]).exits(0).tells("--hits prints each line");
}

#[test]
fn habits_from_other_tools_get_the_right_spelling() {
    let folder = Folder::new();
    folder.write("a.log", "panic: x\n").write("b.log", "");
    folder.run(&["scan", "panic.*", "a.log"]).refuses("a pattern goes after -e");
    folder.run(&["scan", "a.log", "-o", "out.json"]).refuses("--format FORMAT > FILE");
    assert!(!folder.path("out.json").exists());
    folder.run(&["explain", "a.log", "b.log"]).refuses("unexpected argument");
    let json = folder.run(&["explain", "a.log", "--json"]).exits(0).stdout;
    assert_eq!(folder.run(&["explain", "a.log", "--format", "json"]).stdout, json);
}

#[test]
fn own_output_is_not_scanned_and_overwrites_no_input() {
    let folder = Folder::new();
    folder.write("art/a.log", "boom\n");
    for _ in ["new page", "old page"] {
        let mut scan = folder.command(&["scan", "art", "-eboom", "-j1", "--format=jsonl"]);
        scan.arg("--html=art/page.html").stdout(File::create(folder.path("art/z.txt")).unwrap());
        let mut output = Output::from(scan.output().unwrap()).exits(0);
        output.stdout = std::fs::read_to_string(folder.path("art/z.txt")).unwrap();
        assert_eq!((output.hits("path"), output.records("run").len()), (json!(["art/a.log"]), 1));
        output.tells("art/page.html").tells("art/z.txt").tells("own output");
    }
    folder.run(&["scan", "art/a.log", "-eboom", "--html=./art/a.log"]).refuses("would overwrite");
    assert_eq!(std::fs::read(folder.path("art/a.log")).unwrap(), b"boom\n");
    folder.run(&["scan", "absent", "-eboom", "--html=new.html"]).refuses("cannot scan");
    assert!(!folder.path("new.html").exists());
}
