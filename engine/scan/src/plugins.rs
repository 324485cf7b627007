//! Routes hits to the plugins that subscribe to them.

use std::sync::Arc;

use sigsift_host::{Plugin, Session, Subscription, Usage};
use sigsift_input::Overlap;
use sigsift_model::{Conclusion, Hit, Opinion, Problem, Run, SignatureId};
use sigsift_signatures::SignatureSet;

/// The plugins of a scan, and which signatures each of them wants.
#[derive(Debug)]
pub(crate) struct Plugins {
    plugins: Vec<(Plugin, Arc<[Subscription]>)>,
    /// For each signature, the plugins that want it and its place among their subscriptions.
    routes: Vec<Vec<(usize, usize)>>,
}

impl Plugins {
    pub fn new(plugins: Vec<Plugin>, signatures: &SignatureSet) -> Plugins {
        let mut routes = vec![Vec::new(); signatures.len()];
        let subscribe = |(number, plugin): (usize, Plugin)| {
            let mut subscriptions = Vec::new();
            for (id, signature) in (0..).map(SignatureId).zip(signatures) {
                let is_owned = plugin.manifest().skip_owned && signature.meaning.owner.is_some();
                if plugin.manifest().subscribes_to(&signature.id) && !is_owned {
                    routes[id.index()].push((number, subscriptions.len()));
                    let captures = signature.capture_names();
                    subscriptions.push(Subscription { id: signature.id.clone(), captures });
                }
            }
            (plugin, subscriptions.into())
        };
        Plugins { plugins: plugins.into_iter().enumerate().map(subscribe).collect(), routes }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Plugin> {
        self.plugins.iter().map(|(plugin, _)| plugin)
    }

    /// The most context that any plugin wants with the hits of a signature.
    pub fn context(&self, signature: SignatureId) -> Overlap {
        let routes = self.routes[signature.index()].iter();
        let wanted = routes.map(|&(plugin, _)| self.plugins[plugin].0.manifest().context);
        let wanted = wanted.map(|context| Overlap { above: context.before, below: context.after });
        wanted.fold(Overlap::default(), Overlap::max)
    }
}

/// What the plugins had to say besides opinions, since it was last taken.
#[derive(Default)]
pub(crate) struct Remarks {
    pub problems: Vec<Problem>,
    /// A plugin's name, and a line of its log.
    pub log: Vec<(String, String)>,
}

/// The plugins' parts in the current run.
pub(crate) struct Sessions<'a> {
    plugins: &'a Plugins,
    /// Made at a plugin's first hit. The inner value is absent if it does not want the run.
    sessions: Vec<Option<Option<Session>>>,
    pub usage: Vec<Usage>,
    pub remarks: Remarks,
}

impl<'a> Sessions<'a> {
    pub fn new(plugins: &'a Plugins) -> Sessions<'a> {
        let sessions = plugins.iter().map(|_| None).collect();
        let usage = vec![Usage::default(); plugins.plugins.len()];
        Sessions { plugins, sessions, usage, remarks: Remarks::default() }
    }

    /// Replaces `opinions` by those on `hit`, in the order of the plugins.
    pub fn on_hit(&mut self, run: &Run, hit: &Hit, opinions: &mut Vec<Opinion>) {
        opinions.clear();
        for &(number, index) in &self.plugins.routes[hit.signature.index()] {
            let (plugin, subscriptions) = &self.plugins.plugins[number];
            let start = || plugin.session(run, subscriptions.clone());
            if let Some(session) = self.sessions[number].get_or_insert_with(start) {
                let opinion = session.on_hit(index, hit);
                opinions.extend(self.remarks.note(plugin, session, opinion).flatten());
            }
        }
    }

    /// Ends the run, and returns what the plugins conclude of it.
    pub fn finish(&mut self) -> Vec<Conclusion> {
        let mut conclusions = Vec::new();
        for (number, plugin) in self.plugins.iter().enumerate() {
            if let Some(Some(mut session)) = self.sessions[number].take() {
                let concluded = session.finish();
                conclusions
                    .extend(self.remarks.note(plugin, &mut session, concluded).unwrap_or_default());
                self.usage[number] += session.usage();
            }
        }
        conclusions
    }
}

impl Remarks {
    pub fn is_empty(&self) -> bool {
        self.problems.is_empty() && self.log.is_empty()
    }

    fn note<T>(
        &mut self,
        plugin: &Plugin,
        session: &mut Session,
        reply: Result<T, Problem>,
    ) -> Option<T> {
        self.log.extend(session.take_log().into_iter().map(|line| (plugin.name().into(), line)));
        reply.map_err(|problem| self.problems.push(problem)).ok()
    }
}
