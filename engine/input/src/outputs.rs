//! Knows the files that a scan writes, so that it does not read them back.

use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::Path;

/// Regular files that are skipped where a folder holds them, under any name.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    /// The device and inode of each.
    files: Vec<(u64, u64)>,
}

impl Outputs {
    /// Adds the file at `path`, if it exists.
    pub fn with_file(self, path: &Path) -> Outputs {
        self.with(fs::metadata(path))
    }

    /// Adds the file behind standard output, if there is one.
    pub fn with_stdout(self) -> Outputs {
        self.with(os::behind(io::stdout()))
    }

    /// Whether one of them is the input of this name, where `-` is standard input.
    pub fn has_input(&self, name: &Path) -> bool {
        let file =
            if name == Path::new("-") { os::behind(io::stdin()) } else { fs::metadata(name) };
        file.is_ok_and(|file| self.has(&file))
    }

    pub(crate) fn has(&self, file: &Metadata) -> bool {
        os::identity(file).is_some_and(|it| self.files.contains(&it))
    }

    /// A listing has the inodes, so only an entry with a like one costs a system call.
    pub(crate) fn has_entry(&self, entry: &DirEntry) -> bool {
        self.files.iter().any(|&(_, inode)| Some(inode) == os::inode(entry))
            && entry.metadata().is_ok_and(|file| self.has(&file))
    }

    fn with(mut self, file: io::Result<Metadata>) -> Outputs {
        self.files.extend(file.ok().filter(Metadata::is_file).and_then(|it| os::identity(&it)));
        self
    }
}

#[cfg(unix)]
mod os {
    use std::os::fd::AsFd;
    use std::os::unix::fs::{DirEntryExt, MetadataExt};

    use super::{DirEntry, Metadata, fs, io};

    pub fn identity(file: &Metadata) -> Option<(u64, u64)> {
        Some((file.dev(), file.ino()))
    }

    pub fn inode(entry: &DirEntry) -> Option<u64> {
        Some(entry.ino())
    }

    pub fn behind(stream: impl AsFd) -> io::Result<Metadata> {
        fs::File::from(stream.as_fd().try_clone_to_owned()?).metadata()
    }
}

/// Elsewhere the standard library tells no file's identity.
#[cfg(not(unix))]
mod os {
    use super::{DirEntry, Metadata, io};

    pub fn identity(_: &Metadata) -> Option<(u64, u64)> {
        None
    }

    pub fn inode(_: &DirEntry) -> Option<u64> {
        None
    }

    pub fn behind<S>(_: S) -> io::Result<Metadata> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
