//! Decides which runs and files are scanned, as early as that can be known.

use std::ops::RangeInclusive;
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use jiff::SignedDuration;
use regex::Regex;
use sigsift_model::{Outcome, Run, Timestamp};

use crate::decode::{is_archive, uncompressed};
use crate::log::Log;
use crate::prow::layout::{self, TIMED_IDS, unzipped};
use crate::tree::base_name;
use crate::{Memory, Outputs, Shard};

/// How far a run's start may be from the time in its id, which it gets when its pod is created.
const SLACK: SignedDuration = SignedDuration::from_hours(2);

pub(crate) const OWN_OUTPUT: &str = "sigsift's own output";

/// What to take from the inputs. The default is everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only the runs of jobs in whose name this is found.
    pub job: Option<Regex>,
    /// Only the runs that started at this time or later.
    pub since: Option<Timestamp>,
    /// Only the runs that started before this time.
    pub until: Option<Timestamp>,
    /// Only the runs that ended in one of these ways, if any is given.
    pub results: Vec<Outcome>,
    /// Only these files.
    pub include: Option<Globs>,
    /// Not these files.
    pub exclude: Option<Globs>,
    /// Only what is within one of these, if they are given.
    pub scopes: Option<Vec<Scope>>,
    /// Whether each input is one run, whatever is in it.
    pub one_run: bool,
    /// Only the runs of this shard.
    pub shard: Option<Shard>,
    /// Only the runs whose result this does not know.
    pub memory: Option<Arc<dyn Memory>>,
    /// Not these files, unless they are named.
    pub outputs: Outputs,
}

/// The files and jobs that a signature applies to.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Paths within a run, if not all.
    pub files: Option<Arc<GlobSet>>,
    /// Names of jobs, if not all.
    pub jobs: Option<Arc<Regex>>,
}

/// Why a run or file is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Filtered,
    Unwanted,
}

pub(crate) type Verdict = Result<(), Refusal>;

fn unless(holds: bool, refusal: Refusal) -> Verdict {
    if holds { Ok(()) } else { Err(refusal) }
}

impl Selection {
    /// Whether a run passes by its job, time and result. If its result is not `complete`, its
    /// metadata may have been unreadable, so what is not known is no reason.
    pub fn admits(&self, run: &Run, complete: bool) -> bool {
        self.run(run, !complete).is_ok()
    }

    pub(crate) fn has_window(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// Whether only some jobs, or only some times, are of interest.
    pub(crate) fn is_narrow(&self) -> bool {
        self.job.is_some()
            || self.has_window()
            || self.scopes_of(None).is_some_and(|mut s| s.next().is_none())
    }

    /// The 19-digit ids that a run within the window can have.
    pub(crate) fn ids(&self) -> RangeInclusive<u64> {
        let id =
            |time: Option<Timestamp>, slack| Some(layout::id_at(time?.checked_add(slack).ok()?));
        id(self.since, -SLACK).unwrap_or(*TIMED_IDS.start())
            ..=id(self.until, SLACK).unwrap_or(*TIMED_IDS.end())
    }

    pub(crate) fn job(&self, job: Option<&str>) -> Verdict {
        unless(fits_job(self.job.as_ref(), job), Refusal::Filtered)?;
        unless(self.scopes_of(job).is_none_or(|mut s| s.next().is_some()), Refusal::Unwanted)
    }

    pub(crate) fn build(&self, build: &str) -> Verdict {
        let id = build.parse().ok().filter(|id| TIMED_IDS.contains(id));
        unless(id.is_none_or(|id| self.ids().contains(&id)), Refusal::Filtered)
    }

    /// Judges a run by its metadata. If that is `damaged`, what is not known is no reason.
    pub(crate) fn run(&self, run: &Run, damaged: bool) -> Verdict {
        if run.job.is_some() || !damaged {
            self.job(run.job.as_deref())?;
        }
        let is_within = |t| self.since.is_none_or(|s| t >= s) && self.until.is_none_or(|u| t < u);
        let is_timely = run.started.map_or(damaged || !self.has_window(), is_within);
        let has_result = self.results.is_empty()
            || self.results.contains(&run.result)
            || damaged && run.result == Outcome::Unknown;
        unless(is_timely && has_result, Refusal::Filtered)
    }

    /// Judges a file by its path within a run. An archive is taken for its members' sake.
    pub(crate) fn file(&self, job: Option<&str>, name: &str) -> Verdict {
        unless(self.passes(name), Refusal::Filtered)?;
        let wants = |scope: &Scope| scope.files.as_ref().is_none_or(|files| fits(files, name));
        let is_wanted = self.scopes_of(job).is_none_or(|mut scopes| scopes.any(wants));
        unless(is_wanted || is_archive(name), Refusal::Unwanted)
    }

    /// Whether a member of an archive is to be read.
    pub fn takes(&self, run: &Run, member: &Log) -> bool {
        self.file(run.job.as_deref(), &member.relative).is_ok()
    }

    /// Whether `include` and `exclude` let a file through.
    pub(crate) fn passes(&self, name: &str) -> bool {
        let includes =
            |globs: &Globs| globs.fit(name) || is_archive(name) && globs.reach_into(name);
        self.include.as_ref().is_none_or(includes)
            && !self.exclude.as_ref().is_some_and(|g| g.fit(name))
    }

    fn scopes_of(&self, job: Option<&str>) -> Option<impl Iterator<Item = &Scope>> {
        Some(self.scopes.as_ref()?.iter().filter(move |scope| fits_job(scope.jobs.as_deref(), job)))
    }
}

fn fits_job(regex: Option<&Regex>, job: Option<&str>) -> bool {
    regex.is_none_or(|regex| job.is_some_and(|job| regex.is_match(job)))
}

fn fits(globs: &GlobSet, name: &str) -> bool {
    globs.is_match(name) || globs.is_match(uncompressed(name))
}

/// Why a file is no log of the run, although it is stored with them.
pub(crate) fn is_by_product(name: &str) -> Option<&'static str> {
    match unzipped(base_name(name)) {
        "latest-build.txt" => Some("not a log"),
        base if base.starts_with("sigsift") => Some(OWN_OUTPUT),
        _ if name.contains("artifacts/job_labels/") => Some("Sippy's labels quote signatures"),
        _ => None,
    }
}

/// Globs as in `.gitignore`: one without a slash fits at any depth, and a folder stands for all in it.
#[derive(Clone, Debug)]
pub struct Globs {
    set: GlobSet,
    /// What each glob has before its first wildcard.
    prefixes: Vec<String>,
}

impl Globs {
    /// Compiles globs of paths within a run.
    pub fn new(globs: &[impl AsRef<str>]) -> Result<Globs, globset::Error> {
        let (mut set, mut prefixes) = (GlobSetBuilder::new(), Vec::new());
        for glob in globs {
            let glob = glob.as_ref().trim_end_matches('/');
            let glob = match glob.contains('/') {
                true => glob.trim_start_matches("./").trim_start_matches('/').into(),
                false => format!("**/{glob}"),
            };
            for glob in [&glob, &format!("{glob}/**")] {
                set.add(GlobBuilder::new(glob).literal_separator(true).build()?);
            }
            prefixes.extend(glob.split(['*', '?', '[', '{', '\\']).next().map(String::from));
        }
        Ok(Globs { set: set.build()?, prefixes })
    }

    pub(crate) fn fit(&self, name: &str) -> bool {
        fits(&self.set, name)
    }

    fn reach_into(&self, archive: &str) -> bool {
        self.prefixes
            .iter()
            .any(|prefix| archive.starts_with(prefix) || prefix.starts_with(archive))
    }
}
