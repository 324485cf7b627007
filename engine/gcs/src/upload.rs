//! Adding objects, and never replacing one.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{self, HeaderMap, HeaderValue};

use crate::{Client, Error};

impl Client {
    /// Stores a new object, which appears whole or not at all. If one of that name exists, it must
    /// have this content, as it does when only the reply to an earlier attempt was lost.
    pub fn create(&self, bucket: &str, name: &str, content: &[u8]) -> Result<(), Error> {
        let query = [("uploadType", "media"), ("name", name), ("ifGenerationMatch", "0")];
        let mut url = self.0.url(bucket, None, &query)?;
        let (root, api) = url.path().split_once("/storage/v1/b/").expect("it is in the API");
        url.set_path(&format!("{root}/upload/storage/v1/b/{api}"));

        let crc32c = crc32c::crc32c(content);
        // The service refuses a body that does not have this checksum.
        let hash = format!("crc32c={}", BASE64_STANDARD.encode(crc32c.to_be_bytes()));
        let mut headers = HeaderMap::new();
        headers.insert("x-goog-hash", hash.try_into().expect("base64 is valid in a header"));
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));
        let send = || self.0.call(bucket, &url, headers.clone(), Some(content))?.body(1 << 16);
        match self.0.retry(&url, send) {
            Err(Error::Exists) => {
                let found = self.stat(bucket, name)?.map(|it| (it.size, it.crc32c));
                (found == Some((content.len() as u64, Some(crc32c))))
                    .then_some(())
                    .ok_or(Error::Exists)
            }
            Err(Error::Gone) => Err(Error::NoBucket { bucket: bucket.into() }),
            Err(Error::Refused { bucket, said }) => Err(Error::ReadOnly { bucket, said }),
            outcome => outcome.map(drop),
        }
    }
}
