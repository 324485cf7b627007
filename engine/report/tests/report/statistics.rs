use fastrand::Rng;
use sigsift_model::{Outcome, RunResult};
use sigsift_report::{Fix, Rate, Report};

use crate::support::*;

/// The share of seeded histories for which `holds` is true.
fn share(trials: u64, holds: impl Fn(&mut Rng) -> bool) -> f64 {
    (0..trials).filter(|&seed| holds(&mut Rng::with_seed(seed))).count() as f64 / trials as f64
}

fn history(rng: &mut Rng, job: &str, hours: std::ops::Range<usize>, rate: f64) -> Vec<RunResult> {
    hours.map(|at| run(job, at).failing_if(rng.f64() < rate, "oom")).collect()
}

fn any_onset(report: &Report) -> bool {
    report.findings.iter().any(|it| {
        let mut slices = it.jobs.iter().chain(&it.groups);
        it.overall.onset.is_some() || slices.any(|it| it.occurrence.onset.is_some())
    })
}

#[test]
fn steady_histories_rarely_show_an_onset() {
    for (runs, rate) in [(30, 0.5), (100, 0.05), (100, 0.25), (400, 0.1)] {
        let alarms = share(300, |rng| any_onset(&report(history(rng, "e2e", 0..runs, rate))));
        assert!(alarms <= 0.05, "{alarms} at {rate} of {runs}");
    }
}

#[test]
fn many_steady_findings_jobs_and_groups_rarely_show_any_onset() {
    let alarms = share(100, |rng| {
        any_onset(&report((0..150).map(|at| {
            (0..30).fold(run(["a", "b", "c"][at % 3], at), |it, id| match rng.f64() < 0.15 {
                true => it.failing(&id.to_string()).grouped(&rng.u8(..3).to_string()),
                false => it,
            })
        })))
    });
    assert!(alarms <= 0.05, "{alarms}");
}

#[test]
fn rises_are_found_nine_times_in_ten() {
    for (side, before, after) in [(50, 0.0, 0.25), (200, 0.05, 0.2)] {
        let found = share(400, |rng| {
            let runs =
                [history(rng, "e2e", 0..side, before), history(rng, "e2e", side..2 * side, after)];
            any_onset(&report(runs.into_iter().flatten()))
        });
        assert!(found >= 0.9, "{found} from {before} to {after}");
    }
}

#[test]
fn job_that_joins_or_leaves_fakes_no_onset() {
    let alarms = share(100, |rng| {
        let jobs = [("old", 0..100, 0.02), ("steady", 0..200, 0.1), ("new", 100..200, 0.6)];
        any_onset(&report(
            jobs.into_iter().flat_map(|(job, hours, rate)| history(rng, job, hours, rate)),
        ))
    });
    assert!(alarms <= 0.05, "{alarms}");
}

#[test]
fn jobs_without_the_finding_do_not_dilute_it() {
    let own = || (0..20).map(|at| run("sno", at).failing_if(at >= 12, "ports"));
    let onset = |report: Report| report.findings[0].overall.onset.clone().unwrap();
    let (alone, among) =
        (onset(report(own())), onset(report(own().chain((0..500).map(|at| run("aws", at))))));
    assert_eq!((among.p_value, among.rate_after), (alone.p_value, 1.0));
    assert_eq!(among.last_clean.unwrap().id, "logs/sno/11");
    // One order in C(20, 8), six cuts, and three quarters of the error for the whole history.
    assert!((alone.p_value - 6.0 / 125_970.0 / 0.75).abs() < 1e-12, "{}", alone.p_value);
}

#[test]
fn rise_that_was_fixed_is_found_with_its_end() {
    let report = report(
        (0..60).map(|at| run("e2e", at).failing_if((10..18).contains(&at) || at == 40, "oom")),
    );
    let onset = report.findings[0].overall.onset.as_ref().unwrap();
    assert_eq!(
        (&*onset.first.id, &*onset.until.as_ref().unwrap().id),
        ("logs/e2e/10", "logs/e2e/17")
    );
    assert_eq!(onset.after, Rate { affected: 8, runs: 8 });
}

#[test]
fn one_tests_regression_shows_in_its_group() {
    let report = report((0..100).map(|at| {
        let it = run("e2e", at).failing("test-failed").grouped(&format!("flaky {}", at % 7));
        if at >= 70 && at % 2 == 0 { it.grouped("routes work") } else { it }
    }));
    let risen = report.findings[0]
        .groups
        .iter()
        .filter_map(|it| Some((&*it.name, it.occurrence.onset.as_ref()?)));
    let risen: Vec<_> = risen.map(|(name, onset)| (name, &*onset.first.id)).collect();
    assert_eq!(risen, [("routes work", "logs/e2e/70")]);
    assert!(
        screen(&report).contains("onset for   routes work; from 0% (0 of 70) to 50% (15 of 30)")
    );
}

