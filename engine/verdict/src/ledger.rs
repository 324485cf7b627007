//! Takes what a scan finds in one run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use sigsift_model::{
    Clue, Conclusion, Hit, LogUrl, Opinion, Outcome, Problem, Run, RunResult, SignatureId, Step,
    TestCase, Timestamp,
};
use sigsift_signatures::{SignatureSet, Term};

use crate::account::{self, Account, Kept, Text};
use crate::cases::TestEntry;
use crate::clue::{self, Clues, LAST_LINES, MAX_CLUES};
use crate::failures;
use crate::marks::Marks;
use crate::origin::{Origin, Report};
use crate::stamp::Stamp;

/// The most fingerprints that a passing run keeps.
const MAX_HARMLESS: usize = 2000;
/// The most hits with opinions whose text is kept, in case a plugin cites them.
const MAX_CITABLE: usize = 1000;

/// What the runs of a scan share.
#[derive(Debug)]
pub struct Judge {
    /// For each signature, whether a rule looks at each of its hits.
    compared: Vec<bool>,
}

impl Judge {
    /// Prepares to judge runs by `set`.
    pub fn new(set: &SignatureSet) -> Judge {
        let mut compared = vec![false; set.len()];
        let terms = set.rules().iter().filter(|rule| rule.compares_hits()).flat_map(|r| r.terms());
        terms.filter_map(Term::signature).for_each(|id| compared[id.index()] = true);
        Judge { compared }
    }
}

#[derive(Debug)]
pub(crate) struct LogEntry {
    pub path: String,
    pub step: Option<usize>,
    pub url: Option<LogUrl>,
}

#[derive(Debug, Default)]
pub(crate) struct StepEntry {
    pub step: Step,
    pub clues: Newest,
}

/// The clues of a main log, newest last.
#[derive(Debug, Default)]
pub(crate) struct Newest {
    pub has_log: bool,
    pub bad: Vec<Clue>,
    pub last: Vec<Clue>,
}

/// The account of one run so far.
#[derive(Debug)]
pub struct Ledger<'a> {
    pub(crate) set: &'a SignatureSet,
    judge: &'a Judge,
    pub(crate) result: RunResult,
    pub(crate) logs: Vec<LogEntry>,
    /// Whose text the current log is, apart from its tests.
    text: Text,
    pub(crate) report: Report,
    /// Whether the current log has come to what gather and teardown steps printed.
    in_aftermath: bool,
    /// Whether the top-level log shows where that part begins. A log cut short may start within it.
    pub(crate) shows_aftermath_start: Option<bool>,
    /// Whether the run is an archive of Prow runs whose results are not known.
    pub(crate) has_unread_result: bool,
    /// Whether a hit refers to the last of `logs`.
    is_log_cited: bool,
    pub(crate) steps: Vec<StepEntry>,
    pub(crate) tests: Vec<TestEntry>,
    pub(crate) test_names: HashMap<u64, usize>,
    pub(crate) passed: HashSet<u64, foldhash::fast::RandomState>,
    pub(crate) top: Newest,
    harmless: BTreeSet<u64>,
    pub(crate) accounts: BTreeMap<(SignatureId, Text), Account>,
    pub(crate) marks: Marks,
    pub(crate) citable: Vec<Kept>,
    /// The instant from which lines without a year take theirs.
    pub(crate) near: Option<Timestamp>,
    spare: Kept,
    serial: u64,
}

