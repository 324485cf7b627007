//! What the server answers, and which requests it fails.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::Url;
use serde_json::{Value, json};

use super::{Fault, Kind, Request, State, Stored, listing};

#[derive(Default)]
pub(super) struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Arc<[u8]>,
    pub chunked: bool,
    pub fault: Option<Fault>,
    /// Whether the client knows a checksum of the body.
    verifiable: bool,
}

impl Response {
    fn json(status: u16, json: &Value) -> Response {
        Response { status, body: json.to_string().into_bytes().into(), ..Response::default() }
    }

    fn error(status: u16, message: &str) -> Response {
        Response::json(status, &json!({ "error": { "code": status, "message": message } }))
    }
}

impl State {
    pub(super) fn answer(
        &mut self,
        target: &str,
        headers: BTreeMap<String, String>,
        body: &[u8],
    ) -> Response {
        let mut request = parse(target, headers);
        request.fault = self.behaviour.next_faults.pop_front().or_else(|| self.draw(target));
        let mut response = match (request.fault, &self.behaviour.redirect_to) {
            (Some(Fault::Status(status)), _) => Response::error(status, "Please try again."),
            (_, Some(origin)) => {
                let headers = vec![("location", format!("{origin}{target}"))];
                Response { status: 307, headers, ..Response::default() }
            }
            _ => self.refusal(&request).unwrap_or_else(|| match request.kind {
                Kind::Write => self.upload(&request, body),
                _ => self.content(&request),
            }),
        };
        if request.fault == Some(Fault::Corrupt) && !response.verifiable {
            request.fault = Some(Fault::Cut);
        }
        response.fault = request.fault;
        self.requests.push(request);
        response
    }

    fn draw(&mut self, target: &str) -> Option<Fault> {
        let odds = Some(self.behaviour.fail_one_in).filter(|odds| *odds > 0)?;
        let attempt = self.attempts.entry(target.to_owned()).or_default();
        *attempt += 1;
        let mut hasher = DefaultHasher::new();
        (self.behaviour.seed, target, attempt).hash(&mut hasher);
        let lot = hasher.finish();
        lot.is_multiple_of(odds).then(|| Fault::ALL[(lot >> 32) as usize % Fault::ALL.len()])
    }

    fn refusal(&self, request: &Request) -> Option<Response> {
        if self.behaviour.requester_pays && !request.query.contains_key("userProject") {
            let message = "Bucket is a requester pays bucket but no user project provided.";
            return Some(Response::error(400, message));
        }
        let wanted = format!("Bearer {}", self.behaviour.token.as_ref()?);
        match request.headers.get("authorization") {
            None => Some(Response::error(401, "Anonymous caller does not have access.")),
            Some(given) if *given != wanted => Some(Response::error(403, "Permission denied.")),
            Some(_) => None,
        }
    }

    /// A fault other than a status strikes the reply, after the object is stored.
    fn upload(&mut self, request: &Request, body: &[u8]) -> Response {
        let Some(bucket) = self.buckets.get(&request.bucket) else {
            return Response::error(404, "The specified bucket does not exist.");
        };
        if self.behaviour.read_only {
            return Response::error(403, "Permission 'storage.objects.create' denied.");
        }
        let held = bucket.get(&request.name).map_or(0, |it| it.generation).to_string();
        if request.query.get("ifGenerationMatch").is_some_and(|wanted| *wanted != held) {
            return Response::error(412, "A precondition did not hold.");
        }
        let hash = format!("crc32c={}", BASE64_STANDARD.encode(crc32c::crc32c(body).to_be_bytes()));
        if request.headers.get("x-goog-hash").is_some_and(|given| *given != hash) {
            return Response::error(400, "The checksum does not match.");
        }
        let stored = self.store(&request.bucket, &request.name, body, None);
        Response::json(200, &listing::metadata(&request.name, stored))
    }

    fn content(&self, request: &Request) -> Response {
        let Some(bucket) = self.buckets.get(&request.bucket) else {
            return Response::error(404, "The specified bucket does not exist.");
        };
        let pinned = request.query.get("generation");
        let stored = bucket.get(&request.name);
        let stored = stored.filter(|it| pinned.is_none_or(|pin| *pin == it.generation.to_string()));
        match (request.kind, stored) {
            (Kind::List, _) => {
                Response::json(200, &listing::page(bucket, request, &self.behaviour))
            }
            (_, None) => Response::error(404, &format!("No such object: {}", request.name)),
            (Kind::Stat | Kind::Write, Some(it)) => {
                Response::json(200, &listing::metadata(&request.name, it))
            }
            (Kind::Read | Kind::File, Some(stored)) => self.media(request, stored),
        }
    }

    fn media(&self, request: &Request, stored: &Stored) -> Response {
        let header = |name: &str| request.headers.get(name).map(String::as_str);
        let etag = format!("\"{}\"", stored.generation);
        if header("if-none-match") == Some(&etag) {
            return Response { status: 304, ..Response::default() };
        }
        let mut response = Response { status: 200, ..Response::default() };
        if let Some(inflated) = &stored.inflated {
            response.chunked = true;
            response.headers.push(("x-goog-stored-content-encoding", "gzip".into()));
            if self.behaviour.always_transcode || header("accept-encoding") != Some("gzip") {
                let transformed = "x-guploader-response-body-transformations";
                response.headers.push((transformed, "gunzipped".into()));
                response.headers.push(("etag", format!("W/{etag}")));
                return Response { body: inflated.clone(), ..response };
            }
            response.headers.push(("content-encoding", "gzip".into()));
        }
        let start = header("range")
            .filter(|_| !self.behaviour.ignore_ranges)
            .filter(|_| header("if-range").is_none_or(|tag| tag == etag))
            .and_then(|range| range.strip_prefix("bytes=")?.strip_suffix('-')?.parse().ok());
        let size = stored.bytes.len();
        response.headers.push(("etag", etag));
        response.verifiable = request.kind == Kind::Read && size > 0;
        match start {
            None => Response { body: stored.bytes.clone(), ..response },
            Some(start) if start >= size => Response::error(416, "The range is not satisfiable."),
            Some(start) => {
                let range = format!("bytes {start}-{}/{size}", size - 1);
                response.headers.push(("content-range", range));
                Response { status: 206, body: stored.bytes[start..].into(), ..response }
            }
        }
    }
}

fn parse(target: &str, headers: BTreeMap<String, String>) -> Request {
    let url = Url::parse(&format!("http://server{target}")).expect("a path and a query");
    let query: BTreeMap<_, _> = url.query_pairs().into_owned().collect();
    let upload = url.path().strip_prefix("/upload/storage/v1/b/");
    let api = upload.or(url.path().strip_prefix("/storage/v1/b/"));
    let (bucket, rest) = api.unwrap_or(&url.path()[1..]).split_once('/').unwrap_or_default();
    let decode = |name| percent_decode_str(name).decode_utf8_lossy().into_owned();
    let (kind, name) = match api.map(|_| rest.strip_prefix("o/")) {
        None => (Kind::File, decode(rest)),
        Some(None) if upload.is_some() => (Kind::Write, query["name"].clone()),
        Some(None) => (Kind::List, query.get("prefix").cloned().unwrap_or_default()),
        Some(Some(name)) if query.contains_key("alt") => (Kind::Read, decode(name)),
        Some(Some(name)) => (Kind::Stat, decode(name)),
    };
    Request { kind, bucket: bucket.to_owned(), name, query, headers, fault: None }
}
