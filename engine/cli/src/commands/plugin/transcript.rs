//! What one plugin said in a scan, as the text that a case expects.
//!
//! It holds nothing else of the scan, so that teams' cases outlive changes to sigsift's records.

use std::{fmt, io};

use anyhow::Result;
use sigsift_host::{Manifest, Plugin};
use sigsift_model::{Category, Conclusion, Problem};
use sigsift_report::terminal::style::Inert;
use sigsift_scan::{Inputs, Options, Reported, Scanner, Sink};

use crate::output::warn;

/// Scans `input` with the plugin, its signatures and the built-in ones.
pub fn record(plugin: Plugin, input: &str) -> Result<String> {
    let manifest = plugin.manifest().clone();
    let scanner = Scanner::new(super::signatures(&manifest)?, vec![plugin], Options::default());
    let mut transcript = Transcript { manifest, text: String::new() };
    let summary = scanner.scan(Inputs::new(&[input])?, &mut transcript)?;
    if transcript.manifest.jobs.is_some() && summary.plugins.iter().all(|usage| usage.calls == 0) {
        warn(&format!("{input} gave the plugin no hit; `jobs` needs a Prow run of such a job"));
    }
    Ok(transcript.text)
}

struct Transcript {
    manifest: Manifest,
    text: String,
}

impl Transcript {
    fn line(&mut self, line: fmt::Arguments) {
        self.text += &format!("{}\n", Inert(&line.to_string()));
    }

    fn detail(&mut self, name: &str, values: impl IntoIterator<Item = impl fmt::Display>) {
        values.into_iter().for_each(|value| self.line(format_args!("  {name}: {value}")));
    }

    fn routing(&mut self, kind: &Option<Category>, owner: &Option<String>, priority: Option<i32>) {
        self.detail("category", kind);
        self.detail("owner", owner);
        self.detail("priority", priority);
    }
}

/// A path as it is written on every system.
fn portable(path: &str) -> String {
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

impl Sink for Transcript {
    fn hit(&mut self, Reported { hit, signature, opinions, .. }: &Reported) -> io::Result<()> {
        if self.manifest.subscribes_to(&signature.id) {
            self.line(format_args!("hit {}:{} {}", portable(hit.path), hit.line, signature.id));
        }
        for opinion in *opinions {
            self.detail("label", &opinion.labels);
            self.detail("field", opinion.fields.iter().map(|(key, is)| format!("{key} = {is}")));
            self.routing(&opinion.category, &opinion.owner, opinion.priority);
            self.detail("dismissed", &opinion.dismissed);
        }
        Ok(())
    }

    fn conclusion(&mut self, finding: &Conclusion) -> io::Result<()> {
        self.line(format_args!("finding {}", finding.id));
        self.detail("summary", [&finding.summary]);
        self.detail("role", [format!("{:?}", finding.role).to_lowercase()]);
        self.routing(&finding.category, &finding.owner, finding.priority);
        let places = finding.evidence.iter();
        self.detail("evidence", places.map(|at| format!("{}:{}", portable(&at.path), at.line)));
        Ok(())
    }

    fn problem(&mut self, problem: &Problem) -> io::Result<()> {
        self.line(format_args!("problem {problem}"));
        Ok(())
    }

    fn skipped(&mut self, skipped: &Problem) -> io::Result<()> {
        warn(&format!("skipped {skipped}"));
        Ok(())
    }

    fn plugin_log(&mut self, _: &str, log: &str) -> io::Result<()> {
        log.lines()
            .for_each(|line| self.line(format_args!("{}", format!("log {line}").trim_end())));
        Ok(())
    }
}
