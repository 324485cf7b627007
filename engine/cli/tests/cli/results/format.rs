use std::fs;

use serde_json::{Value, json};
use sigsift_model::Clue;

use super::{Team, files};
use crate::formats::pack::gzip;

/// Never write these files again: every release must open them as they are.
const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/results-v1");

#[test]
fn results_of_format_version_1_open() {
    let team = Team::new(0);
    let report = team.folder.run(&["report", VERSION_1, "--format", "json"]).exits(0).stdout;
    let report: Value = report.parse().unwrap();
    let fields = |run: &Value| json!([run["id"], run["result"], run["verdict"]["id"]]);
    assert_eq!(
        Value::from_iter(report["runs"].as_array().unwrap().iter().map(fields)),
        json!([
            ["gs://ci/logs/e2e/1", "passed", null],
            ["gs://ci/logs/e2e/2", "failed", "forbidden"],
            ["gs://ci/logs/e2e/3", "failed", "refused-after-restart"],
            ["gs://ci/logs/e2e/4", "failed", null],
        ])
    );
    let run = &report["runs"][1];
    assert_eq!(run["started"], "2025-03-02T00:00:00Z");
    assert_eq!(run["steps"][0]["name"], "tests");
    assert_eq!(run["failures"][0]["name"], "pods start");
    assert_eq!(run["verdict"]["summary"], "Pod web is forbidden");
    assert_eq!(run["findings"][0]["captures"]["pod"]["values"], json!({"web": 1}));
    assert_eq!(report["runs"][3]["failures"][0]["clues"][0]["example"], "error: disk 7 is on fire");

    let runs = team.folder.run(&["report", VERSION_1, "--format", "jsonl"]).records("run");
    let passed = runs.iter().find(|run| run["result"] == "passed").unwrap();
    assert_eq!(passed["harmless"], json!([Clue::fingerprint("error: retrying the upload")]));
}

#[test]
fn results_of_format_version_1_tell_of_a_deleted_part() {
    let team = Team::new(0);
    for file in files(VERSION_1.as_ref()) {
        let name = file.strip_prefix(VERSION_1).unwrap().display();
        team.folder.write(&format!("copy/{name}"), fs::read(&file).unwrap());
    }
    fs::remove_file(&team.parts("copy")[0]).unwrap();
    team.run("report copy").exits(3).tells("run shard 0 of 2 in the scan of gs://ci/logs again");
}

#[test]
fn damaged_part_is_named_and_its_runs_are_scanned_again() {
    let team = Team::new(0);
    team.write_run(1, Some("FAILURE"), "connection refused\n");
    team.run("scan ci -o results").exits(0);
    let part = team.parts("results").remove(0);
    let (whole, name) = (fs::read(&part).unwrap(), part.file_name().unwrap().to_str().unwrap());
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let cut = [0, 5, whole.len() / 2, whole.len() - 1].map(|length| whole[..length].to_vec());
    for damaged in cut.into_iter().chain([flipped, gzip(b""), gzip(b"{\"version\":1}\n")]) {
        fs::write(&part, damaged).unwrap();
        let report = team.run("report results --format jsonl").exits(3);
        assert!(report.tells(&format!("{name} is damaged")).records("run").is_empty());
    }
    team.run("scan ci -o results").exits(0).tells(name).tells("stored 1 run");
    fs::remove_file(part).unwrap();
    assert_eq!(team.json("report results"), team.json("scan ci"));
}

#[test]
fn later_version_is_refused_by_name() {
    let team = Team::new(1);
    team.run("scan ci -o results").exits(0);
    fs::write(&team.parts("results")[0], gzip(b"{\"version\":2,\"other\":[]}\n")).unwrap();
    team.folder.write("later/sigsift-results.json", "{\"version\":2}");
    for command in ["report", "scan ci -o"] {
        team.run(&format!("{command} results")).exits(2).tells(".ndjson.gz has format version 2");
        team.run(&format!("{command} later")).exits(2).tells(".json has format version 2");
    }
}
