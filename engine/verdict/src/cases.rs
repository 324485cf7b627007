//! Enters test cases in the ledger, and tells whose text each is.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use sigsift_model::{Clue, OperatorCase, Outcome, Phase, Step, TestCase, TestOutcome};

use crate::account::Text;
use crate::ledger::{Ledger, StepEntry};
use crate::origin::Report;

#[derive(Debug, Default)]
pub(crate) struct TestEntry {
    /// A hash of its class or package.
    pub class: u64,
    pub name: String,
    pub step: Option<usize>,
    pub report: Report,
    /// The keys under which it failed and was not only informing.
    pub failed_as: Vec<u64>,
    pub clues: Vec<Clue>,
}

impl Ledger<'_> {
    /// Takes a test case of the current log, with the clues of its failure, most telling first.
    pub fn case(&mut self, case: &TestCase, clues: Vec<Clue>) {
        let key = hash((&case.suite, &case.class, &case.test.name));
        match (case.test.outcome, self.text_of_test(case)) {
            (TestOutcome::Passed | TestOutcome::Flaked, _) => _ = self.passed.insert(key),
            (_, Text::Step(step)) => {
                let StepEntry { step, clues: own } = &mut self.steps[step];
                step.result = Outcome::Failed;
                own.bad.extend(clues.into_iter().rev());
            }
            (_, Text::Test(test)) if !case.is_informing => {
                let test = &mut self.tests[test];
                test.failed_as.push(key);
                if test.clues.is_empty() {
                    test.clues = clues;
                }
            }
            _ => {}
        }
    }

    pub(crate) fn text_of_test(&mut self, case: &TestCase) -> Text {
        let name = case.test.name.as_str();
        if case.test.outcome != TestOutcome::Failed {
            return Text::Uncounted;
        }
        if self.report == Report::Operator {
            return self.text_of_operator(name);
        }
        let key = hash((&case.class, name));
        if let Some(&test) = self.test_names.get(&key) {
            return Text::Test(test);
        }
        let step = self.logs.last().and_then(|log| log.step);
        self.test_names.insert(key, self.tests.len());
        self.tests.push(TestEntry {
            class: hash(&case.class),
            name: name.into(),
            step,
            report: self.report,
            ..TestEntry::default()
        });
        Text::Test(self.tests.len() - 1)
    }

    fn text_of_operator(&mut self, case: &str) -> Text {
        let step = match OperatorCase::of(case) {
            OperatorCase::Phase(Phase::Post) => return Text::Elsewhere,
            OperatorCase::Phase(_) | OperatorCase::Target => return Text::Top,
            OperatorCase::Step { target, name } => {
                Step { name: name.into(), target: Some(target.into()), ..Step::default() }
            }
            // Builds and imports come before any test.
            OperatorCase::Other => {
                Step { name: case.into(), phase: Some(Phase::Pre), ..Step::default() }
            }
        };
        Text::Step(self.step_at(&step))
    }
}

fn hash(key: impl Hash) -> u64 {
    FixedState::default().hash_one(key)
}
