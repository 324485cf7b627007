//! Local copies, and folders that only look like them.

use serde_json::json;

use super::{Prow, rows};

#[test]
fn run_copied_under_another_name_keeps_its_facts_and_links() {
    let prow = Prow::new();
    let url = "https://deck.example/view/gs/results/logs/e2e/77";
    let prowjob = json!({"spec": {"job": "e2e"}, "status": {"build_id": "77", "url": url}});
    prow.run("bug", 1, "FAILURE").put("bug/prowjob.json", prowjob.to_string());
    prow.put("bug/artifacts/a #1.log", "error");
    let output = prow.scan("ci --job e2e").exits(0);
    assert_eq!(rows(&output, "run", "job build url"), [format!("e2e 77 {url}")]);
    let object = "https://storage.googleapis.com/results/logs/e2e/77/artifacts/a%20%231.log";
    assert_eq!(rows(&output, "hit", "url"), [object, &format!("{url}#1:build-log.txt%3A2")]);
}

#[test]
fn run_is_named_as_it_was_typed_and_comes_once_however_it_is_spelled() {
    let prow = Prow::new();
    prow.run("logs/e2e/1", 1, "FAILURE").put("logs/e2e/1/artifacts/a.log", "error");
    std::os::unix::fs::symlink("ci/logs/e2e/1", prow.folder.path("latest")).unwrap();
    for (inputs, id) in [
        ("ci", "ci/logs/e2e/1"),
        ("latest/ ci", "latest"),
        ("./ci/logs/e2e/1/artifacts/..", "./ci/logs/e2e/1/artifacts/.."),
        ("latest/artifacts/a.log ci/logs/e2e/1/build-log.txt", "latest"),
    ] {
        let output = prow.scan(inputs).exits(0);
        assert_eq!(rows(&output, "run", "id job build"), [format!("{id} e2e 1")]);
        assert_eq!(output.records("hit").len(), 2);
    }
    let mut within = prow.folder.command(&["scan", ".", "-eerror", "--format=jsonl"]);
    let output = within.current_dir(prow.folder.path("latest/artifacts")).output().unwrap();
    assert_eq!(rows(&output.into(), "run", "id job"), [".. e2e"]);
}

#[test]
fn stored_runs_of_one_name_stay_apart_and_show_no_more_of_their_path_than_that_takes() {
    let prow = Prow::new();
    prow.run("a/logs/e2e/1", 1, "FAILURE").run("b/logs/e2e/1", 2, "SUCCESS");
    for copy in ["ci/a", "ci/b"] {
        let mut scan = prow.folder.command(&["scan", "logs", "-eerror", "-o../../results"]);
        assert!(scan.current_dir(prow.folder.path(copy)).output().unwrap().status.success());
    }
    let stored = prow.sigsift("report results --format jsonl").exits(0);
    let expected = ["…/a/logs/e2e/1 failed", "…/b/logs/e2e/1 passed"];
    assert_eq!(rows(&stored, "run", "id result"), expected);
    let resumed =
        prow.scan("ci -o results").exits(0).tells("stored 0 runs in results, and reused 2");
    assert_eq!(rows(&resumed, "run", "id"), ["ci/a/logs/e2e/1", "ci/b/logs/e2e/1"]);

    let page = prow.sigsift("report results --format json --html page.html").exits(0).stdout
        + &std::fs::read_to_string(prow.folder.path("page.html")).unwrap();
    assert!(!page.contains(prow.folder.path("ci").to_str().unwrap()));
}

#[test]
fn files_outside_any_run_are_one_run_each() {
    let prow = Prow::new();
    prow.put("logs/2026/01/a.log", "error").put("logs/2026/01/b.log", "error");
    prow.put("started.json", "{}").put("x/artifacts/aws/install/finished.json", "{}");
    assert_eq!(rows(&prow.both("@").exits(0), "run", "job"), ["-"; 4]);
}

#[test]
fn one_run_makes_each_input_a_run_with_its_steps() {
    let prow = Prow::new();
    prow.put("a/aws/install/finished.json", r#"{"passed": false}"#);
    prow.put("a/aws/install/build-log.txt", "error")
        .put("a/z.log", "error")
        .put("b/c.log", "error");
    let output = prow.both("--one-run @/a @/b").exits(0);
    assert_eq!(
        rows(&output, "hit", "run step"),
        ["gs://ci/a install", "gs://ci/a -", "gs://ci/b -"]
    );
}

#[test]
fn empty_input_is_named_beside_a_full_one() {
    let prow = Prow::new();
    std::fs::create_dir(prow.put("a.log", "error").folder.path("empty")).unwrap();
    let output = prow.scan("ci empty").exits(0);
    assert_eq!(output.stderr, "warning: empty: nothing was scanned: it holds no logs\n");
}

#[test]
fn stray_metadata_above_runs_does_not_make_them_one() {
    for above in ["", "logs/", "logs/e2e/", "pr-logs/pull/7/"] {
        let prow = Prow::new();
        prow.run("logs/e2e/1", 1, "FAILURE").run("pr-logs/pull/7/unit/2", 2, "FAILURE");
        prow.put(&format!("{above}finished.json"), "{}").put(&format!("{above}build-log.txt"), "");
        assert_eq!(rows(&prow.both("@").exits(0), "run", "build"), ["-", "-", "1", "2"], "{above}");
        assert_eq!(rows(&prow.both("@/pr-logs/pull/7/unit").exits(0), "run", "build"), ["2"]);
    }
}

#[test]
fn copied_run_may_have_logs_and_runs_of_its_own() {
    let prow = Prow::new();
    prow.run("bug", 1, "FAILURE").run("bug/artifacts/logs/e2e/2", 2, "FAILURE");
    prow.put("bug/logs/node/1/a.log", "error");
    assert_eq!(rows(&prow.both("@").exits(0), "run", "id"), ["gs://ci/bug"]);
}
