//! The limits of a report over many runs, and of what `bench` reads.

use std::fs::{self, File};

use serde_json::Value;

use super::{BY_POD, MIB, len, numbered, result, scan};
use crate::support::Folder;

/// With a run of Prow for each of `logs`. Those that have text have failed.
fn runs(logs: impl Iterator<Item = String>, signatures: &str) -> Folder {
    let folder = Folder::new();
    for (build, log) in (1..).zip(logs) {
        let path = |name| format!("a/logs/job/{build}/{name}");
        folder
            .write(&path("started.json"), format!(r#"{{"timestamp": {}}}"#, 1_700_000_000 + build));
        folder.write(&path("finished.json"), format!(r#"{{"passed": {}}}"#, log.is_empty()));
        folder.write(&path("build-log.txt"), log);
    }
    folder.write("s.toml", signatures);
    folder
}

fn report(folder: &Folder) -> Value {
    scan(folder, &["-ss.toml", "--format=json"]).exits(0).stdout.parse().unwrap()
}

#[test]
fn clusters_past_the_limit_are_counted() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut word = || String::from_iter((0..9).map(|_| rng.lowercase()));
    let logs = (0..210).map(|_| format!("{} {} error {} {}\n", word(), word(), word(), word()));
    let report = report(&runs(logs, BY_POD));
    assert_eq!((len(&report["clusters"]), &report["clusters_left_out"]), (200, &10.into()));
}

#[test]
fn common_value_of_a_capture_outlasts_more_rare_ones_than_are_tracked() {
    let logs = (0..60).map(|run| numbered(10, |n| format!("pod {run}-{n}")) + "pod web\n");
    let pods = &report(&runs(logs, BY_POD))["findings"][0]["captures"]["pod"];
    assert_eq!((len(&pods["values"]), &pods["left_out"]), (10, &(600 - 9).into()));
    assert_eq!(
        (&pods["values"][0]["value"], &pods["values"][0]["count"]),
        (&"web".into(), &60.into())
    );
}

#[test]
fn only_the_first_findings_are_compared_and_each_lists_five_companions() {
    let signatures =
        numbered(510, |n| format!("[[signature]]\nid = 's{n}'\nliteral = 'boom {n}.'"));
    let booms = numbered(510, |n| format!("boom {n}."));
    let logs = (0..60).map(|run| [&booms, "other\n"][run % 2].into());
    let report = report(&runs(logs, &signatures));
    let company = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["occurs_with"].as_array().map_or(0, Vec::len));
    assert_eq!(Vec::from_iter(company), [&[5; 500][..], &[0; 10]].concat());
}

#[test]
fn page_keeps_the_evidence_of_the_latest_runs() {
    // A summary is not cut, so few runs fill the page.
    let signature =
        format!("[[signature]]\nid = 'a'\nliteral = 'said'\nsummary = '{}'", "a ".repeat(MIB / 4));
    let folder = runs((1..=30).map(|run| format!("run {run} said\n")), &signature);
    scan(&folder, &["-ss.toml", "--html=page.html"]).exits(0);
    let page = fs::read_to_string(folder.path("page.html")).unwrap();
    assert!(page.contains("run 10 said") && !page.contains("run 3 said"));
}

#[test]
fn clue_has_only_the_start_of_a_long_line() {
    let line = format!("error: cannot reach {}", "the host ".repeat(10_000));
    assert_eq!(result(&line, BY_POD)["failures"][0]["clues"][0]["example"], line[..400]);
}

#[test]
fn labels_past_the_limit_are_refused() {
    let folder = runs(["pod a\n".into()].into_iter(), BY_POD);
    File::create(folder.path("labels.csv")).unwrap().set_len(1 << 32).unwrap();
    let bench = folder.run_capped(800, &["bench", "a", "-ss.toml", "--labels=labels.csv"]);
    bench.exits(2).tells("limit of 256 MiB");
}
