//! Tells a running plugin of hits, each fact once, and checks what it concludes from them.

use sigsift_model::{Conclusion, Hit, Test};

use crate::instance::Instance;
use crate::manifest::{NAME_RULE, is_name};
use crate::seen::Seen;
use crate::{Fault, Manifest, Subscription, wire};

/// An instance, and what it has been told.
pub(crate) struct Guest {
    pub instance: Instance,
    /// The plugin's number for each subscription that has had a hit. Announcing them all would
    /// cost every run thousands of calls for a plugin that subscribes to `*`.
    numbers: Vec<Option<u32>>,
    added: u32,
    place: Option<Place>,
    seen: Seen,
    /// Kept between hits for its allocation.
    text: String,
}

struct Place {
    path: String,
    step: Option<String>,
    test: Option<Test>,
}

impl Guest {
    pub fn new(instance: Instance, subscriptions: usize) -> Guest {
        let (added, place, seen, text) = Default::default();
        Guest { instance, numbers: vec![None; subscriptions], added, place, seen, text }
    }

    pub fn on_hit(
        &mut self,
        manifest: &Manifest,
        index: usize,
        subscription: &Subscription,
        hit: &Hit,
    ) -> Result<Option<wire::Opinion>, Fault> {
        let Subscription { id, captures: names } = subscription;
        let signature = match self.numbers[index] {
            Some(number) => number,
            None => {
                let id = manifest.own_id(id).unwrap_or(id);
                self.instance.add_signature(wire::Signature { id, captures: names })?;
                self.added += 1;
                *self.numbers[index].insert(self.added - 1)
            }
        };
        self.enter_place(hit)?;
        self.seen.insert(hit.line);

        wire::pack_text(&mut self.text, hit, names);
        // The scan may keep more lines for `-C` or another plugin, which must not change results.
        let before = &hit.before[hit.before.len().saturating_sub(manifest.context.before)..];
        let after = &hit.after[..hit.after.len().min(manifest.context.after)];
        self.instance.on_hit(wire::Hit {
            signature,
            line: hit.line,
            text: &self.text,
            time: hit.time.map(|time| time.as_microsecond()),
            context: (before.len() + after.len() > 0).then_some(wire::Context { before, after }),
        })
    }

    fn enter_place(&mut self, hit: &Hit) -> Result<(), Fault> {
        if let Some(Place { path, step, test }) = &self.place
            && (path.as_str(), step.as_deref(), test.as_ref()) == (hit.path, hit.step, hit.test)
        {
            return Ok(());
        }
        let (path, step) = (hit.path.to_owned(), hit.step.map(str::to_owned));
        self.place = Some(Place { path, step, test: hit.test.cloned() });
        self.seen.enter(hit.path);
        self.instance.enter_place(hit.into())
    }

    pub fn finish(
        &mut self,
        manifest: &Manifest,
        subscriptions: &[Subscription],
    ) -> Result<Vec<Conclusion>, Fault> {
        let findings = self.instance.finish()?;
        let own: Vec<_> = subscriptions.iter().filter_map(|s| manifest.own_id(&s.id)).collect();
        let conclude = |finding: wire::Finding| match self.flaw(&finding, &own) {
            Some(flaw) => Err(Fault::Finding { id: finding.id, flaw }),
            None => Ok(finding.signed(&manifest.name)),
        };
        findings.into_iter().map(conclude).collect()
    }

    fn flaw(&self, finding: &wire::Finding, own_signatures: &[&str]) -> Option<String> {
        if !is_name(&finding.id) {
            return Some(format!("has a bad id, which {NAME_RULE}"));
        }
        if own_signatures.contains(&finding.id.as_str()) {
            return Some("has the id of one of its signatures".into());
        }
        if finding.evidence.is_empty() {
            return Some("has no evidence".into());
        }
        let stray = finding.evidence.iter().find(|at| !self.seen.contains(&at.path, at.line))?;
        Some(format!("cites line {} of {:?}, where it was given no hit", stray.line, stray.path))
    }
}
