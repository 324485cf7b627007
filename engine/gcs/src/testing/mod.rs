//! A Cloud Storage server inside the process, for tests and benchmarks.
//!
//! It does what emulators do not: empty pages, paged prefixes, chunked and transcoded replies,
//! latency and faults. It also serves each object as a plain file, at [`Server::link`]. Its
//! functions panic where they cannot do their job.

mod listing;
mod service;
mod wire;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use percent_encoding::utf8_percent_encode;

use crate::Options;

/// A server on 127.0.0.1, which stops when it is dropped.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

/// How the server behaves. See [`Server::set`].
#[derive(Clone, Debug, Default)]
pub struct Behaviour {
    /// Added to every request.
    pub latency: Duration,
    /// The most objects and prefixes on a page, if not 1,000.
    pub page_size: Option<usize>,
    /// Puts an empty page before each page of a listing.
    pub empty_pages: bool,
    /// Lists every object as written at this time, and not at the start of 2025.
    pub updated: Option<jiff::Timestamp>,
    /// Takes no notice of `Range`.
    pub ignore_ranges: bool,
    /// Inflates objects from [`Server::put_gzip`] even for a client that accepts gzip.
    pub always_transcode: bool,
    /// Fails one request in this many, with any [`Fault`]. At 0, none.
    pub fail_one_in: u64,
    /// Decides which requests fail, whatever the order in which they arrive.
    pub seed: u64,
    /// The faults of the next requests, one each.
    pub next_faults: VecDeque<Fault>,
    /// The bearer token without which requests are refused.
    pub token: Option<String>,
    /// Refuses requests that name no project to bill.
    pub requester_pays: bool,
    /// Refuses to add objects.
    pub read_only: bool,
    /// Redirects every request to the same path at this origin.
    pub redirect_to: Option<String>,
}

/// A way for a request to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// This status instead of an answer.
    Status(u16),
    /// The connection is reset before any reply.
    Reset,
    /// Half the body, then silence.
    Stall,
    /// Half the body, then the connection closes.
    Cut,
    /// One wrong byte. Where no checksum could reveal that, the body is cut instead.
    Corrupt,
}

impl Fault {
    /// The faults that [`Behaviour::fail_one_in`] chooses from.
    pub const ALL: [Fault; 6] =
        [Self::Status(429), Self::Status(503), Self::Reset, Self::Stall, Self::Cut, Self::Corrupt];
}

/// What a request was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A page of a listing.
    List,
    /// An object's metadata.
    Stat,
    /// An object's content.
    Read,
    /// An object's content as a plain file, outside the API.
    File,
    /// To add an object.
    Write,
}

/// A request that the server received.
#[derive(Clone, Debug)]
pub struct Request {
    /// What it was for.
    pub kind: Kind,
    /// The bucket.
    pub bucket: String,
    /// The object's name, or the prefix of a listing.
    pub name: String,
    /// The query's parameters, decoded.
    pub query: BTreeMap<String, String>,
    /// The headers, by their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// How it was made to fail.
    pub fault: Option<Fault>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    stopped: AtomicBool,
}

#[derive(Default)]
struct State {
    buckets: HashMap<String, Bucket>,
    generations: u64,
    behaviour: Behaviour,
    requests: Vec<Request>,
    /// How often each target has been asked for.
    attempts: HashMap<String, u64>,
}

type Bucket = BTreeMap<String, Stored>;

struct Stored {
    bytes: Arc<[u8]>,
    /// Present if the object has `Content-Encoding: gzip`.
    inflated: Option<Arc<[u8]>>,
    generation: u64,
    crc32c: u32,
}

impl Server {
    /// Starts a server with no buckets, on a free port.
    pub fn start() -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        socket2::SockRef::from(&listener).listen(1024).expect("a longer queue of connections");
        let address = listener.local_addr().expect("a bound address");
        let server = Server { address, shared: Arc::default() };
        let shared = server.shared.clone();
        thread::spawn(move || {
            let running = |_: &TcpStream| !shared.stopped.load(Ordering::SeqCst);
            for stream in listener.incoming().flatten().take_while(running) {
                let shared = shared.clone();
                thread::spawn(move || wire::serve(&stream, &shared));
            }
        });
        server
    }

    /// The value for `STORAGE_EMULATOR_HOST`.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Options for a client of this server, with no cache and quick retries.
    pub fn options(&self) -> Options {
        Options {
            endpoint: Some(self.endpoint().parse().expect("a valid endpoint")),
            retry_delay: Duration::from_millis(1),
            ..Options::default()
        }
    }

    /// The URL of an object as a plain file.
    pub fn link(&self, bucket: &str, name: &str) -> String {
        let name = utf8_percent_encode(name, crate::api::SEGMENT).to_string().replace("%2F", "/");
        format!("{}/{bucket}/{name}", self.endpoint())
    }

    /// Stores an object under a new generation, and makes its bucket if need be.
    pub fn put(&self, bucket: &str, name: &str, bytes: impl AsRef<[u8]>) {
        self.state().store(bucket, name, bytes.as_ref(), None);
    }

    /// Stores `gzip` with `Content-Encoding: gzip`. It is sent in chunks, or transcoded to `plain`.
    pub fn put_gzip(&self, bucket: &str, name: &str, gzip: &[u8], plain: &[u8]) {
        self.state().store(bucket, name, gzip, Some(plain.into()));
    }

    /// Stores every file below a folder, named by its path from there.
    pub fn put_folder(&self, bucket: &str, folder: impl AsRef<Path>) {
        let mut pending = vec![(folder.as_ref().to_owned(), String::new())];
        while let Some((folder, prefix)) = pending.pop() {
            let entries = fs::read_dir(folder).and_then(Iterator::collect);
            let mut entries: Vec<_> = entries.expect("a readable folder");
            // Generations follow this order, and seeded faults depend on them.
            entries.sort_by_key(fs::DirEntry::file_name);
            for entry in entries {
                let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
                if entry.path().is_dir() {
                    pending.push((entry.path(), name + "/"));
                } else {
                    self.put(bucket, &name, fs::read(entry.path()).expect("a readable file"));
                }
            }
        }
    }

    /// Deletes an object, and leaves its bucket.
    pub fn delete(&self, bucket: &str, name: &str) {
        self.state().buckets.get_mut(bucket).and_then(|b| b.remove(name)).expect("an object");
    }

    /// Changes the behaviour from the next request on.
    pub fn set(&self, change: impl FnOnce(&mut Behaviour)) {
        change(&mut self.state().behaviour);
    }

    /// The requests since the last call, in the order of their arrival.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state().requests)
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.shared.state.lock().unwrap()
    }
}

impl State {
    fn store(
        &mut self,
        bucket: &str,
        name: &str,
        bytes: &[u8],
        inflated: Option<Arc<[u8]>>,
    ) -> &Stored {
        self.generations += 1;
        let (generation, crc32c) = (self.generations, crc32c::crc32c(bytes));
        let bucket = self.buckets.entry(bucket.to_owned()).or_default();
        bucket
            .insert(name.to_owned(), Stored { bytes: bytes.into(), inflated, generation, crc32c });
        &bucket[name]
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that accepts connections.
        drop(TcpStream::connect(self.address));
    }
}
