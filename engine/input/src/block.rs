//! The unit of work of a scan.

use std::ops::Range;
use std::sync::Arc;

use crate::mapping::Mapping;
use crate::origin::Origins;

/// How many lines of its neighbours a block repeats, so that its own lines have their context.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overlap {
    /// Lines of the block before.
    pub above: usize,
    /// Lines of the block after.
    pub below: usize,
}

impl Overlap {
    /// Enough for both.
    pub fn max(self, other: Overlap) -> Overlap {
        Overlap { above: self.above.max(other.above), below: self.below.max(other.below) }
    }
}

/// Whole lines of a log: its own, between some of its neighbours'.
#[derive(Debug)]
pub struct Block {
    pub(crate) bytes: Bytes,
    /// Which of the bytes are the block's own lines.
    pub own: Range<usize>,
    /// Where each of its lines is in the file, if they were decoded from other lines.
    pub origins: Option<Origins>,
    /// Whether the next block may be long in coming.
    pub is_live: bool,
}

#[derive(Debug)]
pub(crate) enum Bytes {
    Owned(Vec<u8>),
    Mapped(Arc<Mapping>, Range<usize>),
}

impl Block {
    /// Calls `read` with all of the block's lines. Gives nothing if the file lost some of them
    /// meanwhile, as what `read` saw cannot be trusted then.
    pub fn read<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        match &self.bytes {
            Bytes::Owned(bytes) => Some(read(bytes)),
            Bytes::Mapped(mapping, range) => mapping.read(range.clone(), read),
        }
    }

    /// The memory that the block holds, apart from mapped pages.
    pub fn memory(&self) -> usize {
        match &self.bytes {
            Bytes::Owned(bytes) => {
                bytes.capacity() + self.origins.as_ref().map_or(0, Origins::memory)
            }
            Bytes::Mapped(..) => 0,
        }
    }
}
