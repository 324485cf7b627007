//! Finds the lines of a block that fit signatures.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memchr_iter;
use sigsift_matcher::{Found, Matcher, Pattern, Scratch};
use sigsift_model::SignatureId;
use sigsift_signatures::{Signature, SignatureSet};

use crate::exceptions::Exceptions;
use crate::meter::Meter;
use crate::scanner::Options;

/// The patterns of all signatures, in one matcher.
#[derive(Debug)]
pub(crate) struct Search {
    pub signatures: SignatureSet,
    pub matcher: Matcher,
    pub patterns: Vec<Owned>,
    /// The signatures that have no pattern, whose hits are whole files.
    pub of_files: Vec<SignatureId>,
    exceptions: Exceptions,
}

/// One thread's working memory for a [`Search`].
#[derive(Default)]
pub(crate) struct Scratches {
    patterns: Option<Scratch>,
    exceptions: Option<Scratch>,
}

/// A pattern, with what it is for.
#[derive(Debug)]
pub(crate) struct Owned {
    pub pattern: Pattern,
    pub target: Target,
    /// The number and name of each group, if captures are wanted.
    pub groups: Vec<(usize, String)>,
}

/// What a line that matches a pattern is. On one line, they come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// The first line of the region at this position.
    Begin(usize),
    Hit(SignatureId),
    End(usize),
}

impl Target {
    pub fn signature(self) -> Option<SignatureId> {
        match self {
            Target::Hit(id) => Some(id),
            Target::Begin(_) | Target::End(_) => None,
        }
    }
}

/// A line that fits a signature, by the first of its patterns that matches.
pub(crate) struct Fit {
    pub pattern: u32,
    pub line: Range<usize>,
}

/// The cleaned text of a block, and what fits in the block's own lines.
pub(crate) struct Fits<'a> {
    pub found: Found<'a>,
    pub own: Range<usize>,
    pub fits: Vec<Fit>,
}

impl Search {
    pub fn new(signatures: SignatureSet, options: &Options) -> Search {
        let Options { kernel, count_only, captures, .. } = *options;
        let kernel = if count_only { kernel.without_numbering() } else { kernel };
        let regions = || signatures.regions().iter().enumerate();
        let hits = (0..).map(SignatureId).zip(&signatures).flat_map(|(id, signature)| {
            signature.patterns.iter().map(move |pattern| (pattern, Target::Hit(id)))
        });
        let patterns: Vec<_> = (regions().map(|(at, region)| (&region.begin, Target::Begin(at))))
            .chain(hits)
            .chain(regions().map(|(at, region)| (&region.end, Target::End(at))))
            .map(|(pattern, target)| Owned {
                pattern: pattern.clone(),
                target,
                groups: if captures { pattern.groups() } else { Vec::new() },
            })
            .collect();
        let all: Vec<_> = patterns.iter().map(|owned| owned.pattern.clone()).collect();
        let ids = (0..signatures.len() as u32).map(SignatureId);
        let of_files = ids.filter(|&id| signatures[id].patterns.is_empty()).collect();
        let (matcher, exceptions) =
            (Matcher::with_kernel(&all, kernel), Exceptions::new(&signatures));
        Search { signatures, matcher, patterns, of_files, exceptions }
    }

    /// Matches `block` against the signatures for which `applies` holds.
    pub fn find<'a>(
        &self,
        scratches: &'a mut Scratches,
        block: &'a [u8],
        own: Range<usize>,
        applies: impl Fn(&Signature) -> bool,
        meter: &mut Meter,
    ) -> Fits<'a> {
        let scratch = scratches.patterns.get_or_insert_with(|| self.matcher.scratch());
        let found = self.matcher.measure(scratch, block, &mut meter.matching);
        let own = relocate(own, block, found.text);
        let (mut fits, mut last, mut scopes) = (Vec::new(), None, HashMap::new());
        for found_line in found.matches.iter().filter(|found| own.contains(&found.line.start)) {
            let (pattern, line) = (found_line.pattern, found_line.line.clone());
            let Target::Hit(id) = self.patterns[pattern as usize].target else {
                fits.push(Fit { pattern, line });
                continue;
            };
            let signature = &self.signatures[id];
            let is_scoped = signature.files.is_some() || signature.jobs.is_some();
            let (scratch, unless) = (&mut scratches.exceptions, &signature.unless[..]);
            let is_excepted = || self.exceptions.rule_out(scratch, (id, unless), found.text, &line);
            if last.replace((id, line.start)) != Some((id, line.start))
                && (!is_scoped || *scopes.entry(id).or_insert_with(|| applies(signature)))
                && (unless.is_empty() || !meter.unless.charge(pattern, 1, is_excepted))
            {
                fits.push(Fit { pattern, line });
            }
        }
        Fits { found, own, fits }
    }
}

/// Where the whole `lines` of a block are in its cleaned `text`, which has the same LFs.
fn relocate(lines: Range<usize>, block: &[u8], text: &[u8]) -> Range<usize> {
    if std::ptr::eq(block, text) {
        return lines;
    }
    let above = block[..lines.start].split_inclusive(|&byte| byte == b'\n').count();
    let below = block[lines.end..].split_inclusive(|&byte| byte == b'\n').count();
    let starts = || memchr_iter(b'\n', text).map(|at| at + 1);
    let start = above.checked_sub(1).and_then(|last| starts().nth(last)).unwrap_or(0);
    start..starts().nth_back(below).unwrap_or(start)
}
