//! Finding objects: listings and metadata.

use std::sync::atomic::Ordering::Relaxed;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::api::nonsense;
use crate::{Client, Error};

const FIELDS: &str = "name,generation,size,crc32c,updated";

/// One version of an object.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Object {
    /// Any text of up to 1,024 bytes. It is not safe as a local path.
    pub name: String,
    /// Changes whenever the content does.
    #[serde(deserialize_with = "decimal")]
    pub generation: u64,
    /// Bytes as stored, so after any compression.
    #[serde(default, deserialize_with = "decimal")]
    pub size: u64,
    /// The checksum of the stored bytes. It is withheld for customer-supplied encryption keys.
    #[serde(default, deserialize_with = "checksum")]
    pub crc32c: Option<u32>,
    /// When the object or its metadata last changed.
    pub updated: Option<Timestamp>,
}

/// Which objects to list. An empty field sets no condition.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// How the names start.
    pub prefix: String,
    /// Names that hold this after the prefix are cut there, and given once as a prefix.
    pub delimiter: String,
    /// The first name to give.
    pub start_offset: String,
    /// The first name not to give.
    pub end_offset: String,
}

impl Query {
    /// Every object whose name starts like this.
    pub fn under(prefix: impl Into<String>) -> Query {
        Query { prefix: prefix.into(), ..Query::default() }
    }

    /// The objects and folders directly in a folder, whose name ends in `/`.
    pub fn children(folder: impl Into<String>) -> Query {
        Query { delimiter: "/".into(), ..Query::under(folder) }
    }
}

/// Part of a listing, in the order of the names' bytes. It can be empty without being the last.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Page {
    /// The objects.
    #[serde(rename = "items")]
    pub objects: Vec<Object>,
    /// The folders, each from the start of the name up to and including the delimiter.
    pub prefixes: Vec<String>,
    #[serde(rename = "nextPageToken")]
    next: Option<String>,
}

/// A listing that asks for each page when it is needed, and ends after an error.
#[derive(Debug)]
pub struct Pages {
    client: Client,
    bucket: String,
    query: Query,
    /// Empty before the first page, and absent after the last.
    token: Option<String>,
}

impl Client {
    /// Lists a bucket.
    pub fn list(&self, bucket: &str, query: Query) -> Pages {
        Pages { client: self.clone(), bucket: bucket.to_owned(), query, token: Some(String::new()) }
    }

    /// The current version of an object, if there is one.
    pub fn stat(&self, bucket: &str, name: &str) -> Result<Option<Object>, Error> {
        // No object can have these names, and in a URL they would lead to something else.
        if matches!(name, "" | "." | "..") {
            return Ok(None);
        }
        let url = self.0.url(bucket, Some(name), &[("fields", FIELDS)])?;
        match self.0.json(bucket, &url) {
            Err(Error::Gone) => Ok(None),
            found => found.map(Some),
        }
    }
}

impl Pages {
    fn page(&mut self, token: &str) -> Result<Page, Error> {
        let Pages { client: Client(shared), bucket, query, .. } = self;
        let parameters = [
            ("prefix", query.prefix.as_str()),
            ("delimiter", &query.delimiter),
            ("startOffset", &query.start_offset),
            ("endOffset", &query.end_offset),
            ("pageToken", token),
            ("fields", &format!("nextPageToken,prefixes,items({FIELDS})")),
            ("prettyPrint", "false"),
        ];
        let url = shared.url(bucket, None, &parameters)?;
        shared.pages.fetch_add(1, Relaxed);
        let mut page: Page = match shared.json(bucket, &url) {
            Err(Error::Gone) => return Err(Error::NoBucket { bucket: bucket.clone() }),
            page => page?,
        };
        let next = page.next.take().filter(|next| !next.is_empty());
        if next.as_deref() == Some(token) {
            return Err(nonsense(&url, "its listing repeats a page"));
        }
        self.token = next;
        Ok(page)
    }
}

impl Iterator for Pages {
    type Item = Result<Page, Error>;

    fn next(&mut self) -> Option<Result<Page, Error>> {
        let token = self.token.take()?;
        Some(self.page(&token))
    }
}

/// The API writes 64-bit numbers as strings.
fn decimal<'de, D: Deserializer<'de>>(json: D) -> Result<u64, D::Error> {
    String::deserialize(json)?.parse().map_err(D::Error::custom)
}

fn checksum<'de, D: Deserializer<'de>>(json: D) -> Result<Option<u32>, D::Error> {
    let bytes = BASE64_STANDARD.decode(String::deserialize(json)?).map_err(D::Error::custom)?;
    let bytes = bytes.try_into().map_err(|_| D::Error::custom("crc32c is not four bytes"))?;
    Ok(Some(u32::from_be_bytes(bytes)))
}