impl<'a> Ledger<'a> {
    /// Opens the account of `run`. `judge` must have been made for `set`.
    pub fn new(set: &'a SignatureSet, judge: &'a Judge, run: Run) -> Ledger<'a> {
        let (logs, tests, test_names, passed, top, harmless) = Default::default();
        let (accounts, marks, citable, spare) = Default::default();
        let step = |step: &Step| StepEntry { step: step.clone(), ..StepEntry::default() };
        let steps = run.steps.iter().map(step).collect();
        let (near, result) = (run.started, RunResult { run, ..RunResult::default() });
        let (text, report, is_log_cited, serial) = (Text::Elsewhere, Report::Other, true, 0);
        Ledger {
            set,
            judge,
            result,
            logs,
            text,
            report,
            in_aftermath: false,
            shows_aftermath_start: None,
            has_unread_result: false,
            is_log_cited,
            steps,
            tests,
            test_names,
            passed,
            top,
            harmless,
            accounts,
            marks,
            citable,
            near,
            spare,
            serial,
        }
    }

    pub(crate) fn step_at(&mut self, step: &Step) -> usize {
        self.steps
            .iter()
            .position(|known| (&known.step.name, &known.step.target) == (&step.name, &step.target))
            .unwrap_or_else(|| {
                self.steps.push(StepEntry { step: step.clone(), ..StepEntry::default() });
                self.steps.len() - 1
            })
    }

    /// Starts a log.
    pub fn enter(&mut self, origin: Origin) {
        let step = origin.step.map(|step| self.step_at(step));
        (self.report, self.in_aftermath) = (Report::of(origin.relative), false);
        self.has_unread_result |= origin.is_unread_result(&self.result.run);
        self.text = match step {
            _ if !origin.is_main_log(&self.result.run) => Text::Elsewhere,
            Some(step) => Text::Step(step),
            None => Text::Top,
        };
        self.clues_mut().into_iter().for_each(|clues| clues.has_log = true);
        if !std::mem::take(&mut self.is_log_cited) {
            self.logs.pop();
        }
        self.logs.push(LogEntry { path: origin.path.into(), step, url: origin.url.cloned() });
        self.result.files += 1;
    }

    fn clues_mut(&mut self) -> Option<&mut Newest> {
        match self.text {
            Text::Step(step) => Some(&mut self.steps[step].clues),
            Text::Top => Some(&mut self.top),
            _ => None,
        }
    }

    /// Counts bytes of the current log.
    pub fn read(&mut self, bytes: u64) {
        self.result.bytes += bytes;
    }

    /// Takes the clues of the next lines of a main log, before their hits.
    pub fn clues(&mut self, Clues { bad, last, is_aftermath }: Clues) {
        let passed = self.result.run.result == Outcome::Passed;
        for clue in bad.iter().filter(|_| passed) {
            if self.harmless.len() < MAX_HARMLESS {
                self.harmless.insert(Clue::fingerprint(&clue.template));
            }
        }
        let is_aftermath = self.text == Text::Top && is_aftermath.unwrap_or(self.in_aftermath);
        if let Some(clues) = self.clues_mut().filter(|_| !is_aftermath) {
            bad.into_iter().for_each(|clue| clue::push(&mut clues.bad, clue, MAX_CLUES));
            last.into_iter().for_each(|clue| clue::push(&mut clues.last, clue, LAST_LINES));
        }
    }

    /// The instant of a stamp, if its year can be told yet.
    pub fn time(&mut self, stamp: Option<Stamp>) -> Option<Timestamp> {
        let time = stamp?.resolve(self.near);
        self.near = self.near.or(time);
        time
    }

    /// Takes a hit of the current log, and the test case that it is in.
    pub fn hit(
        &mut self,
        hit: &Hit,
        case: Option<&TestCase>,
        stamp: Option<Stamp>,
        opinions: &[Opinion],
    ) {
        let signature = &self.set[hit.signature];
        let starts = hit.captures.iter().find_map(|it| failures::starts_aftermath(it.name));
        if let Some(starts) = starts.filter(|_| self.text == Text::Top) {
            self.in_aftermath = starts;
            self.shows_aftermath_start.get_or_insert(starts);
        }
        let text = match case {
            _ if signature.meaning.assess(opinions).dismissed.is_some() => Text::Uncounted,
            Some(case) => self.text_of_test(case),
            None if self.in_aftermath => Text::Elsewhere,
            None => self.text,
        };
        (self.serial, self.is_log_cited) = (self.serial + 1, true);
        let kept = &mut self.spare;
        (kept.serial, kept.text_of, kept.log, kept.stamp) =
            (self.serial, text, self.logs.len() - 1, stamp);
        kept.copy(hit, opinions);

        if text != Text::Uncounted && self.judge.compared[hit.signature.index()] {
            self.marks.add(hit.signature, kept);
        }
        if !opinions.is_empty() && self.citable.len() < MAX_CITABLE {
            // A plugin can attach megabytes to each hit, and a citation shows none of that.
            let shown = kept.values.iter().filter(|(name, _)| name == "test" || name == "step");
            let values = shown.cloned().collect();
            self.citable.push(Kept { values, opinions: Vec::new(), ..kept.clone() });
        }
        let ambient = |name: &str| match name {
            "test" => hit.test.map(|test| test.name.as_str()),
            _ => hit.step.filter(|_| name == "step"),
        };
        let group = account::group(&signature.meaning, |name| kept.value(name).or(ambient(name)));
        self.accounts.entry((hit.signature, text)).or_default().add(signature, kept, group);
    }

    /// Notes that something of the run could not be read or classified.
    pub fn problem(&mut self, problem: &Problem) {
        self.result.problems.push(problem.clone());
    }

    /// Closes the account. Also returns the problems that arose only now, which the result has too.
    pub fn finish(mut self, conclusions: Vec<Conclusion>) -> (RunResult, Vec<Problem>) {
        let known = self.result.problems.len();
        if self.has_unread_result {
            let message = "it holds Prow runs, which get no verdict unless each is a local archive of its own, with \
                           nothing added; unpack it first";
            self.problem(&Problem::with_file(&self.result.run.id, message));
        }
        if self.result.run.result == Outcome::Passed {
            let logs = self.steps.iter().map(|step| &step.clues).chain([&self.top]);
            let last = logs.flat_map(|clues| &clues.last);
            self.harmless.extend(last.map(|clue| Clue::fingerprint(&clue.template)));
            self.result.harmless = self.harmless.iter().copied().collect();
        }
        let mut result = crate::verdict::reach(self, conclusions);
        result.complete = result.problems.is_empty();
        let late = result.problems[known..].to_vec();
        (result, late)
    }
}
