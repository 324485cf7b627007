//! The part of a scan that runs in parallel: reading files and matching blocks.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sigsift_input::{Block, Entry, File, Inputs, Log, Needs, Piece, Selection};
use sigsift_model::{Outcome, Problem, Run, TestCase};
use sigsift_signatures::Signature;
use sigsift_verdict::Origin;
use sigsift_verdict::clue::Clues;

use crate::clues::Sleuth;
use crate::hits::Hits;
use crate::mask::Masker;
use crate::meter::{Meter, Meters};
use crate::scanner::Scanner;
use crate::schedule::{Spawn, Stages};
use crate::search::{Scratches, Target};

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
    Hits(Hits, Vec<Clues>),
    Counted(Vec<Target>),
}

/// An event, or the work that gives one. Jobs and tasks are lists of these: events travel with the
/// next work and small files travel together, so that few pass through the scheduler.
#[allow(clippy::large_enum_variant, reason = "a box would be one more allocation for each file")]
pub(crate) enum Step<Work> {
    Tell(Event),
    Do(Arc<Run>, Work),
}

/// The most steps of a job or task.
const MAX_STEPS: usize = 128;
/// About how many bytes of small logs make a task.
const TASK: usize = 128 << 10;

#[derive(Default)]
pub(crate) struct Local {
    scratches: Scratches,
    masker: Masker,
    sleuth: Sleuth,
}

pub(crate) struct Pipeline<'a> {
    scanner: &'a Scanner,
    selection: Selection,
    pub meters: Meters,
    /// How many files a job takes. Their sizes are not known yet, so it goes by the last job's.
    files_a_job: AtomicUsize,
}

