//! A run's folder in an archive.

use serde_json::Value;

use super::{Prow, row, rows};
use crate::formats::pack::{gzip, tar, zip};

const DISK: &str = "write: no space left on device\n";
const QUOTA: &str = "api error VpcLimitExceeded: too many\n";

/// A run whose metadata comes last, and whose cleanup prints a cause of higher priority.
fn files(folder: &str, result: &str) -> Vec<(String, String)> {
    let finished = format!(r#"{{"result": "{result}", "note": "{}"}}"#, DISK.trim());
    let url = "https://deck.example/view/gs/results/logs/e2e/77";
    let prowjob =
        format!(r#"{{"spec": {{"job": "e2e"}}, "status": {{"build_id": "77", "url": "{url}"}}}}"#);
    let files = [
        (".DS_Store", ""),
        ("artifacts/aws/gather/build-log.txt", DISK),
        ("artifacts/aws/gather/finished.json", &finished),
        ("artifacts/aws/install/build-log.txt", QUOTA),
        ("artifacts/aws/install/finished.json", &finished),
        ("artifacts/job_labels/a.json", DISK),
        ("build-log.txt", DISK),
        ("finished.json", &finished),
        ("prowjob.json", &prowjob),
        ("started.json", r#"{"timestamp": 1772323200}"#),
    ];
    files.map(|(name, text)| (format!("{folder}{name}"), text.into())).into()
}

fn members(files: &[(String, String)]) -> Vec<(&str, &[u8])> {
    files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect()
}

#[test]
fn packed_run_gets_the_result_of_its_folder() {
    for (result, verdict) in [("SUCCESS", "-"), ("FAILURE", "aws-quota-exceeded")] {
        let prow = Prow::new();
        files("run/", result).iter().for_each(|(name, text)| _ = prow.folder.write(name, text));
        let scan = |input: &str, top: &str| {
            let output = prow.sigsift(&format!("scan {input} --format jsonl")).exits(0);
            assert_eq!(rows(&output, "summary", "skipped"), ["1"]);
            let mut run = output.records("run").remove(0);
            assert_eq!(run["id"].take(), input);
            run.to_string().replace(&format!("\"{top}"), "\"").parse::<Value>().unwrap()
        };
        let unpacked = scan("run", "run/");
        assert_eq!(row(&unpacked["verdict"], "id"), verdict);
        for (name, folder) in [("a.tar.gz", ""), ("b.tgz", "logs/e2e/77/"), ("c.zip", "run/")] {
            let files = files(folder, result);
            let members = members(&files);
            prow.folder
                .write(name, if name == "c.zip" { zip(&members) } else { gzip(&tar(&members)) });
            assert_eq!(scan(name, &format!("{name}!/{folder}")), unpacked, "{name}");
        }
    }
}

#[test]
fn filters_choose_among_packed_runs_and_their_files() {
    let prow = Prow::new();
    for result in ["SUCCESS", "FAILURE"] {
        prow.put(&format!("{result}.tar"), tar(&members(&files("77/", result))));
    }
    let output = prow.scan("ci --job e2e --result failed --include artifacts/aws/install").exits(0);
    assert_eq!(rows(&output, "run", "id files"), ["ci/FAILURE.tar 1"]);
    assert_eq!(rows(&prow.scan("ci --exclude FAIL*"), "run", "id"), ["ci/SUCCESS.tar"]);
    assert_eq!(rows(&prow.scan("ci --result failed,unknown"), "run", "id"), ["ci/FAILURE.tar"]);
}

#[test]
fn archive_with_more_names_than_can_be_held_is_not_looked_through() {
    let prow = Prow::new();
    let long = |number| (format!("1/artifacts/{number}{}", "a".repeat(1 << 20)), String::new());
    let files = [files("1/", "SUCCESS"), (0..60).map(long).collect()].concat();
    prow.folder.write("a.tar", tar(&members(&files)));
    prow.folder.run_capped(150, &["scan", "a.tar", "-cex", "-j1"]).exits(0);
    prow.folder
        .run_capped(800, &["scan", "a.tar", "-ex", "-j1", "--format=json"])
        .exits(3)
        .tells("unpack it first");
}

#[test]
fn archive_whose_runs_cannot_be_told_beforehand_gets_no_verdict() {
    let prow = Prow::new();
    let runs = [files("1/", "SUCCESS"), files("2/", "SUCCESS")];
    prow.put("one.tar", tar(&members(&runs[0]))).put("two.tar", tar(&members(&runs.concat())));
    let stray = vec![("2/build-log.txt".into(), DISK.into())];
    prow.put("stray.tar", tar(&members(&[runs[0].clone(), stray].concat())));
    for input in ["ci/two.tar", "ci/stray.tar", "gs://ci/one.tar"] {
        let output = prow.sigsift(&format!("scan {input} --format jsonl")).exits(3);
        assert_eq!(rows(&output, "run", "verdict failures"), ["- []"]);
        assert!(!output.tells("unpack it first").records("hit").is_empty());
    }
}
