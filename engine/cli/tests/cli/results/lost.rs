//! Files of the results that someone, or a bucket's lifecycle rule, has deleted.

use std::fs;

use sigsift_gcs::testing::Kind;

use super::{Team, files};

fn with_runs(builds: &[u32]) -> Team {
    let team = Team::new(0);
    builds.iter().for_each(|&it| team.write_run(it, Some("FAILURE"), "connection refused\n"));
    team
}

#[test]
fn deleted_part_is_named_until_its_shard_has_scanned_its_runs_again() {
    let team = Team::new(20);
    let shard = |at: u32| team.run(&format!("scan gs://ci -o gs://out/r --shard {at}/2")).exits(0);
    (0..2).for_each(|at| drop(shard(at)));
    let written = team.server.take_requests().into_iter().filter(|it| it.kind == Kind::Write);
    let part = written.map(|it| it.name).find(|name| name.contains("/1of2/")).unwrap();
    team.server.delete("out", &part);

    shard(0).tells("stored 0 runs");
    let report = team.run("report gs://out/r --format jsonl").exits(3);
    let report = report.tells(&format!("gs://out/{part}: this part is missing"));
    let report = report.tells("run shard 1 of 2 in the scan of gs://ci again");
    let lost = 20 - report.records("run").len();
    shard(1).tells(&format!("stored {lost} run"));
    assert_eq!(team.json("report gs://out/r"), team.json("scan gs://ci"));
}

#[test]
fn old_part_is_missed_when_the_marker_and_its_own_scans_files_went_with_it() {
    let team = with_runs(&[1, 20]);
    team.run("scan ci -o results").exits(0);
    let old = files(&team.folder.path("results"));
    team.write_run(30, Some("FAILURE"), "connection refused\n");
    team.run("scan ci -o results").exits(0).tells("and reused 2");
    old.iter().for_each(|file| fs::remove_file(file).unwrap());

    team.run("report results").exits(3).tells("this part is missing");
    team.run("report results --since 2023-12-10").exits(0);
    team.run("scan ci -o results --since 2023-12-01").exits(0).tells("stored 1 run");
    team.run("report results --since 2023-12-01").exits(0);
    team.run("report results").exits(3).tells("this part is missing");
    team.run("scan ci -o results").exits(0).tells("stored 1 run");
    assert_eq!(team.json("report results"), team.json("scan ci"));
}

#[test]
fn earlier_result_does_not_pass_for_a_deleted_later_one() {
    let team = with_runs(&[1]);
    team.run("scan ci -o results --until 2024-01-01").exits(0);
    team.write_run(1, Some("FAILURE"), "all is well\n");
    team.run("scan ci -o results --until 2024-01-01").exits(0).tells("stored 1 run");
    let parts = team.parts("results");
    fs::rename(&parts[0], team.folder.path("aside")).unwrap();
    team.run("report results").exits(0);

    fs::rename(team.folder.path("aside"), &parts[0]).unwrap();
    fs::remove_file(&parts[1]).unwrap();
    team.run("explain 1 --results results").exits(0).tells("this part is missing");
    team.run("report results").exits(3).tells("this part is missing");
}

#[test]
fn folder_that_only_has_the_same_names_is_not_taken_for_results() {
    let team = with_runs(&[1]);
    team.folder.write("mine/runs/1.txt", "").write("mine/scans/0123456789abcdef/page.png", "");
    team.run("scan ci -o mine").exits(2).tells("holds something other than results");
}
