//! Works out from the hits of a CI run what failed and why.
//!
//! A [`Ledger`] takes a run's steps, tests and hits in the scan's order, and keeps a bounded
//! account of each signature in each *text*: that of a failed test, of a step, or of the run. At
//! the end it applies the rules, lists the failures, and explains each by what its own text holds.
//!
//! Place counts before priority, because healthy clusters print errors all day, and so does the
//! teardown after a failure.

mod account;
mod cases;
pub mod clue;
mod evidence;
mod failures;
mod findings;
mod ledger;
mod marks;
mod origin;
mod rules;
mod stamp;
mod verdict;

pub use failures::starts_aftermath;
pub use ledger::{Judge, Ledger};
pub use origin::Origin;
pub use stamp::Stamp;
