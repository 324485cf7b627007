//! Reports on more than they can hold.

use sigsift_report::formats;

use crate::support::{Edit, detailed, report, run, written};

#[test]
fn page_keeps_the_evidence_of_the_latest_runs() {
    let report = detailed((0..200).map(|at| {
        run("e2e", at).failing("oom").edit(|it| {
            let evidence = &mut it.failures[0].explanation.as_mut().unwrap().evidence;
            evidence.text = format!("run {at} said {}", "a".repeat(100_000));
        })
    }));
    let page = written(|out| formats::html(&report, out));
    assert!(page.len() < 13 << 20);
    assert!(page.contains("run 100 said") && !page.contains("run 50 said"));
}

#[test]
fn only_the_first_findings_are_compared() {
    let report = report((0..80).map(|at| {
        let findings = 0..if at % 2 == 0 { 510 } else { 0 };
        let first = run("e2e", at).failing_if(at % 2 == 1, "other");
        findings.fold(first, |run, n| run.failing(&format!("cause-{n}")))
    }));
    let has_company = report.findings.iter().map(|finding| !finding.occurs_with.is_empty());
    assert_eq!(has_company.clone().next(), Some(true));
    assert_eq!(has_company.skip(500).collect::<Vec<_>>(), [false; 11]);
}

#[test]
fn unexplained_lines_past_the_limit_push_out_only_the_rare_ones() {
    let common = "fatal: the lease <*> was lost";
    let report = report((0..505).map(|at| {
        let rare = (0..200).map(|n| format!("failure{}", 200 * at + n));
        let it = rare.fold(run("e2e", at), |it, line| it.printing(&[&line]));
        if at % 100 == 0 { it.printing(&[common]) } else { it }
    }));
    let top = &report.clusters[0];
    assert_eq!((&*top.template, top.runs.len()), (common, 6));
    assert_eq!(report.clusters.len() + report.clusters_left_out, 101_001);
    // The oldest of the rare lines were forgotten, or they would be listed first.
    assert!(report.clusters.iter().all(|it| it.template != "failure0"));
}
