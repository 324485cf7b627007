//! Single HTTP requests, made to block: paced, timed, and open to cancelling.
//!
//! reqwest's own blocking client cannot be woken from a silent connection, so this drives the
//! async one. One thread serves the sockets, and each caller waits for its own reply.

use std::future::{Future, poll_fn};
use std::net::IpAddr;
use std::pin::pin;
use std::sync::OnceLock;
use std::task::Poll;
use std::thread;
use std::time::{Duration, Instant};

use reqwest::header::{self, HeaderMap, HeaderName};
use reqwest::{Response, StatusCode, Url, redirect};
use tokio::runtime::{self, Handle};
use tokio::sync::{Semaphore, oneshot};
use tokio::time;

use crate::error::root_cause;
use crate::pace::Pace;
use crate::retry::Failure;
use crate::{Error, Options, redact};

const MAX_REDIRECTS: usize = 10;

/// How a server is reached.
#[derive(Clone, Copy)]
enum Route {
    /// Through any proxy that the environment names.
    Remote,
    /// Directly, as a proxy would take a loopback address for its own.
    Local,
    /// Directly and without TLS, so on a machine that need have no certificates.
    LocalPlain,
}

pub(crate) struct Transport {
    idle_timeout: Duration,
    pace: Pace,
    /// Has no permits, so closing it is all that wakes those who wait for one.
    cancelled: Semaphore,
    /// The thread ends when the sender is dropped.
    runtime: OnceLock<Result<(Handle, oneshot::Sender<()>), Error>>,
    /// One for each [`Route`].
    clients: [OnceLock<Result<reqwest::Client, Error>>; 3],
}

impl Transport {
    pub fn new(options: &Options) -> Transport {
        Transport {
            idle_timeout: options.idle_timeout,
            pace: Pace::new(options, Instant::now()),
            cancelled: Semaphore::new(0),
            runtime: OnceLock::new(),
            clients: Default::default(),
        }
    }

    pub fn cancel(&self) {
        self.cancelled.close();
    }

