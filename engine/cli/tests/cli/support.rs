//! A folder to run the binary in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Makes `command` run here, and touch nothing of the user's.
    pub fn set_up<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR"));
        command.current_dir(self.0.path()).env("XDG_CACHE_HOME", kept.join("cache"));
        // The workspace's own build has fetched every crate that a new plugin needs.
        command.env("CARGO_TARGET_DIR", kept.join("plugins")).env("CARGO_NET_OFFLINE", "true");
        command.env_remove("CLICOLOR_FORCE")
    }

    /// The binary with `args`, set up to run here.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sigsift"));
        self.set_up(&mut command).args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap().into()
    }

    /// Like `command`, but the system ends it past this much memory or two minutes on a processor.
    pub fn capped(&self, megabytes: usize, args: &[&str]) -> Command {
        let mut capped = Command::new("sh");
        let script = format!(r#"ulimit -d {megabytes}000 && ulimit -t 120 && exec "$0" "$@""#);
        self.set_up(&mut capped).args(["-c", &script, env!("CARGO_BIN_EXE_sigsift")]).args(args);
        capped
    }

    pub fn run_capped(&self, megabytes: usize, args: &[&str]) -> Output {
        self.capped(megabytes, args).output().unwrap().into()
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Output {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Output {
    #[track_caller]
    pub fn exits(self, status: i32) -> Output {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn tells(self, words: &str) -> Output {
        assert!(self.stderr.contains(words), "{words:?} is not in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, words: &str) -> Output {
        assert!(self.stdout.contains(words), "{words:?} is not in:\n{}", self.stdout);
        self
    }

    /// It ended before any work, and told why.
    #[track_caller]
    pub fn refuses(self, words: &str) {
        assert_eq!(self.exits(2).tells(words).stdout, "");
    }

    /// One field of every hit, as a JSON array.
    #[track_caller]
    pub fn hits(&self, field: &str) -> Value {
        self.records("hit").iter().map(|hit| hit[field].clone()).collect()
    }

    /// The JSONL records of one type.
    #[track_caller]
    pub fn records(&self, kind: &str) -> Vec<Value> {
        assert_ne!(self.status, Some(2), "{}", self.stderr);
        let records = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        records.filter(|record| record["type"] == kind).collect()
    }
}

/// A path in the project's `corpus` folder.
pub fn corpus(name: &str) -> String {
    format!("{}/../../corpus/{name}", env!("CARGO_MANIFEST_DIR"))
}
