//! Groups unexplained failures by their most telling line.

mod draft;
mod merge;

use std::cmp::Reverse;
use std::collections::HashSet;

use foldhash::fast::RandomState;
use sigsift_model::Clue;

use crate::analysis::{Family, Measure};
use crate::digest::Unexplained;
use crate::frequent::Frequent;
use crate::lines::{self, Lines};
use crate::{Cluster, Occurrence};

const LISTED: usize = 200;

/// The fingerprints of the lines that passing runs print.
pub(crate) type Harmless = HashSet<u64, RandomState>;

pub(crate) struct Clusters {
    harmless: Harmless,
    templates: Frequent<Members, 50_000>,
    pub without_clue: u64,
}

/// The failures that have one template.
#[derive(Default)]
struct Members {
    /// Each run, with the hash of its first such line.
    runs: Vec<(u32, u32)>,
    example: String,
    failure: String,
}

impl Clusters {
    pub fn new(harmless: Harmless) -> Clusters {
        Clusters { harmless, templates: Frequent::default(), without_clue: 0 }
    }

    /// Files a failure of the run at `at` under its best clue. Runs must come in order.
    pub fn add(&mut self, at: u32, failure: &Unexplained) {
        let clue = failure.clues.iter().find(|(template, _)| {
            !self.harmless.contains(&Clue::fingerprint(template)) && draft::has_literal(template)
        });
        let Some((template, example)) = clue else {
            self.without_clue += 1;
            return;
        };
        self.templates.add(template, 1, |members| {
            if members.runs.is_empty() {
                (members.example, members.failure) = (example.to_string(), failure.name.into());
            }
            if members.runs.last().is_none_or(|&(run, _)| run != at) {
                members.runs.push((at, lines::hash(example)));
            }
        });
    }

    /// The largest clusters, and the number of the others.
    pub fn finish(self, measure: &mut Measure) -> (Vec<Cluster>, usize) {
        let (history, forgotten) = (measure.history, self.templates.forgotten);
        let templates = self.templates.into_ranked();
        let merged = merge::near_duplicates(templates.iter().map(|(template, ..)| &**template));
        let mut groups: Vec<_> = merged
            .into_iter()
            .map(|group| {
                let runs = group.members.iter().flat_map(|&at| &templates[at].2.runs);
                let mut runs: Vec<_> = runs.copied().collect();
                runs.sort_unstable();
                runs.dedup_by_key(|(run, _)| *run);
                (group, runs)
            })
            .collect();
        groups.sort_by_key(|(_, runs)| Reverse(runs.len()));
        let left_out = forgotten + groups.len().saturating_sub(LISTED);
        let mut ids = HashSet::new();
        let clusters = groups.into_iter().take(LISTED).map(|(group, runs)| {
            let rows: Vec<_> = runs.iter().map(|&(run, _)| run).collect();
            let Members { example, failure, .. } = &templates[group.members[0]].2;
            let template = group.template();
            let id = draft::id(&template, &mut ids);
            let Occurrence { onset, split, .. } =
                measure.occurrence(&id, &rows, measure.counts, Some(Family::Clusters));
            Cluster {
                onset,
                split,
                draft: draft::signature(&id, &template, example),
                id,
                template,
                example: example.clone(),
                failure: failure.clone(),
                failures: group.members.iter().map(|&at| templates[at].1).sum(),
                runs: rows.iter().map(|&at| history.row(at).run.id.clone()).collect(),
                first_seen: history.run(rows[0]),
                last_seen: history.run(rows[rows.len() - 1]),
                rows,
                lines: Lines(runs),
            }
        });
        (clusters.collect(), left_out)
    }
}
