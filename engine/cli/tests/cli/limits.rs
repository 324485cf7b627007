//! Goes past the limits of `docs/limits.md`, in little memory and time.

mod growth;
mod plugins;
mod reports;
mod storage;

use std::fs::File;

use serde_json::Value;

use crate::formats::pack::{gzip, zip, zstd};
use crate::support::{Folder, Output};

const MIB: usize = 1 << 20;
const BY_POD: &str = "[[signature]]\nid = 'a'\nregex = 'pod (?<pod>.+)'\ngroup_by = ['pod']";

/// Scans the file `a` of a folder, in 400 MB.
fn scan(folder: &Folder, args: &[&str]) -> Output {
    folder.run_capped(400, &[&["scan", "a", "-j1"], args].concat())
}

/// The result of a scan of `log` for the TOML `signatures`.
fn result(log: &str, signatures: &str) -> Value {
    let folder = Folder::new();
    folder.write("a", log).write("s.toml", signatures);
    scan(&folder, &["-ss.toml", "--format=jsonl", "-oresults"]).exits(0).records("run").remove(0)
}

fn numbered(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| text(number) + "\n").collect()
}

/// A few kilobytes that expand to `head`, some MiB of one letter, and `tail`.
fn padded(head: &str, mib: usize, tail: &str) -> Vec<u8> {
    [zstd(head.as_bytes()), zstd(&vec![b'a'; MIB]).repeat(mib), zstd(tail.as_bytes())].concat()
}

/// An archive of one member, without the index that ends it.
fn zip_member(name: &str, content: &[u8]) -> Vec<u8> {
    let archive = zip(&[(name, content)]);
    archive[..archive.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap()].into()
}

fn len(list: &Value) -> usize {
    list.as_array().map_or_else(|| list.as_object().unwrap().len(), Vec::len)
}

#[test]
fn line_of_a_stream_is_dropped_at_the_limit_and_later_lines_keep_their_numbers() {
    let output = scan(Folder::new().write("a", padded("x 1\n", 600, "\nx 2\n")), &["-ex 2"]);
    assert_eq!(output.exits(3).tells("limit of 128 MiB").stdout, "a:3: [-e:1] x 2\n");
}

#[test]
fn archive_is_read_no_further_than_a_million_members() {
    let thousand = zstd(&zip_member("folder/", b"").repeat(1000));
    let members = [thousand.repeat(1000), zstd(&zip(&[("late", b"x")]))].concat();
    let output = scan(Folder::new().write("a", members), &["-ex", "--count"]);
    assert_eq!(output.exits(3).tells("limit of 1000000 members").stdout, "-e:1\t0\n");
}

#[test]
fn junit_report_past_a_limit_is_matched_as_lines() {
    let line = zstd(("a".repeat(MIB - 1) + "\n").as_bytes());
    let parts = zstd("<error>a".repeat(1000).as_bytes());
    for (body, limit) in [
        (zstd("<testsuite>".repeat(256).as_bytes()), "limit of 256"),
        (line.repeat(257), "limit of 256 MiB"),
        (parts.repeat(4001), "limit of 4000000 tests and texts"),
    ] {
        let report = [zstd(b"<testsuite>"), body, zstd(b"\n<b x='1'/>")].concat();
        let folder = Folder::new();
        let output = folder.write("a", report).run_capped(800, &["scan", "a", "-j1", "-cex="]);
        assert_eq!(output.exits(3).tells(limit).stdout, "-e:1\t1\n");
    }
}

#[test]
fn yaml_scalar_past_the_limit_is_matched_line_by_line() {
    let hits = |lines| {
        let yaml = format!("kind: Pod\nmessage: timed\n{}", "  out, timed\n".repeat(lines));
        scan(Folder::new().write("a", yaml), &["-c", "-etimed out", "-e^  out"]).exits(0).stdout
    };
    assert_eq!(hits(100_000), "-e:1\t1\n-e:2\t0\n");
    assert_eq!(hits(200_000), "-e:1\t0\n-e:2\t200000\n");
}

