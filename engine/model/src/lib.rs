//! The words that sigsift's crates share, as plain types.
//!
//! A **signature** describes lines, and a line that fits one is a [`Hit`]. A [`Run`] is one
//! execution of a CI job. A plugin gives an [`Opinion`] on a hit, and reaches [`Conclusion`]s
//! about a run. Whatever could not be read or classified is a [`Problem`]. What is kept of a run
//! is its [`RunResult`].

mod hit;
mod log;
mod operator;
mod opinion;
mod problem;
mod result;
mod run;

pub use hit::{Capture, Hit, QUERY, SignatureId, Test, TestCase, TestOutcome};
pub use jiff::Timestamp;
pub use log::LogUrl;
pub use operator::OperatorCase;
pub use opinion::{Assessment, Category, Conclusion, Evidence, Opinion, Role};
pub use problem::Problem;
pub use result::{
    About, Clue, Explanation, Failure, FailureKind, Finding, FindingKind, Loser, RunResult,
    Sighting, Tally,
};
pub use run::{Outcome, Phase, Run, Step};
