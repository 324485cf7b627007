//! Gathers the results of one scan, and stores them as parts.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use sigsift_input::Shard;
use sigsift_model::{Outcome, Problem, Run, RunResult};

use crate::event::{Content, Kind};
use crate::part::{self, Record};
use crate::resume::is_quiet;
use crate::store::shard_name;
use crate::window::now;
use crate::{Error, Request, Resume, SetId, Store, VERSION};

/// A part is stored once it holds this much, before compression.
const PART_SIZE: usize = 2 << 20;
const MAX_RECORD: usize = part::MAX_SIZE - PART_SIZE;

/// It is also stored after a twentieth of the time that the scan has taken, within these bounds. So
/// a kill loses little, and a long scan does not leave millions of files.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(15);

/// Stores the results of one scan. After one failure, every call fails.
#[derive(Debug)]
pub struct Writer {
    store: Store,
    set: SetId,
    shard: Shard,
    request: Request,
    resume: Arc<Resume>,
    /// Keeps this scan's names apart from all others, and in order of time.
    name: String,
    batch: Mutex<Batch>,
    /// Held while a part is written, so a flush also waits for the one before it.
    written: Mutex<Written>,
    /// One for each result that was too large to store.
    refused: Mutex<Vec<Problem>>,
}

#[derive(Debug, Default)]
struct Batch {
    lines: Vec<u8>,
    /// The second in which each run started.
    starts: Vec<Option<i64>>,
    /// How many of them were scanned now.
    runs: u64,
    failure: Option<Error>,
}

#[derive(Debug, Default)]
struct Written {
    paths: Vec<String>,
    runs: u64,
}

impl Writer {
    /// Records that a scan has begun, which also shows that `store` can be written to.
    pub fn begin(
        store: Store,
        set: SetId,
        shard: Shard,
        request: Request,
        resume: Arc<Resume>,
    ) -> Result<Arc<Writer>, Error> {
        store.claim()?;
        Content::new(request.clone()).store(&store, &set, shard, Kind::Begun)?;
        let name = format!("{}-{:08x}", now().as_microsecond(), fastrand::u32(..));
        let (batch, written, refused) = Default::default();
        let writer =
            Arc::new(Writer { store, set, shard, request, resume, name, batch, written, refused });
        let weak = Arc::downgrade(&writer);
        let timer =
            thread::Builder::new().name("results".into()).spawn(move || keep_flushing(&weak));
        timer.map_err(|error| writer.refusal(format!("cannot start a thread: {error}")))?;
        Ok(writer)
    }

    /// Takes the result of a run that the [`Resume`] was asked about.
    pub fn put(&self, run: &RunResult) -> Result<(), Error> {
        let id = &run.run.id;
        let visit = self.resume.take_visit(id);
        let (visit, scanned) = visit.ok_or_else(|| self.refusal(format!("{id} was not listed")))?;
        let ended = matches!(run.run.result, Outcome::Passed | Outcome::Failed | Outcome::Aborted);
        let record = Record {
            version: VERSION,
            set_id: self.set.to_string(),
            settled: ended && is_quiet(&visit, scanned),
            run_key: visit.key.unwrap_or_else(|| format!("{id} at {scanned}")),
            relative: visit.relative,
            scanned,
            stamp: visit.stamp,
            whole: visit.is_whole,
            ended,
            complete: run.complete,
            gone: false,
            run,
        };
        self.append(&record, &run.run, true)
    }

    fn append(&self, record: &impl Serialize, run: &Run, is_new: bool) -> Result<(), Error> {
        let line = serde_json::to_vec(record).expect("its keys are strings");
        if line.len() >= MAX_RECORD {
            // To stop here would stop every resumed scan at the same run.
            let limit = MAX_RECORD >> 20;
            let message = format!("its result passes the limit of {limit} MiB, and is not stored");
            lock(&self.refused).push(Problem::with_file(&run.id, message));
            return Ok(());
        }
        let mut batch = lock(&self.batch);
        batch.failure.clone().map_or(Ok(()), Err)?;
        batch.lines.extend(line);
        batch.lines.push(b'\n');
        batch.starts.push(run.started.map(|time| time.as_second()).filter(|&time| time >= 0));
        batch.runs += u64::from(is_new);
        let is_full = batch.lines.len() >= PART_SIZE;
        drop(batch);
        if is_full { self.flush() } else { Ok(()) }
    }

    /// Makes every result that it was given durable.
    pub fn flush(&self) -> Result<(), Error> {
        let mut written = lock(&self.written);
        let mut batch = lock(&self.batch);
        batch.failure.clone().map_or(Ok(()), Err)?;
        let Batch { lines, starts, runs, .. } = mem::take(&mut *batch);
        drop(batch);
        let (Some(first), Some(last)) = (starts.iter().min(), starts.iter().max()) else {
            return Ok(());
        };
        let name = part::name(&self.name, written.paths.len(), first.zip(*last));
        let path = format!("runs/{}/{}/{name}", self.set, shard_name(self.shard));
        let added = self.store.place.add(&path, &part::encode(&lines));
        added.inspect_err(|error| lock(&self.batch).failure = Some(error.clone()))?;
        written.paths.push(path);
        written.runs += runs;
        Ok(())
    }

    /// How many results are durable.
    pub fn stored(&self) -> u64 {
        lock(&self.written).runs
    }

    /// Records that the scan has ended, with the `problems` that belong to no run. Returns its own
    /// problems: the results that it could not take.
    pub fn finish(&self, problems: Vec<Problem>) -> Result<Vec<Problem>, Error> {
        let append = |record: Record| self.append(&record, &record.run.run, false);
        self.resume.settled(append)?;
        self.resume.gone(&self.request, append)?;
        self.flush()?;
        let refused = lock(&self.refused).clone();
        let mut end = Content::new(self.request.clone());
        end.problems = [problems, refused.clone()].concat();
        end.parts.extend(self.resume.parts().into_iter().map(String::from));
        end.parts.extend_from_slice(&lock(&self.written).paths);
        let kind = if end.problems.is_empty() { Kind::Ended } else { Kind::Troubled };
        end.store(&self.store, &self.set, self.shard, kind).map(|()| refused)
    }

    fn refusal(&self, cause: String) -> Error {
        Error::Write { path: self.store.name(), cause }
    }
}

/// A scan can be busy with one large run for long, so it cannot watch the clock itself.
fn keep_flushing(writer: &Weak<Writer>) {
    let start = Instant::now();
    loop {
        thread::sleep((start.elapsed() / 20).clamp(SHORTEST_WAIT, LONGEST_WAIT));
        // A failure is kept for the scan's next call.
        if writer.upgrade().is_none_or(|writer| writer.flush().is_err()) {
            return;
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