impl Pipeline<'_> {
    pub fn new(scanner: &Scanner, selection: Selection) -> Pipeline<'_> {
        let meters = Meters::new(scanner.options.measure);
        Pipeline { scanner, selection, meters, files_a_job: 1.into() }
    }

    pub fn jobs(&self, inputs: &mut Inputs) -> impl Iterator<Item = Vec<Step<File>>> + Send {
        let mut run = Arc::<Run>::default();
        let mut entries = inputs.fuse();
        std::iter::from_fn(move || {
            let mut room = self.files_a_job.load(Relaxed);
            let mut job = Vec::with_capacity(3 * room + 1);
            while room > 0
                && job.len() < MAX_STEPS
                && let Some(entry) = entries.next()
            {
                job.push(match entry {
                    Entry::Begin(begun) => {
                        run = begun;
                        Step::Tell(Event::Begin(run.clone()))
                    }
                    Entry::File(file) => {
                        room = if file.is_at_rest() { room - 1 } else { 0 };
                        Step::Do(run.clone(), file)
                    }
                    Entry::End => Step::Tell(Event::End),
                    Entry::Skipped(skipped) => Step::Tell(Event::Skipped(skipped)),
                    Entry::Problem(problem) => Step::Tell(Event::Problem(problem)),
                });
            }
            (!job.is_empty()).then_some(job)
        })
    }

    fn search(&self, local: &mut Local, run: &Run, log: &Log, block: Block) -> Event {
        let Scanner { search, options, .. } = self.scanner;
        let applies = |signature: &Signature| applies(signature, run, log);
        let mut find = |bytes: &[u8], meter: &mut Meter| {
            let fits = search.find(&mut local.scratches, bytes, block.own.clone(), applies, meter);
            let targets = fits.fits.iter().map(|fit| search.patterns[fit.pattern as usize].target);
            if options.count_only {
                return Found::Counted(targets.collect());
            }
            let context = self.scanner.context(targets.filter_map(Target::signature));
            let clues = match self.scanner.has_clues && origin(log).is_main_log(run) {
                true => local.sleuth.in_block(
                    search,
                    &fits,
                    run.result == Outcome::Passed,
                    options.mask,
                ),
                false => Vec::new(),
            };
            let masker = options.mask.then_some(&mut local.masker);
            let mut hits = Hits::copy(search, fits, context, options.verdicts, masker, meter);
            block.origins.iter().for_each(|origins| hits.trace(origins));
            Found::Hits(hits, clues)
        };
        let found = self.meters.lend(search, |meter| block.read(|bytes| find(bytes, meter)));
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
    type Job = Vec<Step<File>>;
    type Task = Vec<Step<(Arc<Log>, Block)>>;
    type Result = Vec<Event>;
    type Local = Local;

    fn spare_parts(job: &Self::Job) -> usize {
        job.iter().filter(|step| matches!(step, Step::Do(..))).count().saturating_sub(1)
    }

    fn read(&self, job: Self::Job, spawn: Spawn<Self>) -> ControlFlow<()> {
        let (mut task, mut held) = (Vec::with_capacity(job.len() + job.len() / 3 + 1), 0);
        let Scanner { overlap, ref options, .. } = *self.scanner;
        let needs = Needs {
            overlap,
            only_lines: options.count_only,
            in_parallel: options.threads.get() > 1,
        };
        let (mut files, mut bytes) = (0, 0);
        let mut steps = job.into_iter();
        while let Some(step) = steps.next() {
            let (run, file) = match step {
                Step::Do(run, file) => (run, file),
                Step::Tell(event) => {
                    task.push(Step::Tell(event));
                    continue;
                }
            };
            let (mut log, wants) = (None, |member: &Log| self.selection.takes(&run, member));
            files += 1;
            if held > 0 && !file.is_at_rest() {
                held = 0;
                spawn(std::mem::take(&mut task), Vec::new())?;
            }
            file.read(needs, &wants, &mut |piece| {
                let mut is_live = false;
                task.push(match piece {
                    Piece::Block(block) => {
                        (held, bytes) = (held + block.own.len(), bytes + block.own.len());
                        is_live = block.is_live;
                        Step::Do(run.clone(), (log.clone().unwrap_or_default(), block))
                    }
                    Piece::Log(begun) => {
                        Step::Tell(Event::Log(log.insert(Arc::new(begun)).clone()))
                    }
                    Piece::Tests(cases) => Step::Tell(Event::Tests(cases.into())),
                    Piece::Skipped(skipped) => Step::Tell(Event::Skipped(skipped)),
                    Piece::Problem(problem) => Step::Tell(Event::Problem(problem)),
                    Piece::LongLine => Step::Tell(Event::LongLine),
                    Piece::Truncated => Step::Tell(Event::Truncated),
                    Piece::Error(error) => Step::Tell(Event::Unreadable(error)),
                });
                if let Some(Step::Tell(event)) = task.last() {
                    held += event.memory();
                }
                if held < TASK && task.len() < MAX_STEPS && !is_live {
                    return ControlFlow::Continue(());
                }
                held = 0;
                // The files are not small after all, so other threads had better have the rest.
                let rest = if bytes > 2 * TASK { one_by_one(&mut steps) } else { Vec::new() };
                spawn(std::mem::take(&mut task), rest)
            })?;
        }
        let fitting = files * TASK / bytes.max(1);
        self.files_a_job.store(fitting.min(2 * files).clamp(1, MAX_STEPS / 5), Relaxed);
        if task.is_empty() { ControlFlow::Continue(()) } else { spawn(task, Vec::new()) }
    }

    fn run(&self, local: &mut Local, task: Self::Task) -> Vec<Event> {
        let take = |step: Step<(Arc<Log>, Block)>| match step {
            Step::Do(run, (log, block)) => self.search(local, &run, &log, block),
            Step::Tell(Event::Tests(mut cases)) if self.scanner.options.mask => {
                local.masker.mask_names(Arc::make_mut(&mut cases));
                Event::Tests(cases)
            }
            Step::Tell(event) => event,
        };
        task.into_iter().map(take).collect()
    }

    fn task_memory(task: &Self::Task) -> usize {
        let memory = |step: &Step<(_, Block)>| match step {
            Step::Tell(event) => event.memory(),
            Step::Do(_, (_, block)) => block.memory(),
        };
        size_of_val(&task[..]) + task.iter().map(memory).sum::<usize>()
    }

    fn result_memory(events: &Vec<Event>) -> usize {
        size_of_val(&events[..]) + events.iter().map(Event::memory).sum::<usize>()
    }
}

/// Takes the rest of `steps` as jobs of one file each, if any file is left.
fn one_by_one(steps: &mut std::vec::IntoIter<Step<File>>) -> Vec<Vec<Step<File>>> {
    let mut jobs = Vec::<Vec<_>>::new();
    while let Some(file) = steps.as_slice().iter().position(|step| matches!(step, Step::Do(..))) {
        jobs.push(steps.take(file + 1).collect());
    }
    jobs.last_mut().into_iter().for_each(|last| last.extend(&mut *steps));
    jobs
}

impl Event {
    fn memory(&self) -> usize {
        let text = |case: &TestCase| case.test.name.len() + case.class.len() + case.failure.len();
        match self {
            // An archive's member can have a name of megabytes.
            Event::Log(log) => log.path.len() + log.relative.len(),
            Event::Skipped(it) | Event::Problem(it) => it.path.as_ref().map_or(0, String::len),
            Event::Tests(cases) => size_of_val(&cases[..]) + cases.iter().map(text).sum::<usize>(),
            Event::Block { found, .. } => match &**found {
                Found::Hits(hits, clues) => {
                    hits.memory() + clues.iter().map(Clues::memory).sum::<usize>()
                }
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
