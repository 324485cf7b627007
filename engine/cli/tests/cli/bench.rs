//! `sigsift bench`

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Output, corpus};

const SET: &str = r#"
signature = [
    { id = "oom", literal = "OOMKilled" },
    { id = "killed", literal = "Killed", priority = 1 },
    { id = "dns", literal = "no such host" },
    { id = "retry", literal = "retrying", role = "fallback" },
    { id = "begun", literal = "starting", role = "signal" },
    { id = "quota", literal = "quota exceeded" },
]"#;

fn build(nth: u64) -> u64 {
    2_031_234_567_890_123_450 + nth
}

fn run_id(nth: u64) -> String {
    format!("logs/e2e/{}", build(nth))
}

/// Runs 1 to 3 run out of memory, 4 lacks a host, 5 only retries, 6 says nothing, and 7 passes.
fn bucket() -> Folder {
    let folder = Folder::new();
    let logs = ["OOMKilled", "OOMKilled", "OOMKilled", "no such host", "retrying", "", "retrying"];
    for (nth, log) in (1..).zip(logs) {
        let (run, result) = (build(nth), if nth == 7 { "SUCCESS" } else { "FAILURE" });
        let finished = json!({ "timestamp": 1_773_000_000, "passed": nth == 7, "result": result });
        folder.write(&format!("logs/e2e/{run}/finished.json"), finished.to_string());
        folder.write(&format!("logs/e2e/{run}/build-log.txt"), format!("starting\n{log}\n"));
    }
    folder.write("set.toml", SET);
    folder
}

fn bench(folder: &Folder, args: &str) -> Output {
    folder.run(&format!("bench --rounds 3 {args}").split(' ').collect::<Vec<_>>())
}

fn report(folder: &Folder, args: &str) -> Value {
    serde_json::from_str(&bench(folder, &format!("{args} --format json")).exits(0).stdout).unwrap()
}

#[test]
fn slow_pattern_among_a_thousand_comes_first_with_its_own_advice() {
    let folder = Folder::new();
    let line = |n: u64| format!("level=info {}\n", format!("pod-{} is up ", n * 7919).repeat(9));
    folder.write("a.log", (0..8000).map(line).collect::<String>() + "failure 7 of the widget\n");
    let quick = (0..1000).map(|n| format!("failure {n} of the \\w+\n"));
    folder.write("quick.txt", quick.collect::<String>());
    for (keys, hits, advice) in [
        (r"regex = '\w{30}\W\w{30}'", 0, "no literal"),
        (r"regex = 'level=info.*\w{30}'", 0, "tried on 8000 lines"),
        (r"regex = 'level=(.*) (.*) (.*) (.*) (.*)p'", 8000, "captures"),
        ("literal = 'level=info'\nunless = ['(\\w+\\W){27}']", 0, "unless"),
    ] {
        folder.write("slow.toml", format!("[[signature]]\nid = 'slow'\n{keys}"));
        let report = report(&folder, "a.log -s quick.txt -s slow.toml");
        let [first, second, ..] = &report["signatures"].as_array().unwrap()[..] else { panic!() };
        assert_eq!((&first["id"], &first["hits"]), (&json!("slow"), &json!(hits)), "{keys}");
        assert!(first["candidates"].as_u64() >= Some(8000), "{first}");
        assert!(first["advice"].as_str().unwrap().contains(advice), "{first}");
        assert_eq!((&second["id"], &second["hits"]), (&json!("quick:8"), &json!(1)));
    }
}

#[test]
fn quality_names_the_noisy_the_silent_and_the_inseparable() {
    let quality = &report(&bucket(), "logs -s set.toml")["quality"];
    let counts = ["failed_runs", "by_cause", "by_fallback", "passed_runs"].map(|it| &quality[it]);
    assert_eq!(counts, [6, 4, 1, 1]);
    assert_eq!(quality["noisy"], json!(["retry"]));
    assert_eq!(quality["never_hit"], json!(["quota"]));
    assert_eq!(
        quality["together"],
        json!([{ "ids": ["oom", "killed"], "runs": 3, "same_lines": true }])
    );
}

