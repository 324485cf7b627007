use serde_json::{Value, json};
use sigsift_model::{Outcome, Problem, Run, RunResult};
use sigsift_report::{Builder, Options, formats};

use crate::support::*;

#[test]
fn any_order_and_any_repeat_give_the_same_bytes() {
    // More values than the tables hold, so that what they forget matters too.
    let mut results = story();
    for (at, result) in results.iter_mut().enumerate() {
        for finding in &mut result.findings {
            let pods = finding.captures.entry("pod".into()).or_default();
            (0..9).for_each(|pod| pods.add(&format!("pod-{}", at * pod % 701), 1, 100));
        }
    }
    let bytes = |results: &[RunResult]| {
        let report = build(Options { detail: true, split: Some(hour(80)) }, results.to_vec());
        written(|out| formats::json(&report, out)) + &screen(&report)
    };
    let expected = bytes(&results);
    results.extend_from_within(..40);
    for seed in 0..3 {
        fastrand::Rng::with_seed(seed).shuffle(&mut results);
        assert!(bytes(&results) == expected);
    }
}

#[test]
fn only_whole_finished_runs_of_their_own_enter_rates() {
    let oom = |at| run("e2e", at).failing("oom");
    let report = report([
        oom(0),
        run("e2e", 1).failing("quota"),
        run("e2e", 2).seeing("oom"),
        run("e2e", 3).seeing("oom").edit(|it| it.findings[0].counted = 0),
        oom(4).ended(Outcome::Aborted),
        oom(5).ended(Outcome::Running),
        oom(6).ended(Outcome::Unknown),
        oom(7).edit(|it| it.complete = false),
        oom(8).edit(|it| it.children = Some(vec!["0".into()])),
    ]);
    let oom = finding(&report, "oom");
    let it = &oom.overall;
    assert_eq!((oom.hits, it.failed_runs, it.passed_runs, it.other_runs), (8, 1, 1, 5));
    assert_eq!((it.share_of_failures, it.impact, it.verdict_runs), (0.5, 0.25, 3));
    assert_eq!(it.last_seen.as_ref().unwrap().id, "logs/e2e/7");
    assert!(!report.summary.complete);
    let note = "not in rates: 1 aborted, 1 running, 1 incomplete, 1 aggregated, 1 with no result";
    assert!(screen(&report).contains(note));
}

#[test]
fn json_has_the_documented_fields() {
    let mut builder = Builder::new(Options { detail: true, split: None });
    for at in 0..40 {
        let result = run("e2e", at).failing_if(at >= 30, "oom");
        builder.add(result.edit(|it| it.harmless = vec![1])).unwrap();
    }
    builder.add_problem(Problem::with_file("gs://b", "denied"));
    let report = builder.finish().unwrap();
    let json: Value = serde_json::from_str(&written(|out| formats::json(&report, out))).unwrap();

    let summary = json!({"files": 80, "bytes": 40_000, "runs": 40, "hits": 10, "complete": false});
    assert_eq!(json["summary"], summary);
    assert_eq!(json["problems"], json!([{"path": "gs://b", "message": "denied"}]));
    assert_eq!(json["runs"][30], json!(run("e2e", 30).failing("oom")));
    for (pointer, expected) in [
        ("/jobs/0/name", json!("e2e")),
        ("/clusters", json!([])),
        ("/findings/0/id", json!("oom")),
        ("/findings/0/impact", json!(0.25)),
        ("/findings/0/share_of_failures", json!(1.0)),
        ("/findings/0/last_seen/build", json!("39")),
        ("/findings/0/onset/build", json!("30")),
        ("/findings/0/onset/payload", json!("4.11.0-0.nightly-2022-03-02-060000")),
        ("/findings/0/onset/last_clean/build", json!("29")),
        ("/findings/0/onset/rate_before", json!(0.0)),
        ("/findings/0/onset/rate_after", json!(1.0)),
        ("/findings/0/jobs/0/onset/build", json!("30")),
    ] {
        assert_eq!(json.pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[test]
fn finding_of_several_owners_is_given_to_none_of_them() {
    let owned = |at, owner: &str| {
        run("e2e", at)
            .seeing("test-failed")
            .edit(|it| it.findings[0].about.owner = Some(owner.into()))
    };
    assert_eq!(
        report([owned(0, "dns"), owned(1, "dns")]).findings[0].about.owner.as_deref(),
        Some("dns")
    );
    let shared = report([owned(0, "dns"), owned(1, "dns"), owned(2, "auth")]).findings.remove(0);
    let owners = Vec::from_iter(shared.owners.values.iter().map(|it| (&*it.value, it.count)));
    assert_eq!((shared.about.owner, owners), (None, vec![("dns", 2), ("auth", 1)]));
}

#[test]
fn common_capture_outlasts_thousands_of_rare_ones() {
    let report = report((0..2000).map(|at| {
        run("e2e", at).failing("oom").edit(|it| {
            let pods = it.findings[0].captures.entry("pod".into()).or_default();
            pods.add(&format!("pod-{at}"), 1, 9);
            pods.add("etcd", u64::from(at >= 1000 && at % 10 == 0), 9);
        })
    }));
    let pods = &report.findings[0].captures["pod"];
    assert_eq!((&*pods.values[0].value, pods.values[0].count), ("etcd", 100));
    assert_eq!(pods.values.iter().map(|it| it.count).sum::<u64>() + pods.left_out, 2100);
}

#[test]
fn folder_of_plain_logs_is_counted_by_log() {
    let log = |name: &str, it: RunResult| {
        it.edit(|it| it.run = Run { id: name.into(), ..Run::default() })
    };
    let report = report([
        log("a.log", run("", 0).failing("oom")),
        log("b.log", run("", 0).failing("oom")),
        log("c.log", run("", 0).printing(&["fatal: no route to <*>"])),
    ]);
    insta::assert_snapshot!(screen(&report));
}

#[test]
fn summary_is_the_commonest_and_says_how_common() {
    let naming = |at: usize| {
        let summary = Some(if at < 3 { "mirror is down" } else { "cache is down" }.to_string());
        run("unit", at).failing("dns").edit(|it| {
            it.failures[0].explanation.as_mut().unwrap().about.summary = summary;
        })
    };
    assert!(screen(&report((0..4).map(naming))).contains("mirror is down (in 3 of its 4 runs)"));
    assert!(screen(&report((0..3).map(naming))).contains("mirror is down\n"));
}

#[test]
fn split_with_no_run_before_it_draws_no_conclusion() {
    let report = split_at(0, (1..9).map(|at| run("unit", at).failing("dns")));
    assert_eq!(finding(&report, "dns").overall.fix(), Some(sigsift_report::Fix::TooFewRuns));
}