#[test]
fn metadata_past_the_limit_is_a_problem_and_its_run_is_scanned() {
    let folder = Folder::new();
    folder.write("a/logs/job/1/build-log.txt", "x\n");
    folder.write("a/logs/job/1/finished.json", gzip(&vec![b' '; MIB]).repeat(1000));
    let output = scan(&folder, &["-cex"]).exits(3).tells("limit of 64 MiB");
    assert_eq!(output.stdout, "-e:1\t1\n");
}

#[test]
fn what_is_asked_past_a_limit_is_refused_before_the_scan() {
    let folder = Folder::new();
    folder.write("a", "x\n").write("lines.toml", "[[signature]]\nid='a'\nregex='a'\nlines=1001");
    folder.write("many.txt", "a\n".repeat(1_000_001)).write("long.txt", "a".repeat(1_000_001));
    folder.write("deep.txt", "(".repeat(100_000) + &")".repeat(100_000));
    File::create(folder.path("huge.wasm")).unwrap().set_len(1 << 32).unwrap();
    for (argument, limit) in [
        ("-C1001", "=1000"),
        ("--shard=0/100001", "limit of 100000"),
        ("-j1025", "=1024"),
        ("-slines.toml", "1000"),
        ("-smany.txt", "limit of 1000000"),
        ("-slong.txt", "size limit of 1000000"),
        ("-e((a{1000}){1000}){1000}", "size limit of 1000000"),
        ("-sdeep.txt", "(250)"),
        ("-phuge.wasm", "256 MiB"),
    ] {
        folder.run_capped(800, &["scan", "a", argument]).exits(2).tells(limit);
    }
}

#[test]
fn imported_condition_that_nests_too_deep_is_left_out() {
    let condition = "!".repeat(100_000) + "Label";
    let rules = format!(r#"[{{"id": "a", "matcher_type": "cel", "match_string": "{condition}"}}]"#);
    let folder = Folder::new();
    let output = folder.write("a", rules).run_capped(400, &["import", "sippy", "a"]);
    output.exits(2).tells("limit of 100");
}

#[test]
fn rule_that_saw_only_some_of_its_hits_is_a_problem() {
    let signatures = "[[signature]]\nid = 'made'\nregex = 'made (?<pod>.+)'\n\
                      [[signature]]\nid = 'lost'\nregex = 'lost (?<pod>.+)'\n\
                      [[rule]]\nid = 'both'\nall = ['made', 'lost']\nsame = ['pod']";
    let folder = Folder::new();
    folder.write("a", numbered(100_000, |pod| format!("made {pod}")) + "lost 7\n");
    let output = scan(folder.write("s.toml", signatures), &["-ss.toml", "--format=json"]);
    output.exits(3).tells("the rule both saw only the first 100000 hits");
}

#[test]
fn failures_rivals_and_clues_past_their_limits_leave_the_counts_exact() {
    let text = numbered(20, |n| format!("error: cannot reach {}", "z".repeat(n + 1)));
    let case = |n| format!("<testcase name='{n}'><failure>{text}</failure></testcase>");
    let fallback = |n| format!("[[signature]]\nid = 's{n}'\nregex = 'h z$'\nrole = 'fallback'");
    let run = result(&format!("<testsuite>{}", numbered(250, case)), &numbered(15, fallback));
    assert_eq!((len(&run["failures"]), &run["failures_left_out"]), (200, &50.into()));
    assert_eq!(len(&run["failures"][0]["rivals"]), 10);
    assert!((9..=12).contains(&len(&run["failures"][0]["clues"])));
    assert_eq!(run["findings"][0]["hits"], 250);
}

#[test]
fn values_and_groups_past_their_limits_are_counted_as_left_out() {
    let finding = &result(&numbered(1000, |n| format!("pod {n}")), BY_POD)["findings"][0];
    for (tally, most) in [(&finding["captures"]["pod"], 20), (&finding["groups"], 200)] {
        assert_eq!((len(&tally["values"]), &tally["left_out"]), (most, &(1000 - most).into()));
    }
}

#[test]
fn aggregated_run_names_more_children_than_other_captures_keep() {
    let signature = "[[signature]]\nid = 'a'\nregex = 'run (?<child_run>.+)'";
    let run = result(&numbered(1005, |n| format!("run {n}")), signature);
    assert_eq!(len(&run["children"]), 1000);
    assert_eq!(run["findings"][0]["captures"]["child_run"]["left_out"], 5);
}

#[test]
fn long_evidence_and_values_are_cut_between_characters_and_marked() {
    let run = result(&"€".repeat(MIB), "[[signature]]\nid = 'a'\nregex = '(?<all>€{200})'");
    let finding = &run["findings"][0];
    assert_eq!(finding["evidence"][0]["text"], "€".repeat(333) + "…");
    assert_eq!(finding["captures"]["all"]["values"]["€".repeat(100) + "…"], 1);
}

#[test]
fn passing_run_keeps_a_bounded_number_of_harmless_lines() {
    let letters = |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 49)).collect();
    let log = numbered(3000, letters).replace('\n', " cannot be reached\n");
    let folder = Folder::new();
    folder.write("a/logs/job/1/build-log.txt", log);
    folder.write("a/logs/job/1/finished.json", r#"{"passed": true, "result": "SUCCESS"}"#);
    let output =
        scan(folder.write("known.txt", "zzz"), &["-sknown.txt", "--format=jsonl", "-oresults"])
            .exits(0);
    assert_eq!(len(&output.records("run")[0]["harmless"]), 2000 + 3);
}

