//! Tries the examples of signatures with the search that a scan uses.

use sigsift_signatures::{Builder, Diagnostics};

use crate::meter::Meter;
use crate::scanner::Options;
use crate::search::{Scratches, Search, Target};

/// What a check of signatures found.
#[derive(Debug)]
pub struct Checked {
    /// The errors and warnings, in the order of their files and lines.
    pub diagnostics: Diagnostics,
    /// The examples and counterexamples that were tried.
    pub examples: usize,
    search: Search,
}

impl Checked {
    /// Loads and lints the sources of `builder`, and tries each example as a log of its own.
    pub fn new(builder: Builder) -> Checked {
        let (signatures, mut diagnostics) = builder.review();
        let search = Search::new(signatures, &Options::default());
        let (set, mut scratch) = (&search.signatures, Scratches::default());
        let examples = diagnostics.try_examples(set, |text| {
            let log = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
            let fits = search
                .find(&mut scratch, log.as_bytes(), 0..log.len(), |_| true, &mut Meter::default())
                .fits;
            let (mut open, mut hits) = (Vec::new(), Vec::new());
            for fit in fits {
                match search.patterns[fit.pattern as usize].target {
                    Target::Begin(region) => open.push(region),
                    Target::End(region) => open.retain(|&other| other != region),
                    Target::Hit(id) if open.iter().any(|at| set[id].regions.contains(at)) => {}
                    Target::Hit(id) => hits.push(id),
                }
            }
            hits
        });
        Checked { diagnostics, examples, search }
    }

    /// As much of the set as could be loaded.
    pub fn signatures(&self) -> &sigsift_signatures::SignatureSet {
        &self.search.signatures
    }
}
