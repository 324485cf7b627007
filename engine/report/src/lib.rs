//! Answers questions across runs: how often, since when, did the fix hold, what is unexplained.
//!
//! A [`Builder`] takes run results in any order and gives a [`Report`], which depends only on
//! the set of them. The functions in [`terminal`] and [`formats`] write it out.
//!
//! ```
//! use sigsift_model::{Outcome, Run, RunResult};
//! use sigsift_report::{Builder, Options, formats};
//!
//! let run = Run { id: "logs/e2e/1".into(), result: Outcome::Passed, ..Run::default() };
//! let mut builder = Builder::new(Options { detail: true, split: None });
//! builder.add(RunResult { run, complete: true, ..RunResult::default() })?;
//! let report = builder.finish()?;
//!
//! assert_eq!(report.counts.passed, 1);
//! formats::json(&report, &mut std::io::stdout())?;
//! # Ok::<(), std::io::Error>(())
//! ```

mod analysis;
mod answer;
mod builder;
mod clusters;
mod digest;
mod facts;
pub mod formats;
mod frequent;
mod history;
mod lines;
mod report;
mod spool;
pub mod terminal;
pub mod words;

pub use builder::{Builder, Options};
pub use report::{
    Cluster, Companion, Count, Counts, Example, FindingReport, Fix, Job, Occurrence, Onset, Rate,
    Report, RunProblem, Slice, Split, Summary, Values,
};
