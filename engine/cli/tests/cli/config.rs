//! `sigsift.toml`, and how it combines with the command line.

use serde_json::json;

use crate::team::Team;

const CONFIG: &str = "\
signatures = ['../probe.toml']
plugins = ['plugins']

[plugin.a.settings]
owner = '''
re
tail'''

[scan]
format = 'jsonl'
context = 1
threads = 1
";

#[test]
fn file_gives_everything_with_paths_relative_to_itself_however_it_was_saved() {
    let team = Team::new("above\necho\n");
    team.plugin("ci/plugins/a.wasm", "a", "subscribe = ['echo']");
    for text in [CONFIG.to_owned(), format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"))] {
        team.write("ci/team.toml", text);
        let outcome = team.scan("a.log --config ci/team.toml");
        assert_eq!(outcome.hits("owner"), json!(["re\ntail"]));
        assert_eq!(outcome.hits("before"), json!([["above"]]));
    }
    let text = team.scan("a.log --config ci/team.toml --format text -C 0").stdout;
    assert!(text.contains("a.log:2: [echo] echo") && !text.contains("above"), "{text}");
}

#[test]
fn command_line_replaces_the_files_lists() {
    let team = Team::new("label\nno space left on device\n");
    team.plugin("a.wasm", "a", "subscribe = ['*']");
    team.plugin("b.wasm", "b", "subscribe = ['*']");
    team.write("sigsift.toml", "signatures = ['probe.toml']\nplugins = ['a.wasm']\n[plugin.a]");
    for (args, signature, labels) in [
        ("", "label", json!(["a/seen"])),
        ("-p b.wasm", "label", json!(["b/seen"])),
        ("-s probe.toml", "label", json!([])),
        ("-e space", "-e:1", json!([])),
        ("--no-config", "disk-full", json!([])),
    ] {
        let outcome = team.scan(&format!("a.log --format jsonl {args}"));
        assert_eq!(outcome.hits("signature"), json!([signature]), "{args}");
        assert_eq!(outcome.hits("labels"), json!([labels]), "{args}");
    }
}

#[test]
fn shipped_plugin_takes_settings_and_can_be_left_out() {
    let team = Team::new("[FAIL] [sig-node] boots\n");
    for (config, owner) in [
        ("", json!("sig-node")),
        ("[plugin.owners.settings.tags]\nsig-node = 'kubelet'", json!("kubelet")),
        ("plugin.owners.enabled = false", json!(null)),
    ] {
        team.write("sigsift.toml", config);
        assert_eq!(team.scan("a.log --format jsonl").hits("owner"), json!([owner]));
    }
}

#[test]
fn mistake_is_refused_with_its_line_and_the_nearest_name() {
    let team = Team::new("");
    for (config, message) in [
        ("\nsignature = ['a']", "2: unknown key `signature`; did you mean `signatures`?"),
        ("[scan]\nTheads = 2", "2: unknown key `Theads`; did you mean `threads`?"),
        ("[scan]\nno_mask = true", "2: unknown key `no_mask`; use one of `format`"),
        ("[scan]\nformat = 'txt'", "2: unknown value `txt`; did you mean `text`?"),
        ("[scan]\nthreads = 0", "2: 0 is not from 1 to 1024"),
        (
            "[plugin.scc]\nlimits.memory = 1",
            "2: unknown key `memory`; did you mean `memory_bytes`?",
        ),
        ("[plugin.scc]\nsha256 = 'abc'", "2: a SHA-256 is 64 hexadecimal digits"),
        ("[plugin.scc]\njobs = '('", "2: regex parse error"),
        ("[plugin.scc]\nsettings.owner = 1", "2: plugin scc has no setting `owner`; did you mean"),
        ("\n[plugin.owner]", "2: no plugin is called `owner`; did you mean `owners`?"),
        ("\n\nplugins = [", "3: "),
        ("signatures = 'a.toml'", "1: this takes a list"),
        ("[[signature]]\nid = 'a'", "1: signatures go in a file of their own"),
    ] {
        team.write("sigsift.toml", config);
        team.scan("a.log").refuses(&format!("sigsift.toml:{message}"));
    }
    team.scan("a.log --config missing.toml").refuses("cannot read missing.toml");
}

#[test]
fn file_may_lie_among_the_signatures_and_is_not_taken_for_them() {
    let team = Team::new("label\n");
    team.write("sigsift.toml", "signatures = ['.']");
    assert_eq!(team.scan("a.log --format jsonl").hits("signature"), json!(["label"]));
    team.scan("a.log -s sigsift.toml").refuses("is read with `--config`");
}
