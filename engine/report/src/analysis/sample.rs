//! Picks the run that speaks for a finding, whatever the order in which runs arrive.

use std::collections::HashMap;
use std::sync::Arc;

use foldhash::fast::RandomState;
use sigsift_model::{About, FindingKind, Run, RunResult, Sighting};

use crate::Example;
use crate::history::{Row, order};

/// The sample of each finding so far, by id.
#[derive(Default)]
pub(crate) struct Samples(pub(super) HashMap<String, Sample, RandomState>);

pub(super) struct Sample {
    pub about: About,
    pub kind: FindingKind,
    evidence: Option<Sighting>,
    run: Arc<Run>,
    merit: [bool; 4],
}

impl Samples {
    /// Makes each finding the sample of its id, unless there is a more telling or later one. Runs
    /// mostly come in order of time, so that most findings are taken: they are moved, not copied.
    pub fn offer(&mut self, row: &Row, result: RunResult) {
        let later = result.failures.iter().filter_map(|it| it.explanation.as_ref());
        for finding in result.findings {
            let id = &finding.about.id;
            let explanation =
                result.verdict.iter().chain(later.clone()).find(|it| it.about.id == *id);
            let is_verdict = row.verdict.as_ref().is_some_and(|(verdict, _)| verdict == id);
            let merit =
                [finding.counted > 0, row.needs_triage(), is_verdict, explanation.is_some()];
            let old = self.0.get_mut(id);
            if old
                .as_ref()
                .is_some_and(|old| (old.merit, order(&old.run)) >= (merit, order(&row.run)))
            {
                continue;
            }
            let (about, evidence) = match explanation {
                Some(it) => (it.about.clone(), Some(it.evidence.clone())),
                None => (finding.about, finding.evidence.into_iter().next()),
            };
            let evidence = evidence.filter(|it| !it.path.is_empty());
            let sample =
                Sample { about, kind: finding.kind, evidence, run: row.run.clone(), merit };
            match old {
                Some(old) => *old = sample,
                None => _ = self.0.insert(sample.about.id.clone(), sample),
            }
        }
    }
}

impl Sample {
    pub fn example(&self) -> Option<Example> {
        Some(Example { run: self.run.clone(), evidence: self.evidence.clone()? })
    }
}
