//! Tells whether a signature's `unless`, or what its file ignores, rules out a line.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use sigsift_matcher::{Matcher, Pattern, Scratch};
use sigsift_model::SignatureId;
use sigsift_signatures::SignatureSet;

/// Up to this many patterns are quicker to try one by one.
const FEW: usize = 8;

/// The patterns of all signatures that have more than a few. Those of one file share most.
#[derive(Debug)]
pub(crate) struct Exceptions {
    patterns: Vec<Pattern>,
    /// For each signature, the positions of its own among them, in order.
    owned: Vec<Vec<u32>>,
    matcher: OnceLock<Matcher>,
}

impl Exceptions {
    pub fn new(signatures: &SignatureSet) -> Exceptions {
        let (mut patterns, mut positions, mut owned) = (Vec::new(), HashMap::new(), Vec::new());
        for signature in signatures {
            let position = |pattern: &Pattern| {
                *positions.entry(pattern.identity()).or_insert_with(|| {
                    patterns.push(pattern.clone());
                    patterns.len() as u32 - 1
                })
            };
            let many = if signature.unless.len() > FEW { &signature.unless[..] } else { &[] };
            let mut own: Vec<_> = many.iter().map(position).collect();
            own.sort_unstable();
            owned.push(own);
        }
        Exceptions { patterns, owned, matcher: OnceLock::new() }
    }

    /// Whether one of `unless`, which are those of the signature `id`, matches a `line` of `text`.
    pub fn rule_out(
        &self,
        scratch: &mut Option<Scratch>,
        (id, unless): (SignatureId, &[Pattern]),
        text: &[u8],
        line: &Range<usize>,
    ) -> bool {
        let own = &self.owned[id.index()];
        if own.is_empty() {
            return unless.iter().any(|pattern| pattern.is_match(&text[line.clone()]));
        }
        let matcher = self.matcher.get_or_init(|| Matcher::new(&self.patterns));
        // Without its ending, an empty line would be none.
        let line = &text[line.start..text.len().min(line.end + 1)];
        let found = matcher.find(scratch.get_or_insert_with(|| matcher.scratch()), line);
        found.matches.iter().any(|found| own.binary_search(&found.pattern).is_ok())
    }
}
