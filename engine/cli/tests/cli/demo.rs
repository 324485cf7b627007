//! The stories of `corpus/demo`, each answered by one command with the built-in signatures.

use serde_json::{Value, json};

use crate::support::{Folder, corpus};

fn report(options: &[&str]) -> Value {
    let demo = corpus("demo");
    let args = [&["scan", &demo, "--format", "json"], options].concat();
    serde_json::from_str(&Folder::new().run(&args).exits(0).stdout).unwrap()
}

#[track_caller]
fn find<'v>(list: &'v Value, key: &str, value: &str) -> &'v Value {
    let found = list.as_array().unwrap().iter().find(|each| each[key] == value);
    found.unwrap_or_else(|| panic!("no {key} is {value}"))
}

fn column<'v>(list: &'v Value, key: &str) -> Vec<&'v str> {
    list.as_array().unwrap().iter().map(|each| each[key].as_str().unwrap()).collect()
}

fn pull(report: &Value, number: u32) -> &Value {
    find(&report["runs"], "pull", &format!("example/shop#{number}"))
}

fn explain(run: &Value) -> String {
    Folder::new().run(&["explain", run["id"].as_str().unwrap()]).exits(0).stdout
}

#[test]
fn restart_is_blamed_only_if_it_follows_the_install() {
    let report = report(&["--job", "^pull-"]);
    let [before, passing] = [313, 315].map(|number| pull(&report, number));
    let restarted = find(&report["findings"], "id", "apiserver-restart-after-install");
    assert_eq!((&restarted["verdict_runs"], &restarted["passed_runs"]), (&json!(2), &json!(0)));
    assert_eq!(restarted["first_seen"]["pull"], "example/shop#312");

    let story = explain(&restarted["first_seen"]);
    for file in ["openshift_install.log", "e2e-events.log", "junit_e2e.xml"] {
        assert!(story.contains(file), "{story}");
    }
    assert_eq!(before["verdict"]["id"], "apiserver-connection-refused");
    assert_eq!((&passing["result"], &passing["verdict"]), (&json!("passed"), &Value::Null));
}

#[test]
fn webhook_has_an_owner_an_onset_and_a_companion() {
    let report = report(&[]);
    let webhook = find(&report["findings"], "id", "admission-webhook-unreachable");
    assert_eq!(webhook["verdict_runs"], 10);
    let onset = &webhook["onset"];
    assert_eq!(onset["last_clean"]["payload"], "4.19.0-0.nightly-2025-03-10-000000");
    assert_eq!(onset["payload"], "4.19.0-0.nightly-2025-03-11-000000");
    assert!(onset["p_value"].as_f64().unwrap() < 0.01, "{onset}");
    assert_eq!(column(&webhook["occurs_with"], "id"), ["backend-disrupted"]);
    assert_eq!(webhook["occurs_with"][0]["runs"], 8);

    let verdict = &find(&report["runs"], "build", onset["build"].as_str().unwrap())["verdict"];
    assert!(verdict["summary"].as_str().unwrap().ends_with("vhost.machine.openshift.io"));
    assert_eq!(verdict["owner"], "sig-cluster-lifecycle");
}

#[test]
fn outage_is_found_inside_the_must_gather() {
    let report = report(&["--job", "^pull-"]);
    let run = pull(&report, 316);
    assert_eq!(run["verdict"]["id"], "scc-allocation-stalled");
    assert!(run["verdict"]["path"].as_str().unwrap().contains("must-gather.tar"));

    let story = explain(run);
    let words = story.split_whitespace().collect::<Vec<_>>().join(" ");
    let timeline = [
        "01:26:04 apiserver-unreachable",
        "01:37:06 scc-allocation-stalled",
        "01:37:09 scc-ranges-created",
    ];
    let places = timeline.map(|event| words.find(event).unwrap_or_else(|| panic!("{story}")));
    assert!(places.is_sorted(), "{story}");
}