#[test]
fn runs_of_a_job_that_no_signature_covers_are_unexplained() {
    let folder = bucket();
    folder.write("other.toml", "[[signature]]\nid = 'oom'\nliteral = 'OOMKilled'\njobs = 'unit'");
    let report = report(&folder, "logs -s other.toml --against set.toml");
    assert_eq!([&report["quality"]["failed_runs"], &report["against"]["changed_runs"]], [6, 5]);
}

#[test]
fn plugins_have_their_calls_and_time() {
    let report = report(&Folder::new(), &corpus("demo"));
    let plugins = report["plugins"].as_array().unwrap();
    let scc = plugins.iter().find(|plugin| plugin["name"] == "scc").unwrap();
    assert!(scc["calls"].as_u64() > Some(0) && scc["seconds"].as_f64() > Some(0.0), "{scc}");
}

#[test]
fn old_set_has_the_plugins_of_the_new_one() {
    let (folder, demo, copy) = (Folder::new(), corpus("demo"), corpus("signatures"));
    for sets in [["builtin", &copy], [&copy, "builtin"]] {
        let report = report(&folder, &format!("{demo} -s {} --against {}", sets[0], sets[1]));
        assert_eq!(report["against"]["changed_runs"], 0);
        assert_eq!(
            report["against"]["old"]["plugins"],
            report["plugins"].as_array().unwrap().len()
        );
    }
}

#[test]
fn labels_give_the_same_score_however_they_are_saved() {
    let folder = bucket();
    let score = |sheet: &[u8]| {
        folder.write("labels.csv", sheet);
        report(&folder, "logs -s set.toml --labels labels.csv")["labels"].take()
    };
    let rows = |row: &dyn Fn(u64, &str) -> String| {
        let labels = [(1, "oom"), (2, "oom"), (3, "dns"), (4, "dns"), (6, "none")];
        labels.map(|(nth, label)| row(build(nth), label)).concat()
    };
    let plain = format!("run,expected\n{}", rows(&|run, label| format!("{run},{label}\n")));
    let clean = score(plain.as_bytes());
    assert_eq!([&clean["runs"], &clean["correct"]], [5, 4]);
    let figures = |at: usize| ["id", "precision", "recall"].map(|it| &clean["findings"][at][it]);
    assert_eq!(
        json!([figures(0), figures(1)]),
        json!([["dns", 1.0, 0.5], ["oom", 2.0 / 3.0, 1.0]])
    );
    let confused = run_id(3);
    assert_eq!(
        clean["confusions"],
        json!([{ "expected": "dns", "verdict": "oom", "runs": [confused] }])
    );

    let link = "https://prow.example/view/gs/ci/logs/e2e";
    for sheet in [
        "\u{feff}Triage, March;;\r\n;;\r\nNote;Expected Finding;BUILD ID\r\n".to_owned()
            + &rows(&|run, label| format!("a, b;{};=\"{run}\"\r\n\r\n", label.to_uppercase())),
        "run,finding,expected\n".to_owned() + &rows(&|run, label| format!("{run},quota,{label}\n")),
        rows(&|run, label| format!("{run},{label},{},a note\n", label.to_uppercase())),
        rows(&|run, label| format!("{link}/{run}/#1:build-log.txt%3A2\t{label}\n")),
        rows(&|run, label| format!(" {label} , C:\\ci\\logs\\e2e\\{run}\\build-log.txt\r")),
        rows(&|run, label| format!("./logs/e2e/{run}/,{label}\ngs://ci/logs/e2e/{run},{label}\n")),
    ] {
        assert_eq!(score(sheet.as_bytes()), clean, "{sheet}");
    }
    let wide = format!("\u{feff}{plain}");
    assert_eq!(score(&Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes))), clean);

    let strays = score(format!("{plain}\n77,oom\n{},omm\n{},\n", build(5), build(7)).as_bytes());
    assert_eq!(strays["unknown_runs"], json!([{ "line": 8, "cell": "77" }]));
    assert_eq!(strays["unknown_findings"], json!([{ "line": 9, "cell": "omm" }]));
    assert_eq!([&strays["unlabelled"][0]["line"], &strays["runs"]], [10, 6]);
}

