//! Puts what is known of a finding into words, once for the terminal, Markdown and the page.

use serde::Serialize;
use sigsift_model::Role;

use crate::words::{self, minute, of, p_value, percent, plural};
use crate::{Cluster, FindingReport, Fix, Occurrence, Onset, Report, Slice, Split, Values};

/// One thing to say about a finding.
#[derive(Serialize)]
pub(crate) struct Fact {
    #[serde(skip)]
    pub topic: Topic,
    pub label: String,
    pub items: Vec<String>,
    /// A link to the run that it speaks of.
    pub url: Option<String>,
}

/// What a fact is about, with those first that a full screen should keep.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Summary,
    Fix,
    Onset,
    /// The runs on both sides of an onset.
    Bounds,
    Companions,
    Last,
    Jobs,
    Groups,
    Bugs,
    Captures,
}

/// Words the facts of findings.
pub(crate) struct Facts<'a> {
    report: &'a Report,
    /// The start that all job names share, and that is left out.
    job_prefix: &'a str,
}

impl<'a> Facts<'a> {
    pub fn with_full_names(report: &'a Report) -> Facts<'a> {
        Facts { report, job_prefix: "" }
    }

    pub fn with_short_names(report: &'a Report) -> Facts<'a> {
        let mut names = report.jobs.iter().filter_map(|job| job.name.as_deref());
        let (first, last) =
            (names.next().unwrap_or_default(), names.next_back().unwrap_or_default());
        let mut prefixes = first.rmatch_indices('-').map(|(at, _)| &first[..=at]);
        let leaves_a_name = |prefix: &str| first.len().min(last.len()) >= prefix.len() + 3;
        let prefix = prefixes.find(|it| last.starts_with(it) && leaves_a_name(it));
        let prefix = prefix.filter(|it| it.len() > 12);
        Facts { report, job_prefix: prefix.unwrap_or_default() }
    }

    pub fn job(&self, name: &str) -> String {
        match name.strip_prefix(self.job_prefix) {
            Some(rest) if rest.len() < name.len() => format!("…{rest}"),
            _ => name.into(),
        }
    }

    /// All there is to say of `finding`, in reading order.
    pub fn of(&self, finding: &FindingReport) -> Vec<Fact> {
        let FindingReport { about, overall, .. } = finding;
        let mut facts = List(Vec::new());
        let summary = about.summary.iter().map(|summary| match finding.summary_runs {
            runs if runs > 0 && runs < overall.runs() => {
                format!("{summary} (in {runs} of its {} runs)", overall.runs())
            }
            _ => summary.clone(),
        });
        facts.add(Topic::Summary, "", summary);
        if let Some(split) = &overall.split {
            self.fix(&mut facts, finding, split);
        }
        overall.onset.iter().for_each(|onset| facts.add_onset(onset));
        let risen = |name: String, it: &Occurrence| {
            let onset = it.onset.as_ref().filter(|_| it.runs() < overall.runs())?;
            Some([name, rise(onset), words::run(&onset.first)])
        };
        let groups = finding.groups.iter().filter_map(|it| risen(it.name.clone(), &it.occurrence));
        let jobs = finding.jobs.iter().filter(|_| overall.onset.is_none());
        let jobs = jobs.filter_map(|it| risen(self.job(&it.name), &it.occurrence));
        let topic = if overall.onset.is_none() { Topic::Onset } else { Topic::Groups };
        groups.chain(jobs).for_each(|items| facts.add(topic, "onset for", items));

        let rated = overall.failed_runs + overall.passed_runs;
        let companions = finding.occurs_with.iter().map(|it| {
            let line = it.template.as_ref().map(|line| format!("\"{}\"", words::clip(line, 48)));
            let name = line.as_ref().unwrap_or(&it.id);
            format!("{name} in {} of {rated} runs ({:.0} by chance)", it.runs, it.expected)
        });
        facts.add(Topic::Companions, "comes with", companions);
        if self.report.jobs.len() > 1 {
            facts.add(Topic::Jobs, "jobs", finding.jobs.iter().map(|it| self.job_share(it)));
        }
        match overall.last_seen.as_deref() {
            Some(run) if run.started.is_none() && run.build.is_none() => {
                // Plain logs have no order.
                facts.add(
                    Topic::Last,
                    "example",
                    finding.example.iter().map(|it| words::place(&it.evidence)),
                );
            }
            run => facts.add_run(Topic::Last, "last seen", run),
        }
        let groups =
            finding.groups.iter().map(|it| format!("{} ({})", it.name, it.occurrence.runs()));
        let rarer =
            (finding.groups_left_out > 0).then(|| format!("{} rarer", finding.groups_left_out));
        facts.add(Topic::Groups, "groups", groups.chain(rarer));
        if finding.owners.values.len() > 1 {
            facts.add(Topic::Groups, "owners", counted(&finding.owners));
        }
        facts.add(Topic::Bugs, "bugs", about.bugs.iter().cloned());
        // A value is often captured, grouped by and passed on by a plugin. The plainest name stays.
        let mut captures = Vec::from_iter(&finding.captures);
        captures.sort_by_key(|(name, _)| name.contains('/'));
        for (name, values) in captures {
            let items: Vec<_> = counted(values).collect();
            if facts.0.iter().all(|fact| fact.items != items) {
                facts.add(Topic::Captures, name, items);
            }
        }
        facts.0
    }

    /// All there is to say of `cluster` beside its line, in reading order.
    pub fn of_cluster(cluster: &Cluster) -> Vec<Fact> {
        let mut facts = List(Vec::new());
        // The failure of a whole run has no name but the run's.
        let is_named = !cluster.runs.contains(&cluster.failure);
        facts.add(Topic::Groups, "such as in", is_named.then(|| cluster.failure.clone()));
        cluster.split.iter().for_each(|split| facts.add_fix(split));
        cluster.onset.iter().for_each(|onset| facts.add_onset(onset));
        facts.0
    }

    fn job_share(&self, slice: &Slice) -> String {
        let jobs = &self.report.jobs;
        let job = jobs.binary_search_by(|job| job.name.as_ref().cmp(&Some(&slice.name)));
        let runs = job.map_or(0, |at| jobs[at].counts.runs);
        format!("{} ({} of {runs})", self.job(&slice.name), slice.occurrence.runs())
    }

    fn fix(&self, facts: &mut List, finding: &FindingReport, split: &Split) {
        facts.add_fix(split);
        if split.fix != Fix::DidNotHold {
            return;
        }
        let still =
            |it: &&Slice| it.occurrence.split.as_ref().is_some_and(|it| it.after.affected > 0);
        let held = |it: &&Slice| it.occurrence.fix() == Some(Fix::Held);
        let after = |name: String, it: &Slice| {
            let after = it.occurrence.split.as_ref().map(|it| it.after).unwrap_or_default();
            format!("{name} ({})", of(after))
        };
        let (groups, jobs) = (finding.groups.iter(), finding.jobs.iter());
        facts.add(
            Topic::Fix,
            "still for",
            groups.clone().filter(still).map(|it| after(it.name.clone(), it)),
        );
        facts.add(Topic::Fix, "held for", groups.filter(held).map(|it| it.name.clone()));
        if finding.jobs.len() > 1 {
            facts.add(
                Topic::Fix,
                "still in",
                jobs.clone().filter(still).map(|it| after(self.job(&it.name), it)),
            );
            facts.add(Topic::Fix, "held in", jobs.filter(held).map(|it| self.job(&it.name)));
        }
    }
}

struct List(Vec<Fact>);

impl List {
    fn add(&mut self, topic: Topic, label: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<_> = items.into_iter().collect();
        if !items.is_empty() {
            self.0.push(Fact { topic, label: label.into(), items, url: None });
        }
    }

    fn add_fix(&mut self, split: &Split) {
        let rates = format!("{} runs before, {} after", of(split.before), of(split.after));
        let mut answer = vec![match split.fix {
            Fix::Held => format!("held: {rates} ({})", p_value(split.p_value)),
            Fix::DidNotHold => format!("did not hold: {rates}"),
            Fix::TooFewRuns => format!("too few runs to tell: {rates}"),
            Fix::JustBegun => format!("only began just before: {rates}"),
            Fix::OnlyAfter => format!("only seen since: {rates}"),
        }];
        if split.old_payloads.affected > 0 {
            answer.push(format!(
                "also in {} of older payloads",
                plural(split.old_payloads.affected, "run")
            ));
        }
        self.add(Topic::Fix, "fix", answer);
    }

    fn add_onset(&mut self, onset: &Onset) {
        self.add(Topic::Onset, "onset", [rise(onset)]);
        self.add_run(Topic::Bounds, "last clean", onset.last_clean.as_deref());
        self.add_run(Topic::Bounds, "first bad", Some(&onset.first));
    }

    fn add_run(&mut self, topic: Topic, label: &str, run: Option<&sigsift_model::Run>) {
        self.0.extend(run.map(|run| Fact {
            topic,
            label: label.into(),
            items: vec![words::run(run)],
            url: run.url.as_deref().and_then(words::link).map(String::from),
        }));
    }
}

fn rise(onset: &Onset) -> String {
    let until = onset.until.as_ref().and_then(|run| run.started);
    format!(
        "from {} ({}) to {} ({}){}, {}",
        percent(onset.rate_before),
        of(onset.before),
        percent(onset.rate_after),
        of(onset.after),
        until.map(|time| format!(" until {}", minute(time))).unwrap_or_default(),
        p_value(onset.adjusted_p_value)
    )
}

fn counted(values: &Values) -> impl Iterator<Item = String> {
    let others = (values.left_out > 0).then(|| format!("others ({})", values.left_out));
    values.values.iter().map(|it| format!("{} ({})", it.value, it.count)).chain(others)
}

impl FindingReport {
    /// Its role where that is not a cause, its category and its owner.
    pub(crate) fn tags(&self) -> Vec<&str> {
        let owner = self.about.owner.as_deref();
        let role = (self.about.role != Role::Cause).then(|| words::role(self.about.role));
        let category = self.about.category.as_ref().map(|it| &*it.0);
        [self.noise.then_some("noise"), role, category, owner].into_iter().flatten().collect()
    }
}
