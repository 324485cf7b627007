//! Finds what is valid in a set, but is unlikely to be meant.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use schemars::JsonSchema;
use sigsift_matcher::Pattern;
use sigsift_model::Role;

use crate::diagnostic::Diagnostic;
use crate::source::Place;
use crate::{Signature, SignatureSet};

/// Something that `sigsift check` reports unless the signature allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(rename_all = "kebab-case")]
pub(crate) enum Lint {
    /// A pattern matches every line.
    EveryLine,
    /// A pattern has no text to search for, so it runs on every line.
    Unfiltered,
    /// An earlier signature has the same pattern.
    Duplicate,
    /// Another signature is the verdict on all of its examples.
    Shadowed,
}

pub(crate) const LINTS: [(&str, Lint); 4] = [
    ("every-line", Lint::EveryLine),
    ("unfiltered", Lint::Unfiltered),
    ("duplicate", Lint::Duplicate),
    ("shadowed", Lint::Shadowed),
];

impl Lint {
    /// Completes `diagnostic` with `advice` and the way to silence it, unless that was done.
    pub fn report(
        self,
        signature: &Signature,
        diagnostic: Diagnostic,
        advice: &str,
    ) -> Option<Diagnostic> {
        let (name, _) = LINTS.iter().find(|(_, lint)| *lint == self)?;
        let how = if signature.is_bare() { "make it a TOML signature with" } else { "add" };
        let help = || format!("{advice}; if it is meant, {how} `allow = \"{name}\"`");
        (!signature.written.allowed.contains(&self)).then(|| diagnostic.help(help()))
    }
}

/// What only a check needs to know of a signature.
#[derive(Clone, Debug, Default)]
pub(crate) struct Written {
    /// Where each of its patterns is.
    pub patterns: Vec<Place>,
    /// Where each `unless` is, and then each line that its file ignores.
    pub unless: Vec<Place>,
    pub examples: Vec<Place>,
    pub counterexamples: Vec<Place>,
    pub allowed: Vec<Lint>,
    /// It is no TOML table, so it can have no other key.
    pub is_bare: bool,
    /// It has a mistake, so what was loaded is not all that its author meant.
    pub is_faulty: bool,
}

pub(crate) fn run(set: &SignatureSet, found: &mut Vec<Diagnostic>) {
    let mut seen = HashMap::new();
    for signature in set {
        let Signature { patterns, unless, written, .. } = signature;
        // Signals are there for their captures, and signatures that differ in reach do not clash.
        let reach = Rc::new((
            signature.meaning.role == Role::Signal,
            signature.files.as_ref().map(Arc::as_ptr),
            signature.jobs.as_ref().map(Arc::as_ptr),
            unless.iter().map(Pattern::essence).collect::<Vec<_>>(),
        ));
        for (pattern, place) in patterns.iter().zip(&written.patterns) {
            found.extend(of_pattern(signature, pattern, place));
            let key = (pattern.essence(), Rc::clone(&reach));
            let (id, first) = *seen.entry(key).or_insert((&signature.id, place));
            if !std::ptr::eq(first, place) && !written.is_faulty {
                let warning = Diagnostic::warning(format!("`{id}` already has this pattern"));
                let warning = warning.at(place.clone()).related(first.clone(), "first used here");
                found.extend(Lint::Duplicate.report(signature, warning, "remove one"));
            }
        }
        for (pattern, place) in unless.iter().zip(&written.unless) {
            found.extend(of_exception(pattern, place));
        }
    }
    for region in set.regions() {
        let bounds = [&region.begin, &region.end].into_iter().zip(&region.places);
        found.extend(bounds.filter_map(|(pattern, place)| unmatchable(pattern, place)));
        found.extend(of_exception(&region.begin, &region.places[0]));
    }
}

fn of_pattern(signature: &Signature, pattern: &Pattern, place: &Place) -> Option<Diagnostic> {
    unmatchable(pattern, place).or_else(|| {
        if pattern.matches_every_line() {
            let error = Diagnostic::new("the pattern matches every line").at(place.clone());
            let advice = "look for a stray `|`, or a `?` or `*` that makes all of it optional";
            return Lint::EveryLine.report(signature, error, advice);
        }
        if place.text().contains('\u{a0}') {
            let warning = Diagnostic::warning("the pattern has a no-break space").at(place.clone());
            let help = r"pasting from a page leaves these; type a space or, if it is meant, `\xA0` in a regex";
            return Some(warning.help(help));
        }
        let message = "the pattern has nothing to filter on, so it is tried on every line";
        let warning = pattern.is_unfiltered().then(|| Diagnostic::warning(message))?;
        let advice = "add a word that every such line has";
        Lint::Unfiltered.report(signature, warning.at(place.clone()), advice)
    })
}

fn of_exception(pattern: &Pattern, place: &Place) -> Option<Diagnostic> {
    unmatchable(pattern, place).or_else(|| {
        let message = "the exception matches every line, so nothing is left to hit";
        let error = pattern.matches_every_line().then(|| Diagnostic::new(message))?;
        Some(error.at(place.clone()).help("name the text that marks the lines to leave out"))
    })
}

fn unmatchable(pattern: &Pattern, place: &Place) -> Option<Diagnostic> {
    pattern.matches_no_line().then(|| {
        Diagnostic::new("the pattern can match no line").at(place.clone()).help(
            "write `\\^` and `\\$` for those characters, set `lines` to match `\\n`, \
             and leave out `\\r` and colour codes",
        )
    })
}
