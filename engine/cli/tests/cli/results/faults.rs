use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use super::{Team, files};
use crate::support::Output;

const STUCK: &str = "scan a.log b.log - -o results --hits";

/// A scan that has finished two logs, and waits in the middle of a third.
fn stuck_scan(team: &Team) -> Child {
    team.folder.write("a.log", "connection refused\n").write("b.log", "connection refused\n");
    let mut scan = team.command(STUCK);
    scan.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut scan = scan.spawn().unwrap();
    scan.stdin.as_mut().unwrap().write_all(b"connection refused\n1\n2\n3\n4\n").unwrap();
    let mut hits = BufReader::new(scan.stdout.as_mut().unwrap()).lines();
    assert!(hits.any(|hit| hit.unwrap().contains("<stdin>")));
    scan
}

#[track_caller]
fn assert_two_runs_are_kept(team: &Team) {
    let report = team.run("report results --format jsonl").exits(3).tells("did not finish");
    assert_eq!(report.records("run").len(), 2);
    team.run(STUCK).exits(0).tells("and reused 2");
    team.run("report results").exits(0);
}

#[test]
fn interrupt_and_terminate_store_finished_runs_and_say_how_to_resume() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let team = Team::new(0);
        let mut scan = stuck_scan(&team);
        let _pipe = scan.stdin.take();
        let kill = format!("kill -{signal} {}", scan.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        Output::from(scan.wait_with_output().unwrap())
            .exits(status)
            .tells("after storing 2 runs in results; run the same command to resume");
        assert_two_runs_are_kept(&team);
    }
}

#[test]
fn finished_runs_are_stored_while_a_long_one_goes_on_and_outlive_a_kill() {
    let team = Team::new(0);
    let mut scan = stuck_scan(&team);
    while team.run("report results --format jsonl").records("run").len() < 2 {
        assert_eq!(scan.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(100));
    }
    scan.kill().and_then(|()| scan.wait()).unwrap();
    assert_two_runs_are_kept(&team);
}

#[test]
fn full_disk_is_an_error_and_leaves_no_partial_file() {
    let team = Team::new(120);
    // Past this limit, a write fails halfway as it does on a full disk.
    let full =
        |blocks| team.limited(&format!("trap '' XFSZ; ulimit -f {blocks}"), "scan ci -o results");
    full(0).exits(2).tells("cannot store results/sigsift-results.json");
    full(2).exits(3).tells("cannot store results/runs/").tells("run the same command to resume");
    assert!(files(&team.folder.path("results")).iter().all(|it| it.extension().unwrap() != "tmp"));
    team.run("report results").exits(3).tells("did not finish");
    team.run("scan ci -o results").exits(0);
    assert_eq!(team.json("report results"), team.json("scan ci"));
}

#[test]
fn cache_that_cannot_be_written_costs_only_a_warning() {
    let team = Team::new(12);
    // Permissions would not stop root.
    team.folder.write("cache", "a file where the folder should be");
    for stored in ["stored 12 runs", "and reused 12"] {
        let output = team.limited("unset SIGSIFT_CACHE_SIZE", "scan gs://ci -o gs://out/r");
        output.exits(0).tells("warning").tells(stored);
    }
}

#[test]
fn low_limit_on_open_files_changes_no_result() {
    let team = Team::new(60);
    for shard in 0..12 {
        team.run(&format!("scan gs://ci --result failed -o gs://out/r --shard {shard}/12"))
            .exits(0);
    }
    let direct = team.run("scan gs://ci --format json").exits(0).stdout;
    for command in ["scan gs://ci -o gs://out/r", "scan gs://ci -o results", "report gs://out/r"] {
        let output = team.limited("ulimit -n 64", &format!("{command} --format json"));
        assert!(output.exits(0).stdout == direct, "{command}");
    }
}

#[test]
fn scans_into_one_place_at_once_count_each_run_once() {
    let team = Team::new(40);
    let direct = team.json("scan ci");
    for place in ["new/results", "gs://out/r"] {
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(team.json(&format!("scan ci -o {place}")), direct));
            }
        });
        assert_eq!(team.json(&format!("report {place}")), direct);
    }
}

#[test]
fn place_that_holds_something_else_is_left_alone() {
    let team = Team::new(1);
    let before = files(&team.folder.path(""));
    team.run("scan ci -o ci").exits(2).tells("ci holds something other than results, such as logs");
    team.run("scan ci -o team.toml").exits(2).tells("team.toml");
    team.run("scan ci -o gs://out/notes").exits(2).tells("such as readme.txt");
    team.run("scan ci -o s3://out").exits(2).tells("neither a folder nor gs://");
    team.run("scan ci -o gs://").exits(2).tells("neither a folder nor gs://");
    team.run("scan ci -o gs://typo").exits(2).tells("gs://typo does not exist");
    team.run("scan ci -o results --dry-run").exits(0);
    team.run("report results").exits(2).tells("results holds no results");
    assert_eq!(files(&team.folder.path("")), before);
}

#[test]
fn bucket_that_takes_no_objects_is_refused_before_the_scan() {
    let team = Team::new(1);
    team.server.set(|it| it.read_only = true);
    team.run("scan ci -o gs://out/r")
        .exits(2)
        .tells("cannot store gs://out/r/sigsift-results.json");
}

#[test]
fn scan_that_stopped_short_stays_incomplete_until_another_finishes() {
    let team = Team::new(0);
    (1..=3).for_each(|build| team.write_run(build, Some("FAILURE"), "connection refused\n"));
    let stopped = team.run("scan gs://ci -o results --max-download 80B --format json").exits(3);
    assert_eq!(team.run("report results --format json").exits(3).stdout, stopped.stdout);
    team.run("scan gs://ci -o results").exits(0).tells("and reused 1");
    assert_eq!(team.json("report results")["summary"]["runs"], 3);
    fs::remove_dir_all(team.folder.path("results/runs")).unwrap();
    team.run("scan gs://ci -o results").exits(0).tells("stored 3 runs");
}