#[test]
fn report_counts_the_problems_that_it_does_not_list() {
    let folder = Folder::new();
    let unreadable = zip_member("7z", b"7z\xbc\xaf\x27\x1c");
    folder.write("a/zip", [unreadable.repeat(10_005), zip(&[])].concat());
    let output = scan(&folder, &["-ex", "--format=json"]).exits(3);
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((len(&report["problems"]), &report["problems_left_out"]), (10_000, &5.into()));
}

#[test]
fn report_whose_root_comes_too_late_is_matched_as_lines() {
    let hits = |comment| {
        let report = format!("<!--{}--><testsuite><error>a &amp; b", " ".repeat(comment));
        scan(Folder::new().write("a", report), &["-c", "-ea & b", "-e&amp;"]).exits(0).stdout
    };
    assert_eq!(hits(60 << 10), "-e:1\t1\n-e:2\t0\n");
    assert_eq!(hits(64 << 10), "-e:1\t0\n-e:2\t1\n");
}

#[test]
fn hit_far_below_the_last_stamp_has_no_time() {
    let log = format!("2026-01-02T03:04:05Z x\n{}", "x\n".repeat(400));
    let hits = scan(Folder::new().write("a", log), &["-ex", "--format=jsonl"]).records("hit");
    assert_eq!(hits.iter().position(|hit| hit["time"].is_null()), Some(300));
}

#[test]
fn captures_past_the_hundredth_are_not_tallied() {
    let signature = format!("[[signature]]\nid = 'a'\nregex = '{}'", "(a)".repeat(150));
    assert_eq!(len(&result(&"a".repeat(150), &signature)["findings"][0]["captures"]), 100);
}

#[test]
fn groups_that_a_report_forgets_are_still_counted() {
    let folder = Folder::new();
    for log in 0..60 {
        folder.write(&format!("a/{log}"), numbered(200, |n| format!("pod {log}-{n}")));
    }
    let output = scan(folder.write("s.toml", BY_POD), &["-ss.toml", "--format=json"]).exits(0);
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let finding = &report["findings"][0];
    assert_eq!((len(&finding["groups"]), &finding["groups_left_out"]), (100, &11_900.into()));
}
