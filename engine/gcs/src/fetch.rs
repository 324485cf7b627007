//! Downloading objects: pinned to a generation, resumed, and verified.

use std::fs::File;

use reqwest::StatusCode;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};

use crate::cache::{Key, Note, Spool, Sum};
use crate::client::Shared;
use crate::retry::Failure;
use crate::transport::Reply;
use crate::{Client, Error, Object};

const TRANSFORMATIONS: HeaderName =
    HeaderName::from_static("x-guploader-response-body-transformations");
const STORED_ENCODING: HeaderName = HeaderName::from_static("x-goog-stored-content-encoding");

/// The whole of an object or a file, on the local disk.
#[derive(Debug)]
pub struct Download {
    /// At position 0. It stays readable when the cache drops it.
    pub file: File,
    /// The length of the file.
    pub size: u64,
    /// Whether the cache supplied it.
    pub cached: bool,
}

impl Client {
    /// An object's bytes as stored, so compressed if it is, unless the service insists on
    /// inflating them. If the cache has them, no request is made.
    pub fn fetch(&self, bucket: &str, object: &Object) -> Result<Download, Error> {
        let (shared, key) = (&*self.0, self.key(bucket, object));
        let listed = object.crc32c.map(|crc32c| Sum { size: object.size, crc32c });
        if let Some((download, _)) = shared.store.get(&key, listed) {
            return Ok(download);
        }
        let query = [("alt", "media"), ("generation", &object.generation.to_string())];
        let url = shared.url(bucket, Some(&object.name), &query)?;
        let mut transfer = Transfer::new(shared)?;
        shared.retry(&url, || {
            let reply = shared.call(bucket, &url, transfer.headers("gzip"), None)?;
            let inflated = is_inflated(&reply);
            transfer.receive(reply, !inflated, (!inflated).then_some(object.size))?;
            let sum = transfer.spool.sum();
            if inflated || listed.map_or(sum.size == object.size, |listed| listed == sum) {
                return Ok(());
            }
            transfer.spool.clear()?;
            Err(Failure::Corrupt)
        })?;
        let sum = transfer.spool.sum();
        let note = (listed != Some(sum)).then_some(Note { sum, etag: None, modified: None });
        shared.store.put(&key, transfer.spool, note)
    }

    /// Whether the cache seems to hold an object. Only [`Client::fetch`] checks its content.
    pub fn is_cached(&self, bucket: &str, object: &Object) -> bool {
        self.0.store.has(&self.key(bucket, object), object.size)
    }

    fn key(&self, bucket: &str, object: &Object) -> Key {
        Key::new(&[self.0.endpoint(), bucket, &object.name, &object.generation.to_string()])
    }
}

/// Whether the service, or a proxy, undid the stored compression. The listed size and checksum
/// then do not apply, and neither do ranges.
fn is_inflated(reply: &Reply<'_>) -> bool {
    let says = |name, word| reply.header(name).is_some_and(|value| value.contains(word));
    says(TRANSFORMATIONS, "gunzipped")
        || (reply.status() == StatusCode::OK
            && says(STORED_ENCODING, "gzip")
            && !says(header::CONTENT_ENCODING, "gzip"))
}

/// A download that may take several replies.
pub(crate) struct Transfer<'a> {
    shared: &'a Shared,
    pub spool: Spool,
    /// The most that the spool has held when a reply broke off.
    furthest: u64,
}

impl<'a> Transfer<'a> {
    pub fn new(shared: &'a Shared) -> Result<Transfer<'a>, Error> {
        Ok(Transfer { shared, spool: shared.store.spool()?, furthest: 0 })
    }

    /// Asks for what is still missing.
    pub fn headers(&self, encoding: &'static str) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static(encoding));
        if let held @ 1.. = self.spool.sum().size {
            let range = format!("bytes={held}-").try_into().expect("digits are valid in a header");
            headers.insert(header::RANGE, range);
        }
        headers
    }

    /// Spools a reply, and succeeds if that completes the content, whose `size` may be known.
    /// What arrives of a broken reply is kept if it is `resumable`.
    pub fn receive(
        &mut self,
        mut reply: Reply<'_>,
        resumable: bool,
        mut size: Option<u64>,
    ) -> Result<(), Failure> {
        if reply.status() == StatusCode::PARTIAL_CONTENT {
            let range = reply.header(header::CONTENT_RANGE).and_then(start_and_total);
            let range = range.filter(|(start, _)| resumable && *start == self.spool.sum().size);
            let Some((_, total)) = range else {
                self.spool.clear()?;
                return Err(Failure::Broken("a reply held the wrong range".into()));
            };
            size = size.or(Some(total));
        } else {
            self.spool.clear()?;
        }
        let ended = self.copy(&mut reply, size.unwrap_or(u64::MAX));
        let held = self.spool.sum().size;
        let cause = match ended {
            // With every byte here, there is no range left to ask for.
            Ok(()) | Err(Failure::Broken(_)) if size == Some(held) => return Ok(()),
            Ok(()) if size.is_none() => return Ok(()),
            Ok(()) => "a reply ended early".to_owned(),
            Err(Failure::Broken(cause)) => cause,
            Err(failure) => return Err(failure),
        };
        if !resumable {
            self.spool.clear()?;
        } else if held > self.furthest {
            self.furthest = held;
            return Err(Failure::Advanced);
        }
        Err(Failure::Broken(cause))
    }

    fn copy(&mut self, reply: &mut Reply<'_>, limit: u64) -> Result<(), Failure> {
        while let Some(chunk) = reply.chunk()? {
            self.shared.store.append(&mut self.spool, chunk.as_ref())?;
            if self.spool.sum().size > limit {
                self.spool.clear()?;
                return Err(Failure::Corrupt);
            }
        }
        Ok(())
    }
}

/// Reads `bytes 100-199/200`.
fn start_and_total(range: &str) -> Option<(u64, u64)> {
    let (start, rest) = range.strip_prefix("bytes ")?.split_once('-')?;
    Some((start.parse().ok()?, rest.split_once('/')?.1.parse().ok()?))
}
