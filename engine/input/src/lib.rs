//! Turns the names of inputs into runs, and files into blocks of whole lines.
//!
//! [`Inputs`] gives a flat stream of [`Entry`]s in the scan's order, and reads no log. Any
//! thread can then [`File::read`] a file, which pushes its [`Piece`]s to a callback.

mod ahead;
mod block;
mod decode;
mod discover;
mod download;
mod file;
mod inputs;
mod link;
mod log;
mod lone;
mod mapping;
mod memory;
mod origin;
mod outputs;
mod plan;
mod progress;
mod prow;
mod select;
mod shard;
mod split;
mod start;
#[cfg(feature = "testing")]
pub mod testing;
mod tree;

pub use block::{Block, Overlap};
pub use decode::names::is_archive;
pub use download::Estimate;
pub use file::{File, Needs, Piece};
pub use inputs::{DryRun, Entry, InputError, InputOptions, Inputs};
pub use log::Log;
pub use memory::{Memory, Visit, check_link, full_name};
pub use origin::{Origin, Origins};
pub use outputs::Outputs;
pub use progress::Progress;
pub use select::{Globs, Scope, Selection};
pub use shard::Shard;
pub use split::MAX_LINE;
