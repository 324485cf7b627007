//! The names of a log.

use std::sync::Arc;

use sigsift_model::{LogUrl, Step};

use crate::prow::packed::Members;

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
    /// Set for an archive that holds a run.
    pub(crate) members: Option<Arc<Members>>,
}

impl Log {
    /// Whether `member` of this archive is a log, and not what describes the run in it.
    pub(crate) fn has_as_log(&self, member: &Log) -> bool {
        self.members.as_ref().is_none_or(|members| members.is_log(member))
    }

    /// The closest link to a line.
    pub fn url_of(&self, line: u64) -> Option<String> {
        self.url.as_ref().map(|url| url.of(line))
    }
}
