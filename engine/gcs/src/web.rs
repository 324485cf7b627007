//! Downloading plain files by their URL.

use reqwest::header::{self, HeaderMap, HeaderName};
use reqwest::{StatusCode, Url};

use crate::cache::{Key, Note};
use crate::fetch::Transfer;
use crate::retry::Failure;
use crate::{Client, Download, Error};

impl Client {
    /// The file at an `https` or `http` URL. A cached copy is used if the server confirms it.
    /// No token is ever sent.
    pub fn fetch_url(&self, link: &str) -> Result<Download, Error> {
        let shared = &*self.0;
        let unusable = |cause: String| Error::Url { url: redact(link), cause };
        let mut url = Url::parse(link).map_err(|error| unusable(error.to_string()))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(unusable("it is neither https nor http".into()));
        }
        url.set_fragment(None);
        let key = Key::new(&[url.as_str()]);
        let cached = shared.store.get(&key, None);
        let mut transfer = Transfer::new(shared)?;
        let (mut etag, mut modified) = (None::<String>, None);
        let unchanged = shared.retry(&url, || {
            let mut headers = transfer.headers("identity");
            if headers.contains_key(header::RANGE) {
                set(&mut headers, header::IF_RANGE, &etag);
            } else if let Some((_, Some(note))) = &cached {
                set(&mut headers, header::IF_NONE_MATCH, &note.etag);
                set(&mut headers, header::IF_MODIFIED_SINCE, &note.modified);
            }
            let reply = shared.transport.request(&url, headers, None)?;
            let tag = reply.header(header::ETAG).map(str::to_owned);
            match reply.status() {
                StatusCode::NOT_MODIFIED if cached.is_some() => return Ok(true),
                StatusCode::OK => {}
                StatusCode::PARTIAL_CONTENT if tag == etag => {}
                StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE => {
                    transfer.spool.clear()?;
                    return Err(Failure::Broken("the download could not be resumed".into()));
                }
                status => {
                    let said = format!("{status}; check the link, and that it needs no login");
                    return Err(Error::Rejected { url: redact(link), said }.into());
                }
            }
            (etag, modified) = (tag, reply.header(header::LAST_MODIFIED).map(str::to_owned));
            // Only a strong tag promises that two replies hold the very same bytes.
            let resumable = etag.as_ref().is_some_and(|etag| !etag.starts_with("W/"));
            transfer.receive(reply, resumable, None).map(|()| false)
        })?;
        match cached {
            Some((download, _)) if unchanged => Ok(download),
            _ if etag.is_none() && modified.is_none() => transfer.spool.finish(|_| ()),
            _ => {
                let note = Note { sum: transfer.spool.sum(), etag, modified };
                shared.store.put(&key, transfer.spool, Some(note))
            }
        }
    }
}

fn set(headers: &mut HeaderMap, name: HeaderName, value: &Option<String>) {
    if let Some(value) = value.as_ref().and_then(|value| value.parse().ok()) {
        headers.insert(name, value);
    }
}

/// A link as it may be shown: without the user, password, query and fragment, any of which can
/// be a credential.
///
/// ```
/// let link = "https://me:secret@example.com/build.log?X-Goog-Signature=1f2e";
/// assert_eq!(sigsift_gcs::redact(link), "https://example.com/build.log");
/// ```
pub fn redact(link: &str) -> String {
    if let Ok(url) = Url::parse(link)
        && url.origin().is_tuple()
    {
        return format!("{}{}", url.origin().ascii_serialization(), url.path());
    }
    // A password with a stray `/`, `?` or `#` may be why it does not parse.
    let (scheme, rest) = link.split_at(link.find("://").map_or(0, |at| at + 3));
    let start = rest.rfind('@').map_or(0, |at| at + 1);
    let end = rest.find(['?', '#']).unwrap_or(rest.len());
    format!("{scheme}{}", rest.get(start..end).unwrap_or("..."))
}
