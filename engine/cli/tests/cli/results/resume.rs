use std::fs;

use jiff::{Timestamp, ToSpan};
use sigsift_gcs::testing::Kind;

use super::{SIGNATURES, Team};

const FAILED: Option<&str> = Some("FAILURE");

#[test]
fn report_and_resumed_scan_give_what_the_scan_gave_in_every_format() {
    let team = Team::new(60);
    team.run("scan ci -o results --format jsonl").exits(0).tells("stored 60 runs");
    let options = ["text", "json", "csv", "markdown", "junit"]
        .map(|format| format!("--format {format} --split 2025-03-03T00:30:00Z --html page.html"));
    let outputs = |command: &str| {
        options.each_ref().map(|options| {
            let stdout = team.run(&format!("{command} {options}")).exits(0).stdout;
            (stdout, fs::read_to_string(team.folder.path("page.html")).unwrap())
        })
    };
    let direct = outputs("scan ci");
    assert!(direct[0].0.contains("scc"), "{}", direct[0].0);
    assert!(outputs("scan ci -o results") == direct);
    fs::remove_dir_all(team.folder.path("ci")).unwrap();
    assert!(outputs("report results") == direct);
}

#[test]
fn filters_choose_the_same_runs_from_logs_and_from_results() {
    let team = Team::new(60);
    team.run("scan gs://ci -o gs://out/r").exits(0);
    for filter in
        ["--job gcp", "--result failed", "--since 2025-03-03T00:20Z --until 2025-03-03T00:41Z"]
    {
        let direct = team.json(&format!("scan gs://ci {filter}"));
        assert!((1..60).contains(&direct["summary"]["runs"].as_u64().unwrap()), "{filter}");
        assert_eq!(team.json(&format!("report gs://out/r {filter}")), direct);
        assert_eq!(team.json(&format!("scan gs://ci -o gs://out/r {filter}")), direct);
    }
    team.run("report gs://out/r --fail-on product").exits(1);
    team.run("report gs://out/r --fail-on install").exits(0);
    team.run("report gs://out/r --fail-on netwrok").exits(2).tells("network");
}

#[test]
fn report_on_times_that_no_scan_was_asked_for_is_incomplete() {
    let team = Team::new(0);
    [1, 30].into_iter().for_each(|build| team.write_run(build, FAILED, "connection refused\n"));
    team.run("scan ci -o results --since 2023-12-01").exits(0);
    team.run("report results").exits(0);
    team.run("report results --since 2023-12-01 --until 2999-01-01").exits(0);
    let wider = team.run("report results --since 2023-11-01").exits(3);
    wider.tells("started from 2023-11-01T00:00:00Z to 2023-12-01T00:00:00Z");
    team.run("scan ci -o results --until 2023-11-30").exits(0);
    assert_eq!(team.json("report results --since 2023-11-01"), team.json("scan ci"));
}

#[test]
fn second_scan_of_a_bucket_looks_only_into_new_unfinished_and_incomplete_runs() {
    let team = Team::new(0);
    team.write_run(1, FAILED, "connection refused\n");
    team.write_run(2, None, "starting\n");
    team.write_run(3, FAILED, "connection refused\n");
    team.server.put("ci", "logs/unit/3/finished.json", "{\"resu");
    team.run("scan gs://ci -o results").exits(3).tells("stored 3 runs");
    team.run("report results").exits(3).tells("unit/3/finished.json");

    (2..=4).for_each(|build| team.write_run(build, FAILED, "connection refused\n"));
    team.run("scan gs://ci -o results --dry-run").exits(0);
    team.server.take_requests();
    team.run("scan gs://ci -o results").exits(0).tells("stored 3 runs in results, and reused 1");
    assert!(team.server.take_requests().iter().all(|it| !it.name.contains("unit/1")));
    assert_eq!(team.json("report results"), team.json("scan gs://ci"));
}

