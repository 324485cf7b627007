//! Corrects onsets for how many were looked for, by Benjamini and Hochberg's weighted procedure.
//!
//! Each family of tests has a fixed share of the allowed error, so hundreds of harmless
//! signatures, jobs or test names cannot drown the onset of a cause.

use sigsift_model::{About, Role};

use super::ALPHA;
use crate::{Cluster, FindingReport, Onset};

#[derive(Clone, Copy)]
pub(crate) enum Family {
    Causes,
    OtherFindings,
    Groups,
    Jobs,
    Clusters,
}

const SHARES: [f64; 5] = [14.0, 2.0, 3.0, 1.0, 2.0];

impl Family {
    pub fn of(about: &About, explained_runs: u64) -> Family {
        let is_cause = about.role == Role::Cause && explained_runs > 0;
        if is_cause { Family::Causes } else { Family::OtherFindings }
    }
}

/// How many tests each family had.
#[derive(Default)]
pub(crate) struct Tests([u64; 5]);

impl Tests {
    pub fn count(&mut self, family: Family) {
        self.0[family as usize] += 1;
    }

    /// The part of the allowed error that one test gets.
    fn weight(&self, family: Family) -> f64 {
        let used = SHARES.iter().zip(self.0).filter(|&(_, tests)| tests > 0);
        let used: f64 = used.map(|(share, _)| share).sum();
        SHARES[family as usize] / used / self.0[family as usize] as f64
    }

    /// Sets each onset's adjusted p-value, and removes those that chance then explains.
    pub fn keep_significant(&self, findings: &mut [FindingReport], clusters: &mut [Cluster]) {
        let mut tested =
            Vec::from_iter(clusters.iter_mut().map(|it| (Family::Clusters, &mut it.onset)));
        for finding in findings.iter_mut() {
            let own = (Family::of(&finding.about, finding.explained_runs), &mut finding.overall);
            let jobs = finding.jobs.iter_mut().map(|it| (Family::Jobs, &mut it.occurrence));
            let groups = finding.groups.iter_mut().map(|it| (Family::Groups, &mut it.occurrence));
            tested.extend(
                jobs.chain(groups).chain([own]).map(|(family, it)| (family, &mut it.onset)),
            );
        }
        let weigh = |(family, onset)| {
            let onset: &mut Option<Box<Onset>> = onset;
            Some((onset.as_ref()?.p_value / self.weight(family), onset))
        };
        let mut onsets: Vec<_> = tested.into_iter().filter_map(weigh).collect();
        onsets.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut adjusted = 1.0_f64;
        for (rank, (weighted, onset)) in onsets.into_iter().enumerate().rev() {
            adjusted = adjusted.min(weighted / (rank + 1) as f64);
            match onset {
                Some(onset) if adjusted <= ALPHA => {
                    onset.adjusted_p_value = adjusted.max(onset.p_value)
                }
                _ => *onset = None,
            }
        }
        for FindingReport { overall, jobs, groups, .. } in findings {
            let whole =
                jobs.iter_mut().chain(groups).filter(|it| it.occurrence.runs() == overall.runs());
            whole.for_each(|it| it.occurrence.onset.clone_from(&overall.onset));
        }
    }
}
