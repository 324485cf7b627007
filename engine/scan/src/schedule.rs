//! Runs jobs in parallel, and delivers their results in order under a budget of memory.
//!
//! A *job* (reading a file) yields any number of *tasks* (matching a block), and each task gives
//! one result. All threads are alike. One takes a task if any waits, else the next job, and the
//! one that completes the oldest result delivers it. So a large file spreads over all threads,
//! small files go by the handful to a thread, a block is mostly matched by the thread that has it
//! in its cache, and a single thread never switches.
//!
//! A job that proves larger than it looked can *hand on* its last parts as jobs of their own.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// The memory that waiting tasks and results may hold, and as much again for the oldest job, which
/// must never wait for the others.
const BUDGET: usize = 32 << 20;
/// What a job, task or result counts for at the least.
const OVERHEAD: usize = 1 << 10;

/// The steps that threads take in parallel.
pub(crate) trait Stages: Sync {
    type Job: Send;
    type Task: Send;
    type Result: Send;
    /// What a thread keeps between tasks.
    type Local: Default;

    /// The most jobs that `job` may hand on.
    fn spare_parts(job: &Self::Job) -> usize;
    fn read(&self, job: Self::Job, spawn: Spawn<Self>) -> ControlFlow<()>;
    fn run(&self, local: &mut Self::Local, task: Self::Task) -> Self::Result;
    fn task_memory(task: &Self::Task) -> usize;
    fn result_memory(result: &Self::Result) -> usize;
}

/// Takes a job's next task, and the jobs that it hands on, whose results follow all of its own.
pub(crate) type Spawn<'a, S> =
    &'a mut dyn FnMut(<S as Stages>::Task, Vec<<S as Stages>::Job>) -> ControlFlow<()>;

/// Runs all jobs on `threads` threads, unless `deliver` breaks first.
pub(crate) fn run<S: Stages>(
    stages: &S,
    threads: usize,
    jobs: &mut (dyn Iterator<Item = S::Job> + Send),
    deliver: Deliver<S>,
) -> Result<(), rayon::ThreadPoolBuildError> {
    let state = State {
        source: Some(jobs),
        exhausted: false,
        deliver: Some(deliver),
        jobs: VecDeque::new(),
        first_job: 0,
        handed_on: BTreeMap::new(),
        readers: 0,
        tasks: VecDeque::new(),
        memory: 0,
        sleepers: 0,
        stopped: false,
    };
    let scheduler =
        Scheduler { stages, threads, state: Mutex::new(state), changed: Condvar::new() };
    if threads == 1 {
        scheduler.work();
    } else {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads - 1).build()?;
        pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| scheduler.work());
            scheduler.work();
        });
    }
    Ok(())
}

type Deliver<'a, S> = &'a mut (dyn FnMut(<S as Stages>::Result) -> ControlFlow<()> + Send);
type Guard<'g, 'a, S> = MutexGuard<'g, State<'a, S>>;

struct Scheduler<'a, S: Stages> {
    stages: &'a S,
    threads: usize,
    state: Mutex<State<'a, S>>,
    changed: Condvar,
}

struct State<'a, S: Stages> {
    /// Absent while a thread uses it, as is `deliver`: neither runs under the lock.
    source: Option<&'a mut (dyn Iterator<Item = S::Job> + Send)>,
    exhausted: bool,
    deliver: Option<Deliver<'a, S>>,
    /// The jobs that are not all delivered, oldest first.
    jobs: VecDeque<Job<S::Result>>,
    first_job: usize,
    /// These wait for a thread, by their numbers.
    handed_on: BTreeMap<usize, S::Job>,
    readers: usize,
    tasks: VecDeque<(Ticket, S::Task)>,
    memory: usize,
    sleepers: usize,
    stopped: bool,
}

struct Job<R> {
    /// A place for the result of each task that is not delivered.
    results: VecDeque<Option<R>>,
    first_result: usize,
    memory: usize,
    is_read: bool,
}

/// Where a task's result belongs, and what the task was charged.
struct Ticket {
    job: usize,
    result: usize,
    memory: usize,
}