#[test]
fn ended_run_is_watched_for_late_uploads_until_it_has_been_quiet_for_two_hours() {
    let team = Team::new(0);
    team.write_run(1, Some("ABORTED"), "connection refused\n");
    let scan = |minutes_quiet: i64, outcome: &str| {
        team.server.set(|it| it.updated = Some(Timestamp::now() - minutes_quiet.minutes()));
        team.server.take_requests();
        team.run("scan gs://ci -o results").exits(0).tells(outcome);
        team.server.take_requests().into_iter().filter(|it| it.name.contains("unit/1"))
    };
    assert_ne!(scan(1, "stored 1 run").count(), 0);
    team.server.put("ci", "logs/unit/1/artifacts/late.log", "connection refused\n");
    assert!(scan(1, "stored 1 run").any(|it| it.name.ends_with("late.log")));
    for minutes_quiet in [100, 121] {
        let asked = Vec::from_iter(scan(minutes_quiet, "stored 0 runs in results, and reused 1"));
        assert!(!asked.is_empty() && !asked.iter().any(|it| it.name.ends_with("late.log")));
    }
    assert_eq!(scan(121, "and reused 1").count(), 0);
    assert_eq!(team.json("report results"), team.json("scan gs://ci"));
}

#[test]
fn nightly_scan_fetches_no_part_from_before_its_window() {
    let team = Team::new(0);
    team.write_run(1, FAILED, "connection refused\n");
    team.run("scan gs://ci -o gs://out/r").exits(0);
    team.write_run(30, FAILED, "connection refused\n");
    team.server.take_requests();
    team.run("scan gs://ci -o gs://out/r --since 2023-12-01").exits(0).tells("stored 1 run");
    let requests = team.server.take_requests();
    assert!(!requests.iter().any(|it| it.kind == Kind::Read && it.name.ends_with(".ndjson.gz")));
    assert_eq!(team.json("report gs://out/r")["summary"]["runs"], 2);
}

#[test]
fn changed_file_is_scanned_again_and_counts_once_under_any_name() {
    let team = Team::new(0);
    team.write_run(1, FAILED, "connection refused\n");
    team.folder.write("a.log", "connection refused\n").write("b.log", "connection refused\n");
    team.run("scan a.log b.log ci -o results").exits(0).tells("stored 3 runs");
    team.folder.write("a.log", "all is well\n");
    team.folder.write("ci/logs/unit/1/artifacts/late.log", "connection refused\n");
    team.run("scan ./a.log ./b.log ./ci/ -o results")
        .exits(0)
        .tells("stored 2 runs in results, and reused 1");
    let summary = &team.json("report results")["summary"];
    assert_eq!((&summary["runs"], &summary["hits"]), (&3.into(), &3.into()));
}

#[test]
fn reused_run_shows_its_paths_as_this_scan_names_them() {
    let team = Team::new(12);
    team.write_run(1, FAILED, "connection refused\n");
    team.folder.write("ci/a.log", "connection refused\n");
    team.run("scan ci -o results").exits(0);
    team.run("scan ./ci -o results").exits(0).tells("stored 0 runs");
    assert_eq!(team.json("scan ./ci -o results"), team.json("scan ./ci"));

    for (folder, log) in [("ci/logs/unit/1", "build-log.txt"), ("ci/logs", "unit/1/build-log.txt")]
    {
        let place = team.folder.path("one-file");
        let [stored, direct] = [format!("-o {}", place.display()), String::new()].map(|output| {
            let scan = format!("scan {log} -e refused --format json {output}");
            team.limited(&format!("cd {folder}"), &scan).exits(0).stdout
        });
        assert_eq!(stored, direct);
    }
}

#[test]
fn file_is_scanned_again_when_globs_see_another_path() {
    let team = Team::new(0);
    let narrow = "[[signature]]\nid = 'boom'\nliteral = 'boom'\nfiles = ['sub/*.log']\n";
    team.folder.write("team.toml", [SIGNATURES, narrow].concat()).write("top/sub/a.log", "boom\n");
    for (input, hits) in [("top/sub", 0), ("top", 1), ("top/sub", 0)] {
        assert_eq!(team.json(&format!("scan {input} -o results"))["summary"]["hits"], hits);
        assert_eq!(team.json("report results")["summary"]["hits"], hits);
    }
}

