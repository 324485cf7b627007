//! Runs the `sigsift` binary, as a user would.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use sigsift_gcs::testing::Server;

use crate::figures::{Timed, timed};
use crate::sets::Set;

pub struct Sigsift {
    path: PathBuf,
    pub kernel: Option<String>,
}

impl Sigsift {
    pub fn find(path: PathBuf, kernel: Option<String>) -> Result<Sigsift> {
        Command::new(&path).arg("--version").output().with_context(|| {
            format!("cannot run {}: run `cargo build --release`, or give --sigsift", path.display())
        })?;
        Ok(Sigsift { path, kernel })
    }

    /// The matching lines for each pattern, and the time of the whole process.
    pub fn count(&self, set: &Set, log: &Path, threads: usize) -> Result<Timed<Vec<u64>>> {
        Sigsift::counts(set, self.command(set, log, threads))
    }

    /// The same for a bucket on `server`, with two threads and a cache in this folder.
    pub fn count_bucket(
        &self,
        set: &Set,
        bucket: &str,
        server: &Server,
        cache: &Path,
    ) -> Result<Timed<Vec<u64>>> {
        let mut command = self.command(set, Path::new(bucket), 2);
        command.env("STORAGE_EMULATOR_HOST", server.endpoint());
        command.env("XDG_CACHE_HOME", cache).env("HOME", cache);
        Sigsift::counts(set, command)
    }

    fn counts(set: &Set, mut command: Command) -> Result<Timed<Vec<u64>>> {
        let run = timed(|| Ok(command.output()?))?;
        ensure!(run.value.status.success(), "sigsift failed with {}", run.value.status);
        let count = |line: &str| {
            let hits = line.split_once('\t').and_then(|(_, hits)| hits.parse().ok());
            hits.with_context(|| format!("sigsift printed {line:?}, not an id and a count"))
        };
        let lines = str::from_utf8(&run.value.stdout)?.lines();
        let counts = lines.map(count).collect::<Result<Vec<_>>>()?;
        let (found, wanted) = (counts.len(), set.patterns.len());
        ensure!(found == wanted, "sigsift printed {found} counts for {wanted} patterns");
        Ok(Timed { value: counts, seconds: run.seconds })
    }

    /// The most memory, apart from mapped files, seen in a scan that is sampled each millisecond.
    /// The kernel's own high-water mark would count the mapped log. Only Linux tells them apart.
    pub fn peak_memory(&self, set: &Set, log: &Path, threads: usize) -> Result<Option<u64>> {
        let mut child = self.command(set, log, threads).stdout(Stdio::null()).spawn()?;
        let mut peak = None;
        loop {
            peak = peak.max(anonymous_memory(child.id()));
            if let Some(status) = child.try_wait()? {
                ensure!(status.success(), "sigsift failed with {status}");
                return Ok(peak);
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// The time of a whole scan that gives its hits to `plugins`, and the records that it printed.
    pub fn scan(&self, signatures: &Path, plugins: &[PathBuf], log: &Path) -> Result<Timed<usize>> {
        let mut command = self.scan_of(["-j1", "--format=jsonl"]);
        command.arg(log);
        command.arg("-s").arg(signatures);
        command.args(plugins.iter().flat_map(|path| [Path::new("-p"), path]));
        let run = timed(|| Ok(command.output()?))?;
        let complaint = String::from_utf8_lossy(&run.value.stderr);
        ensure!(run.value.status.success(), "sigsift failed: {complaint}");
        let records = memchr::memchr_iter(b'\n', &run.value.stdout).count();
        Ok(Timed { value: records, seconds: run.seconds })
    }

    /// The seconds that one thread takes to judge `input` and write a report.
    pub fn report(&self, set: &Set, input: &Path) -> Result<f64> {
        let mut command = self.scan_of(["-j1", "--format=markdown", "-s"]);
        let run = timed(|| Ok(command.args([&set.path, input]).output()?))?;
        let complaint = String::from_utf8_lossy(&run.value.stderr);
        ensure!(run.value.status.success(), "sigsift failed: {complaint}");
        Ok(run.seconds)
    }

    /// `sigsift scan` with `args`.
    pub fn scan_of<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Command {
        let mut command = Command::new(&self.path);
        command.args(["scan", "--no-config"]).args(args);
        command.envs(self.kernel.iter().map(|kernel| ("SIGSIFT_KERNEL", kernel)));
        command
    }

    fn command(&self, set: &Set, log: &Path, threads: usize) -> Command {
        let mut command = self.scan_of([&format!("-j{threads}"), "--count", "-s"]);
        command.args([&set.path, log]);
        command.stderr(Stdio::inherit());
        command
    }
}

fn anonymous_memory(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let field = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(field.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}
