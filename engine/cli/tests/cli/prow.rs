//! Prow's layout, in a folder and in a bucket.

mod bucket;
mod copy;
mod packed;

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};
use sigsift_gcs::testing::Server;

use crate::support::{Folder, Output};

/// 2026-03-01T00:00:00Z
const MARCH: u64 = 1_772_323_200;
const DAY: u64 = 86_400;

/// A bucket called `ci`, and a copy of it in the folder `ci`.
struct Prow {
    folder: Folder,
    server: Server,
}

impl Prow {
    fn new() -> Prow {
        Prow { folder: Folder::new(), server: Server::start() }
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) -> &Prow {
        self.folder.write(&format!("ci/{name}"), &content);
        self.server.put("ci", name, content);
        self
    }

    /// A run that started on this day of March, with one error in its log.
    fn run(&self, path: &str, day: u64, result: &str) -> &Prow {
        let timestamp = MARCH + (day - 1) * DAY;
        self.put(&format!("{path}/started.json"), json!({"timestamp": timestamp}).to_string())
            .put(&format!("{path}/finished.json"), json!({"result": result}).to_string())
            .put(&format!("{path}/build-log.txt"), "ok\nerror\n")
    }

    fn presubmit(&self, pull: &str, job: &str, day: u64) -> &Prow {
        let path = format!("pr-logs/pull/{pull}/{job}/{}", id(day));
        let pointer = format!("pr-logs/directory/{job}/{}.txt", id(day));
        self.run(&path, day, "FAILURE").put(&pointer, format!("gs://renamed/{path}\n"))
    }

    fn sigsift(&self, args: &str) -> Output {
        let mut command = self.folder.command(&Vec::from_iter(args.split(' ')));
        command.env("STORAGE_EMULATOR_HOST", self.server.endpoint());
        command.env("XDG_CACHE_HOME", self.folder.path("cache"));
        command.output().unwrap().into()
    }

    fn scan(&self, args: &str) -> Output {
        self.sigsift(&format!("scan -e error --format jsonl {args}"))
    }

    /// Scans the copy and the bucket, for which `@` stands, and checks that they agree.
    #[track_caller]
    fn both(&self, args: &str) -> Output {
        let [copy, bucket] = ["ci", "gs://ci"].map(|root| self.scan(&args.replace('@', root)));
        let runs = |output| rows(output, "run", "job build started result pull payload steps");
        let hits =
            |output| rows(output, "hit", "path line step phase").join("\n").replace("gs://", "");
        assert_eq!((runs(&copy), hits(&copy)), (runs(&bucket), hits(&bucket)), "{args}");
        assert_eq!(copy.status, bucket.status, "{}{}", copy.stderr, bucket.stderr);
        bucket
    }
}

