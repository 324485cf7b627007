//! Runs teams' plugins, good and bad, through the real binary.

use std::fs;

use serde_json::json;

use crate::support::{Folder, corpus};
use crate::team::Team;

const ALL: &str = "subscribe = ['*']";
const SCAN: &str = "a.log --format jsonl -s probe.toml";

#[test]
fn plugin_that_cannot_load_stops_the_scan_before_it_starts() {
    let team = Team::new("label\n");
    let whole = team.plugin("good.wasm", "good", ALL);
    team.write("cut.wasm", &whole[..whole.len() / 2]);
    team.write("text.wasm", "hello");
    team.write("empty/readme.md", "");
    team.plugin("twin.wasm", "good", ALL);
    team.plugin("regex.wasm", "regex", "[[signature]]\nid = 'x'\nregex = '('");
    for (plugin, message) in [
        ("cut.wasm", "plugin cut.wasm: is truncated or damaged"),
        ("text.wasm", "plugin text.wasm: is not a WebAssembly file"),
        ("missing.wasm", "plugin missing.wasm: cannot be read"),
        ("empty", "empty holds no plugin"),
        ("twin.wasm", "plugin good: both good.wasm and twin.wasm have this name"),
        ("regex.wasm", "regex/plugin.toml:6"),
    ] {
        team.scan(&format!("{SCAN} -p good.wasm -p {plugin}")).refuses(message);
    }
    for (options, message) in [
        ("limits.fuel_per_call = 10", "plugin good: failed at start-up: ran out of fuel"),
        ("limits.memory_bytes = 1000", "plugin good: failed at start-up: asked for too much"),
        ("settings.owner = 3", "sigsift.toml:1: plugin good: refuses its settings"),
    ] {
        team.write("sigsift.toml", format!("[plugin.good]\n{options}"));
        team.scan(&format!("{SCAN} -p good.wasm")).refuses(message);
    }
}

#[test]
fn plugin_that_fails_later_loses_no_hit_and_no_other_result() {
    let team = Team::new("label\npanic\nlabel\nconclude\n");
    team.write("b.log", "label\n");
    team.plugin("plugins/bad.wasm", "bad", ALL);
    team.plugin("plugins/good.WASM", "good", "subscribe = ['label', 'conclude']");
    let outcome = team.scan(&format!("{SCAN} -p plugins b.log"));
    assert_eq!(outcome.status, Some(3));
    let both = json!(["bad/seen", "good/seen"]);
    assert_eq!(outcome.hits("labels"), json!([both, [], ["good/seen"], [], both]));
    assert!(outcome.records("run")[0]["findings"].to_string().contains("good/found"));

    let [problem] = outcome.records("problem").try_into().unwrap();
    assert_eq!(problem["plugin"], "bad");
    assert!(problem["message"].as_str().unwrap().contains("line 2: panicked"), "{problem}");
    let usage = json!([
        { "name": "bad", "calls": 3, "failures": 1 },
        { "name": "good", "calls": 4, "failures": 0 },
    ]);
    assert_eq!(outcome.records("summary")[0]["plugins"], usage);

    let text = team.scan("a.log -s probe.toml -p plugins").stderr;
    let line = regex::Regex::new(r"plugin bad: 2 calls, [\d.]+[nµm]?s, 1 failure\n").unwrap();
    assert!(line.is_match(&text), "{text}");
}

#[cfg(target_os = "linux")]
#[test]
fn damaged_compile_cache_is_named_and_changes_no_result() {
    let team = Team::new("label\n");
    team.plugin("a.wasm", "a", ALL);
    let scan = || team.scan(&format!("{SCAN} -p a.wasm"));
    let first = scan();
    for entry in fs::read_dir(team.path("cache/sigsift/plugins")).unwrap() {
        fs::write(entry.unwrap().path(), "damaged").unwrap();
    }
    let second = scan();
    assert_eq!((second.status, &second.stdout), (Some(0), &first.stdout));
    assert!(second.stderr.contains("warning: plugin a: the cache entry"), "{}", second.stderr);
    assert!(!scan().stderr.contains("warning"));
}

#[test]
fn ids_of_two_plugins_cannot_collide() {
    let team = Team::new("boom\n");
    let own = "[[signature]]\nid = 'label'\nliteral = 'boom'\n\
               [[signature]]\nid = 'conclude'\nliteral = 'boom'";
    team.plugin("a.wasm", "a", own);
    team.plugin("b.wasm", "b", own);
    let outcome = team.scan("a.log --format jsonl -p a.wasm -p b.wasm -p .");
    assert_eq!(
        outcome.hits("signature"),
        json!(["a/label", "a/conclude", "b/label", "b/conclude"])
    );
    assert_eq!(outcome.hits("labels"), json!([["a/seen"], [], ["b/seen"], []]));
    let findings = outcome.records("run")[0]["findings"].to_string();
    assert!(findings.contains("\"a/found\"") && findings.contains("\"b/found\""), "{findings}");
}

