//! The limits of the sandbox, and of the shipped plugins.

use std::fs::{self, File};

use serde_json::Value;
use sigsift_host::testing::{Module, store};

use super::{len, numbered};
use crate::support::{Folder, Output};

/// Scans twenty hits with the plugin `wasm`, and `config` for its table in `sigsift.toml`.
fn scan(wasm: Vec<u8>, config: &str) -> Output {
    let folder = Folder::new();
    folder.write("a", "x\n".repeat(20)).write("p.wasm", wasm);
    folder.write("sigsift.toml", format!("[plugin.team]\n{config}"));
    folder.run_capped(800, &["scan", "a", "-j1", "-ex", "-pp.wasm", "--format=jsonl"])
}

/// The records of a scan of the folder `a` with the built-in signatures and plugins.
fn shipped(folder: &Folder, kind: &str) -> Vec<Value> {
    folder
        .run_capped(800, &["scan", "a", "-j1", "--one-run", "--format=jsonl"])
        .exits(0)
        .records(kind)
}

fn finding(folder: &Folder, id: &str) -> Option<Value> {
    let run = shipped(folder, "run").remove(0);
    run["findings"].as_array().unwrap().iter().find(|it| it["id"] == id).cloned()
}

fn rejection(workload: &str) -> String {
    format!(
        "pods \"{workload}-\" is forbidden: unable to validate against any security context \
         constraint: [] for ReplicaSet.apps/v1/{workload} -n shop happened 9 times"
    )
}

#[test]
fn plugin_with_too_many_parts_is_refused() {
    let with =
        |item: &str, count| Module { items: &item.repeat(count), ..Module::default() }.packed();
    scan(with("(memory 0)", 3), "").exits(0);
    scan(with("(memory 0)", 4), "").exits(2).tells("memory count too high at 5");
    scan(with("(table 0 funcref)", 32), "").exits(2).tells("table count too high at 33");
    scan(Module::default().packed_with_instances(250), "").exits(0);
    scan(Module::default().packed_with_instances(256), "")
        .exits(2)
        .tells("instance count too high at 257");
}

#[test]
fn plugin_that_asks_for_too_much_context_is_refused() {
    let module = Module::default().core(sigsift_host::INTERFACE_VERSION);
    let manifest = |lines| format!("{}context.after = {lines}", sigsift_host::testing::MANIFEST);
    let mut wasm = sigsift_host::pack(&module, &manifest(1000)).unwrap();
    scan(wasm.clone(), "").exits(0);
    // Packing would refuse it too.
    *wasm.last_mut().unwrap() = b'1';
    scan(wasm, "").exits(2).tells("limited to 1000 lines");
}

#[test]
fn plugin_that_never_stops_meets_a_limit_and_costs_no_hit() {
    let log = "(loop (call $log (i32.const 0) (i32.const 512) (i32.const 1000)) (br 0))";
    let reply = store(1024, &[65536; 200]) + &store(0, &[1, 1024, 100]);
    for (on_hit, config, limit) in [
        ("(loop (br 0))", "", "`fuel_per_call` is 2000000000"),
        ("(loop (br 0))", "limits.fuel_per_run = 1000000", "`fuel_per_run` is 1000000"),
        ("(loop (drop (memory.grow (i32.const 16))) (br 0))", "", "`memory_bytes` is 268435456"),
        (&reply, "", "`reply_bytes` is 4194304"),
        (log, "", "`log_bytes` is 1048576"),
        ("(call $f)", "", "overflowed its stack"),
    ] {
        let module = Module { items: "(func $f (call $f))", on_hit, ..Module::default() };
        assert_eq!(scan(module.packed(), config).exits(3).tells(limit).records("hit").len(), 20);
    }
}

