//! A download on its way to the disk.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use crate::{Download, Error};

/// The length and checksum of some bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sum {
    pub size: u64,
    pub crc32c: u32,
}

impl Sum {
    pub fn of(file: &File) -> io::Result<Sum> {
        let mut sum = Sum::default();
        io::copy(&mut io::BufReader::with_capacity(64 << 10, file), &mut sum)?;
        Ok(sum)
    }

    fn add(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        self.crc32c = crc32c::crc32c_append(self.crc32c, bytes);
    }
}

impl Write for Sum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A private file that goes away unless it is kept.
pub(crate) struct Spool {
    file: File,
    path: Option<TempPath>,
    folder: PathBuf,
    sum: Sum,
}

impl Spool {
    pub fn named(folder: PathBuf) -> io::Result<Spool> {
        let (file, path) = NamedTempFile::new_in(&folder)?.into_parts();
        // The lock ends with the process, which is how others tell that the file is abandoned.
        drop(file.try_lock());
        Ok(Spool { file, path: Some(path), folder, sum: Sum::default() })
    }

    pub fn anonymous() -> Result<Spool, Error> {
        let folder = env::temp_dir();
        let file = tempfile::tempfile_in(&folder).map_err(|error| Error::disk(&folder, &error))?;
        Ok(Spool { file, path: None, folder, sum: Sum::default() })
    }

    pub fn sum(&self) -> Sum {
        self.sum
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.file.write_all(bytes).map_err(|error| Error::disk(&self.folder, &error))?;
        self.sum.add(bytes);
        Ok(())
    }

    pub fn is_named(&self) -> bool {
        self.path.is_some()
    }

    /// Goes on in an anonymous file, without what a failed [`Spool::append`] has left.
    pub fn move_out(&mut self) -> Result<(), Error> {
        let mut other = Spool { sum: self.sum, ..Spool::anonymous()? };
        let mut held = (&self.file).take(self.sum.size);
        let copied = (&self.file).rewind().and_then(|()| io::copy(&mut held, &mut other.file));
        copied.map_err(|error| Error::disk(&other.folder, &error))?;
        *self = other;
        Ok(())
    }

    pub fn clear(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.sum).size == 0 {
            return Ok(());
        }
        let emptied = self.file.set_len(0).and_then(|()| self.file.rewind());
        emptied.map_err(|error| Error::disk(&self.folder, &error))
    }

    /// Hands over the content, and to `keep` the file's name if it has one.
    pub fn finish(mut self, keep: impl FnOnce(TempPath)) -> Result<Download, Error> {
        self.file.rewind().map_err(|error| Error::disk(&self.folder, &error))?;
        if let Some(path) = self.path {
            keep(path);
            drop(self.file.unlock());
        }
        Ok(Download { file: self.file, size: self.sum.size, cached: false })
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn full_disk_is_named_with_what_to_do() {
        let file = File::options().write(true).open("/dev/full").unwrap();
        let mut spool = Spool { file, path: None, folder: "/cache".into(), sum: Sum::default() };
        let message = spool.append(b"log").unwrap_err().to_string();
        assert!(message.starts_with("the disk that holds /cache is full; free"), "{message}");
    }

    #[test]
    fn spool_that_moves_out_keeps_only_whole_appends_and_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = Spool::named(folder.path().into()).unwrap();
        spool.append(b"one ").unwrap();
        spool.file.write_all(b"tw").unwrap();
        spool.move_out().and_then(|()| spool.append(b"two")).unwrap();
        assert_eq!(spool.sum().crc32c, crc32c::crc32c(b"one two"));
        assert_eq!(io::read_to_string(spool.finish(drop).unwrap().file).unwrap(), "one two");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
