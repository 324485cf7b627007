//! Holds a client to its share of the request budget.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::Options;

/// How far a pause in requests may be made up for afterwards.
const BURST: Duration = Duration::from_millis(100);

pub(crate) struct Pace {
    interval: Duration,
    next_turn: Mutex<Instant>,
}

impl Pace {
    pub fn new(options: &Options, now: Instant) -> Pace {
        let sharers = Duration::from_secs(options.sharers.get().into());
        Pace { interval: sharers / options.requests_per_second.get(), next_turn: Mutex::new(now) }
    }

    /// Takes the next turn, and tells how long it is from `now`.
    pub fn take_turn(&self, now: Instant) -> Duration {
        let mut next = self.next_turn.lock().unwrap();
        let turn = now.checked_sub(BURST).unwrap_or(now).max(*next);
        *next = turn + self.interval;
        turn.saturating_duration_since(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// How many requests one of `sharers` may start in a second, after it has been `idle`.
    fn in_a_second(sharers: u32, idle: Duration) -> usize {
        let options = Options { sharers: sharers.try_into().unwrap(), ..Options::default() };
        let start = Instant::now();
        let pace = Pace::new(&options, start);
        (0..).take_while(|_| pace.take_turn(start + idle) < SECOND).count()
    }

    #[test]
    fn each_of_n_sharers_gets_an_nth_of_the_budget() {
        assert_eq!([1, 4, 100, 2500].map(|n| in_a_second(n, Duration::ZERO)), [2500, 625, 25, 1]);
    }

    #[test]
    fn long_pause_earns_only_a_short_burst() {
        assert_eq!(in_a_second(1, 3600 * SECOND), 2750);
    }
}
