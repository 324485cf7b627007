//! Memory as a scan goes on.

use std::fs;
use std::io::{BufWriter, Write};
use std::process::Stdio;

use super::numbered;
use crate::support::{Folder, Output};

const RULE: &str = "[[signature]]\nid = 'made'\nregex = 'made (?<pod>\\d+)'\n\
                    [[signature]]\nid = 'lost'\nregex = 'lost (?<pod>\\d+)'\n\
                    [[rule]]\nid = 'both'\nsequence = ['made', 'lost']\nsame = ['pod']";

#[cfg(target_os = "linux")]
#[test]
fn peak_memory_does_not_follow_the_hits_that_plugins_and_rules_see() {
    let folder = Folder::new();
    let args = ["scan", "-", "-j1", "-ss.toml", "-pbuiltin", "--format=json"];
    // Compiling the plugins would set the peak.
    folder.write("s.toml", RULE).run(&args).exits(0);
    let mut scan = folder.command(&args);
    scan.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut scan = scan.spawn().unwrap();
    let (mut pipe, rest) = (BufWriter::new(scan.stdin.take().unwrap()), "\n".repeat(64));
    let padding = "a".repeat(500);
    let [early, late] = [0..20_000, 20_000..80_000].map(|hits| {
        hits.for_each(|hit| write!(pipe, "made {hit} {padding}\n{rest}").unwrap());
        let status = fs::read_to_string(format!("/proc/{}/status", scan.id())).unwrap();
        let mut words = status.split_whitespace().skip_while(|word| *word != "VmHWM:");
        words.nth(1).unwrap().parse::<u64>().unwrap() >> 10
    });
    drop(pipe);
    let output = Output::from(scan.wait_with_output().unwrap());
    output.exits(0).tells("plugin owners: 80000 calls");
    // The marks of rules grow by about 12 MiB up to their limit. With their text it would be 50.
    assert!(late < early + 25, "{early} MiB, then {late} MiB");
}

#[test]
fn rule_quotes_a_hit_that_left_memory_or_had_no_disk_to_go_to() {
    let folder = Folder::new();
    let log = numbered(5000, |pod| format!("made {pod} {}", "a".repeat(500)));
    folder.write("s.toml", RULE).write("a", log + "lost 2500\nlost none\n");
    for temporary in ["", "absent"] {
        let mut scan =
            folder.capped(400, &["scan", "a", "-j1", "-ss.toml", "--format=jsonl", "-or"]);
        let output = Output::from(scan.env("TMPDIR", folder.path(temporary)).output().unwrap());
        fs::remove_dir_all(folder.path("r")).unwrap();
        let run = output.exits(0).records("run").remove(0);
        let [made, lost] = &run["findings"][2]["evidence"].as_array().unwrap()[..] else {
            panic!()
        };
        assert_eq!(made["text"], format!("made 2500 {}", "a".repeat(500)));
        assert_eq!(made["before"][1], format!("made 2499 {}…", "a".repeat(290)));
        assert_eq!((&made["line"], &lost["text"]), (&2501.into(), &"lost 2500".into()));
    }
}