impl<S: Stages> State<'_, S> {
    fn job(&mut self, number: usize) -> &mut Job<S::Result> {
        &mut self.jobs[number - self.first_job]
    }

    fn charge(&mut self, job: usize, more: usize, less: usize) {
        self.memory = self.memory + more - less;
        self.job(job).memory = self.job(job).memory + more - less;
    }

    fn has_room_for(&mut self, job: usize) -> bool {
        self.memory < BUDGET || (job == self.first_job && self.job(job).memory < BUDGET)
    }

    fn next_result(&mut self) -> Option<S::Result> {
        while self.jobs.pop_front_if(|job| job.is_read && job.results.is_empty()).is_some() {
            self.first_job += 1;
            self.memory -= OVERHEAD;
        }
        let job = self.jobs.front_mut()?;
        let result = job.results.pop_front_if(|result| result.is_some())??;
        job.first_result += 1;
        self.charge(self.first_job, 0, OVERHEAD + S::result_memory(&result));
        Some(result)
    }
}

impl<'a, S: Stages> Scheduler<'a, S> {
    fn work(&self) {
        let _stop = StopOnPanic(self);
        let mut local = S::Local::default();
        let mut state = self.lock();
        while !(state.stopped || state.exhausted && state.jobs.is_empty()) {
            state = if !state.tasks.is_empty() {
                self.run_task(state, &mut local)
            } else if let Some((number, job)) = state.handed_on.pop_first() {
                // Even without room, as it may be the oldest.
                self.read_job(state, job, number..number + 1, &mut local)
            } else if state.source.is_some() && state.memory < BUDGET {
                self.next_job(state, &mut local)
            } else {
                self.sleep(state)
            };
        }
        self.wake(&state);
    }

    fn next_job<'g>(
        &'g self,
        mut state: Guard<'g, 'a, S>,
        local: &mut S::Local,
    ) -> Guard<'g, 'a, S> {
        let source = state.source.take().expect("the caller checked");
        drop(state);
        let job = source.next();
        state = self.lock();
        let Some(job) = job else {
            state.exhausted = true;
            return state;
        };
        state.source = Some(source);
        let number = state.first_job + state.jobs.len();
        let numbers = number..number + 1 + S::spare_parts(&job);
        let place =
            |_| Job { results: VecDeque::new(), first_result: 0, memory: 0, is_read: false };
        state.jobs.extend(numbers.clone().map(place));
        state.memory += OVERHEAD * numbers.len();
        self.read_job(state, job, numbers, local)
    }

    /// The first of `numbers` is the job's own, and the others are kept for those that it hands on.
    fn read_job<'g>(
        &'g self,
        mut state: Guard<'g, 'a, S>,
        job: S::Job,
        numbers: Range<usize>,
        local: &mut S::Local,
    ) -> Guard<'g, 'a, S> {
        let (number, mut spare) = (numbers.start, numbers.skip(1));
        state.readers += 1;
        self.wake(&state);
        drop(state);

        // It breaks only when all is stopped.
        let _ = self.stages.read(job, &mut |task, jobs| {
            for job in jobs {
                self.lock().handed_on.insert(spare.next().expect("it had so many parts"), job);
            }
            self.spawn(number, task, local)
        });
        state = self.lock();
        state.readers -= 1;
        spare.chain([number]).for_each(|number| state.job(number).is_read = true);
        self.deliver(state)
    }

    fn spawn(&self, job: usize, task: S::Task, local: &mut S::Local) -> ControlFlow<()> {
        let memory = OVERHEAD + S::task_memory(&task);
        let mut state = self.lock();
        let result = state.job(job).first_result + state.job(job).results.len();
        state.job(job).results.push_back(None);
        state.charge(job, memory, 0);
        state.tasks.push_back((Ticket { job, result, memory }, task));
        self.wake(&state);
        // While every thread has a file of its own, a task would only go cold in the queue.
        let spare = 2 * (self.threads - state.readers);
        while !state.stopped {
            let has_room = state.has_room_for(job);
            state = match state.tasks.len() {
                waiting if waiting <= spare && has_room => return Continue(()),
                0 => self.sleep(state),
                _ => self.run_task(state, local),
            };
        }
        Break(())
    }

    fn run_task<'g>(
        &'g self,
        mut state: Guard<'g, 'a, S>,
        local: &mut S::Local,
    ) -> Guard<'g, 'a, S> {
        let (ticket, task) = state.tasks.pop_front().expect("the caller checked");
        drop(state);
        let result = self.stages.run(local, task);
        state = self.lock();
        state.charge(ticket.job, OVERHEAD + S::result_memory(&result), ticket.memory);
        let job = state.job(ticket.job);
        job.results[ticket.result - job.first_result] = Some(result);
        self.deliver(state)
    }

    /// Delivers what is ready, unless another thread is at it and will see it.
    fn deliver<'g>(&'g self, mut state: Guard<'g, 'a, S>) -> Guard<'g, 'a, S> {
        let Some(deliver) = state.deliver.take() else { return state };
        while !state.stopped
            && let Some(result) = state.next_result()
        {
            self.wake(&state);
            drop(state);
            let stop = deliver(result).is_break();
            state = self.lock();
            state.stopped |= stop;
        }
        state.deliver = Some(deliver);
        self.wake(&state);
        state
    }

    fn lock(&self) -> Guard<'_, 'a, S> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sleep<'g>(&self, mut state: Guard<'g, 'a, S>) -> Guard<'g, 'a, S> {
        state.sleepers += 1;
        state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.sleepers -= 1;
        state
    }

    /// Waking nobody would still be a system call.
    fn wake(&self, state: &State<S>) {
        if state.sleepers > 0 {
            self.changed.notify_all();
        }
    }
}

