//! Reads and validates signatures from files, the command line and plugins' manifests.
//!
//! A [`Builder`] collects the sources, and gives either one [`SignatureSet`] or [`Diagnostics`]
//! that point at every mistake in them.
//!
//! ```
//! use sigsift_signatures::SignatureSet;
//!
//! let mut builder = SignatureSet::builder();
//! builder.add_text("team.toml", "[[signature]]\nid = 'oom'\nliteral = 'OOMKilled'");
//! builder.add_expression(r"exit status \d+");
//! let set = builder.build()?;
//!
//! let ids: Vec<_> = set.iter().map(|signature| &signature.id).collect();
//! assert_eq!(ids, ["oom", "-e:1"]);
//! # Ok::<(), sigsift_signatures::Diagnostics>(())
//! ```

mod builder;
mod diagnostic;
mod examples;
mod fields;
mod files;
mod ignore;
mod lint;
mod list;
mod loader;
mod meaning;
mod rule;
mod schema;
mod scope;
mod set;
mod signature;
mod source;
mod spelling;
mod table;
mod text;

pub use builder::Builder;
pub use diagnostic::Diagnostics;
pub use files::{CONFIG_FILE, is_signature_file};
pub use loader::MAX_SIGNATURES;
pub use meaning::{DEFAULT_PRIORITY, Meaning, plain_summary};
pub use rule::{Rule, Term};
pub use schema::SignatureFile;
pub use set::SignatureSet;
pub use signature::{Pick, Region, Signature};
pub use source::Place;
pub use spelling::suggestion;
pub use table::MAX_LINES;