#[test]
fn finding_shows_the_first_ten_hits_that_it_cites() {
    // One finding, whose id and path are both `a`, with the lines 1 to 20 as its evidence.
    let evidence = Vec::from_iter((1..=20).flat_map(|line| [512, 1, line, 0]));
    let finding = [store(0, &[1024, 1]), store(1024, &[512, 1]), store(1024 + 52, &[2048, 20])];
    let finish = &(finding.concat() + &store(2048, &evidence));
    let module = Module { items: r#"(data (i32.const 512) "a")"#, finish, ..Module::default() };
    let run = scan(module.packed(), "").exits(0).records("run").remove(0);
    let shown = &run["findings"][1]["evidence"];
    assert_eq!((len(shown), &shown[9]["line"]), (10, &10.into()));
}

#[test]
fn finding_that_cites_a_late_hit_has_its_place_and_not_its_text() {
    for (line, text) in [(1000, rejection("api")), (1001, String::new())] {
        let log = numbered(1100, |at| rejection(if at + 1 == line { "api" } else { "web" }));
        let cited =
            &finding(Folder::new().write("a/log", log), "scc/no-providers").unwrap()["evidence"][0];
        assert_eq!((&cited["line"], &cited["text"]), (&line.into(), &text.into()));
    }
}

#[test]
fn scc_counts_the_workloads_and_namespaces_that_it_does_not_follow() {
    let log = numbered(1003, |n| rejection(&format!("web{n}")))
        + &numbered(10_004, |n| format!("created SCC ranges for team{n} namespace"));
    let untracked = finding(Folder::new().write("a/log", log), "scc/untracked").unwrap();
    assert!(untracked["summary"].as_str().unwrap().starts_with("7 more events"), "{untracked}");
}

#[test]
fn scc_concludes_no_race_from_more_files_than_it_follows() {
    let folder = Folder::new();
    folder.write("a/ranges", "2026-01-01T00:00:09Z created SCC ranges for shop namespace\n");
    for file in 1..=33 {
        folder.write(&format!("a/{file}"), format!("2026-01-01T00:00:01Z {}\n", rejection("web")));
        if file >= 32 {
            assert_eq!(finding(&folder, "scc/startup-race").is_some(), file == 32);
        }
    }
}

#[test]
fn frame_that_is_too_far_down_or_along_is_not_read() {
    let labels = |blank: usize, path: usize| {
        let (blank, path) = ("\n".repeat(blank), "a".repeat(path));
        let log = format!(
            "Traceback (most recent call last):\n{blank}  File \"/{path}.py\", line 1, in f\nKeyError: 1\n"
        );
        shipped(Folder::new().write("a/log", log), "hit")[0]["labels"].to_string()
    };
    assert_eq!(labels(148, 1900), "[]");
    assert_eq!([labels(150, 1), labels(0, 2000)], [r#"["frames/incomplete"]"#; 2]);
}

#[test]
fn name_that_is_too_long_for_kubernetes_has_no_owner() {
    let folder = Folder::new();
    folder.write("a", numbered(2, |extra| format!("x [sig-{}]", "a".repeat(249 + extra))));
    let scan = folder.run_capped(800, &["scan", "a", "-j1", "-ex", "-pbuiltin", "--format=jsonl"]);
    let owned =
        Vec::from_iter(scan.exits(0).records("hit").iter().map(|it| it["owner"].is_string()));
    assert_eq!(owned, [true, false]);
}

#[cfg(target_os = "linux")]
#[test]
fn compile_cache_past_its_size_loses_its_oldest_entry() {
    let (folder, old) = (Folder::new(), format!("cache/sigsift/plugins/{}.code", "0".repeat(64)));
    folder.write("a", "x\n").write("p.wasm", Module::default().packed()).write(&old, "");
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    fs::set_permissions(folder.path("cache/sigsift/plugins"), private).unwrap();
    let entry = File::options().write(true).open(folder.path(&old)).unwrap();
    entry.set_len(1 << 30).unwrap();
    entry.set_times(fs::FileTimes::new().set_accessed(std::time::UNIX_EPOCH)).unwrap();
    let mut scan = folder.capped(800, &["scan", "a", "-j1", "-ex", "-pp.wasm"]);
    Output::from(scan.env("XDG_CACHE_HOME", folder.path("cache")).output().unwrap()).exits(0);
    assert!(!folder.path(&old).exists());
    assert_ne!(folder.path("cache/sigsift/plugins").read_dir().unwrap().count(), 0);
}
