//! One signature, validated and with its patterns parsed.

use std::ops::Range;
use std::sync::Arc;

use globset::GlobSet;
use regex::Regex;
use sigsift_matcher::Pattern;

use crate::lint::Written;
use crate::meaning::Meaning;
use crate::source::Place;

/// A description of the lines that show one kind of failure.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Its name, which is unique in its set.
    pub id: String,
    /// What its hits say.
    pub meaning: Meaning,
    /// A line must match one of these: the regexes and then the literals. Without any, each file
    /// that it applies to is a hit.
    pub patterns: Vec<Pattern>,
    /// A line must match none of these. The lines that its file ignores are among them.
    pub unless: Vec<Pattern>,
    /// Which of [`SignatureSet::regions`](crate::SignatureSet::regions) it ignores.
    pub regions: Range<usize>,
    /// The files of a run that it applies to, if not all.
    pub files: Option<Arc<GlobSet>>,
    /// The jobs that it applies to, if not all.
    pub jobs: Option<Arc<Regex>>,
    /// Which of its hits in a failure's text is shown for that failure.
    pub evidence: Pick,
    /// Whether a hit explains a run's failures wherever in the run it is.
    pub anywhere: bool,
    /// Whether a hit says that all went well, for a run that has no metadata to tell.
    pub success: bool,
    /// Lines that must be hits.
    pub examples: Vec<String>,
    /// Lines that must not be hits.
    pub counterexamples: Vec<String>,
    /// Where it was defined.
    pub place: Place,
    pub(crate) written: Written,
}

/// One of several hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, schemars::JsonSchema)]
#[schemars(rename_all = "lowercase")]
pub enum Pick {
    /// The first.
    #[default]
    First,
    /// The last.
    Last,
}

/// A stretch of a log that the signatures of one file ignore, with the lines that bound it.
#[derive(Clone, Debug)]
pub struct Region {
    /// Matches its first line.
    pub begin: Pattern,
    /// Matches its last line. Without one, it runs to the end of the log.
    pub end: Pattern,
    pub(crate) places: [Place; 2],
}

impl Signature {
    /// A signature with every optional key at its default.
    pub(crate) fn new(id: String, patterns: Vec<Pattern>, place: Place) -> Signature {
        Signature {
            id,
            meaning: Meaning::default(),
            patterns,
            unless: Vec::new(),
            regions: 0..0,
            files: None,
            jobs: None,
            evidence: Pick::First,
            anywhere: false,
            success: false,
            examples: Vec::new(),
            counterexamples: Vec::new(),
            written: Written { patterns: vec![place.clone()], is_bare: true, ..Written::default() },
            place,
        }
    }

    /// Whether it is only a regex, from a list or the command line, with its place for an id.
    pub fn is_bare(&self) -> bool {
        self.written.is_bare
    }

    /// Every name that a capture of its hits can have.
    pub fn capture_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (_, name) in self.patterns.iter().flat_map(Pattern::groups) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Whether it applies to a file, given the file's path within its run.
    pub fn wants_file(&self, relative_path: &str) -> bool {
        self.files.as_ref().is_none_or(|globs| globs.is_match(relative_path))
    }

    /// Whether it applies to a run of `job`. One that names jobs skips a run that has no job.
    pub fn wants_job(&self, job: Option<&str>) -> bool {
        self.jobs.as_ref().is_none_or(|regex| job.is_some_and(|job| regex.is_match(job)))
    }
}
