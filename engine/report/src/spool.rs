//! Sets records aside until they are needed, on disk once they are many.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

const IN_MEMORY: usize = 64 << 20;

/// The first records stay in memory when the later ones go to a file.
#[derive(Debug, Default)]
pub(crate) struct Spool {
    memory: Vec<u8>,
    file: Mutex<Option<File>>,
}

/// Where a record is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    Memory { start: usize, len: usize },
    File { start: u64, len: usize },
}

impl Spool {
    pub fn put(&mut self, record: &[u8]) -> io::Result<Extent> {
        let (start, len) = (self.memory.len(), record.len());
        if start + len <= IN_MEMORY {
            self.memory.extend_from_slice(record);
            return Ok(Extent::Memory { start, len });
        }
        self.with_file(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(record)?;
            Ok(Extent::File { start, len })
        })
    }

    pub fn get(&self, extent: Extent) -> io::Result<Cow<'_, [u8]>> {
        match extent {
            Extent::Memory { start, len } => Ok(self.memory[start..start + len].into()),
            Extent::File { start, len } => self.with_file(|file| {
                let mut record = vec![0; len];
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut record)?;
                Ok(record.into())
            }),
        }
    }

    fn with_file<T>(&self, act: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let outcome = match &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(file) => act(file),
            none => tempfile::tempfile().and_then(|file| act(none.insert(file))),
        };
        outcome.map_err(|error| {
            let folder = tempfile::env::temp_dir();
            let message = format!("cannot keep run results in {}: {error}", folder.display());
            io::Error::new(error.kind(), message)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_come_back_from_memory_and_from_the_file() {
        let (mut spool, record) = (Spool::default(), |byte| vec![byte; IN_MEMORY / 2 - 1]);
        let extents = [0, 1, 2, 3].map(|byte| spool.put(&record(byte)).unwrap());
        assert!(matches!(extents, [_, Extent::Memory { .. }, Extent::File { .. }, _]));
        assert!(
            [3, 0, 2, 1].into_iter().all(|at| *spool.get(extents[at]).unwrap() == record(at as u8))
        );
    }
}
