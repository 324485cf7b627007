//! `sigsift job`. `make test-cluster` gives what it prints to a real API server.

use jiff::{Timestamp, ToSpan};

use crate::support::{Folder, Output, corpus};

fn job(options: &str, scan: &[&str]) -> Output {
    let fixed = "job --shards 4 --image example.com/sigsift:1".split(' ');
    let words = fixed.chain(options.split_whitespace()).chain(["--"]).chain(scan.iter().copied());
    Folder::new().run(&Vec::from_iter(words))
}

fn stored(options: &str, scan: &[&str]) -> Output {
    job(options, &[&["gs://ci/logs", "-o", "gs://team/results"], scan].concat())
}

/// The container's arguments, before Kubernetes expands them.
fn arguments(output: Output) -> Vec<String> {
    let manifest = output.exits(0).stdout;
    let lines = manifest.lines().map(str::trim).skip_while(|line| *line != "args:").skip(1);
    let items = lines.map_while(|line| line.strip_prefix("- "));
    items.map(|item| serde_json::from_str(item).unwrap()).collect()
}

fn time(arguments: &[String], option: &str) -> Timestamp {
    arguments.iter().find_map(|word| word.strip_prefix(option)).unwrap().parse().unwrap()
}

#[test]
fn age_becomes_a_window_that_ends_now() {
    for age in [&["--since", "14d"][..], &["--since=14D"], &["--since", " 2 weeks ago"]] {
        let before = Timestamp::now() - 1.second();
        let words = arguments(stored("", age));
        assert_eq!(words[..2], ["scan", "--shard=$(JOB_COMPLETION_INDEX)/4"]);
        let until = time(&words, "--until=");
        assert!((before..Timestamp::now()).contains(&until));
        assert_eq!(time(&words, "--since="), until - (14 * 24).hours());
    }
}

#[test]
fn dates_stay_as_they_are_and_no_window_is_made_up() {
    let words = arguments(stored("", &["--since", "2026-03-01", "--until", "2026-03-27"]));
    assert_eq!(words[2..4], ["--since=2026-03-01", "--until=2026-03-27"]);
    assert_eq!(
        arguments(stored("", &[]))[2..],
        ["--output=gs://team/results", "--", "gs://ci/logs"]
    );
}

