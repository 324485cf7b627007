//! Disks that are really full or read-only. `faults` has what can be tested with no mount.

use std::path::PathBuf;
use std::process::Command;

use super::{Team, files};
use crate::support::Output;

/// A small file system, for as long as this lives.
struct Disk(PathBuf);

impl Disk {
    fn new(team: &Team, folder: &str, size: &str) -> Disk {
        let disk = Disk(team.folder.path(folder));
        std::fs::create_dir(&disk.0).unwrap();
        disk.mount(&format!("size={size},mode=700"));
        disk
    }

    fn mount(&self, options: &str) {
        let mut mount = Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(&self.0);
        Output::from(mount.output().unwrap()).exits(0);
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        Command::new("umount").arg(&self.0).status().unwrap();
    }
}

fn with_cache(team: &Team, temporary: &str, line: &str) -> Output {
    team.limited(&format!("unset SIGSIFT_CACHE_SIZE; export TMPDIR={temporary}"), line)
}

/// With logs that come to 2 MB, in `gs://ci`.
fn with_logs() -> Team {
    let (team, log) = (Team::new(0), format!("{:999}\n", "connection refused").repeat(200));
    (1..=10).for_each(|build| team.write_run(build, Some("FAILURE"), &log));
    team
}

#[test]
#[ignore = "mounts a file system: run `make test-disks`"]
fn scan_that_filled_its_disk_resumes_once_there_is_room() {
    let team = Team::new(120);
    let disk = Disk::new(&team, "results", "12k");
    team.run("scan ci -o results").exits(3).tells("No space left").tells("to resume");
    assert!(files(&disk.0).iter().all(|it| it.extension().unwrap() != "tmp"));
    team.run("report results").exits(3).tells("did not finish");
    disk.mount("remount,size=4m");
    team.run("scan ci -o results").exits(0);

    disk.mount("remount,ro");
    team.run("scan ci -o results").exits(2).tells("Read-only");
    assert_eq!(team.json("report results"), team.json("scan ci"));
}

#[test]
#[ignore = "mounts a file system: run `make test-disks`"]
fn full_or_read_only_cache_costs_one_warning_and_a_full_temporary_folder_is_named() {
    let team = with_logs();
    let (disk, direct) = (Disk::new(&team, "cache", "512k"), team.run("scan gs://ci -c").stdout);
    let scan = |cause: &str| {
        let output = with_cache(&team, ".", "scan gs://ci -c").exits(0).tells(cause);
        assert_eq!((output.stderr.lines().count(), &output.stdout), (1, &direct));
    };
    scan("its disk is full");
    team.run("cache clear").exits(0);
    team.server.put("ci", "large.log", vec![b'a'; 1 << 20]);
    with_cache(&team, "cache", "scan gs://ci -c").exits(3).tells("another folder in TMPDIR");

    disk.mount("remount,ro");
    scan("Read-only");
    let plugins = team.run("scan ci -e refused -p builtin").exits(0).tells("Read-only");
    assert_eq!(plugins.stderr.matches("plugin owners: the cache").count(), 1);
}

#[test]
#[ignore = "mounts a file system: run `make test-disks`"]
fn cache_that_has_filled_the_only_disk_makes_room() {
    let team = with_logs();
    let _disk = Disk::new(&team, "cache", "1m");
    let scan = |build| with_cache(&team, "cache", &format!("scan gs://ci/logs/unit/{build} -c"));
    let told = String::from_iter((1..=10).map(|build| scan(build).exits(0).stderr));
    assert!(told.contains("its disk is full"), "{told}");
}
