//! The limits of downloads, stored results and Jobs.

use std::path::PathBuf;

use sigsift_gcs::testing::{Fault, Server};

use super::{MIB, numbered, scan};
use crate::formats::pack::gzip;
use crate::support::{Folder, Output};

/// Scans with `server` for Cloud Storage, and a cache of 1 MiB.
fn remote(folder: &Folder, server: &Server, args: &[&str]) -> Output {
    let mut scan = folder.capped(800, &[&["scan", "-j1"], args].concat());
    scan.env("STORAGE_EMULATOR_HOST", server.endpoint()).env("SIGSIFT_RETRY_DELAY", "1ms");
    scan.env("XDG_CACHE_HOME", folder.path("cache")).env("HOME", folder.path("home"));
    scan.env("SIGSIFT_CACHE_SIZE", "1MiB").output().unwrap().into()
}

#[test]
fn downloads_stop_at_their_limit_and_the_cache_keeps_to_its_own() {
    let (server, folder) = (Server::start(), Folder::new());
    (0..8).for_each(|n| server.put("ci", &format!("{n}.log"), "x".repeat(300_000)));
    let stopped = remote(&folder, &server, &["gs://ci", "-cex", "--max-download=1MB"]);
    assert_eq!(stopped.exits(3).tells("--max-download").stdout, "-e:1\t3\n");
    assert_eq!(remote(&folder, &server, &["gs://ci", "-cex"]).exits(0).stdout, "-e:1\t8\n");
    let cache = sigsift_gcs::Cache { folder: folder.path("cache/sigsift/downloads"), capacity: 0 };
    assert_eq!(cache.usage().unwrap().files, 3);
}

#[test]
fn endless_failures_redirects_and_listings_are_given_up_on() {
    let (server, folder) = (Server::start(), Folder::new());
    server.put("ci", &"a".repeat(17 * MIB), "");
    remote(&folder, &server, &["gs://ci", "-ex"]).exits(2).tells("over 16 MiB");

    let link = server.link("ci", "log");
    let requests = |cause| {
        server.take_requests();
        remote(&folder, &server, &[&link, "-ex"]).exits(2).tells(cause);
        server.take_requests().len()
    };
    server.set(|it| it.redirect_to = Some(server.endpoint()));
    assert_eq!(requests("redirects more than 10 times"), 11);
    server.set(|it| it.next_faults = [Fault::Status(503); 1000].into());
    assert_eq!(requests("keeps failing"), 10);
}

#[test]
fn remote_file_that_expands_past_the_limit_is_refused() {
    let (server, folder) = (Server::start(), Folder::new());
    server.put("team", "s.toml", gzip(&vec![b' '; MIB]).repeat(2000));
    let scan = remote(folder.write("a", "x\n"), &server, &["a", "-sgs://team/s.toml"]);
    scan.exits(2).tells("limit of 256 MiB");
}

#[test]
fn result_too_large_to_store_is_a_problem_and_other_runs_are_stored() {
    // Each signature keeps a thousand values, of which JSON spells every byte in six.
    let signature = |n| format!("[[signature]]\nid = 's{n}'\nregex = '^(?<child_run>.+)'");
    let folder = Folder::new();
    folder.write("s.toml", numbered(155, signature)).write("b", "small\n");
    folder.write("a", numbered(1000, |n| format!("{n:\x01<300}")));
    let message = "a: its result passes the limit of 254 MiB";
    let scan = folder.run_capped(1600, &["scan", "a", "b", "-j1", "-ss.toml", "-oresults"]);
    scan.exits(3).tells(message).tells("stored 1 run");
    folder.run_capped(400, &["report", "results"]).exits(3).tells(message);
}

#[test]
fn stored_part_that_expands_past_the_limit_is_named() {
    let folder = Folder::new();
    scan(folder.write("a", "x\n"), &["-ex", "-oresults"]).exits(0);
    let first = |folder: PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let part = first(first(first(folder.path("results/runs"))));
    std::fs::write(part, gzip(&vec![b' '; MIB]).repeat(2000)).unwrap();
    folder.run_capped(800, &["report", "results"]).exits(3).tells("limit of 256 MiB");
}

#[test]
fn job_past_a_limit_is_refused() {
    let name = format!("--name={}", "a".repeat(49));
    for (option, limit) in [
        (&*name, "up to 48"),
        ("--cpu=1025", "=1024"),
        ("--memory=2Pi", "to 1Pi"),
        ("--disk=127Mi", "from 128Mi"),
    ] {
        let job = ["job", "--shards=2", "--image=a", option, "--", "gs://a", "-ogs://b"];
        Folder::new().run_capped(400, &job).exits(2).tells(limit);
    }
}
