//! Measures the cost and quality of a set of signatures, and compares it with an older set.
//!
//! A [`Trial`] takes the same inputs through the real pipeline several times:
//!
//! 1. One pass gives the verdicts and the memory, and warms the caches.
//! 2. Ordinary passes give the speed. With an old set, the two take turns.
//! 3. Measured passes, which are slower, tell whose time it is.
//!
//! The result is a [`Bench`], which the functions in [`show`] write out.

mod compare;
mod cost;
mod gate;
mod labels;
mod memory;
mod quality;
mod runs;
pub mod show;
mod speed;
mod trial;

use serde::Serialize;

pub use gate::Thresholds;
pub use labels::{LabelError, Sheet};
pub use speed::MIN_ROUNDS;
pub use trial::{Subject, Trial};

/// All that a trial found.
#[derive(Debug, Serialize)]
pub struct Bench {
    summary: sigsift_scan::Summary,
    cost: cost::Cost,
    /// The dearest first.
    signatures: Vec<cost::SignatureRow>,
    plugins: Vec<cost::PluginRow>,
    quality: quality::Quality,
    labels: Option<labels::Score>,
    against: Option<compare::Comparison>,
    gates: Vec<gate::Gate>,
    /// What makes the figures less than whole.
    caveats: Vec<&'static str>,
}

impl Bench {
    /// For each threshold that was not met, its flag and what was found.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        let failed = self.gates.iter().filter(|gate| !gate.passed);
        failed.map(|gate| format!("{} {}: {}", gate.flag, gate.limit, gate.found))
    }

    /// Whether everything was read, and stayed the same from pass to pass.
    pub fn is_complete(&self) -> bool {
        self.caveats.is_empty()
    }
}

/// `part` of `whole`, unless that is nothing.
fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
