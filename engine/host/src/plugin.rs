//! A plugin as the operator has set it up.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use serde_json::Value as Json;
use sigsift_model::{Problem, Run};
use toml::Value as Toml;

use crate::cache::Key;
use crate::code::Code;
use crate::instance::Instance;
use crate::{Cache, Invalid, Limits, LoadError, Manifest, Session, Subscription};

/// A loaded plugin, with its settings and limits. Clones share the compiled code.
#[derive(Clone)]
pub struct Plugin {
    code: Arc<Code>,
    manifest: Arc<Manifest>,
    /// A JSON object.
    settings: Arc<str>,
    limits: Limits,
    /// The operator's filter, which holds besides the manifest's.
    jobs: Option<Regex>,
}

impl Plugin {
    /// Loads a plugin's file, without compiling it.
    pub fn from_file(path: &Path, cache: &Cache) -> Result<Plugin, LoadError> {
        Plugin::new(path.display(), Code::from_file(path, cache))
    }

    /// Loads a plugin without compiling, hashing or touching the cache. If it cannot be loaded,
    /// the error calls it `origin`.
    pub fn from_bytes(
        origin: &str,
        bytes: impl Into<Cow<'static, [u8]>>,
        cache: &Cache,
    ) -> Result<Plugin, LoadError> {
        Plugin::new(origin, Code::from_bytes(bytes.into(), cache))
    }

    fn new(origin: impl ToString, code: Result<Code, Invalid>) -> Result<Plugin, LoadError> {
        let code = code.map_err(|cause| LoadError { plugin: origin.to_string(), cause })?;
        let settings = to_json(Toml::Table(code.manifest.settings.clone())).to_string().into();
        let manifest = Arc::new(code.manifest.clone());
        Ok(Plugin {
            code: Arc::new(code),
            manifest,
            settings,
            limits: Limits::default(),
            jobs: None,
        })
    }

    /// What the plugin says of itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The name in its manifest.
    pub fn name(&self) -> &str {
        &self.manifest().name
    }

    /// The SHA-256 of its file, in lower-case hexadecimal. No other code is ever run for it.
    pub fn sha256(&self) -> &str {
        self.code.sha256()
    }

    /// All that decides what it says of a run: its code, settings, limits and job filter.
    pub fn identity(&self) -> String {
        let jobs = self.jobs.as_ref().map(Regex::as_str);
        format!("{} {} {:?} {jobs:?}", self.sha256(), self.settings, self.limits)
    }

    /// Replaces the defaults of these settings, each as a whole. The manifest must declare them.
    pub fn with_settings(self, changes: toml::Table) -> Result<Plugin, LoadError> {
        let mut settings = self.manifest().settings.clone();
        if let Some(unknown) = changes.keys().find(|name| !settings.contains_key(*name)) {
            let known: Vec<_> = settings.keys().collect();
            let message = format!("it has no setting {unknown:?}; its settings are {known:?}");
            return Err(self.error(Invalid::Settings(message)));
        }
        settings.extend(changes);
        Ok(Plugin { settings: to_json(Toml::Table(settings)).to_string().into(), ..self })
    }

    /// Replaces the default limits.
    pub fn with_limits(self, limits: Limits) -> Plugin {
        Plugin { limits, ..self }
    }

    /// Keeps the plugin to runs whose job fits `jobs`, whatever its manifest asks for.
    pub fn with_jobs(self, jobs: Regex) -> Plugin {
        Plugin { jobs: Some(jobs), ..self }
    }

    /// Refuses a file whose SHA-256 is not this one, in hexadecimal. It compiles and runs nothing.
    pub fn check_pin(&self, sha256: &str) -> Result<(), LoadError> {
        if self.sha256().eq_ignore_ascii_case(sha256) {
            return Ok(());
        }
        Err(self.error(Invalid::Pin { found: self.sha256().into(), pinned: sha256.into() }))
    }

    /// Finds out now, and not at its first hit, whether the plugin compiles, starts within its
    /// limits and accepts its settings.
    ///
    /// Plugins are deterministic, so the cache remembers a success, and the code then stays
    /// unloaded until a hit needs it.
    pub fn compile(&self) -> Result<(), LoadError> {
        let limits = format!("{:?}", self.limits);
        let key = Key::new("ok", &[self.sha256(), &self.settings, &limits].map(str::as_bytes));
        if self.code.recall(&key).is_none() {
            self.start(&mut Vec::new()).map_err(|cause| self.error(cause))?;
            self.code.remember(&key, &[]);
        }
        Ok(())
    }

    /// The plugin's part in a run, or none if its manifest or the operator excludes the run's job.
    /// A run with no job passes no filter.
    pub fn session(&self, run: &Run, subscriptions: Arc<[Subscription]>) -> Option<Session> {
        let mut filters = self.manifest().jobs.iter().chain(&self.jobs);
        let wanted = filters.all(|jobs| run.job.as_ref().is_some_and(|job| jobs.is_match(job)));
        wanted.then(|| Session::new(self.clone(), run.clone(), subscriptions))
    }

    /// The trouble that the cache has given so far. It cost time, and changed no result.
    pub fn warnings(&self) -> Vec<Problem> {
        self.code.warnings()
    }

    /// Makes a configured instance. If that fails, what it logged is added to `log`.
    pub(crate) fn start(&self, log: &mut Vec<String>) -> Result<Instance, Invalid> {
        self.code.linked()?.instantiate(self.limits, &self.settings, log)
    }

    fn error(&self, cause: Invalid) -> LoadError {
        LoadError { plugin: self.name().to_owned(), cause }
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugin").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// What JSON lacks (dates, `inf` and `nan`) becomes a string. Serde would make a date a table.
fn to_json(value: Toml) -> Json {
    match value {
        Toml::String(text) => text.into(),
        Toml::Integer(number) => number.into(),
        Toml::Float(number) if number.is_finite() => number.into(),
        Toml::Float(number) => number.to_string().into(),
        Toml::Boolean(truth) => truth.into(),
        Toml::Datetime(date) => date.to_string().into(),
        Toml::Array(items) => items.into_iter().map(to_json).collect(),
        Toml::Table(table) => table.into_iter().map(|(key, item)| (key, to_json(item))).collect(),
    }
}