/// Without this, the other threads would wait forever for the results of one that panicked.
struct StopOnPanic<'s, 'a, S: Stages>(&'s Scheduler<'a, S>);

impl<S: Stages> Drop for StopOnPanic<'_, '_, S> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.lock().stopped = true;
            self.0.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    /// Number `n` has `n % 40` tasks, each with a result of a fifth of the budget. A job has several
    /// numbers, and hands on the rest at a third task.
    #[derive(Default)]
    struct Counting {
        spawned: AtomicUsize,
    }

    impl Stages for Counting {
        type Job = Range<usize>;
        type Task = (usize, usize);
        type Result = (usize, usize);
        type Local = ();

        fn spare_parts(job: &Range<usize>) -> usize {
            job.len() - 1
        }

        fn read(&self, mut job: Range<usize>, spawn: Spawn<Self>) -> ControlFlow<()> {
            while let Some(number) = job.next() {
                for task in 0..number % 40 {
                    self.spawned.fetch_add(1, SeqCst);
                    let rest = job.by_ref().take(if task == 2 { usize::MAX } else { 0 });
                    spawn((number, task), rest.map(|number| number..number + 1).collect())?;
                }
            }
            Continue(())
        }

        fn run(&self, (): &mut (), task: Self::Task) -> Self::Result {
            assert!(task.0 != 1001, "a task failed");
            std::thread::yield_now();
            task
        }

        fn task_memory(_: &Self::Task) -> usize {
            BUDGET / 5
        }

        fn result_memory(_: &Self::Result) -> usize {
            BUDGET / 5
        }
    }

    fn jobs(numbers: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        numbers.step_by(5).map(|first| first..first + 5)
    }

    #[test]
    fn results_keep_their_order_and_the_budget_on_any_number_of_threads() {
        let expected: Vec<_> = (0..200).flat_map(|j| (0..j % 40).map(move |t| (j, t))).collect();
        for threads in [1, 2, 3, 16] {
            let (stages, mut results) = (Counting::default(), Vec::new());
            let mut deliver = |result| {
                results.push(result);
                assert!(stages.spawned.load(SeqCst) - results.len() <= 10 + 2 * threads);
                Continue(())
            };
            run(&stages, threads, &mut jobs(0..200), &mut deliver).unwrap();
            assert_eq!(results, expected);
        }
    }

    #[test]
    fn breaking_ends_an_endless_source() {
        let mut delivered = 0;
        let mut deliver = |_| {
            delivered += 1;
            if delivered == 100 { Break(()) } else { Continue(()) }
        };
        run(&Counting::default(), 4, &mut jobs(2000..usize::MAX), &mut deliver).unwrap();
        assert_eq!(delivered, 100);
    }

    #[test]
    #[should_panic(expected = "a task failed")]
    fn panic_in_one_thread_ends_the_others() {
        let _ = run(&Counting::default(), 4, &mut jobs(990..usize::MAX), &mut |_| Continue(()));
    }
}
