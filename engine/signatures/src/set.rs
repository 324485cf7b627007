//! The signatures of one scan.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Index;
use std::slice;

use sigsift_model::SignatureId;

use crate::{Builder, Place, Region, Rule, Signature};

/// Signatures in the order they were defined. A [`SignatureId`] is a position in that order.
#[derive(Clone, Debug, Default)]
pub struct SignatureSet {
    pub(crate) signatures: Vec<Signature>,
    ids: HashMap<String, SignatureId>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) rule_order: Vec<usize>,
    pub(crate) regions: Vec<Region>,
    pub(crate) texts: Vec<Place>,
}

impl SignatureSet {
    /// Starts a set with no sources.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The number of signatures.
    pub fn len(&self) -> usize {
        self.signatures.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.signatures.is_empty()
    }

    /// The signatures, in order.
    pub fn iter(&self) -> slice::Iter<'_, Signature> {
        self.signatures.iter()
    }

    /// The position of the signature called `id`.
    pub fn find(&self, id: &str) -> Option<SignatureId> {
        self.ids.get(id).copied()
    }

    /// The rules, in the order they were defined.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The positions of the rules, each after those that it names.
    pub fn rule_order(&self) -> &[usize] {
        &self.rule_order
    }

    /// The regions that any signature ignores.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The text of each file, manifest and regex that it was made from, in order.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(Place::text)
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.signatures.reserve(more);
        self.ids.reserve(more);
    }

    /// Adds `signature`, or gives the one that already has its id.
    pub(crate) fn insert(&mut self, signature: Signature) -> Result<(), &Signature> {
        match self.ids.entry(signature.id.clone()) {
            Entry::Occupied(taken) => Err(&self.signatures[taken.get().index()]),
            Entry::Vacant(free) => {
                free.insert(SignatureId(self.signatures.len() as u32));
                self.signatures.push(signature);
                Ok(())
            }
        }
    }
}

impl Index<SignatureId> for SignatureSet {
    type Output = Signature;

    #[inline]
    fn index(&self, id: SignatureId) -> &Signature {
        &self.signatures[id.index()]
    }
}

impl<'a> IntoIterator for &'a SignatureSet {
    type Item = &'a Signature;
    type IntoIter = slice::Iter<'a, Signature>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
