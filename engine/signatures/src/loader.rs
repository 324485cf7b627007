//! What the readers of every format share: the set so far, and the mistakes so far.

use sigsift_matcher::{Pattern, Syntax};

use crate::diagnostic::Diagnostic;
use crate::ignore::Ignores;
use crate::rule::{self, Draft, Ids};
use crate::scope::Scopes;
use crate::source::{Place, Source};
use crate::text::Text;
use crate::{Signature, SignatureSet};

/// The most signatures that a set may hold.
pub const MAX_SIGNATURES: usize = 1_000_000;

#[derive(Default)]
pub(crate) struct Loader {
    pub errors: Vec<Diagnostic>,
    pub scopes: Scopes,
    pub set: SignatureSet,
    pub drafts: Vec<Draft>,
    pub ignores: Ignores,
}

impl Loader {
    /// Makes room for the `count` signatures of `source`, or refuses them before any is parsed.
    pub fn admit(&mut self, source: &Source, count: usize) -> bool {
        let (name, total) = (&source.name, self.set.len() + count);
        if total > MAX_SIGNATURES {
            let message = format!(
                "{name} brings the set to {total} signatures, past the limit of {MAX_SIGNATURES}"
            );
            self.errors.push(Diagnostic::new(message).help("split the set over several scans"));
            return false;
        }
        self.set.reserve(count);
        true
    }

    pub fn pattern(&mut self, text: &Text, syntax: Syntax) -> Option<Pattern> {
        text.pattern(syntax).map_err(|error| self.errors.push(*error)).ok()
    }

    pub fn add(&mut self, signature: Signature) {
        let place = signature.place.clone();
        if let Err(first) = self.set.insert(signature) {
            self.errors.push(used_twice(&first.id, place, &first.place));
        }
    }

    pub fn finish(mut self) -> (SignatureSet, Vec<Diagnostic>) {
        self.ignores.apply(&mut self.set.signatures, &mut self.errors);
        let mut ids = Ids::new();
        for (position, Draft { rule, .. }) in self.drafts.iter().enumerate() {
            let other_rule =
                ids.insert(rule.id.clone(), position).map(|at| &self.drafts[at].rule.place);
            let first = other_rule.or(self.set.find(&rule.id).map(|id| &self.set[id].place));
            self.errors.extend(first.map(|first| used_twice(&rule.id, rule.place.clone(), first)));
        }
        let resolve = |draft: Draft| draft.resolve(&self.set, &ids, &mut self.errors);
        self.set.rules = self.drafts.into_iter().map(resolve).collect();
        self.set.rule_order = rule::order(&self.set.rules, &mut self.errors);
        (self.set, self.errors)
    }
}

pub(crate) fn used_twice(id: &str, place: Place, first: &Place) -> Diagnostic {
    Diagnostic::new(format!("the id `{id}` is used twice"))
        .at(place)
        .related(first.clone(), "first used here")
        .help("rename one, or give one signature a list of patterns")
}
