//! What the path of a folder tells.
//!
//! ```text
//! logs/<job>/<build>
//! pr-logs/pull/[<org_repo>/]<pr>/<job>/<build>
//! pr-logs/pull/batch/<job>/<build>
//! pr-logs/directory/<job>/<build>.txt
//! ```

use std::io;
use std::ops::RangeInclusive;

use sigsift_model::Timestamp;

use crate::tree::base_name;

pub(crate) const STARTED: &str = "started.json";
pub(crate) const FINISHED: &str = "finished.json";
pub(crate) const PROWJOB: &str = "prowjob.json";
pub(crate) const GRAPH: &str = "ci-operator-step-graph.json";
pub(crate) const BUILD_LOG: &str = "build-log.txt";
pub(crate) const ARTIFACTS: &str = "artifacts";

/// The ids that hold their time, which are those of 19 digits.
pub(crate) const TIMED_IDS: RangeInclusive<u64> = 10_u64.pow(18)..=10_u64.pow(19) - 1;
const EPOCH_MS: i64 = 1_288_834_974_657;
const TIME_SHIFT: u32 = 22;

/// What the path says of a folder, if that is a run.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Place<'a> {
    pub job: Option<&'a str>,
    pub build: Option<&'a str>,
    /// The repository as `org_repo` unless it is the default one, and the number.
    pub pull: Option<(Option<&'a str>, &'a str)>,
    /// Whether it is where Prow puts runs.
    pub is_laid_out: bool,
    in_artifacts: bool,
}

impl<'a> Place<'a> {
    pub fn of(id: &'a str) -> Place<'a> {
        let parts = parts(id);
        let other = Place { in_artifacts: parts.contains(&ARTIFACTS), ..Place::default() };
        let Some((&build, above)) = parts.split_last().filter(|(last, _)| is_number(last)) else {
            return other;
        };
        let (is_laid_out, pull) = match *above {
            [.., "logs", _] | [.., "pr-logs", "pull", "batch", _] => (true, None),
            [.., "pr-logs", "pull", pr, _] if is_number(pr) => (true, Some((None, pr))),
            [.., "pr-logs", "pull", repo, pr, _] if is_number(pr) => (true, Some((Some(repo), pr))),
            _ => (false, None),
        };
        Place { job: above.last().copied(), build: Some(build), pull, is_laid_out, ..other }
    }

    /// When the build got its id.
    pub fn time(&self) -> Option<Timestamp> {
        self.build.filter(|_| self.is_laid_out).and_then(time_of)
    }

    /// Whether the folder is a run, given what it `has` and whether that is only files.
    pub fn is_run(
        &self,
        is_flat: bool,
        has: impl Fn(&str) -> io::Result<bool>,
    ) -> io::Result<bool> {
        let has_any = |names: &[&str]| {
            names.iter().try_fold(false, |found, name| io::Result::Ok(found || has(name)?))
        };
        if self.is_laid_out {
            return Ok(self.time().is_some()
                || has_any(&[ARTIFACTS, BUILD_LOG, STARTED, FINISHED, PROWJOB])?);
        }
        // A step has a finished.json too.
        let has_metadata = has_any(&[STARTED, PROWJOB])?
            || (self.build.is_some() || !self.in_artifacts) && has(FINISHED)?;
        // A stray started.json must not make one run of all the folders beside it.
        Ok(match self.build {
            Some(build) => has_metadata || time_of(build).is_some() && has(BUILD_LOG)?,
            None => has_metadata && (is_flat || has_any(&[ARTIFACTS, BUILD_LOG])?),
        })
    }
}

/// The folders above runs that can be pruned or read in a special way.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Level<'a> {
    /// `pr-logs`
    Presubmits,
    /// Holds the runs of this job.
    Job(&'a str),
    /// Holds a pointer to each run of this presubmit job.
    Pointers(&'a str),
    Other,
}

impl<'a> Level<'a> {
    pub fn of(id: &'a str) -> Level<'a> {
        match *parts(id) {
            [.., "pr-logs"] => Level::Presubmits,
            [.., "pr-logs", "directory", job] => Level::Pointers(job),
            [.., "pr-logs", "pull", "batch", job] => Level::Job(job),
            [.., "pr-logs", "pull", pr, job] | [.., "pr-logs", "pull", _, pr, job]
                if is_number(pr) && !is_number(job) =>
            {
                Level::Job(job)
            }
            // Only at the top: anywhere else, any folder may happen to be called `logs`.
            ["logs", job] => Level::Job(job),
            _ => Level::Other,
        }
    }
}

/// Whether a folder is where Prow puts runs, or one of the folders that it puts them in.
pub(crate) fn is_on_the_way(id: &str) -> bool {
    let parts = parts(id);
    let mut upwards = parts.iter().rev().take_while(|part| **part != ARTIFACTS).enumerate();
    upwards.any(|(up, part)| matches!((*part, up), ("logs", ..=2) | ("pr-logs", ..=5)))
}

/// The parts of a path, without the bucket.
pub(crate) fn parts(id: &str) -> Vec<&str> {
    match id.strip_prefix("gs://") {
        Some(path) => path.split('/').skip(1).collect(),
        None => id.split('/').collect(),
    }
}

/// The build that a file in `pr-logs/directory/<job>` points to.
pub(crate) fn pointer_build(name: &str) -> Option<&str> {
    unzipped(name).strip_suffix(".txt").filter(|build| is_number(build))
}

/// The path below `pr-logs` that a pointer holds. The bucket may have been renamed or copied since.
pub(crate) fn pointer_target(text: &str) -> Option<&str> {
    let link = text.trim().trim_end_matches('/');
    let (_, target) = link.rsplit_once("pr-logs/")?;
    (Place::of(link).is_laid_out && !target.split('/').any(|part| part == "..")).then_some(target)
}

/// The name that a file had before it was gzipped.
pub(crate) fn unzipped(name: &str) -> &str {
    name.strip_suffix(".gz").unwrap_or(name)
}

/// Whether a file of a run describes it, and so is no log.
pub(crate) fn is_metadata(name: &str) -> bool {
    matches!(unzipped(base_name(name)), STARTED | FINISHED | PROWJOB | GRAPH)
}

pub(crate) fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// The time in a 19-digit build id.
pub(crate) fn time_of(build: &str) -> Option<Timestamp> {
    let id = build.parse().ok().filter(|id| TIMED_IDS.contains(id))?;
    Timestamp::from_millisecond((id >> TIME_SHIFT) as i64 + EPOCH_MS).ok()
}

/// The first 19-digit id that is not older than `time`.
pub(crate) fn id_at(time: Timestamp) -> u64 {
    let elapsed = u64::try_from(time.as_millisecond() - EPOCH_MS).unwrap_or(0);
    elapsed.saturating_mul(1 << TIME_SHIFT).clamp(*TIMED_IDS.start(), *TIMED_IDS.end())
}
