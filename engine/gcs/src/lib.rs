//! Lists, downloads and adds objects of Google Cloud Storage, through a verified local cache.
//!
//! A [`Client`] blocks, and is meant to be called by many threads at once. It retries what may
//! pass, so an [`Error`] is final. A download is spooled to disk and checked before it is handed
//! over, so nothing that was read from it ever has to be taken back.
//!
//! ```
//! use sigsift_gcs::{Client, Query, testing::Server};
//!
//! let server = Server::start();
//! server.put("ci", "logs/e2e/1/build-log.txt", "level=error msg=timeout\n");
//!
//! let client = Client::new(server.options());
//! for page in client.list("ci", Query::under("logs/e2e/")) {
//!     for object in page?.objects {
//!         let download = client.fetch("ci", &object)?;
//!         assert_eq!(std::io::read_to_string(download.file)?, "level=error msg=timeout\n");
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod auth;
mod cache;
mod client;
mod error;
mod fetch;
mod list;
mod options;
mod pace;
mod retry;
#[cfg(feature = "testing")]
pub mod testing;
mod transport;
mod upload;
mod web;

pub use auth::TokenSource;
pub use cache::{Cache, Usage};
pub use client::Client;
pub use error::Error;
pub use fetch::Download;
pub use list::{Object, Page, Pages, Query};
pub use options::{Endpoint, Options};
pub use web::redact;