#[test]
fn users_text_is_not_expanded_or_taken_for_yaml_or_an_option() {
    let scan = ["-e", "--since", "-e", r"a$(HOME)|\$$", "--job", "\"x\": #\n\u{85}\u{2028}é"];
    let output = stored("--env A=$(B)", &scan);
    assert!(output.stdout.contains(r#"{name: "A", value: "$$(B)"}"#));
    assert!(output.stdout.contains(r#""--job=\"x\": #\u000a\u0085\u2028é""#));
    assert_eq!(arguments(output)[3..5], ["--regexp=--since", r"--regexp=a$$(HOME)|\$$$$"]);
}

#[test]
fn results_must_outlast_the_pods() {
    let lost = "the results would be lost";
    job("", &["gs://ci"]).exits(2).tells(lost);
    job("", &["gs://ci", "-o", "/data/results"]).exits(2).tells(lost);
    job("--volume team", &["gs://ci"]).exits(2).tells(lost);
    job("", &["gs://ci", "-o", "gs://"]).exits(2).tells("names no bucket");
    for place in ["/cache/results", "/database", "../results", "/data/../cache", "s3://a/b"] {
        job("--volume team", &["gs://ci", "-o", place]).exits(2).tells(lost);
    }
    for place in ["results", "/data/results"] {
        let manifest = job("--volume team", &["logs", "-o", place]).exits(0).stdout;
        assert!(manifest.contains("claimName: \"team\"") && manifest.contains("workingDir: /data"));
    }
}

#[test]
fn scan_that_would_fail_in_a_pod_is_refused_at_once() {
    let mistakes: [(&[&str], &str); 17] = [
        (&["--sinse", "14d"], "--since"),
        (&["--since", "14"], "ambiguous"),
        (&["--since", "1d", "--until", "2d"], "is not before"),
        (&["--since", "2999-01-01"], "is not before"),
        (&["--include", "[a"], "--include"),
        (&["-e", "a(?!b)"], "look-ahead"),
        (&["-s", "team.toml"], "the pods will not have team.toml"),
        (&["s3://ci/logs"], "s3:// is not supported"),
        (&["-s", "gs://"], "names no bucket"),
        (&["--config", "ftp://team/sigsift.toml"], "ftp:// is not supported"),
        (&["-p", "gs://team/p.wasm"], "needs a pin"),
        (&["-p", "gs://team/p.wasm#sha256=abc"], "64"),
        (&["-"], "no standard input"),
        (&["--shard", "0/2"], "--shards"),
        (&["--max-download", "1GB"], "each shard and retry"),
        (&["--html", "page.html"], "sigsift report"),
        (&["--fail-on", "any"], "sigsift report"),
    ];
    for (scan, cause) in mistakes {
        for options in ["", "--schedule @daily"] {
            assert_eq!(stored(options, scan).exits(2).tells(cause).stdout, "");
        }
    }
}

#[test]
fn pin_of_a_remote_plugin_may_be_in_its_link_or_in_the_pods_configuration() {
    let plugin = "gs://team/p.wasm";
    stored("", &["-p", &format!("{plugin}#sha256={}", "a".repeat(64))]).exits(0);
    stored("", &["-p", plugin, "--config", "gs://team/sigsift.toml"]).exits(0);
    stored("--volume team", &["-p", plugin]).exits(0);
    stored("--volume team", &["-p", plugin, "--no-config"]).exits(2).tells("needs a pin");
}

#[test]
fn option_that_kubernetes_would_not_take_is_refused() {
    stored(&format!("--name {}", "a".repeat(48)), &[]).exits(0);
    stored(&format!("--name {}", "a".repeat(49)), &[]).exits(2).tells("up to 48");
    stored("--name Nightly", &[]).exits(2).tells("lower-case");
    stored("--schedule 3am", &[]).exits(2).tells("five fields");
    stored("--memory 2", &[]).exits(2).tells("such as 4Gi");
    stored("--env JOB_COMPLETION_INDEX=0", &[]).exits(2).tells("Kubernetes sets");
    let too_many = ["job", "--shards", "100001", "--image", "a", "--", "gs://a", "-o", "gs://b"];
    Folder::new().run(&too_many).exits(2).tells("100000");
}

#[test]
fn existing_service_account_is_used_and_not_replaced() {
    let manifest = stored("--service-account ci", &[]).exits(0).stdout;
    assert!(manifest.contains("serviceAccountName: \"ci\""));
    assert!(!manifest.contains("kind: ServiceAccount"));
}

#[test]
fn configuration_that_the_pods_will_lack_gets_a_warning() {
    let words = ["job", "--shards", "2", "--image", "a", "--", "gs://a", "-o", "gs://b"];
    Folder::new().write("sigsift.toml", "").run(&words).exits(0).tells("--config gs://");
}

#[test]
fn shards_of_a_cron_job_count_ages_from_its_scheduled_minute() {
    let minute = Timestamp::now().as_second() / 60 - 3 * 24 * 60;
    let since = "2025-03-08T00:00:00Z";
    let age = format!("{}min", minute - since.parse::<Timestamp>().unwrap().as_second() / 60);
    let (folder, demo) = (Folder::new(), corpus("demo"));
    let scan = [&demo, "-e", "error", "--since", &age, "-o", "results"];
    let words = arguments(job("--schedule @daily --volume team", &scan));
    for index in ["0", "1", "2", "3"] {
        let name = format!("night-{minute}");
        let expand = |word: &String| {
            word.replace("$(JOB_NAME)", &name).replace("$(JOB_COMPLETION_INDEX)", index)
        };
        let words = Vec::from_iter(words.iter().map(expand));
        folder.run(&Vec::from_iter(words.iter().map(String::as_str))).exits(0);
    }
    let runs = |words: &[&str]| {
        let runs = folder.run(&[words, &["--format", "jsonl"]].concat()).exits(0).records("run");
        runs.len()
    };
    let expected = runs(&["scan", &demo, "-e", "error", "--since", since]);
    assert!(0 < expected && expected < runs(&["scan", &demo, "-e", "error"]));
    assert_eq!(runs(&["report", "results"]), expected);
}

#[test]
fn job_name_without_a_scheduled_minute_gives_no_window() {
    for name in ["manual", "test-1", "manual-20260327", "manual-1774600000", "$(JOB_NAME)"] {
        let words = ["scheduled-scan", name, "--since=14d", "--", "."];
        Folder::new().run(&words).exits(2).tells("give it a name such as sigsift-");
    }
}
