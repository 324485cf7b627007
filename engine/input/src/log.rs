//! The names of a log.

use std::sync::Arc;

use sigsift_model::{LogUrl, Step};

/// What a log is called, and where it belongs.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// The path that hits show.
    pub path: String,
    /// The path within the run, which the `files` of signatures are matched against.
    pub relative: String,
    /// The step that wrote it.
    pub step: Option<Arc<Step>>,
    /// Where a person can look at it.
    pub url: Option<LogUrl>,
}

impl Log {
    /// The closest link to a line.
    pub fn url_of(&self, line: u64) -> Option<String> {
        self.url.as_ref().map(|url| url.of(line))
    }
}