#[test]
fn scc_fix_held_for_the_race_and_not_for_the_host_network() {
    let report = report(&["--split", "2025-03-10"]);
    let rejection = find(&report["findings"], "id", "scc-rejection");
    assert_eq!(rejection["verdict_runs"], 15);
    let fix = |group| &find(&rejection["groups"], "name", group)["split"]["fix"];
    assert_eq!(fix("metrics-agent no-providers"), "held");
    assert_eq!(fix("route-probe host-network"), "did_not_hold");
    let race = find(&report["findings"], "id", "scc/startup-race");
    assert_eq!(race["failed_runs"], 8);
    assert_eq!(column(&race["groups"], "name"), ["openshift-monitoring/metrics-agent"]);
    assert_eq!(find(&report["findings"], "id", "host-port-conflict")["split"]["fix"], "just_begun");
}

#[test]
fn port_clash_is_in_one_job_and_its_last_run_had_an_old_payload() {
    let report = report(&[]);
    let clash = find(&report["findings"], "id", "host-port-conflict");
    assert_eq!(clash["verdict_runs"], 8);
    assert_eq!(column(&clash["jobs"], "name"), ["periodic-e2e-single-node-upgrade"]);
    assert_eq!(clash["last_seen"]["started"], "2025-03-15T16:25:00Z");
    assert_eq!(clash["last_seen"]["payload"], "4.19.0-0.nightly-2025-03-13-000000");
    assert_eq!(pull(&report, 319)["verdict"]["id"], "upgrade-deadline-exceeded");
}

#[test]
fn aggregated_job_points_to_its_children() {
    let report = report(&["--job", "aws-upgrade"]);
    let run = find(&report["runs"], "job", "aggregated-e2e-aws-upgrade");
    assert_eq!(run["verdict"]["id"], "aggregated-pass-rate-dropped");
    let children = run["children"].as_array().unwrap();
    let job = |child: &Value| &find(&report["runs"], "build", child.as_str().unwrap())["job"];
    assert_eq!(children.iter().map(job).collect::<Vec<_>>(), ["periodic-e2e-aws-upgrade"; 6]);
}

#[test]
fn failed_teardown_does_not_hide_the_failed_install() {
    let report = report(&["--job", "^pull-"]);
    let run = pull(&report, 317);
    assert_eq!(column(&run["failures"], "name"), ["ipi-install", "ipi-deprovision"]);
    assert_eq!(run["verdict"]["id"], "aws-quota-exceeded");
    assert_eq!(run["failures"][1]["explanation"]["id"], "disk-full");
}

#[test]
fn flake_explains_nothing_and_the_unexplained_failure_forms_a_cluster() {
    let report = report(&[]);
    let run = pull(&report, 314);
    assert_eq!(column(&run["failures"], "name"), ["[sig-storage] A snapshot restores every block"]);
    assert_eq!(run["verdict"], Value::Null);
    let template = "snapshot restore failed: volume <*> is short by <*> blocks";
    assert_eq!(column(&report["clusters"], "template"), [template]);
}

#[test]
fn error_that_passing_runs_print_too_is_noise() {
    assert_eq!(find(&report(&[])["findings"], "id", "etcd-unavailable")["noise"], true);
}

#[test]
fn first_screen_says_what_each_cause_is_and_when_two_began() {
    let screen = Folder::new().run(&["scan", &corpus("demo")]).exits(0).stdout;
    let below = |id: &str| screen.lines().skip_while(|line| !line.starts_with(id)).nth(1).unwrap();
    assert!(below("scc-rejection").starts_with("  No security context constraint"), "{screen}");
    assert!(
        screen.contains("metrics-agent no-providers (8); route-probe host-network (7)"),
        "{screen}"
    );
    let report = report(&[]);
    for finding in report["findings"].as_array().unwrap().iter().take(5) {
        let [id, summary] = ["id", "summary"].map(|key| finding[key].as_str().unwrap());
        assert!(below(id).trim().starts_with(summary), "{screen}");
    }
    assert_eq!(screen.matches("  first bad ").count(), 2, "{screen}");
}
