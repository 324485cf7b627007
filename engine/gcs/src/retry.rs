//! Trying again, and knowing when to stop.
//!
//! Each call backs off by itself. But when several in a row have tried in vain, the server is
//! taken to be down, and calls fail at once except for a probe now and then. Otherwise an outage
//! would cost the whole back-off for every object in a bucket.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::Url;

use crate::Error;
use crate::client::Shared;

const RETRIES: usize = 9;

/// A server that has never answered is more likely mistyped than busy.
const RETRIES_OF_FIRST_CONTACT: usize = 2;

/// How many calls in a row must give up for a server to count as down.
const OUTAGE: u32 = 3;

/// Why one attempt failed.
pub(crate) enum Failure {
    /// No connection, or no reply on it.
    NoContact(String),
    /// The server asked for another try, perhaps after a pause.
    Busy { cause: String, pause: Duration },
    /// The connection broke or stalled.
    Broken(String),
    /// It broke, but further into a download than ever before, which earns a fresh back-off.
    Advanced,
    /// The bytes are not those that were listed.
    Corrupt,
    /// Trying again would not help.
    Final(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Final(error)
    }
}

/// How each server has behaved, by origin.
#[derive(Default)]
pub(crate) struct Health(Mutex<HashMap<String, Record>>);

#[derive(Default)]
struct Record {
    answered: bool,
    given_up: u32,
    /// Until when calls fail at once, and with what.
    down: Option<(Instant, Error)>,
}

impl Health {
    fn of<T>(&self, origin: &str, visit: impl FnOnce(&mut Record) -> T) -> T {
        visit(self.0.lock().unwrap().entry(origin.to_owned()).or_default())
    }
}

impl Record {
    /// Lets a call through, and tells whether it is a probe of a server that is down.
    fn admit(&mut self, rest: Duration) -> Result<bool, Error> {
        match &mut self.down {
            None => Ok(false),
            Some((until, error)) if Instant::now() < *until => Err(error.clone()),
            Some((until, _)) => {
                *until = Instant::now() + rest;
                Ok(true)
            }
        }
    }

    fn give_up(&mut self, error: &Error, rest: Duration) {
        self.given_up += 1;
        if self.given_up >= OUTAGE {
            self.down = Some((Instant::now() + rest, error.clone()));
        }
    }

    fn recover(&mut self) {
        *self = Record { answered: true, ..Record::default() };
    }
}

impl Shared {
    /// Repeats an attempt on the server of `url` until it works or is not worth repeating.
    pub fn retry<T>(
        &self,
        url: &Url,
        mut attempt: impl FnMut() -> Result<T, Failure>,
    ) -> Result<T, Error> {
        let origin = url.origin().ascii_serialization();
        let longest = self.options.retry_delay.saturating_mul(100);
        let backoff = ExponentialBuilder::new()
            .with_min_delay(self.options.retry_delay)
            .with_max_delay(longest)
            .with_max_times(RETRIES)
            .with_jitter();
        let probe = self.health.of(&origin, |record| record.admit(longest))?;
        let mut delays = backoff.build().enumerate();
        loop {
            let (mut least, mut retries) = (Duration::ZERO, RETRIES);
            let error = match attempt() {
                Ok(done) => return self.settle(&origin, Ok(done)),
                Err(Failure::Final(error)) => return self.settle(&origin, Err(error)),
                Err(Failure::Advanced) => {
                    self.health.of(&origin, Record::recover);
                    delays = backoff.build().enumerate();
                    continue;
                }
                Err(Failure::Corrupt) => Error::Corrupt,
                Err(Failure::NoContact(cause)) => {
                    if !self.health.of(&origin, |record| record.answered) {
                        retries = RETRIES_OF_FIRST_CONTACT;
                    }
                    Error::Unreachable { origin: origin.clone(), cause }
                }
                Err(Failure::Busy { cause, pause }) => {
                    least = pause.min(longest);
                    Error::Unavailable { origin: origin.clone(), cause }
                }
                Err(Failure::Broken(cause)) => Error::Unavailable { origin: origin.clone(), cause },
            };
            let down = probe && self.health.of(&origin, |record| record.down.is_some());
            match delays.next().filter(|(done, _)| *done < retries && !down) {
                Some((_, delay)) => self.transport.sleep(delay.max(least))?,
                // One object's damage says nothing of the others.
                None if matches!(error, Error::Corrupt) => return Err(error),
                None => {
                    self.health.of(&origin, |record| record.give_up(&error, longest));
                    return Err(error);
                }
            }
        }
    }

    /// A refusal shows that the server is up just as well as a success does.
    fn settle<T>(&self, origin: &str, outcome: Result<T, Error>) -> Result<T, Error> {
        self.health.of(origin, Record::recover);
        outcome
    }
}
