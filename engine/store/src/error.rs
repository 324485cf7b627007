use crate::VERSION;

/// Why results cannot be stored or read. Each names the file or folder.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum Error {
    #[error("{0} is neither a folder nor gs://bucket/path")]
    Scheme(String),

    #[error(
        "{place} holds something other than results, such as {example}; results have a \
         folder of their own, which `sigsift scan -o` makes"
    )]
    Foreign { place: String, example: String },

    #[error("{0} holds no results; `sigsift scan -o` stores them")]
    Empty(String),

    #[error(
        "{path} has format version {version}, and this sigsift reads up to version {VERSION}; \
         use a later release"
    )]
    Later { path: String, version: u32 },

    #[error("{path} is damaged ({cause}); delete it, and run the scan again")]
    Damaged { path: String, cause: String },

    #[error("cannot read {path}: {cause}")]
    Read { path: String, cause: String },

    #[error("cannot store {path}: {cause}")]
    Write { path: String, cause: String },

    #[error(transparent)]
    Settings(#[from] sigsift_gcs::Error),
}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> std::io::Error {
        std::io::Error::other(error)
    }
}