#[test]
fn labels_that_cannot_be_trusted_are_refused_with_the_cause() {
    let (folder, run) = (bucket(), build(1));
    folder.write("a/x.log", "a\n").write("b/x.log", "b\n");
    for (sheet, cause) in [
        (
            "run,expected\n2.03E+18,oom\n".into(),
            "line 2: \"2.03E+18\" is a build id that a spreadsheet",
        ),
        ("2,03123E+18;oom\n".into(), "rounded"),
        ("2031234567890120000,oom\n".into(), "rounded"),
        (format!("{run},oom\nlogs/e2e/{run},dns\n"), "lines 1 and 2 expect different findings"),
        (format!("{run},oom\n{run},\"oom\n{run},oom\n"), "line 2: a quote is not closed"),
        (format!("run,finding,correct finding\n{run},oom,new\n"), "columns 2 and 3 could both"),
        (format!("run,sigsift said,should be\n{run},oom,none\n"), "differ on line 2"),
        ("x.log,oom\n".into(), "fits both"),
        ("c/x.log,oom\n".into(), "no cell names a run"),
        (format!("{run}\n"), "no row has a run and a finding"),
        ("PK\u{3}\u{4}\0\0".into(), "save the sheet as CSV"),
    ] {
        folder.write("labels.csv", sheet);
        bench(&folder, "logs a b -s set.toml --labels labels.csv").exits(2).tells(cause);
    }
}

#[test]
fn each_threshold_passes_at_its_limit_and_is_named_past_it() {
    let folder = bucket();
    folder.write("old.toml", SET.replace("no such host", "no route"));
    folder.write("labels.csv", format!("{},oom\n{},dns\n{},dns\n", build(1), build(2), build(4)));
    let args = "logs -s set.toml --against old.toml --labels labels.csv";
    let change = json!({ "from": null, "to": "dns", "runs": [run_id(4)] });
    assert_eq!(report(&folder, args)["against"]["changes"], json!([change]));
    for (flag, met, missed) in [
        ("--max-changed", "1", "0"),
        ("--max-noisy", "1", "0"),
        ("--min-explained", "66", "67%"),
        ("--min-precision", "50%", "51%"),
        ("--min-recall", "50%", "51%"),
    ] {
        bench(&folder, &format!("{args} {flag} {met}")).exits(0);
        let output = bench(&folder, &format!("{args} {flag} {missed}"));
        output.exits(1).tells(&format!("failed: {flag} {missed}"));
    }
    bench(&folder, "logs -s set.toml --result passed --min-explained 5")
        .exits(1)
        .tells("no failed run");
    bench(&folder, "logs --min-explained 0.9").exits(2).tells("with a % sign");
}

#[test]
fn line_added_to_a_list_changes_only_the_verdicts_that_it_takes() {
    let folder = bucket();
    folder.write("old/list.txt", "OOMKilled\nno such host\n");
    folder.write("new/list.txt", "such host\nOOMKilled\nno such host\n");
    assert_eq!(report(&folder, "logs -s new --against old")["against"]["changed_runs"], 1);
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = bucket();
    folder.write("labels.csv", format!("run,expected\n{},<img src=x>|@all\u{1b}[2J\n", build(1)));
    let args = "logs -s set.toml --labels labels.csv";
    let text = bench(&folder, &format!("{args} --html page.html")).exits(0).stdout;
    assert!(text.contains(r"<img src=x>|@all\u{1b}[2J"), "{text}");
    let page = fs::read_to_string(folder.path("page.html")).unwrap();
    assert!(page.contains("&lt;img src=x&gt;") && !page.contains("<img"));
    let markdown = bench(&folder, &format!("{args} --format markdown")).exits(0).stdout;
    assert!(markdown.contains(r"| `<img src=x>\|@all\u{1b}[2J` |"), "{markdown}");
}

#[test]
fn inputs_that_cannot_be_read_again_are_refused() {
    let folder = bucket();
    bench(&folder, "- -e a").exits(2).tells("save it to a file");
    #[cfg(unix)]
    bench(&folder, "/dev/stdin -e a").exits(2).tells("save it to a file");
    bench(&folder, "logs -e a --no-cache").exits(2).tells("download the logs again");
    bench(&folder, "logs -e a --job unit").exits(2).tells("nothing to measure");
}