#[test]
fn split_tells_held_from_luck() {
    let fix = |runs, affected: fn(usize) -> bool| {
        split_at(20, (0..runs).map(|at| run("e2e", at).failing_if(affected(at), "oom"))).findings[0]
            .overall
            .fix()
    };
    assert_eq!(fix(40, |at| at < 20 && at % 2 == 0), Some(Fix::Held));
    assert_eq!(fix(22, |at| at < 20 && at % 2 == 0), Some(Fix::TooFewRuns));
    assert_eq!(fix(40, |at| at < 20 || at == 30), Some(Fix::DidNotHold));
    assert_eq!(fix(40, |at| at == 20), Some(Fix::OnlyAfter));
    assert_eq!(fix(40, |at| at >= 18), Some(Fix::JustBegun));
    // Time enough to notice it and try a fix, by the number of runs or by their age.
    assert_eq!(fix(40, |at| at >= 17), Some(Fix::DidNotHold));
    assert_eq!(fix(40, |at| at == 14 || at >= 20), Some(Fix::DidNotHold));
}

#[test]
fn job_that_stopped_does_not_show_that_a_fix_held() {
    let stopped = (0..20).map(|at| run("old", at).failing("oom"));
    let report = split_at(
        20,
        stopped.chain((0..60).map(|at| {
            run("new", at).failing_if(at == 3, "oom").edit(|it| {
                if at > 25 {
                    it.run.result = Outcome::Aborted;
                }
            })
        })),
    );
    assert_eq!(report.findings[0].overall.fix(), Some(Fix::TooFewRuns));
}

#[test]
fn late_run_of_an_old_payload_does_not_undo_a_fix() {
    let with_payload = |at, of| run("e2e", at).edit(|it| it.run.payload = run("", of).run.payload);
    let runs = (0..40).map(|at| {
        with_payload(at, if at == 30 { 5 } else { at }).failing_if(at < 20 || at == 30, "oom")
    });
    let split = split_at(20, runs).findings[0].overall.split.clone().unwrap();
    assert_eq!((split.fix, split.old_payloads), (Fix::Held, Rate { affected: 1, runs: 1 }));

    let pinned = (0..40).map(|at| with_payload(at, 0).failing_if(at < 20 || at == 30, "oom"));
    assert_eq!(split_at(20, pinned).findings[0].overall.fix(), Some(Fix::DidNotHold));
}

#[test]
fn companions_and_noise_are_told_from_chance() {
    let report = report(story());
    let companions =
        |id| finding(&report, id).occurs_with.iter().map(|it| &*it.id).collect::<Vec<_>>();
    assert_eq!(companions("webhook-unreachable"), ["operator-degraded"]);
    assert_eq!(companions("scc-rejection"), [""; 0]);
    let noise: Vec<_> =
        report.findings.iter().filter(|it| it.noise).map(|it| &it.about.id).collect();
    assert_eq!(noise, ["slow-disk"]);
}

#[test]
fn second_name_for_the_same_line_is_no_companion() {
    let report = report((0..40).map(|at| {
        match at % 5 {
            0 | 1 => run("e2e", at)
                .failing("webhook")
                .seeing("degraded")
                .seeing("disrupted")
                .printing(&["error: webhook"])
                .edit(|it| it.findings[1].evidence.push(sighting("error: webhook"))),
            _ => run("e2e", at),
        }
    }));
    let companions = finding(&report, "webhook").occurs_with.iter().map(|it| &*it.id);
    assert_eq!(Vec::from_iter(companions), ["disrupted"]);
}

#[test]
fn findings_that_only_share_failed_runs_are_not_companions() {
    let alarms = share(100, |rng| {
        let report = report((0..300).map(|at| {
            match at % 4 {
                0 => run("e2e", at)
                    .ended(Outcome::Failed)
                    .failing_if(rng.bool(), "a")
                    .failing_if(rng.bool(), "b"),
                _ => run("e2e", at),
            }
        }));
        !report.findings[0].occurs_with.is_empty()
    });
    assert!(alarms <= 0.05, "{alarms}");
}

#[test]
fn second_failure_shows_where_a_cause_is_a_jobs_only_way_to_fail() {
    let report = report((0..40).map(|at| match at % 5 {
        0 | 1 => run("e2e", at).failing("webhook").printing(&["oauth was down for <*>"]),
        _ => run("e2e", at),
    }));
    assert!(screen(&report).contains(r#"comes with  "oauth was down for <*>" in 16 of 16 runs"#));
}