#[test]
fn opinions_combine_in_the_operators_order_and_a_dispute_is_shown() {
    let team = Team::new("echo\n");
    team.plugin("a.wasm", "a", ALL);
    team.plugin("b.wasm", "b", ALL);
    let [hit] =
        team.scan(&format!("{SCAN} -p b.wasm -p a.wasm")).records("hit").try_into().unwrap();
    let fields = ["category", "owner", "priority", "dismissed", "disputed"].map(|key| &hit[key]);
    assert_eq!(json!(fields), json!(["test", "b", -7, "only an echo", ["owner"]]));
    assert_eq!(hit["opinions"][1]["owner"], "a");
    let text = team.scan("a.log -s probe.toml -p a.wasm -p b.wasm").stdout;
    assert!(text.contains("plugins disagree on: owner"), "{text}");
}

#[test]
fn pin_is_checked_before_any_plugin_is_compiled() {
    let team = Team::new("label\n");
    team.plugin("plugins/a.wasm", "a", ALL);
    let pinned = team.plugin("plugins/b.wasm", "b", ALL);
    let pinned = sigsift_host::Plugin::from_bytes("b", pinned, &sigsift_host::Cache::disabled());
    let pin = pinned.unwrap().sha256().to_uppercase();
    let config =
        format!("signatures = ['probe.toml']\nplugins = ['plugins']\n[plugin.b]\nsha256 = '{pin}'");
    team.write("sigsift.toml", config);

    team.plugin("plugins/b.wasm", "b", "subscribe = ['label']");
    team.scan("a.log").refuses("sigsift.toml:3: plugin b: has the SHA-256");
    team.scan("a.log -p plugins/b.wasm").refuses("but is pinned to");
    team.plugin("plugins/b.wasm", "renamed", ALL);
    team.scan("a.log").refuses("sigsift.toml:3: no plugin is called `b`");
    let cached = fs::read_dir(team.path("cache/sigsift/plugins")).into_iter().flatten();
    assert!(cached.flatten().all(|entry| entry.path().extension().unwrap() == "file"));

    team.plugin("plugins/b.wasm", "b", ALL);
    assert_eq!(team.scan("a.log --format jsonl").hits("labels"), json!([["a/seen", "b/seen"]]));
}

#[test]
fn job_filter_keeps_a_plugin_from_a_run_with_no_job() {
    let team = Team::new("label\n");
    team.plugin("plugins/a.wasm", "a", ALL);
    team.plugin("plugins/b.wasm", "b", ALL);
    team.write("sigsift.toml", "plugin.a.jobs = '.*'");
    assert_eq!(team.scan(&format!("{SCAN} -p plugins")).hits("labels"), json!([["b/seen"]]));
}

#[test]
fn shipped_plugin_is_replaced_only_by_a_file_that_is_named() {
    let team = Team::new("label\n");
    team.plugin("plugins/mine.wasm", "scc", ALL);
    team.scan(&format!("{SCAN} -p builtin -p plugins")).refuses("name of a shipped plugin");
    let outcome = team.scan(&format!("{SCAN} -p builtin -p plugins/mine.wasm"));
    assert_eq!(outcome.hits("labels"), json!([["scc/seen"]]));
}

#[test]
fn subscription_that_fits_nothing_is_a_warning_unless_the_plugin_is_shipped() {
    let team = Team::new("nothing\n");
    team.plugin("a.wasm", "a", "subscribe = ['label', 'lable', 'ec*']");
    let stderr = team.scan(&format!("{SCAN} -p a.wasm -p builtin")).stderr;
    assert_eq!(stderr, "warning: plugin a subscribes to `lable`, which fits no signature\n");
}

#[test]
fn router_leaves_alone_a_signature_that_names_its_owner() {
    let team = Team::new("[sig-node] boom\n");
    let tables = "[[signature]]\nid = 'mine'\nliteral = 'boom'\nowner = 'shop'";
    team.write("own.toml", tables);
    let outcome = team.scan("a.log --format jsonl -s own.toml -e boom -p builtin");
    assert_eq!(outcome.hits("owner"), json!(["shop", "sig-node"]));
}

#[test]
fn shipped_plugins_pass_their_cases() {
    let folder = Folder::new();
    for shipped in sigsift_plugins::SHIPPED {
        let source = corpus(&format!("../plugins/{}", shipped.name));
        folder.write("shipped.wasm", shipped.wasm);
        folder.run(&["plugin", "test", "--wasm", "shipped.wasm", &source]).exits(0);
    }
}
