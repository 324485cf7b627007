//! Scans CI logs for failure signatures in parallel, and calls plugins on each hit.
//!
//! ```text
//! inputs -> runs -> files -> blocks of lines -> hits -> plugins -> rules, verdict -> sink
//! ```
//!
//! Blocks are matched on all threads. Everything after that happens in the order of run, file,
//! line and signature, so what a [`Sink`] sees never depends on threads or timing.
//!
//! 1. Load a [`SignatureSet`], and any [`Plugin`]s.
//! 2. Make a [`Scanner`] of them, once.
//! 3. [Scan](Scanner::scan) some [`Inputs`] into a [`Sink`] of your own.
//!
//! The built-in signatures are in the crate `sigsift-corpus`, and the shipped plugins in
//! `sigsift-plugins`.
//!
//! ```no_run
#![doc = include_str!("../examples/scan_with_plugin.rs")]
//! ```

mod check;
mod clues;
mod collect;
mod exceptions;
mod hits;
mod mask;
mod meter;
mod plugins;
mod scanner;
mod schedule;
mod search;
mod sink;
mod stages;
mod stamps;

pub use check::Checked;
pub use hits::Position;
pub use meter::{Profile, SignatureCost};
pub use scanner::{Error, Options, Scanner};
pub use sigsift_host::{Cache, Limits, LoadError, Plugin};
pub use sigsift_input::{InputError, InputOptions, Inputs, Log, Selection};
pub use sigsift_matcher::Kernel;
pub use sigsift_model as model;
pub use sigsift_signatures::{Builder, Diagnostics, Signature, SignatureSet};
pub use sink::{PluginUsage, Reported, Sink, Summary};