    /// Blocks until `work` is done, or gives `None` at the limit.
    pub fn wait<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = T>,
    ) -> Result<Option<T>, Error> {
        let (runtime, _) = self.runtime.get_or_init(start).as_ref().map_err(Error::clone)?;
        runtime.block_on(async {
            let mut cancelled = pin!(self.cancelled.acquire());
            let mut work = pin!(time::timeout(limit, work));
            poll_fn(|context| match cancelled.as_mut().poll(context) {
                Poll::Ready(_) => Poll::Ready(Err(Error::Cancelled)),
                Poll::Pending => work.as_mut().poll(context).map(|done| Ok(done.ok())),
            })
            .await
        })
    }

    pub fn sleep(&self, time: Duration) -> Result<(), Error> {
        self.wait(time, std::future::pending::<()>()).map(drop)
    }

    /// Sends a GET and follows redirects, or with a body a POST, which follows none. Statuses that
    /// are worth a retry become failures.
    pub fn request(
        &self,
        url: &Url,
        mut headers: HeaderMap,
        body: Option<&[u8]>,
    ) -> Result<Reply<'_>, Failure> {
        let mut at = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.send(&at, &headers, body)?;
            let status = reply.status();
            if status.is_server_error() || matches!(status.as_u16(), 408 | 429) {
                let seconds = reply.header(header::RETRY_AFTER).and_then(|text| text.parse().ok());
                let pause = Duration::from_secs(seconds.unwrap_or(0));
                // Reading to the end keeps the connection for the next request.
                drop(reply.body(1 << 16));
                return Err(Failure::Busy { cause: status.to_string(), pause });
            }
            let location = reply
                .header(header::LOCATION)
                .filter(|_| status.is_redirection() && body.is_none());
            let Some(location) = location else { return Ok(reply) };
            let next = at.join(location).ok();
            at = next
                .filter(|next| next.scheme() == "https" || next.scheme() == at.scheme())
                .ok_or_else(|| bad_link(url, "it redirects to an insecure or invalid address"))?;
            if at.origin() != url.origin() {
                headers.remove(header::AUTHORIZATION);
            }
        }
        Err(bad_link(url, &format!("it redirects more than {MAX_REDIRECTS} times")).into())
    }

    fn send(
        &self,
        url: &Url,
        headers: &HeaderMap,
        body: Option<&[u8]>,
    ) -> Result<Reply<'_>, Failure> {
        let request = match body {
            Some(body) => self.http(url)?.post(url.clone()).body(body.to_vec()),
            None => self.http(url)?.get(url.clone()),
        };
        let request = request.headers(headers.clone());
        let wait = self.pace.take_turn(Instant::now());
        if !wait.is_zero() {
            self.sleep(wait)?;
        }
        match self.wait(self.idle_timeout, async { request.send().await })? {
            Some(Ok(response)) => Ok(Reply { transport: self, response }),
            Some(Err(error)) if error.is_connect() => Err(Failure::NoContact(cause(error))),
            Some(Err(error)) => Err(Failure::Broken(cause(error))),
            None => Err(Failure::NoContact(self.silence())),
        }
    }

    fn silence(&self) -> String {
        format!("no answer for {:?}", self.idle_timeout)
    }

    fn http(&self, url: &Url) -> Result<&reqwest::Client, Error> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let route = match (local, url.scheme()) {
            (false, _) => Route::Remote,
            (true, "http") => Route::LocalPlain,
            (true, _) => Route::Local,
        };
        let build = || {
            let builder = reqwest::Client::builder()
                .user_agent(concat!("sigsift/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(self.idle_timeout / 4)
                .redirect(redirect::Policy::none())
                .no_gzip();
            // This fails if the program has chosen a provider already, which serves as well.
            #[allow(deprecated, reason = "the alternative, aws-lc, is a large C library to build")]
            drop(rustls::crypto::ring::default_provider().install_default());
            let builder = match route {
                Route::Remote => builder,
                Route::Local => builder.no_proxy(),
                Route::LocalPlain => builder.no_proxy().tls_certs_only([]),
            };
            builder.build().map_err(|error| Error::Setup(cause(error)))
        };
        self.clients[route as usize].get_or_init(build).as_ref().map_err(Error::clone)
    }
}

fn start() -> Result<(Handle, oneshot::Sender<()>), Error> {
    let failed = |error: std::io::Error| Error::Setup(error.to_string());
    let runtime = runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let (handle, (alive, dropped)) = (runtime.handle().clone(), oneshot::channel());
    let thread = thread::Builder::new().name("network".into());
    thread.spawn(move || runtime.block_on(dropped)).map_err(failed)?;
    Ok((handle, alive))
}

fn cause(error: reqwest::Error) -> String {
    root_cause(&error.without_url())
}

fn bad_link(url: &Url, cause: &str) -> Error {
    Error::Url { url: redact(url.as_str()), cause: cause.to_owned() }
}

/// A reply whose body has yet to be read.
pub(crate) struct Reply<'a> {
    transport: &'a Transport,
    response: Response,
}

impl Reply<'_> {
    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub fn header(&self, name: HeaderName) -> Option<&str> {
        self.response.headers().get(name)?.to_str().ok()
    }

    /// The next piece of the body, or `None` at its proper end.
    pub fn chunk(&mut self) -> Result<Option<impl AsRef<[u8]> + use<>>, Failure> {
        let chunk = self.transport.wait(self.transport.idle_timeout, self.response.chunk())?;
        let chunk = chunk.ok_or_else(|| Failure::Broken(self.transport.silence()))?;
        chunk.map_err(|error| Failure::Broken(cause(error)))
    }

    /// The whole body, or `None` if it is longer than the limit.
    pub fn body(mut self, limit: usize) -> Result<Option<Vec<u8>>, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk()? {
            body.extend_from_slice(chunk.as_ref());
            if body.len() > limit {
                return Ok(None);
            }
        }
        Ok(Some(body))
    }
}
