//! Finds the lines of a log that match any of thousands of regexes.
//!
//! ```
//! use sigsift_matcher::{Matcher, Pattern, Syntax};
//!
//! let parse = |source| Pattern::parse(source, Syntax::default());
//! let matcher = Matcher::new(&[parse("^panic: ")?, parse(r"exit code \d+")?]);
//! let mut scratch = matcher.scratch();
//!
//! let found = matcher.find(&mut scratch, b"ok\n\x1b[31mexit\x1b[0m code 2\r\n");
//! assert_eq!(found.matches.len(), 1);
//! assert_eq!(found.matches[0].pattern, 1);
//! assert_eq!(&found.text[found.matches[0].line.clone()], b"exit code 2");
//! # Ok::<(), sigsift_matcher::PatternError>(())
//! ```
//!
//! # How it works
//!
//! Signatures hold long literals, logs repeat themselves, and hits are rare. So nearly all of
//! the time goes into proving that nothing is there, and a regex is the last thing to run:
//!
//! 1. `extract` derives from each pattern some *clauses*: sets of *needles*, short byte strings
//!    with holes, of which every match holds one.
//! 2. `plan` picks each pattern's rarest clause by a `model` of the log, and deals the needles
//!    out to *sieves*, which look for a few rare bytes of each at close to the speed of memory:
//!    a vector filter for up to a few hundred, and a hash table for more.
//! 3. Where a whole needle occurs, `confirm` runs that one pattern on that one line.
//! 4. `tuner` counts the work that led nowhere. When that passes the price of a new plan, the
//!    text that caused it joins the model and the thread plans again. Plans change the speed,
//!    never the result.

mod clean;
mod confirm;
mod costs;
mod dialect;
mod extract;
mod guard;
mod kernel;
pub mod line;
mod lint;
mod matcher;
mod model;
mod needle;
mod numbering;
mod passage;
mod pattern;
mod plan;
mod sieve;
mod spanning;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod tuner;

pub use clean::clean;
pub use costs::{Cost, Costs};
pub use dialect::MAX_PATTERN_SIZE;
pub use kernel::{Kernel, UnknownKernel};
pub use matcher::{Found, Match, Matcher, Scratch};
pub use pattern::{Pattern, PatternError, PatternErrorKind, Syntax};

#[cfg(test)]
mod tests;
