//! Reports on made-up runs.
//!
//! `made_up pages FOLDER` writes the pages that the browser tests open.
//! `made_up measure RUNS` times each stage of a report, and prints the peak memory.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/report/support.rs"]
mod support;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::time::{Duration, Instant};

use fastrand::Rng;
use sigsift_model::{Outcome, Run, RunResult, Timestamp};
use sigsift_report::{Builder, Options, Report, formats};
use support::*;

/// As in the command, whose times these stand for.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> io::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [mode, folder] if mode == "pages" => pages(folder),
        [mode, runs] if mode == "measure" => measure(runs.parse().map_err(io::Error::other)?),
        _ => Err(io::Error::other("usage: made_up pages FOLDER | measure RUNS")),
    }
}

fn pages(folder: &str) -> io::Result<()> {
    let as_log =
        |it: RunResult| it.edit(|it| it.run = Run { id: it.run.id.clone(), ..Run::default() });
    let reports = [
        ("story", detailed(story())),
        ("hostile", detailed(hostile())),
        ("logs", detailed(story().into_iter().take(30).map(as_log))),
        ("empty", detailed([])),
        ("large", detailed(busy(50_000, 5))),
    ];
    fs::create_dir_all(folder)?;
    reports.iter().try_for_each(|(name, report)| {
        let mut out = BufWriter::new(File::create(format!("{folder}/{name}.html"))?);
        formats::html(report, &mut out)?;
        out.flush()
    })
}

fn measure(runs: usize) -> io::Result<()> {
    let mut builder = Builder::new(Options { detail: true, split: Some(hour(400)) });
    let mut adding = Duration::ZERO;
    for result in busy(runs, 40) {
        let start = Instant::now();
        builder.add(result)?;
        adding += start.elapsed();
    }
    let start = Instant::now();
    let report = builder.finish()?;
    println!("add {adding:.2?}\nfinish {:.2?}", start.elapsed());
    type Format = fn(&Report, &mut dyn Write) -> io::Result<()>;
    for (name, format) in [("json", formats::json as Format), ("html", formats::html)] {
        let start = Instant::now();
        format(&report, &mut io::sink())?;
        println!("{name} {:.2?}", start.elapsed());
    }
    let status = fs::read_to_string("/proc/self/status")?;
    status.lines().filter(|line| line.starts_with("VmHWM")).for_each(|line| println!("{line}"));
    Ok(())
}

/// A month of 50 jobs and 400 findings. Each run has about `findings` that explain nothing, with
/// captures that never repeat, and a third of the runs fail.
fn busy(runs: usize, findings: usize) -> impl Iterator<Item = RunResult> {
    let mut rng = Rng::with_seed(3);
    (0..runs).map(move |at| {
        let mut it = run(&format!("periodic-ci-nightly-e2e-{}", rng.usize(..50)), at);
        it.run.started =
            Timestamp::from_second(hour(0).as_second() + (at * 2_592_000 / runs) as i64).ok();
        let mut word = || (0..8).map(|_| rng.lowercase()).collect::<String>();
        let (name, other) = (word(), word());
        let skewed = |rng: &mut Rng, most: f64| (rng.f64().powi(3) * most) as usize;
        it = match rng.usize(..30) {
            0 | 1 if at > runs / 2 => it.failing("regression"),
            2..6 => it.failing(&format!("cause-{}", skewed(&mut rng, 100.0))),
            6 | 7 => {
                it.printing(&[&format!("error: the operator {name} did not settle in <*> tries")])
            }
            8..11 => {
                (0..10).fold(it, |it, at| it.printing(&[&format!("{name} failed: {other} {at}")]))
            }
            _ => it,
        };
        if it.run.result == Outcome::Failed {
            it = (0..5).fold(it.seeing("test-failed"), |it, _| {
                it.grouped(&format!("test {}", rng.usize(..3000)))
            });
        } else {
            it.harmless = (0..300).map(|_| rng.u64(..1_000_000)).collect();
        }
        for id in 0..300 {
            if rng.f64() * (id + 5) as f64 * 4.2 < findings as f64 {
                it = it.seeing(&format!("common-{id}"));
                let pods =
                    it.findings.last_mut().unwrap().captures.entry("pod".into()).or_default();
                (0..3).for_each(|_| pods.add(&format!("pod-{}", rng.u64(..)), 1, 20));
            }
        }
        for finding in &mut it.findings {
            finding.evidence[0].before = vec!["a line of context ".repeat(8); 2];
        }
        it
    })
}
