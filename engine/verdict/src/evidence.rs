//! What rules and verdicts ask of a ledger, once all of its run has been entered.

use sigsift_model::{Sighting, SignatureId};

use crate::account::{Account, Kept, Text};
use crate::ledger::Ledger;

impl Ledger<'_> {
    /// Whether hits in `text` count, now that all tests are known.
    pub(crate) fn counts(&self, text: Text) -> bool {
        match text {
            Text::Test(test) => {
                self.tests[test].failed_as.iter().any(|key| !self.passed.contains(key))
            }
            other => other != Text::Uncounted,
        }
    }

    /// The accounts of a signature in the texts that count.
    pub(crate) fn counted(&self, id: SignatureId) -> impl Iterator<Item = &Account> {
        let accounts = self.accounts.range((id, Text::Test(0))..=(id, Text::Uncounted));
        accounts.filter(|((_, text), _)| self.counts(*text)).map(|(_, account)| account)
    }

    /// The value that a kept hit has for a capture, a plugin's field, `test` or `step`.
    pub(crate) fn value<'k>(&'k self, kept: &'k Kept, name: &str) -> Option<&'k str> {
        kept.value(name).or_else(|| match (name, kept.text_of) {
            ("test", Text::Test(test)) => Some(&self.tests[test].name),
            ("step", Text::Step(step)) => Some(&self.steps[step].step.name),
            ("step", _) => Some(&self.steps[self.logs[kept.log].step?].step.name),
            _ => None,
        })
    }

    pub(crate) fn sighting(&self, kept: &Kept) -> Sighting {
        let log = &self.logs[kept.log];
        Sighting {
            path: log.path.clone(),
            line: kept.line,
            text: kept.text.clone(),
            time: kept.stamp.and_then(|stamp| stamp.resolve(self.near)),
            url: log.url.as_ref().map(|url| url.of(kept.line)),
            step: self.value(kept, "step").map(String::from),
            test: self.value(kept, "test").map(String::from),
            before: kept.before.clone(),
            after: kept.after.clone(),
        }
    }
}
