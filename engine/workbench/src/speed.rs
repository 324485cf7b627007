//! Times of repeated passes, and whether two series of them differ.

use std::time::Duration;

use serde::Serialize;
use sigsift_scan::Summary;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, Median, Statistics};

/// The fewest rounds that have a spread worth the name.
pub const MIN_ROUNDS: usize = 3;
/// By default there are at least so many rounds, and more until time or the most are reached.
const ROUNDS: (usize, usize) = (7, 50);
const PATIENCE: Duration = Duration::from_secs(2);
/// How often the interval of a change holds the true one.
const CONFIDENCE: f64 = 0.999;

pub(crate) fn wants_round(done: usize, asked: Option<usize>, spent: Duration) -> bool {
    match asked {
        Some(asked) => done < asked.max(MIN_ROUNDS),
        None => done < ROUNDS.0 || done < ROUNDS.1 && spent < PATIENCE,
    }
}

/// The timed passes of one set.
pub(crate) struct Rounds {
    pub bytes: u64,
    pub seconds: Vec<f64>,
    /// For each plugin, its seconds in each pass.
    pub plugins: Vec<Vec<f64>>,
    /// Whether each pass read as much as the first.
    pub is_steady: bool,
}

impl Rounds {
    pub fn new(first: &Summary) -> Rounds {
        let plugins = vec![Vec::new(); first.plugins.len()];
        Rounds { bytes: first.bytes, seconds: Vec::new(), plugins, is_steady: true }
    }

    pub fn add(&mut self, time: Duration, summary: &Summary) {
        self.seconds.push(time.as_secs_f64());
        self.is_steady &= summary.bytes == self.bytes;
        for (seconds, plugin) in self.plugins.iter_mut().zip(&summary.plugins) {
            seconds.push(plugin.time.as_secs_f64());
        }
    }
}

/// How long a pass takes, in seconds.
#[derive(Debug, Serialize)]
pub(crate) struct Speed {
    pub median: f64,
    pub fastest: f64,
    pub slowest: f64,
    pub rounds: Vec<f64>,
    /// At the median.
    pub bytes_per_second: f64,
}

impl Speed {
    pub fn of(Rounds { bytes, seconds, .. }: &Rounds) -> Speed {
        let median = median(seconds);
        let (fastest, slowest) = (Statistics::min(seconds), Statistics::max(seconds));
        let bytes_per_second = *bytes as f64 / median;
        Speed { median, fastest, slowest, rounds: seconds.clone(), bytes_per_second }
    }
}

pub(crate) fn median(seconds: &[f64]) -> f64 {
    Data::new(seconds.to_vec()).median()
}

/// How much longer a pass takes than it did, where 0.1 is a tenth, with its confidence interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Slowdown {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Slowdown {
    /// A paired t-interval on the logarithms. The two passes of a round are neighbours in time, so
    /// a machine whose load drifts slows both.
    pub fn between(old: &[f64], new: &[f64]) -> Slowdown {
        let logs: Vec<_> = old.iter().zip(new).map(|(old, new)| (new / old).ln()).collect();
        let count = logs.len() as f64;
        let t = StudentsT::new(0.0, 1.0, count - 1.0).expect("there are several rounds");
        let margin = t.inverse_cdf(0.5 + CONFIDENCE / 2.0) * (&logs).std_dev() / count.sqrt();
        let [low, estimate, high] = [-margin, 0.0, margin].map(|by| ((&logs).mean() + by).exp_m1());
        Slowdown { estimate, low, high }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Seven rounds of each set, under a load that drifts and with a pass in ten that stalls.
    fn trial(random: &mut fastrand::Rng, factor: f64) -> Slowdown {
        let mut pass = |round: u8| {
            let stall = if random.u8(..10) == 0 { 1.3 } else { 1.0 };
            (1.0 + f64::from(round) / 10.0) * (1.0 + random.f64() / 10.0) * stall
        };
        let (old, new): (Vec<_>, Vec<_>) = (0..7).map(|at| (pass(at), pass(at) * factor)).unzip();
        Slowdown::between(&old, &new)
    }

    #[test]
    fn noise_is_no_slowdown_and_twice_the_time_is() {
        let random = &mut fastrand::Rng::with_seed(1);
        let mut alarms = |factor| (0..2000).filter(|_| trial(random, factor).low > 0.1).count();
        assert_eq!(alarms(1.0), 0);
        assert!(alarms(2.0) > 1900);
    }

    #[test]
    fn interval_is_students() {
        // The logarithms are 0, 1 and 2, and the tables give 31.599 for two degrees of freedom.
        let slowdown = Slowdown::between(&[1.0; 3], &[0.0, 1.0, 2.0].map(f64::exp));
        assert!((slowdown.estimate.ln_1p() - 1.0).abs() < 1e-9);
        assert!((slowdown.high.ln_1p() - 1.0 - 31.599 / 3_f64.sqrt()).abs() < 1e-3);
    }
}
