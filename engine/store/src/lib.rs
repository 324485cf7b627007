//! Keeps run results in a folder or a bucket, for resumed scans, shards and later reports.
//!
//! ```text
//! sigsift-results.json                       what this is, and the format's version
//! runs/<set>/<I>of<N>/sigsift-*.ndjson.gz    parts: one record a line
//! scans/<set>/sigsift-*.json                 each start and end of a scan, with the parts it needs
//! ```
//!
//! Every file appears whole under a name of its own, and is never changed. So any number of scans
//! can write at once, and be killed at any moment, with no lock and nothing to repair.
//!
//! A scan asks a [`Resume`] what is known, and gives the rest to a [`Writer`]. A report reads a
//! [`Catalog`], and asks for the [`Journal`]'s gaps.

mod catalog;
mod coverage;
mod error;
mod event;
mod journal;
pub mod part;
mod place;
mod request;
mod resume;
mod rivals;
mod set;
mod store;
mod window;
mod writer;

pub use catalog::{Catalog, Entry};
pub use error::Error;
pub use journal::Journal;
pub use request::Request;
pub use resume::Resume;
pub use set::SetId;
pub use store::Store;
pub use window::Window;
pub use writer::Writer;

/// The version of the format that is written. Every earlier one can be read.
pub const VERSION: u32 = 1;
