//! One plugin's part in one run.

use std::ops::AddAssign;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, mem};

use sigsift_model::{Conclusion, Hit, Opinion, Problem, Run};

use crate::guest::Guest;
use crate::{Invalid, Plugin};

/// A signature whose hits a plugin is given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscription {
    /// Its id in the scan: `<plugin>/<id>` for a plugin's own.
    pub id: String,
    /// Every name that a capture of its hits can have.
    pub captures: Vec<String>,
}

/// What a plugin has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Hits that it was given.
    pub calls: u64,
    /// Time in those calls, in starting and in finishing. Compiling counts, if a hit waited for it.
    pub time: Duration,
    /// Runs in which it failed.
    pub failures: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Usage) {
        self.calls += other.calls;
        self.time += other.time;
        self.failures += other.failures;
    }
}

/// One plugin's part in one run. It holds no instance until the first hit. After a failure, or
/// [`Session::finish`], it accepts calls and says nothing.
///
/// A call may take 512 KiB of the calling thread's stack.
pub struct Session {
    plugin: Plugin,
    run: Run,
    subscriptions: Arc<[Subscription]>,
    state: State,
    log: Vec<String>,
    usage: Usage,
}

enum State {
    Waiting,
    Running(Box<Guest>),
    Ended,
}

impl Session {
    pub(crate) fn new(plugin: Plugin, run: Run, subscriptions: Arc<[Subscription]>) -> Session {
        let (log, usage) = Default::default();
        Session { plugin, run, subscriptions, state: State::Waiting, log, usage }
    }

    /// Gives the plugin a hit of the subscription at `index`, with no more context than it asks for.
    ///
    /// # Panics
    ///
    /// If there is no such subscription.
    pub fn on_hit(&mut self, index: usize, hit: &Hit) -> Result<Option<Opinion>, Problem> {
        if let State::Ended = self.state {
            return Ok(None);
        }
        let began = Instant::now();
        let opinion = self.ask(index, hit);
        self.usage.calls += 1;
        self.usage.time += began.elapsed();
        opinion
    }

    fn ask(&mut self, index: usize, hit: &Hit) -> Result<Option<Opinion>, Problem> {
        if let State::Waiting = self.state {
            self.start().map_err(|cause| self.fail(Some(hit.path), cause))?;
        }
        let State::Running(guest) = &mut self.state else { return Ok(None) };
        let subscription = &self.subscriptions[index];
        match guest.on_hit(self.plugin.manifest(), index, subscription, hit) {
            Ok(opinion) => Ok(opinion.map(|opinion| opinion.signed(self.plugin.name()))),
            Err(fault) => {
                let (id, line) = (&subscription.id, hit.line);
                let message = format!("failed on the hit of {id} at line {line}: {fault}");
                Err(self.fail(Some(hit.path), message))
            }
        }
    }

    fn start(&mut self) -> Result<(), Invalid> {
        let instance = self.plugin.start(&mut self.log)?;
        let mut guest = Box::new(Guest::new(instance, self.subscriptions.len()));
        let entered = guest.instance.enter_run((&self.run).into());
        self.state = State::Running(guest);
        entered.map_err(Invalid::Start)
    }

    /// Asks for the plugin's conclusions, and frees its instance. With no hit, there are none.
    pub fn finish(&mut self) -> Result<Vec<Conclusion>, Problem> {
        let State::Running(guest) = &mut self.state else {
            self.end();
            return Ok(Vec::new());
        };
        let began = Instant::now();
        let conclusions = guest.finish(self.plugin.manifest(), &self.subscriptions);
        self.end();
        self.usage.time += began.elapsed();
        conclusions.map_err(|fault| {
            self.fail(None, format!("failed at the end of the run {}: {fault}", self.run.id))
        })
    }

    /// The messages that the plugin has logged since this was last called.
    pub fn take_log(&mut self) -> Vec<String> {
        if let State::Running(guest) = &mut self.state {
            self.log.append(guest.instance.log());
        }
        mem::take(&mut self.log)
    }

    /// What the plugin has cost in this run.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    fn end(&mut self) {
        self.log = self.take_log();
        self.state = State::Ended;
    }

    fn fail(&mut self, path: Option<&str>, cause: impl fmt::Display) -> Problem {
        self.end();
        self.usage.failures += 1;
        Problem { path: path.map(str::to_owned), ..Problem::with_plugin(self.plugin.name(), cause) }
    }
}
