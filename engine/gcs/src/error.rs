//! What can go wrong, in words that say what to do.

use std::io;
use std::path::{Path, PathBuf};

/// A failure that retrying did not mend, or could not.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum Error {
    #[error("{name} is {value:?}, but must be {expected}")]
    Setting { name: &'static str, value: String, expected: &'static str },

    #[error("{0:?} is not a bucket's name, which has only letters, digits, `-`, `_` and `.`")]
    BucketName(String),

    #[error("{url} is not a usable link: {cause}")]
    Url { url: String, cause: String },

    #[error("the bucket gs://{bucket} does not exist; check its spelling")]
    NoBucket { bucket: String },

    #[error(
        "gs://{bucket} refuses anonymous access, and there are no credentials ({cause}); run \
         `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"
    )]
    NoCredentials { bucket: String, cause: String },

    #[error(
        "{endpoint} refuses anonymous access to gs://{bucket}, and credentials are sent only to \
         Google; unset STORAGE_EMULATOR_HOST, or make the bucket public there"
    )]
    EmulatorRefused { bucket: String, endpoint: String },

    #[error(
        "gs://{bucket} refuses your credentials ({said}); ask its owner for the role \
         roles/storage.objectViewer, or log in again with `gcloud auth application-default login`"
    )]
    Refused { bucket: String, said: String },

    #[error(
        "gs://{bucket} charges whoever reads it (requester pays); name the project to bill in \
         SIGSIFT_BILLING_PROJECT"
    )]
    RequesterPays { bucket: String },

    #[error("cannot reach {origin} ({cause}); check the address, the network and any proxy")]
    Unreachable { origin: String, cause: String },

    #[error("{origin} keeps failing ({cause}); try again later")]
    Unavailable { origin: String, cause: String },

    #[error("the object was replaced or deleted after it was listed; scan again")]
    Gone,

    #[error("an object of that name exists, with other content")]
    Exists,

    #[error(
        "gs://{bucket} does not let you add objects ({said}); ask its owner for the role \
         roles/storage.objectCreator"
    )]
    ReadOnly { bucket: String, said: String },

    #[error("every download differed from the listed size or checksum; check any proxy")]
    Corrupt,

    #[error("{url} answered {said}")]
    Rejected { url: String, said: String },

    #[error("{origin} does not answer as Cloud Storage does ({cause}); check the endpoint")]
    Protocol { origin: String, cause: String },

    #[error(
        "the disk that holds {} is full; free some space, as `sigsift cache clear` does, or name \
         another folder in TMPDIR", folder.display()
    )]
    DiskFull { folder: PathBuf },

    #[error("cannot keep a download in {}: {cause}", folder.display())]
    Disk { folder: PathBuf, cause: String },

    #[error("cannot set up networking: {0}")]
    Setup(String),

    #[error("the download was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn disk(folder: &Path, error: &io::Error) -> Error {
        let folder = folder.to_owned();
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::DiskFull { folder },
            _ => Error::Disk { folder, cause: error.to_string() },
        }
    }
}

/// The innermost cause, which is the telling one, and never holds a URL with its secrets.
pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
