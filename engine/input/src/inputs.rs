//! Turns what the user named into runs and their files.
//!
//! ```text
//! start -> discover runs -> plan: list, read metadata, filter -> download -> entries
//! ```
//!
//! With local inputs alone, each stage runs when the next one asks. Otherwise each keeps a bounded
//! number of requests going on threads of its own.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sigsift_gcs::Client;
use sigsift_model::{Problem, Run};

use crate::ahead::{self, Stream, Task};
use crate::discover::Discovery;
use crate::download::{self, Estimate, Sized};
use crate::file::File;
use crate::link::Link;
use crate::plan::{Context, Found, Item};
use crate::progress::Progress;
use crate::prow::urls::Urls;
use crate::select::Selection;
use crate::start::{Asked, Start};

/// The requests that each stage waits for at once. At 50 ms each, that is about 2,000 a second.
const WIDTH: u64 = 96;
/// For each of those: a socket and a spool in each stage, and two downloads that wait for the scan.
const FILES_A_REQUEST: u64 = 10;

/// Metadata that is fetched ahead is wasted when a limit stops the scan. So a scan has one thread
/// for it to each of these in its limit.
const BYTES_A_PLANNER: u64 = 4 << 20;

/// One step through the inputs.
#[derive(Debug)]
pub enum Entry {
    /// The start of a run.
    Begin(Arc<Run>),
    /// A file of the run that has begun.
    File(File),
    /// The end of the run.
    End,
    /// Something that is no log, and why.
    Skipped(Problem),
    /// Something that could not be listed, fetched or understood. Between a run's start and end, it
    /// makes that run incomplete.
    Problem(Problem),
}

/// Why the inputs cannot be scanned at all.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    /// An input does not exist, or cannot be reached.
    #[error("cannot scan {0}: {1}")]
    Unusable(String, io::Error),
    /// A setting of the client is wrong.
    #[error(transparent)]
    Settings(#[from] sigsift_gcs::Error),
    /// The system refused the threads.
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
}

/// How inputs are read.
pub struct InputOptions {
    /// What to take from them.
    pub selection: Selection,
    /// The bytes after which to stop. What is cached does not count.
    pub max_download: Option<u64>,
    /// Gives the client's settings, if any input is remote. The default reads the environment.
    pub storage: Box<dyn FnOnce() -> Result<sigsift_gcs::Options, sigsift_gcs::Error>>,
}

impl Default for InputOptions {
    fn default() -> InputOptions {
        let storage = Box::new(sigsift_gcs::Options::from_env);
        InputOptions { selection: Selection::default(), max_download: None, storage }
    }
}

/// The entries of all inputs, in the scan's order.
pub struct Inputs {
    entries: Stream<Sized>,
    progress: Arc<Progress>,
    selection: Selection,
    _connection: Connection,
}

/// A look at the inputs that fetches no log.
pub struct DryRun(Planned);

struct Planned {
    items: Stream<Item>,
    progress: Arc<Progress>,
    threads: usize,
    connection: Connection,
}

/// Ends the requests that are under way when it is dropped.
struct Connection(Option<Client>);

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.iter().for_each(Client::cancel);
    }
}

impl Inputs {
    /// Takes files, folders, `-` for standard input, `gs://` and links, and checks that each exists.
    pub fn new(names: &[impl AsRef<Path>]) -> Result<Inputs, InputError> {
        Inputs::with(names, InputOptions::default())
    }

    /// As [`Inputs::new`], with filters and limits.
    pub fn with(names: &[impl AsRef<Path>], options: InputOptions) -> Result<Inputs, InputError> {
        let selection = options.selection.clone();
        let Planned { items, progress, threads, connection } = Planned::new(names, options, false)?;
        let watched = progress.clone();
        let tasks = items.filter_map(move |item| download::fetch(item, &watched));
        let entries = ahead::stream(tasks, threads).map_err(InputError::Threads)?;
        Ok(Inputs { entries, progress, selection, _connection: connection })
    }

    /// What is taken from the inputs, which holds for the members of archives too.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// A view of how far the entries have been taken.
    pub fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }
}

