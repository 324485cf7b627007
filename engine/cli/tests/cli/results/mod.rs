//! Stored results, resumed scans and shards.

#[cfg(target_os = "linux")]
mod disks;
mod faults;
mod format;
mod lost;
mod remote;
mod replaced;
mod resume;
mod shards;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use sigsift_corpus::bucket;
use sigsift_gcs::testing::Server;

use crate::support::{Folder, Output};

const SIGNATURES: &str = "
[[signature]]
id = 'scc'
regex = 'pods \"(?<pod>[^\"]+)\" is forbidden'
category = 'product'
group_by = ['pod']

[[signature]]
id = 'refused'
literal = 'connection refused'
category = 'network'
";

/// A folder with signatures in its `sigsift.toml`, and a server with the buckets `ci` and `out`.
struct Team {
    folder: Folder,
    server: Server,
}

impl Team {
    /// With so many runs in `gs://ci/logs`, and their copy in `ci/logs`.
    fn new(runs: u32) -> Team {
        let (folder, server) = (Folder::new(), Server::start());
        folder.write("team.toml", SIGNATURES).write("sigsift.toml", "signatures = ['team.toml']");
        for bucket::File { path, content } in bucket::large(1, runs) {
            folder.write(&format!("ci/{path}"), &content);
            server.put("ci", &path, content);
        }
        server.put("out", "notes/readme.txt", "not results");
        Team { folder, server }
    }

    fn command(&self, line: &str) -> Command {
        self.isolate(self.folder.command(&Vec::from_iter(line.split_whitespace())))
    }

    /// As `command`, after the shell commands in `limits`.
    fn limited(&self, limits: &str, line: &str) -> Output {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{limits}; exec \"$0\" {line}"), env!("CARGO_BIN_EXE_sigsift")]);
        shell.current_dir(self.folder.path(""));
        self.isolate(shell).output().unwrap().into()
    }

    fn isolate(&self, mut command: Command) -> Command {
        command.env("STORAGE_EMULATOR_HOST", self.server.endpoint());
        command.env("SIGSIFT_RETRY_DELAY", "1ms").env("SIGSIFT_CACHE_SIZE", "0");
        command.env("XDG_CACHE_HOME", self.folder.path("cache"));
        command.env("HOME", self.folder.path("home"));
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap().into()
    }

    /// The JSON report of a command that must be complete.
    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --format json")).exits(0).stdout.parse().unwrap()
    }

    /// The parts in the folder `results`.
    fn parts(&self, results: &str) -> Vec<PathBuf> {
        files(&self.folder.path(results).join("runs"))
    }

    /// Writes a failed run, or with no `result` one that is still going.
    fn write_run(&self, build: u32, result: Option<&str>, log: &str) {
        let finished = result.map(|it| ("finished.json", format!(r#"{{"result": "{it}"}}"#)));
        let started = format!(r#"{{"timestamp": {}}}"#, 1_700_000_000 + build * 86_400);
        let files = [("started.json", started), ("build-log.txt", log.into())];
        for (name, content) in files.into_iter().chain(finished) {
            self.folder.write(&format!("ci/logs/unit/{build}/{name}"), &content);
            self.server.put("ci", &format!("logs/unit/{build}/{name}"), content);
        }
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut all =
        Vec::from_iter(paths.flat_map(|it| if it.is_dir() { files(&it) } else { vec![it] }));
    all.sort();
    all
}
