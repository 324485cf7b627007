//! Which failure of a run comes first, and which text may explain it.

use serde_json::Value;

use crate::support::Folder;

const FAILED_PRE: &str = "Step phase pre failed after 9m.\n";
const QUOTA: &str = "api error VpcLimitExceeded: too many\n";
/// Its signature has a higher priority than that of the quota.
const DISK: &str = "write: no space left on device\n";

/// A JUnit report of failed cases, each with its name and text.
fn junit(cases: &[(&str, &str)]) -> String {
    let case = |(name, text): &(&str, &str)| {
        format!("<testcase name='{name}'><failure>{text}</failure></testcase>\n")
    };
    format!("<testsuite name='s'>\n{}</testsuite>", cases.iter().map(case).collect::<String>())
}

fn failed_steps(steps: &[&str]) -> String {
    let name = |step| format!("Run multi-stage test e2e - e2e-{step} container test");
    let names: Vec<_> = steps.iter().map(name).collect();
    junit(&names.iter().map(|name| (name.as_str(), "exit status 1")).collect::<Vec<_>>())
}

fn failed_run(files: &[(&str, &str)]) -> Value {
    let folder = Folder::new();
    folder.write("logs/job/1/finished.json", r#"{"result": "FAILURE"}"#);
    for (name, text) in files {
        folder.write(&format!("logs/job/1/{name}"), text);
    }
    let report = folder.run(&["scan", "logs", "--format", "json"]).exits(0).stdout;
    report.parse::<Value>().unwrap()["runs"][0].take()
}

fn failures(run: &Value) -> Vec<&str> {
    run["failures"].as_array().unwrap().iter().map(|f| f["name"].as_str().unwrap()).collect()
}

#[test]
fn cleanup_that_the_top_log_quotes_does_not_explain_the_step_before_it() {
    let run = failed_run(&[
        ("build-log.txt", &[QUOTA, FAILED_PRE, DISK].concat()),
        ("artifacts/junit_operator.xml", &failed_steps(&["gather-extra", "ipi-install"])),
    ]);
    assert_eq!(failures(&run), ["ipi-install", "gather-extra"]);
    assert_eq!(run["verdict"]["id"], "aws-quota-exceeded");
}

#[test]
fn top_log_that_is_cut_within_the_cleanup_explains_no_step() {
    let run = failed_run(&[
        ("build-log.txt", &[DISK, "Step phase post failed after 1m.\n"].concat()),
        ("artifacts/junit_operator.xml", &failed_steps(&["gather-extra", "ipi-install"])),
    ]);
    assert_eq!(run["verdict"], Value::Null);
}

#[test]
fn summary_after_the_cleanup_explains_the_run() {
    let log = [FAILED_PRE, DISK, "Step phase post failed after 1m.\n", QUOTA].concat();
    assert_eq!(failed_run(&[("build-log.txt", &log)])["verdict"]["id"], "aws-quota-exceeded");
}

#[test]
fn first_clue_is_neither_a_closing_line_nor_from_the_cleanup() {
    let (reason, cleanup) =
        ("fatal: the gizmo is gone\n", "error: nothing to upload\n".repeat(20_000));
    for end in [
        "make: *** [Makefile:12: test] Error 1\n".into(),
        "level=warning msg=\"failed to stop the proxy\"\n".into(),
        format!("Step phase pre failed after 9m.\n{cleanup}Step phase post succeeded after 1m.\n"),
    ] {
        let run =
            failed_run(&[("build-log.txt", &["error: retrying now\n", reason, &end].concat())]);
        assert_eq!(run["failures"][0]["clues"][0]["example"], reason.trim_end());
    }
}

#[test]
fn clues_of_a_step_come_from_the_end_of_what_the_operator_quotes() {
    let step = "Run multi-stage test e2e - e2e-install container test";
    let report =
        junit(&[(step, "ent was cut here\nerror: retrying now\nfatal: the gizmo is gone")]);
    let run = failed_run(&[("artifacts/junit_operator.xml", &report)]);
    assert_eq!(run["failures"][0]["clues"][0]["example"], "fatal: the gizmo is gone");
}

#[test]
fn top_log_explains_a_stage_of_kubetest_unless_a_test_failed() {
    let stages = junit(&[("Up", "exit status 1")]);
    let mut files = vec![("build-log.txt", DISK), ("artifacts/junit_runner.xml", &stages)];
    assert_eq!(failed_run(&files)["verdict"]["id"], "disk-full");
    let tests = junit(&[("pods start", "they do not")]);
    files.push(("artifacts/junit_01.xml", &tests));
    assert_eq!(failed_run(&files)["verdict"], Value::Null);
}

#[test]
fn text_of_a_go_test_explains_its_failed_subtests_alone() {
    let report = junit(&[("TestA", DISK), ("TestA/x", "nope"), ("TestAB", "nope")]);
    let run = failed_run(&[("artifacts/junit.xml", &report)]);
    assert_eq!(failures(&run), ["TestA/x", "TestAB"]);
    assert_eq!(run["verdict"]["id"], "disk-full");
    assert_eq!(run["failures"][1]["explanation"], Value::Null);
}

#[test]
fn last_phase_of_the_operator_report_explains_no_earlier_one() {
    let phases = ["pre", "post"].map(|phase| format!("Run multi-stage test {phase} phase"));
    let report = junit(&[(&phases[0], QUOTA), (&phases[1], DISK)]);
    let run = failed_run(&[("artifacts/junit_operator.xml", &report)]);
    assert_eq!(run["verdict"]["id"], "aws-quota-exceeded");
}

#[test]
fn loose_report_stands_for_the_failed_step_unless_a_gather_step_wrote_it() {
    for (report, expected) in [
        ("junit.xml", &["cluster is healthy"][..]),
        ("junit_symptoms.xml", &["create-cluster", "cluster is healthy"]),
    ] {
        let run = failed_run(&[
            ("artifacts/junit_operator.xml", &failed_steps(&["create-cluster"])),
            (&format!("artifacts/{report}"), &junit(&[("cluster is healthy", "it is not")])),
        ]);
        assert_eq!(failures(&run), expected);
    }
}

#[test]
fn log_without_metadata_passed_only_if_success_has_the_last_word() {
    let success = "SUCCESS! -- 9 Passed | 0 Failed | 0 Pending | 0 Skipped\n";
    for (log, verdict) in [([DISK, success], None), ([success, DISK], Some("disk-full"))] {
        let folder = Folder::new();
        folder.write("e2e.log", log.concat());
        let runs = folder.run(&["scan", "e2e.log", "--format", "jsonl"]).exits(0).records("run");
        assert_eq!(runs[0]["verdict"]["id"].as_str(), verdict);
    }
}

#[test]
fn failure_text_past_its_limit_is_matched_and_gives_no_clue() {
    let failure = |padding: usize, end: &str| {
        let text = format!("{}{end}", "ok\n".repeat(padding / 3));
        let folder = Folder::new();
        folder.write("junit.xml", junit(&[("long", &text)]));
        let report = folder.run(&["scan", "junit.xml", "--format", "json"]).exits(0).stdout;
        report.parse::<Value>().unwrap()["runs"][0]["failures"][0].take()
    };
    let unknown = "fatal: the gizmo is gone";
    assert_eq!(failure(8000, unknown)["clues"][0]["example"], unknown);
    assert_eq!(failure(8200, unknown)["clues"], Value::Null);
    assert_eq!(failure(100_000, DISK)["explanation"]["id"], "disk-full");
}

#[test]
fn log_with_no_sign_of_trouble_is_not_among_the_unexplained() {
    let folder = Folder::new();
    folder.write("all/a.log", "Listening securely on port 8443\n");
    folder.write("all/b.log", "fatal: the gizmo is gone\nshutting down the workers\n");
    let screen = folder.run(&["scan", "all"]).exits(0).stdout;
    let unexplained = "Unexplained: 1 log with no known cause, 1 cluster of failures\n";
    assert!(
        screen.contains(&format!("{unexplained}  1 log       fatal: the gizmo is gone")),
        "{screen}"
    );
}
