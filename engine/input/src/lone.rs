//! Plans a file that is outside any run, and so is a run of its own.

use std::sync::Arc;

use sigsift_model::Run;

use crate::inputs::Entry;
use crate::memory::{self, Visit};
use crate::plan::{Context, Item, by_product, log};
use crate::prow::packed::Packed;
use crate::select::Refusal;
use crate::tree::Leaf;

impl Context {
    pub fn lone_file(
        &self,
        inputs: &[usize],
        name: String,
        leaf: Leaf,
        is_named: bool,
    ) -> Vec<Item> {
        let selection = &self.selection;
        // Looking into an archive takes time, which a resumed scan seldom needs to spend.
        let (find, mut packed) = (|| Packed::find(&leaf, selection, &self.urls), None);
        let mut verdict = selection.run(&Run::default(), false).and(selection.file(None, &name));
        // A run that is packed in a file is judged by its own metadata.
        let is_excluded = || selection.exclude.as_ref().is_some_and(|globs| globs.fit(&name));
        if (verdict.is_err() || !selection.results.is_empty())
            && !is_excluded()
            && let Some(packed) = packed.insert(find())
        {
            verdict = selection.run(&packed.run, !packed.problems.is_empty());
        }
        if !(is_named && verdict == Err(Refusal::Unwanted) || self.progress.admits(inputs, verdict))
        {
            return Vec::new();
        }
        if let Some(skipped) = by_product(&name, &leaf).filter(|_| !is_named) {
            return vec![skipped];
        }
        // Globs see the name, which depends on the input that led here.
        let stamp = || memory::stamp([(name.as_str(), &leaf)]);
        let visit = || Visit {
            id: leaf.path.clone(),
            key: leaf.key(),
            relative: Some(name.clone()),
            stamp: stamp(),
            updated: None,
            is_whole: true,
        };
        if self.is_current(inputs, visit) {
            return Vec::new();
        }
        self.progress.gave_a_file(inputs);
        let mut log = log(name, &leaf);
        let (run, told) = match packed.unwrap_or_else(find) {
            Some(Packed { run, members, skipped, problems }) => {
                log.members = Some(Arc::new(members));
                let problems = problems.into_iter().map(Entry::Problem);
                (run, problems.chain(skipped.into_iter().map(Entry::Skipped)).collect())
            }
            None => (Run { id: leaf.path.clone(), url: leaf.url(), ..Run::default() }, Vec::new()),
        };
        let mut items = Vec::with_capacity(told.len() + 3);
        items.push(Item::Tell(Entry::Begin(run.into())));
        items.extend(told.into_iter().map(Item::Tell));
        items.extend([Item::File(log, leaf), Item::Tell(Entry::End)]);
        items
    }
}
