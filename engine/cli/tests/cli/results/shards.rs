use std::collections::BTreeSet;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use sigsift_gcs::testing::Kind;

use super::Team;

#[test]
fn one_process_sixteen_shards_and_a_scan_killed_twenty_times_give_the_same_report() {
    let team = Team::new(240);
    let direct = team.json("scan gs://ci");
    assert_eq!(direct["summary"]["runs"], 240);

    for shard in 0..16 {
        let mut scan = team.command(&format!("scan gs://ci -o gs://out/r --shard {shard}/16"));
        assert!(
            scan.env("SIGSIFT_REQUESTS_PER_SECOND", "99999").output().unwrap().status.success()
        );
    }
    assert!(team.json("report gs://out/r") == direct);

    let mut rng = fastrand::Rng::with_seed(7);
    for kill in 0..20 {
        let mut scan = team.command("scan gs://ci -o killed");
        scan.env("SIGSIFT_REQUESTS_PER_SECOND", "400").stdout(Stdio::null()).stderr(Stdio::null());
        let (parts, mut scan) = (team.parts("killed").len(), scan.spawn().unwrap());
        // Some kills wait for a part, so that there is something to resume on any machine.
        while kill % 7 == 0
            && team.parts("killed").len() == parts
            && scan.try_wait().unwrap().is_none()
        {
            thread::sleep(Duration::from_millis(5));
        }
        thread::sleep(Duration::from_millis(rng.u64(..150)));
        scan.kill().and_then(|()| scan.wait()).unwrap();
    }
    assert!(!team.parts("killed").is_empty());
    assert!(team.json("scan gs://ci -o killed") == direct);
    assert!(team.json("report killed") == direct);
}

#[test]
fn shard_asks_nothing_of_the_runs_or_parts_of_others() {
    let team = Team::new(40);
    (0..3).for_each(|at| {
        drop(team.run(&format!("scan gs://ci -o gs://out/r --shard {at}/4")).exits(0))
    });
    team.server.take_requests();
    let own = team.json("scan gs://ci/logs -o gs://out/r --shard 3/4")["runs"].clone();
    let builds = |runs: &serde_json::Value| {
        let runs = runs.as_array().unwrap().iter();
        BTreeSet::from_iter(runs.map(|run| run["build"].as_str().unwrap().to_owned()))
    };
    let requests = team.server.take_requests();
    let names = requests.iter().filter(|it| it.bucket == "ci").flat_map(|it| it.name.split('/'));
    let asked = names.filter(|name| name.len() == 19 && name.parse::<u64>().is_ok());
    assert_eq!(BTreeSet::from_iter(asked.map(String::from)), builds(&own));
    assert!(!requests.iter().any(|it| it.kind == Kind::Read && it.name.starts_with("r/runs/")));
    assert!((1..40).contains(&builds(&own).len()));
    assert_eq!(builds(&team.json("scan ci --shard 3/4")["runs"]), builds(&own));
}

#[test]
fn shard_takes_only_its_share_of_the_request_budget() {
    let (slow, other) = (Team::new(1), Team::new(10));
    let scan = |team: &Team, shard: &str| {
        let mut scan = team.command(&format!("scan gs://ci {shard}"));
        scan.env("SIGSIFT_REQUESTS_PER_SECOND", "100").stdout(Stdio::null()).spawn().unwrap()
    };
    // Its second turn comes after a quarter of an hour. The other scan only gives it time to err.
    let mut shard = scan(&slow, "--shard 0/100000");
    let mut requests = 0;
    while requests == 0 && shard.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(5));
        requests += slow.server.take_requests().len();
    }
    let undivided = scan(&other, "").wait().unwrap();
    shard.kill().and_then(|()| shard.wait()).unwrap();
    assert!(undivided.success() && other.server.take_requests().len() > 30);
    assert_eq!(requests + slow.server.take_requests().len(), 1);
}

#[test]
fn presubmits_and_plain_files_each_have_one_shard() {
    let team = Team::new(0);
    for n in 0..12 {
        let run = format!("pr-logs/pull/org_repo/{n}/unit/{}", 100 + n);
        team.server.put("ci", &format!("{run}/finished.json"), r#"{"result": "FAILURE"}"#);
        team.server.put("ci", &format!("{run}/build-log.txt"), "connection refused\n");
        team.server.put(
            "ci",
            &format!("pr-logs/directory/unit/{}.txt", 100 + n),
            format!("gs://ci/{run}"),
        );
        team.folder.write(&format!("plain/{n}/build.log"), "connection refused\n");
    }
    // With a job named, runs are found through their pointers.
    for inputs in ["gs://ci", "gs://ci --job unit", "plain"] {
        let runs =
            |at| team.json(&format!("scan {inputs} --shard {at}/3"))["summary"]["runs"].as_u64();
        assert_eq!((0..3).map(runs).sum::<Option<u64>>(), Some(12), "{inputs}");
    }
}

#[test]
fn report_names_missing_shards_until_they_are_made_up_for() {
    let team = Team::new(30);
    let shard = |at: &str, until: &str| {
        team.run(&format!("scan ci -o results --shard {at} --until 2025-03-03T00:{until}Z"))
            .exits(0)
    };
    (0..5).for_each(|at| drop(shard(&format!("{at}/5"), "10")));
    team.run("report results").exits(0);

    shard("1/5", "50");
    team.run("report results").exits(3).tells("shards 0, 2-4 of 5").tells("never started");
    team.run("report results --until 2025-03-03T00:10Z").exits(3);
    for at in ["0/2", "1/2", "1/2"] {
        shard(at, "50");
    }
    assert_eq!(team.json("report results"), team.json("scan ci"));
}

#[test]
fn earlier_scan_with_the_same_end_hides_no_missing_shard() {
    let team = Team::new(8);
    let scan = "scan ci -o results --until 2025-04-01";
    for build in 1..=2 {
        team.run(scan).exits(0);
        team.run("report results").exits(0);
        team.write_run(build, Some("FAILURE"), "connection refused\n");
        team.run(&format!("{scan} --shard 0/4")).exits(0);
        team.run("report results").exits(3).tells("shards 1-3 of 4").tells("never started");
    }
}

#[test]
fn shards_may_write_to_places_of_their_own() {
    let team = Team::new(20);
    team.run("scan ci -o left --shard 0/2").exits(0);
    team.run("scan ci -o gs://out/right --shard 1/2").exits(0);
    assert_eq!(team.json("report left gs://out/right left"), team.json("scan ci"));
}

#[test]
fn ages_and_impossible_shards_are_refused_with_what_to_write() {
    let team = Team::new(1);
    team.run("scan ci --shard 0/2 --since 14d").exits(2).tells("give each --since 20");
    team.run("scan ci --shard 2/2").exits(2).tells("the last is 1/2");
    team.run("scan ci --shard 0/0").exits(2).tells("as in 0/16");
    team.run("scan ci --shard 0/100001").exits(2).tells("limit of 100000");
}
