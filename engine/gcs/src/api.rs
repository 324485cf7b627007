//! Requests to the JSON API, and what its refusals mean.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{self, HeaderMap};
use reqwest::{StatusCode, Url};
use serde::de::DeserializeOwned;

use crate::Error;
use crate::client::Shared;
use crate::retry::Failure;
use crate::transport::Reply;

const GOOGLE: &str = "https://storage.googleapis.com/";

/// A page of 1,000 of the longest names, each byte escaped, takes under half of this.
const LONGEST_JSON: usize = 16 << 20;

pub(crate) const SEGMENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

impl Shared {
    pub fn endpoint(&self) -> &str {
        self.options.endpoint.as_ref().map_or(GOOGLE, |endpoint| endpoint.0.as_str())
    }

    /// The address of a bucket's objects, or of one of them. Empty parameters are left out.
    pub fn url(
        &self,
        bucket: &str,
        name: Option<&str>,
        query: &[(&str, &str)],
    ) -> Result<Url, Error> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        if !bucket.starts_with(char::is_alphanumeric) || !bucket.chars().all(allowed) {
            return Err(Error::BucketName(bucket.to_owned()));
        }
        let name = name.map(|name| format!("/{}", utf8_percent_encode(name, SEGMENT)));
        let url = format!("{}storage/v1/b/{bucket}/o{}", self.endpoint(), name.unwrap_or_default());
        let billing = ("userProject", self.options.billing_project.as_deref().unwrap_or_default());
        let query = query.iter().chain([&billing]).filter(|(_, value)| !value.is_empty());
        Ok(Url::parse_with_params(&url, query).expect("an endpoint and an escaped path are a URL"))
    }

    /// One attempt, which turns to credentials if it is refused. With a body it is a POST. An
    /// object's absence is [`Error::Gone`].
    pub fn call(
        &self,
        bucket: &str,
        url: &Url,
        mut headers: HeaderMap,
        body: Option<&[u8]>,
    ) -> Result<Reply<'_>, Failure> {
        let private = self.auth.is_private(bucket);
        if private {
            headers.insert(header::AUTHORIZATION, self.authorization(bucket)?);
        }
        let reply = self.transport.request(url, headers.clone(), body)?;
        let status = reply.status();
        if status.is_success() {
            return Ok(reply);
        }
        let said = explanation(reply)?;
        let mentions = |words| said.to_lowercase().contains(words);
        let bucket = bucket.to_owned();
        Err(Failure::Final(match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if !private => {
                // Unless there is a token, the bucket's public objects must stay within reach.
                self.authorization(&bucket)?;
                self.auth.mark_private(&bucket);
                return self.call(&bucket, url, headers, body);
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Error::Refused { bucket, said },
            StatusCode::BAD_REQUEST if mentions("requester pays") => {
                Error::RequesterPays { bucket }
            }
            StatusCode::NOT_FOUND if mentions("bucket does not exist") => {
                Error::NoBucket { bucket }
            }
            StatusCode::NOT_FOUND => Error::Gone,
            StatusCode::PRECONDITION_FAILED if body.is_some() => Error::Exists,
            _ => Error::Rejected { url: format!("gs://{bucket}"), said },
        }))
    }

    /// Asks for JSON, with retries.
    pub fn json<T: DeserializeOwned>(&self, bucket: &str, url: &Url) -> Result<T, Error> {
        let read = || self.call(bucket, url, HeaderMap::new(), None)?.body(LONGEST_JSON);
        let body = self.retry(url, read)?.ok_or_else(|| nonsense(url, "a reply is over 16 MiB"))?;
        serde_json::from_slice(&body).map_err(|error| nonsense(url, &error.to_string()))
    }
}

pub(crate) fn nonsense(url: &Url, cause: &str) -> Error {
    Error::Protocol { origin: url.origin().ascii_serialization(), cause: printable(cause) }
}

/// The status and the service's own words, which are JSON for metadata and plain text for media.
fn explanation(reply: Reply<'_>) -> Result<String, Failure> {
    let status = reply.status();
    let body = reply.body(1 << 16)?.unwrap_or_default();
    let json: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
    let text = String::from_utf8_lossy(&body);
    let words = printable(json["error"]["message"].as_str().unwrap_or(&text));
    Ok(if words.is_empty() { status.to_string() } else { format!("{status}: {words}") })
}

/// A server's words, made fit for one line of a terminal.
fn printable(text: &str) -> String {
    text.trim().chars().take(400).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