/// The 19-digit id of a run that started on this day of March.
fn id(day: u64) -> u64 {
    ((MARCH + (day - 1) * DAY) * 1000 - 1_288_834_974_657) << 22
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn row(record: &Value, fields: &str) -> String {
    let shown = fields.split(' ').map(|field| match &record[field] {
        Value::String(text) => text.clone(),
        Value::Null => "-".into(),
        other => other.to_string(),
    });
    Vec::from_iter(shown).join(" ")
}

/// Some fields of each record of one kind.
fn rows(output: &Output, kind: &str, fields: &str) -> Vec<String> {
    output.records(kind).iter().map(|record| row(record, fields)).collect()
}

fn all_kinds_of_run() -> Prow {
    let prow = Prow::new();
    prow.run("logs/nightly/10", 2, "SUCCESS").run("logs/nightly/9", 1, "aborted");
    prow.presubmit("org_my_repo/7", "unit", 5)
        .presubmit("12", "unit", 3)
        .presubmit("12", "lint", 4);
    prow.run(&format!("pr-logs/pull/batch/unit/{}", id(4)), 4, "error");
    prow.put("logs/nightly/latest-build.txt", "error");
    prow
}

#[test]
fn runs_come_once_in_order_of_job_and_build() {
    let prow = all_kinds_of_run();
    for inputs in ["@", "@/pr-logs/directory @/logs/nightly/10/build-log.txt @/ @/pr-logs/pull/12"]
    {
        let output = prow.both(inputs).exits(0);
        assert_eq!(
            rows(&output, "run", "job started result pull"),
            [
                "lint 2026-03-04T00:00:00Z failed #12",
                "nightly 2026-03-01T00:00:00Z aborted -",
                "nightly 2026-03-02T00:00:00Z passed -",
                "unit 2026-03-03T00:00:00Z failed #12",
                "unit 2026-03-04T00:00:00Z failed -",
                "unit 2026-03-05T00:00:00Z failed org/my_repo#7",
            ]
        );
        assert_eq!(rows(&output, "summary", "files hits skipped"), ["6 6 1"]);
    }
}

#[test]
fn run_has_one_id_from_any_starting_depth() {
    let (prow, build) = (Prow::new(), id(3));
    let run = format!("pr-logs/pull/o_r/1/unit/{build}");
    prow.presubmit("o_r/1", "unit", 3).put(&format!("{run}/artifacts/a/b.log"), "error");
    let file = format!("{run}/artifacts/a/b.log");
    let pointer = format!("pr-logs/directory/unit/{build}.txt");
    for path in [file, pointer] {
        for (end, _) in format!("{path}/").match_indices('/') {
            let output = prow.both(&format!("@/{}", &path[..end])).exits(0);
            assert_eq!(rows(&output, "run", "id result"), [format!("gs://ci/{run} failed")]);
            let has_log = end <= run.len() || path.ends_with(".txt");
            assert_eq!(output.records("hit").len(), 1 + usize::from(has_log), "{}", &path[..end]);
        }
    }
}

#[test]
fn metadata_is_read_in_its_old_and_new_forms() {
    let prow = Prow::new();
    let prowjob = json!({
        "metadata": {"annotations": {"release.openshift.io/tag": "4.22.0-rc.1"}},
        "spec": {"job": "e2e", "refs": {"org": "o", "repo": "r", "pulls": [{"number": 5}]}},
        "status": {"state": "aborted", "startTime": "2026-03-02T00:00:00Z"},
    });
    let old = json!({"timestamp": MARCH.to_string(), "repos": {"k/k": "master:abc,44:def"}});
    prow.put("logs/e2e/1/prowjob.json", gzip(&prowjob.to_string()))
        .put("logs/e2e/2/started.json", format!("\u{feff}{old}\r\n"))
        .put("logs/e2e/2/finished.json.gz", gzip(r#"{"passed": true, "note": "error"}"#))
        .put("logs/e2e/3/started.json", r#"{"timestamp": 1772323200.5, "pull": "8"}"#)
        .put("logs/e2e/4/finished.json", r#"{"passed": null, "result": "Failure"}"#)
        .put(&format!("logs/e2e/{}/build-log.txt", id(9)), "fine");
    let output = prow.both("@").exits(0);
    assert_eq!(
        rows(&output, "run", "started result pull payload"),
        [
            "2026-03-02T00:00:00Z aborted o/r#5 4.22.0-rc.1",
            "2026-03-01T00:00:00Z passed k/k#44 -",
            "2026-03-01T00:00:00Z running #8 -",
            "- failed - -",
            "2026-03-09T00:00:00Z unknown - -",
        ]
    );
    assert_eq!(rows(&output, "summary", "files hits"), ["1 0"]);
}

#[test]
fn run_with_malformed_metadata_is_a_problem_and_is_scanned_whatever_the_filter() {
    let prow = Prow::new();
    prow.run("logs/e2e/1", 1, "").put("logs/e2e/1/finished.json", "{\"result\": ");
    for args in ["@", "@ --result failed"] {
        let output = prow.both(args).exits(3).tells("finished.json: cannot read this metadata");
        assert_eq!(rows(&output, "hit", "line"), ["2"]);
    }
}

#[test]
fn pointer_that_leads_nowhere_is_a_problem() {
    let prow = Prow::new();
    prow.put("pr-logs/directory/unit/1.txt", "gs://ci/pr-logs/pull/3/unit/1");
    prow.put("pr-logs/directory/unit/2.txt", "gs://ci/pr-logs/../../logs/other/2");
    for root in ["ci", "gs://ci"] {
        let output = prow.scan(&format!("{root}/pr-logs/directory")).exits(3);
        output.tells("2.txt: cannot follow it").tells("pr-logs/pull/3/unit/1: ");
    }
}

#[test]
fn steps_come_from_their_folders_and_from_ci_operator() {
    let prow = Prow::new();
    prow.run("logs/e2e/1", 1, "FAILURE");
    let steps = [
        ("lease", true),
        ("ipi-install", true),
        ("suite", false),
        ("gather", true),
        ("give-back", true),
    ];
    for (end, (step, passed)) in (MARCH..).zip(steps) {
        let folder = format!("logs/e2e/1/artifacts/aws/{step}");
        prow.put(
            &format!("{folder}/finished.json"),
            json!({"timestamp": end, "passed": passed}).to_string(),
        );
        prow.put(&format!("{folder}/artifacts/deep/pod.log"), "error");
    }
    prow.put(
        "logs/e2e/1/artifacts/junit_operator.xml",
        r#"<testsuite>
        <testcase name="Run multi-stage test aws - aws-lost container test"><failure/></testcase>
        <testcase name="Run multi-stage test test phase"><failure message="">&#34;aws&#34; pod &#34;aws-suite&#34; failed: 1</failure></testcase>
        </testsuite>"#,
    );
    let output = prow.both("@/logs/e2e/1/artifacts").exits(0);
    let [run] = &output.records("run")[..] else { panic!("{}", output.stdout) };
    let steps = run["steps"].as_array().unwrap().iter().map(|s| row(s, "name phase result"));
    let expected = [
        "lease pre passed",
        "ipi-install pre passed",
        "suite test failed",
        "lost - failed",
        "gather post passed",
        "give-back post passed",
    ];
    assert_eq!(Vec::from_iter(steps), expected);
    assert_eq!(
        rows(&output, "hit", "step"),
        ["gather", "give-back", "ipi-install", "lease", "suite"]
    );
}

#[test]
fn phase_names_its_steps_however_long_their_errors_are() {
    let prow = Prow::new();
    let error = |step| {
        format!("&quot;aws&quot; pod &quot;aws-{step}&quot; failed: {}", "long\n".repeat(60_000))
    };
    let phase = "<testsuite><testcase name='Run multi-stage test pre phase'><failure>";
    let report = format!("{phase}{}{}</failure></testcase></testsuite>", error("a"), error("b"));
    prow.run("logs/e2e/1", 1, "FAILURE").put("logs/e2e/1/artifacts/junit_operator.xml", report);
    let run = prow.both("@").exits(0).records("run").remove(0);
    let steps = run["steps"].as_array().unwrap().iter().map(|s| row(s, "name phase result"));
    assert_eq!(Vec::from_iter(steps), ["a pre failed", "b pre failed"]);
}

#[test]
fn step_graph_stands_in_for_the_report_and_is_no_log() {
    let prow = Prow::new();
    let step =
        json!({"name": "aws-ipi-install", "failed": true, "finished_at": "2026-03-01T01:00:00Z"});
    let graph = json!([{"name": "aws", "description": "error", "substeps": [step]}]);
    prow.run("logs/e2e/1", 1, "FAILURE");
    prow.put("logs/e2e/1/artifacts/ci-operator-step-graph.json", graph.to_string());
    let output = prow.both("@").exits(0);
    let step = row(&output.records("run")[0]["steps"][0], "name phase result finished");
    assert_eq!(step, "ipi-install pre failed 2026-03-01T01:00:00Z");
    assert_eq!(output.records("hit").len(), 1);
}

#[test]
fn what_quotes_signatures_is_skipped_unless_it_is_named() {
    let prow = Prow::new();
    prow.run("logs/e2e/1", 1, "FAILURE").put("logs/e2e/1/artifacts/job_labels/a.json", "error");
    prow.put("logs/e2e/1/artifacts/sigsift.html", "error");
    assert_eq!(rows(&prow.both("@"), "summary", "hits skipped"), ["1 2"]);
    assert_eq!(
        rows(&prow.both("@/logs/e2e/1/artifacts/sigsift.html"), "summary", "hits skipped"),
        ["1 0"]
    );
}

#[test]
fn filters_choose_runs() {
    let prow = all_kinds_of_run();
    for (filter, expected) in [
        ("--job ^(lint|night)", "lint 04,nightly 01,nightly 02"),
        ("--job unit --since 2026-03-04", "unit 04,unit 05"),
        ("--since 2026-03-02 --until 2026-03-03", "nightly 02,unit 03"),
        ("--until 2026-03-02T00:00:00Z", "nightly 01"),
        ("--result SUCCESS,aborted", "nightly 01,nightly 02"),
    ] {
        let runs = rows(&prow.both(&format!("@ {filter}")).exits(0), "run", "job started");
        let runs = runs.join(",").replace("2026-03-", "").replace("T00:00:00Z", "");
        assert_eq!(runs, expected, "{filter}");
    }
    prow.both("@ --job none").exits(0).tells("nothing was scanned: the filters leave nothing");
    prow.scan("ci --since 03/04/2026").exits(2).tells("ambiguous");
    prow.scan("ci --since 1d --until 2d").exits(2).tells("is not before --until");
}