impl Iterator for Inputs {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let (entry, size) = self.entries.next()?;
        match entry {
            Entry::End => self.progress.runs.fetch_add(1, Relaxed),
            _ => self.progress.bytes.fetch_add(size, Relaxed),
        };
        Some(entry)
    }
}

impl DryRun {
    /// Takes what [`Inputs::with`] takes.
    pub fn new(names: &[impl AsRef<Path>], options: InputOptions) -> Result<DryRun, InputError> {
        Planned::new(names, options, true).map(DryRun)
    }

    /// A view of how far it is.
    pub fn progress(&self) -> Arc<Progress> {
        self.0.progress.clone()
    }

    /// Lists the inputs, and reads the metadata of their runs.
    pub fn estimate(self) -> Estimate {
        let Planned { items, progress, connection, .. } = self.0;
        let mut estimate = Estimate::default();
        items.for_each(|item| estimate.add(item, &progress));
        estimate.priced(connection.0.as_ref().map_or(0, Client::pages_listed))
    }
}

impl Planned {
    fn new(
        names: &[impl AsRef<Path>],
        options: InputOptions,
        is_dry: bool,
    ) -> Result<Planned, InputError> {
        let InputOptions { selection, max_download, storage } = options;
        let paths: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        let names: Vec<_> = paths.iter().map(|path| shown(path)).collect();
        let unusable = |at: usize| {
            let name = &names[at];
            move |error| InputError::Unusable(name.clone(), error)
        };
        let parse = |(at, path): (usize, &&Path)| {
            Link::parse(&path.to_string_lossy()).map_err(io::Error::other).map_err(unusable(at))
        };
        let links = paths.iter().enumerate().map(parse).collect::<Result<Vec<_>, _>>()?;
        let client = links.iter().any(Option::is_some).then(storage).transpose()?.map(Client::new);
        let threads = if client.is_some() { width() } else { 0 };
        let (progress, urls) =
            (Arc::new(Progress::new(names.iter().cloned())), Urls::new(links.iter().flatten()));
        let context =
            Context { selection, progress: progress.clone(), urls, width: threads, is_dry };

        // Only a download shows that a file on the web exists, and it then stays open.
        let early = if is_dry { 0 } else { max_download.map_or(threads, |_| 1) };
        let asked = Asked::default();
        let begun = ahead::each(links.into_iter().enumerate().collect(), threads, |(at, link)| {
            let start = match link.zip(client.as_ref()) {
                Some((link, client)) => Start::remote(link, client, at < early),
                None => Start::local(paths[at], &context.selection.outputs),
            };
            start.and_then(|start| start.begin(at, &context, &asked)).map_err(unusable(at))
        });
        let starts = begun.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;

        let context = Arc::new(context);
        let plans = Discovery::new(context.clone(), starts).map(move |found| match &found {
            Found::Run(run) if run.folder.is_remote() => {
                let context = context.clone();
                Task::Slow { places: 1, work: Box::new(move || context.plan(found)) }
            }
            _ => Task::Done(context.plan(found)),
        });
        let connection = Connection(client);
        let planners =
            max_download.map_or(threads, |limit| threads.min((limit / BYTES_A_PLANNER) as usize));
        let mut items: Stream<Item> =
            Box::new(ahead::stream(plans, planners).map_err(InputError::Threads)?.flatten());
        if let Some(limit) = max_download {
            items = download::limit(items, limit, progress.clone(), is_dry);
        }
        Ok(Planned { items, progress, threads, connection })
    }
}

/// An input's name, without what in a link may be a credential.
pub(crate) fn shown(name: &Path) -> String {
    let name = name.to_string_lossy();
    let is_web =
        name.to_ascii_lowercase().split_once("://").is_some_and(|(s, _)| s.contains("http"));
    if is_web { sigsift_gcs::redact(&name) } else { name.into() }
}

/// As many requests as the limit on open files allows, once that is raised.
fn width() -> usize {
    let files = rlimit::increase_nofile_limit(4 * WIDTH * FILES_A_REQUEST).unwrap_or(256);
    (files.saturating_sub(32) / FILES_A_REQUEST).clamp(1, WIDTH) as usize
}
