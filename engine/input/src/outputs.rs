//! Knows the files that a scan writes, so that it does not read them back.

use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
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
        self.with(behind(io::stdout()))
    }

    /// Whether one of them is the input of this name, where `-` is standard input.
    pub fn has_input(&self, name: &Path) -> bool {
        let file = if name == Path::new("-") { behind(io::stdin()) } else { fs::metadata(name) };
        file.is_ok_and(|file| self.has(&file))
    }

    pub(crate) fn has(&self, file: &Metadata) -> bool {
        self.files.contains(&(file.dev(), file.ino()))
    }

    /// A listing has the inodes, so only an entry with a like one costs a system call.
    pub(crate) fn has_entry(&self, entry: &DirEntry) -> bool {
        self.files.iter().any(|&(_, inode)| inode == entry.ino())
            && entry.metadata().is_ok_and(|file| self.has(&file))
    }

    fn with(mut self, file: io::Result<Metadata>) -> Outputs {
        self.files.extend(file.ok().filter(Metadata::is_file).map(|it| (it.dev(), it.ino())));
        self
    }
}

fn behind(stream: impl AsFd) -> io::Result<Metadata> {
    fs::File::from(stream.as_fd().try_clone_to_owned()?).metadata()
}