#[test]
fn logs_of_one_name_from_two_folders_or_two_pipes_all_count() {
    let team = Team::new(0);
    for folder in ["x", "y"] {
        team.folder.write(&format!("{folder}/build.log"), "error\n");
        let piped = format!("cd {folder}; exec <build.log");
        team.limited(&piped, "scan build.log - -e error -o ../results").exits(0);
    }
    assert_eq!(team.json("report results")["summary"]["runs"], 4);
}

#[test]
fn one_file_of_a_run_never_passes_for_the_run() {
    let team = Team::new(0);
    team.write_run(1, FAILED, "connection refused\n");
    team.server.put("ci", "logs/unit/1/artifacts/pod.log", "connection refused\n");
    let one_file = "scan gs://ci/logs/unit/1/build-log.txt -o results";
    assert_eq!(team.json(one_file)["summary"]["hits"], 1);
    assert_eq!(team.json("scan gs://ci -o results")["summary"]["hits"], 2);
    assert_eq!(team.json(one_file)["summary"]["hits"], 1);
    assert_eq!(team.json("report results")["summary"]["hits"], 2);
}

#[test]
fn each_change_of_the_set_scans_again_and_a_move_does_not() {
    let team = Team::new(6);
    team.folder.write("moved/copy.toml", SIGNATURES.replace('\n', "\r\n"));
    team.folder.write("other.toml", SIGNATURES.replace("'network'", "'test'"));
    let changes = ["", "-s other.toml", "-e x", "--include *.txt", "--exclude *.txt", "--no-mask"];
    for change in changes {
        team.run(&format!("scan ci -o results {change}")).exits(0).tells("and reused 0");
    }
    team.run("scan ci -o results -s moved -j 1 -C 3").exits(0).tells("and reused 6");
}

#[test]
fn results_of_different_sets_are_never_mixed() {
    let team = Team::new(6);
    team.run("scan ci -o results").exits(0);
    team.run("scan ci -o results --job gcp -e error").exits(0);
    let latest = team.run("report results --format jsonl").exits(0).tells("1 earlier one");
    assert_eq!(latest.records("run").len(), 1);
    let earlier = &latest.stderr.split_once("such as ").unwrap().1[..16];
    assert_eq!(team.json(&format!("report results --set {earlier}")), team.json("scan ci"));
    team.run("report results --set 0").exits(2).tells(earlier);

    team.run("scan ci -o second -e other").exits(0);
    team.run("report results second").exits(2).tells("cannot be mixed");
}

#[test]
fn resumed_stream_has_every_run_and_says_that_it_lacks_their_hits() {
    let team = Team::new(0);
    team.write_run(1, FAILED, "connection refused\n");
    team.run("scan ci -o results").exits(0);
    team.write_run(2, FAILED, "connection refused\n");
    let output =
        team.run("scan ci -o results --format jsonl").exits(0).tells("hits are not stored");
    assert_eq!((output.records("hit").len(), output.records("run").len()), (1, 2));
    assert_eq!(output.records("summary")[0]["hits"], 2);
}

#[test]
fn explain_finds_a_stored_run_by_id_build_or_link() {
    let team = Team::new(0);
    (1..=2).for_each(|build| team.write_run(build, FAILED, "before\nconnection refused\n"));
    let direct = team.run("explain gs://ci/logs/unit/2").exits(0).stdout;
    team.run("scan gs://ci -o results").exits(0);
    team.server.take_requests();
    let link = format!("{}/view/gs/ci/logs/unit/2#1:build-log.txt%3A2", team.server.endpoint());
    for name in ["gs://ci/logs/unit/2/", "2", "unit/2", "gs://ci/logs/unit/2/build-log.txt", &link]
    {
        assert_eq!(team.run(&format!("explain {name} --results results")).exits(0).stdout, direct);
    }
    assert!(team.server.take_requests().is_empty());
    team.run("explain 3 --results results").exits(2).tells("no stored run is called 3");
    team.run("scan ci -o results").exits(0);
    team.run("explain 2 --results results").exits(2).tells("fits several stored runs");
}

#[test]
fn results_within_the_scanned_folder_are_not_taken_for_logs() {
    let team = Team::new(6);
    let direct = team.json("scan ci");
    (0..2).for_each(|_| assert_eq!(team.json("scan ci -o ci/results"), direct));
}
