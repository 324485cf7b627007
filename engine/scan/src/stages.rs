//! The part of a scan that runs in parallel: reading files and matching blocks.

use std::ops::ControlFlow;
use std::sync::Arc;

use sigsift_input::{Block, Entry, Inputs, Log, Piece, Selection};
use sigsift_matcher::Scratch;
use sigsift_model::{Outcome, Problem, Run, TestCase};
use sigsift_signatures::Signature;
use sigsift_verdict::{Origin, clue};

use crate::clues::{Clues, Sleuth};
use crate::hits::Hits;
use crate::mask::Masker;
use crate::meter::{Meter, Meters};
use crate::scanner::Scanner;
use crate::schedule::Stages;
use crate::search::Target;

/// What the collector is told, in order.
pub(crate) enum Event {
    Begin(Arc<Run>),
    Log(Arc<Log>),
    /// Every case of the log, which is a JUnit report. It comes before the blocks.
    Tests(Arc<[TestCase]>),
    Block {
        bytes: usize,
        found: Box<Found>,
    },
    LongLine,
    Truncated,
    Unreadable(std::io::Error),
    End,
    Skipped(Problem),
    Problem(Problem),
}

#[allow(clippy::large_enum_variant, reason = "events hold it in a box")]
pub(crate) enum Found {
    Hits(Hits, Clues),
    Counted(Vec<Target>),
}

/// Events that need no work travel with the next that does, so that a small file passes through
/// the scheduler once.
pub(crate) struct Task {
    before: Vec<Event>,
    block: Option<(Arc<Run>, Arc<Log>, Block)>,
}

pub(crate) struct Job {
    before: Vec<Event>,
    file: Option<(Arc<Run>, sigsift_input::File)>,
}

/// The most events that wait for a block or a file to travel with.
const MAX_WAITING: usize = 16;

#[derive(Default)]
pub(crate) struct Local {
    scratch: Option<Scratch>,
    masker: Masker,
    sleuth: Sleuth,
}

pub(crate) struct Pipeline<'a>(pub &'a Scanner, pub Selection, pub Meters);

impl Pipeline<'_> {
    pub fn jobs(inputs: &mut Inputs) -> impl Iterator<Item = Job> + Send {
        let mut run = Arc::default();
        let mut entries = inputs.fuse();
        std::iter::from_fn(move || {
            let mut before = Vec::with_capacity(4);
            while before.len() < MAX_WAITING
                && let Some(entry) = entries.next()
            {
                before.push(match entry {
                    Entry::Begin(begun) => {
                        run = Arc::new(begun);
                        Event::Begin(run.clone())
                    }
                    Entry::File(file) => {
                        return Some(Job { before, file: Some((run.clone(), file)) });
                    }
                    Entry::End => Event::End,
                    Entry::Skipped(skipped) => Event::Skipped(skipped),
                    Entry::Problem(problem) => Event::Problem(problem),
                });
            }
            (!before.is_empty()).then_some(Job { before, file: None })
        })
    }

    fn search(&self, local: &mut Local, run: &Run, log: &Log, block: Block) -> Event {
        let Scanner { search, options, .. } = self.0;
        let scratch = local.scratch.get_or_insert_with(|| search.matcher.scratch());
        let applies = |signature: &Signature| applies(signature, run, log);
        let mut find = |bytes: &[u8], meter: &mut Meter| {
            let fits = search.find(scratch, bytes, block.own.clone(), applies, meter);
            let targets = fits.fits.iter().map(|fit| search.patterns[fit.pattern as usize].target);
            if options.count_only {
                return Found::Counted(targets.collect());
            }
            let context = self.0.context(targets.filter_map(Target::signature));
            let clues = match options.for_report && origin(log).is_main_log(run) {
                true => local.sleuth.in_log(
                    &fits.found.text[fits.own.clone()],
                    run.result == Outcome::Passed,
                    options.mask,
                ),
                false => Clues::default(),
            };
            let masker = options.mask.then_some(&mut local.masker);
            let mut hits = Hits::copy(search, fits, context, options.verdicts, masker, meter);
            block.origins.iter().for_each(|origins| hits.trace(origins));
            Found::Hits(hits, clues)
        };
        let found = self.2.lend(search, |meter| block.read(|bytes| find(bytes, meter)));
        found.map_or(Event::Truncated, |found| Event::Block {
            bytes: block.own.len(),
            found: Box::new(found),
        })
    }
}

pub(crate) fn applies(signature: &Signature, run: &Run, log: &Log) -> bool {
    (signature.wants_file(&log.relative) || signature.wants_file(log.plain_name()))
        && signature.wants_job(run.job.as_deref())
}

impl Stages for Pipeline<'_> {
    type Job = Job;
    type Task = Task;
    type Result = Vec<Event>;
    type Local = Local;

    fn read(&self, job: Job, spawn: &mut dyn FnMut(Task) -> ControlFlow<()>) -> ControlFlow<()> {
        let Job { mut before, file } = job;
        if let Some((run, file)) = file {
            let mut log = Arc::default();
            file.read(self.0.overlap, &|member| self.1.takes(&run, member), &mut |piece| {
                let mut block = None;
                match piece {
                    Piece::Log(begun) => {
                        log = Arc::new(begun);
                        before.push(Event::Log(log.clone()));
                    }
                    Piece::Block(lines) => block = Some((run.clone(), log.clone(), lines)),
                    Piece::Tests(cases) => before.push(Event::Tests(cases.into())),
                    Piece::Skipped(skipped) => before.push(Event::Skipped(skipped)),
                    Piece::Problem(problem) => before.push(Event::Problem(problem)),
                    Piece::LongLine => before.push(Event::LongLine),
                    Piece::Truncated => before.push(Event::Truncated),
                    Piece::Error(error) => before.push(Event::Unreadable(error)),
                }
                if block.is_none() && before.len() < MAX_WAITING {
                    return ControlFlow::Continue(());
                }
                spawn(Task { before: std::mem::take(&mut before), block })
            })?;
        }
        if before.is_empty() {
            ControlFlow::Continue(())
        } else {
            spawn(Task { before, block: None })
        }
    }

    fn run(&self, local: &mut Local, Task { before: mut events, block }: Task) -> Vec<Event> {
        for event in events.iter_mut().filter(|_| self.0.options.mask) {
            if let Event::Tests(cases) = event {
                local.masker.mask_names(Arc::make_mut(cases));
            }
        }
        events.extend(block.map(|(run, log, block)| self.search(local, &run, &log, block)));
        events
    }

    fn task_memory(task: &Task) -> usize {
        Self::result_memory(&task.before)
            + task.block.as_ref().map_or(0, |(.., block)| block.memory())
    }

    fn result_memory(events: &Vec<Event>) -> usize {
        events.iter().map(Event::memory).sum()
    }
}

impl Event {
    fn memory(&self) -> usize {
        let text = |case: &TestCase| case.test.name.len() + case.class.len() + case.failure.len();
        match self {
            Event::Tests(cases) => size_of_val(&cases[..]) + cases.iter().map(text).sum::<usize>(),
            Event::Block { found, .. } => match &**found {
                Found::Hits(hits, clues) => hits.memory() + clues.bad.len() * 2 * clue::MAX_LEN,
                Found::Counted(targets) => size_of_val(&targets[..]),
            },
            _ => 0,
        }
    }
}

pub(crate) fn origin(log: &Log) -> Origin<'_> {
    Origin {
        path: &log.path,
        relative: log.plain_name(),
        step: log.step.as_deref(),
        url: log.url.as_ref(),
    }
}
