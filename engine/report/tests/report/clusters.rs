use sigsift_matcher::Matcher;
use sigsift_model::{Clue, Outcome};
use sigsift_report::Report;
use sigsift_signatures::SignatureSet;

use crate::support::*;

fn of_templates<'a>(templates: impl IntoIterator<Item = &'a str>) -> Report {
    report(templates.into_iter().enumerate().map(|(at, it)| run("e2e", at).printing(&[it])))
}

fn sizes(report: &Report) -> Vec<(&str, usize)> {
    report.clusters.iter().map(|it| (&*it.template, it.runs.len())).collect()
}

#[test]
fn lines_of_passing_runs_give_way_to_the_next_clue() {
    let noise = "error: retrying <*>";
    let report = report([
        run("e2e", 0)
            .printing(&[noise, "fatal: disk <*> is gone"])
            .printing(&["fatal: disk <*> is gone"]),
        run("e2e", 1).printing(&[noise]),
        run("e2e", 2).printing(&["<*>: <*>"]),
        run("e2e", 3).printing(&["error: interrupted"]).ended(Outcome::Aborted),
        run("e2e", 4).printing(&["Test Failed!"]).edit(|it| it.children = Some(Vec::new())),
        run("e2e", 5).edit(|it| it.harmless = vec![Clue::fingerprint(noise)]),
    ]);
    assert_eq!(sizes(&report), [("fatal: disk <*> is gone", 1)]);
    assert_eq!((report.clusters[0].failures, report.failures_without_clue), (2, 2));
}

#[test]
fn run_whose_cause_is_noise_is_unexplained() {
    let clue = || Clue { template: "total is off".into(), example: "total is off".into() };
    let runs = |passing_runs_have_it| {
        (0..20).map(move |at| match at % 4 {
            0 => run("unit", at).failing("dns").edit(|it| it.failures[0].clues.push(clue())),
            _ if passing_runs_have_it => run("unit", at).seeing("dns"),
            _ => run("unit", at),
        })
    };
    let (noisy, telling) = (report(runs(true)), report(runs(false)));
    assert_eq!((noisy.counts.with_cause, noisy.jobs[0].counts.with_fallback), (0, 5));
    assert_eq!(sizes(&noisy), [("total is off", 5)]);
    assert!(screen(&noisy).starts_with("No known cause in 5 failed runs"));
    assert_eq!((telling.counts.with_cause, telling.clusters.len()), (5, 0));
}

#[test]
fn cause_that_lost_to_noise_takes_its_place() {
    let rival = || sigsift_model::Loser { id: "compile-error".into(), reason: String::new() };
    let report = report((0..12).map(|at| {
        match at % 2 {
            0 => run("unit", at)
                .failing("disk-full")
                .seeing("compile-error")
                .edit(|it| it.failures[0].rivals.push(rival())),
            _ => run("unit", at).seeing("disk-full"),
        }
    }));
    assert!(
        screen(&report)
            .starts_with("6 of 6 failed runs have a known cause, most often compile-error (6)")
    );
    assert_eq!(
        (finding(&report, "disk-full").overall.verdict_runs, report.failures_without_clue),
        (0, 0)
    );
}

#[test]
fn cluster_has_its_onset_and_its_fix() {
    let runs = |broken: std::ops::Range<usize>| {
        (0..60).map(move |at| match broken.contains(&at) && at % 3 != 2 {
            true => run("unit", at).printing(&["total is off"]),
            false => run("unit", at),
        })
    };
    let risen = report(runs(30..60));
    assert_eq!(risen.clusters[0].onset.as_ref().unwrap().first.id, "logs/unit/30");
    assert!(screen(&risen).contains("from 0% (0 of 30) to 67% (20 of 30)"));
    assert!(report(runs(0..60)).clusters[0].onset.is_none());
    assert!(
        screen(&split_at(30, runs(0..30))).contains("held: 20 of 30 runs before, 0 of 30 after")
    );
}

#[test]
fn harmless_line_does_not_hide_one_whose_short_hash_is_the_same() {
    // A known collision of 32-bit FNV-1a.
    let passed = run("e2e", 0).edit(|it| it.harmless = vec![Clue::fingerprint("costarring")]);
    assert_eq!(sizes(&report([passed, run("e2e", 1).printing(&["liquid"])])), [("liquid", 1)]);
}

#[test]
fn names_are_merged_and_reasons_are_not() {
    let report = of_templates([
        "error: cannot reach the registry at <*>: connection refused",
        "error: cannot reach the registry at <*>: connection reset",
        "error: operator dns did not become available within <*>",
        "error: operator etcd did not become available within <*>",
        "error: operator ingress did not become available within <*>",
    ]);
    assert_eq!(sizes(&report)[0], ("error: operator <*> did not become available within <*>", 3));
    assert_eq!(report.clusters.len(), 3);
}

#[test]
fn clusters_past_the_limit_are_counted() {
    let templates: Vec<_> = (0..250).map(|at| format!("failure{at}")).collect();
    let report = of_templates(templates.iter().map(|it| &**it));
    assert_eq!((report.clusters.len(), report.clusters_left_out), (200, 50));
}

#[test]
fn drafts_load_together_and_hit_their_examples() {
    let mut pieces: Vec<_> = HOSTILE.split_inclusive(' ').collect();
    pieces.extend([
        Clue::HOLE,
        Clue::HOLE,
        " ",
        "\t",
        "'",
        "\"\"\"",
        "\\",
        "(?x)",
        "$",
        "{",
        "\x7f",
        "\u{80}\u{98}",
        "\u{feff}",
    ]);
    let mut rng = fastrand::Rng::with_seed(7);
    let mut junk =
        || (0..rng.usize(..6)).map(|_| rng.choice(&pieces).copied().unwrap()).collect::<String>();
    let templates: Vec<_> = (0..200).map(|_| format!("{}fatal{}", junk(), junk())).collect();
    let report = of_templates(templates.iter().map(|it| &**it));
    assert!(report.clusters.len() > 150);

    // A report would show a control character as an escape that TOML does not have.
    let is_raw = |it: char| it.is_control() && !matches!(it, '\t' | '\n');
    assert!(report.clusters.iter().all(|it| !it.draft.contains(is_raw)));

    let mut builder = SignatureSet::builder();
    builder
        .add_text("drafts.toml", &report.clusters.iter().map(|it| &*it.draft).collect::<String>());
    let set = builder.build().unwrap_or_else(|errors| panic!("{errors}"));
    assert_eq!(set.len(), report.clusters.len());
    for signature in set.iter() {
        let matcher = Matcher::new(&signature.patterns);
        let example = format!("{}\n", signature.examples[0]);
        assert_eq!(
            matcher.find(&mut matcher.scratch(), example.as_bytes()).matches.len(),
            1,
            "{example:?}"
        );
    }
}

#[test]
fn draft_does_not_ask_for_a_masked_credential() {
    let report = of_templates(["login with token ********** was refused by <*>"]);
    let draft = &report.clusters[0].draft;
    assert!(draft.contains("regex = 'login with token .+ was refused by'"), "{draft}");
}
