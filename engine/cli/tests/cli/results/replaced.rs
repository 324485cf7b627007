//! Logs that were deleted or replaced after their results were stored.

use std::fs;

use super::Team;
use crate::formats::pack::gzip;

const LOG: &str = "connection refused\n";
const FAILED: &str = r#"{"result": "FAILURE"}"#;

#[track_caller]
fn assert_report_follows(team: &Team, input: &str) {
    let direct = team.json(&format!("scan {input}"));
    assert_eq!(team.json(&format!("scan {input} -o results")), direct);
    assert_eq!(team.json("report results"), direct);
}

#[test]
fn deleted_log_is_left_out_if_it_had_a_problem_and_kept_if_not() {
    let (team, packed) = (Team::new(0), gzip(LOG.as_bytes()));
    let cut = &packed[..packed.len() - 4];
    team.folder.write("top/a.log", LOG).write("top/b.log.gz", cut).write("top/c.log", LOG);
    team.run("scan top -o results").exits(3);
    team.run("scan top -o results --result failed");
    team.run("report results").exits(3);

    fs::remove_file(team.folder.path("top/b.log.gz")).unwrap();
    let direct = team.json("scan top");
    fs::remove_file(team.folder.path("top/c.log")).unwrap();
    team.run("scan top/a.log -o results").exits(0);
    team.run("report results").exits(3).tells("b.log.gz");
    team.run("scan top -o results").exits(0);
    assert_eq!(team.json("report results"), direct);

    team.folder.write("top/b.log.gz", cut);
    team.run("scan top -o results").exits(3);
    team.run("report results").exits(3).tells("b.log.gz");
}

#[test]
fn logs_count_once_as_their_folder_becomes_a_run_and_stops_being_one() {
    let team = Team::new(0);
    team.folder.write("top/job/123/a.log", LOG).write("top/job/123/b.log", LOG);
    // Its key sorts between the folder's and those of its files.
    team.folder.write("top/job/123.log", LOG);
    for _ in 0..2 {
        assert_report_follows(&team, "top");
        team.folder.write("top/job/123/finished.json", FAILED);
        assert_report_follows(&team, "top");
        fs::remove_file(team.folder.path("top/job/123/finished.json")).unwrap();
    }
}

#[test]
fn objects_count_once_when_their_folder_becomes_a_run() {
    let team = Team::new(0);
    for name in ["job/123/a.log", "other", "other/b.log"] {
        team.server.put("ci", name, LOG);
    }
    assert_report_follows(&team, "gs://ci");
    team.server.put("ci", "job/123/finished.json", FAILED);
    assert_report_follows(&team, "gs://ci");
}

#[test]
fn file_that_is_named_deep_in_a_run_neither_replaces_it_nor_counts_twice() {
    let team = Team::new(0);
    team.folder.write("run/finished.json", FAILED).write("run/build-log.txt", LOG);
    team.folder.write("run/pods/a.log", LOG);
    let direct = team.json("scan run -o results");
    team.run("scan run/pods/a.log -o results").exits(0);
    assert_eq!(team.json("report results"), direct);
}

#[test]
fn later_build_replaces_an_ended_one_and_expiring_metadata_does_not() {
    let team = Team::new(0);
    let start = |time: u32| {
        team.folder.write("latest/started.json", format!(r#"{{"timestamp": {time}}}"#));
    };
    start(1_700_000_000);
    team.folder.write("latest/finished.json", FAILED).write("latest/build-log.txt", LOG);
    let ended = team.json("scan latest -o results");
    fs::remove_file(team.folder.path("latest/finished.json")).unwrap();
    team.run("scan latest -o results").exits(0);
    assert_eq!(team.json("report results"), ended);

    start(1_700_090_000);
    assert_report_follows(&team, "latest");
}
