//! The screen for many runs.

use std::collections::BTreeSet;

use sigsift_model::Role;

use super::screen::{PLAIN, Screen, column};
use super::style::{DIM, FINDING, GOOD, LABEL, STRONG, WARNING};
use crate::answer;
use crate::facts::{Fact, Facts, Topic};
use crate::words::{percent, plural};
use crate::{FindingReport, Fix, Report};

const HEIGHT: usize = 44;
const FINDINGS: usize = 10;
/// The rows that are the answer, and so always say what they mean.
const LEADING: usize = 3;
const CLUSTERS: usize = 3;
const LEGEND: &str =
    "verdict: runs that it explains; failed, passed: runs that have it; share: of all failed runs";

pub(super) fn write(screen: &mut Screen, report: &Report) {
    screen.wrapped(0, STRONG, &answer::headline(report), 2);
    answer::scope(report).iter().for_each(|line| screen.wrapped(0, DIM, line, 2));
    if !report.summary.complete {
        let problems = plural(report.problems.len() + report.problems_left_out, "problem");
        screen
            .line(&[(WARNING, &format!("Not everything could be read or classified: {problems}"))]);
    }
    let (mut below, shown) = (Screen::new(screen.width), choose(report));
    if !shown.is_empty() && report.counts.has_rates() {
        below.wrapped(0, DIM, LEGEND, 2);
    }
    unexplained(&mut below, report);
    // The table's head and the closing note take two lines each.
    let room = HEIGHT.saturating_sub(screen.height() + below.height() + shown.len() + 4);
    let facts_left_out = table(screen, report, &shown, room);
    screen.append(below);

    let hidden = report.findings.len() - shown.len();
    let clusters = report.clusters.len().saturating_sub(CLUSTERS) + report.clusters_left_out;
    let left_out = [(hidden, "finding"), (clusters, "cluster"), (facts_left_out, "detail")];
    let left_out = left_out.iter().filter(|it| it.0 > 0).map(|&(count, noun)| plural(count, noun));
    let drafts = (!report.clusters.is_empty()).then(|| "draft signatures".into());
    if let Some(left_out) = left_out.chain(drafts).reduce(|all, it| all + ", " + &it) {
        screen.gap();
        screen.wrapped(
            0,
            DIM,
            &format!("Not shown: {left_out}. See --html FILE or --format json"),
            2,
        );
    }
}

fn has_onset(finding: &FindingReport) -> bool {
    let slices = finding.jobs.iter().chain(&finding.groups);
    slices.map(|it| &it.occurrence).chain([&finding.overall]).any(|it| it.onset.is_some())
}

/// The findings that get a row: the top of the report, and further down those that rose.
fn choose(report: &Report) -> Vec<&FindingReport> {
    let all = &report.findings;
    let told: BTreeSet<_> = (all.iter().filter(|it| it.explains()))
        .flat_map(|it| it.occurs_with.iter().map(|companion| &companion.id))
        .collect();
    let is_news = |it: &FindingReport| {
        has_onset(it)
            && it.about.role != Role::Signal
            && (it.explains() || !told.contains(&it.about.id))
    };
    let mut chosen: Vec<_> = (0..all.len()).collect();
    if all.iter().any(FindingReport::explains) && all.len() > FINDINGS / 2 {
        chosen.retain(|&at| all[at].explains() || is_news(&all[at]));
    }
    chosen.sort_by_key(|&at| at >= FINDINGS / 2 && !is_news(&all[at]));
    chosen.truncate(FINDINGS);
    chosen.sort_unstable();
    chosen.into_iter().map(|at| &all[at]).collect()
}

/// Writes a row for each finding and `room` lines of facts. Returns how many did not fit.
fn table(screen: &mut Screen, report: &Report, shown: &[&FindingReport], mut room: usize) -> usize {
    if shown.is_empty() {
        return 0;
    }
    let facts = Facts::with_short_names(report);
    let facts: Vec<_> = shown.iter().map(|finding| facts.of(finding)).collect();
    let mut blocks = Vec::new();
    for (row, (finding, facts)) in shown.iter().zip(&facts).enumerate() {
        for fact in facts {
            let mut lines = Screen::new(screen.width);
            write_fact(&mut lines, finding.overall.fix(), fact);
            blocks.push((row, fact.topic, lines, false));
        }
    }
    // A topic is kept or dropped whole, but for the groups that rose, which can be many.
    let mut order: Vec<_> = (0..blocks.len()).collect();
    order.sort_by_key(|&at| (urgency(shown, blocks[at].0, blocks[at].1), blocks[at].0));
    let topics = order.chunk_by(|&a, &b| (blocks[a].0, blocks[a].1) == (blocks[b].0, blocks[b].1));
    for topic in topics.map(|it| &it[..it.len().min(5)]).collect::<Vec<_>>() {
        if let Some(left) = room.checked_sub(topic.iter().map(|&at| blocks[at].2.height()).sum()) {
            room = left;
            topic.iter().for_each(|&at| blocks[at].3 = true);
        }
    }
    let left_out = blocks.iter().filter(|block| !block.3).count();

    let rated = report.counts.has_rates();
    let head: &[_] = if rated {
        &["verdict", "failed", "passed", "share"]
    } else {
        &["verdict", "seen in", "hits"]
    };
    let name_width = screen.width.min(110) - 8 * head.len();
    screen.gap();
    screen.line(&[(DIM, &column("Finding", name_width)), (DIM, &cells(head))]);
    let mut blocks = blocks.into_iter().filter(|block| block.3).peekable();
    for (row, finding) in shown.iter().enumerate() {
        write_row(screen, finding, name_width, rated);
        while let Some((_, _, lines, _)) = blocks.next_if(|block| block.0 == row) {
            screen.append(lines);
        }
    }
    left_out
}

/// Lower is kept first: what the leading findings are, then what changed, then the rest.
fn urgency(shown: &[&FindingReport], row: usize, topic: Topic) -> (u8, Topic) {
    let finding = shown[row];
    let is_cause = finding.is_known_cause();
    let is_old = !matches!(finding.overall.fix(), Some(Fix::OnlyAfter | Fix::JustBegun));
    let first_bad = |it: &FindingReport| Some(it.overall.onset.as_ref()?.first.id.clone());
    let rose_with_another = finding.overall.onset.is_some()
        && shown[..row].iter().any(|above| first_bad(above) == first_bad(finding));
    let is_story = is_cause && has_onset(finding) && !rose_with_another;
    let tier = match topic {
        Topic::Summary if row < LEADING => 0,
        Topic::Fix if is_cause && is_old => 1,
        Topic::Onset if is_cause || finding.overall.onset.is_none() => 1,
        Topic::Bounds if is_story => 2,
        Topic::Summary if is_cause => 3,
        // Its summary speaks of only one of them.
        Topic::Groups if row == 0 && finding.groups.len() > 1 => 3,
        Topic::Companions | Topic::Last | Topic::Jobs if is_story || row == 0 => 4,
        _ if is_cause && topic < Topic::Captures && topic != Topic::Bounds => 5,
        _ => 6,
    };
    (tier, topic)
}

fn cells(cells: &[impl std::fmt::Display]) -> String {
    cells.iter().map(|cell| format!(" {cell:>7}")).collect()
}

fn write_row(screen: &mut Screen, finding: &FindingReport, width: usize, rated: bool) {
    let it = &finding.overall;
    let counts = if rated {
        let share = format!(" {:>7}", percent(it.share_of_failures));
        cells(&[it.verdict_runs, it.failed_runs, it.passed_runs]) + &share
    } else {
        cells(&[it.verdict_runs, it.runs(), finding.hits])
    };
    let id_width = (finding.about.id.len() + 2).min(width);
    let tags = if id_width < width {
        column(&finding.tags().join(", "), width - id_width)
    } else {
        String::new()
    };
    let style = if finding.is_known_cause() { FINDING } else { STRONG };
    screen.line(&[(style, &column(&finding.about.id, id_width)), (LABEL, &tags), (PLAIN, &counts)]);
}

fn write_fact(screen: &mut Screen, fix: Option<Fix>, fact: &Fact) {
    let style = match (fact.topic, &*fact.label, fix) {
        (Topic::Fix, "fix", Some(Fix::Held)) => GOOD,
        (Topic::Fix, "fix", Some(Fix::DidNotHold)) | (Topic::Onset, "onset", _) => WARNING,
        _ => PLAIN,
    };
    match fact.topic {
        Topic::Summary => screen.wrapped(2, PLAIN, &fact.items[0], 1),
        Topic::Fix => screen.list(&fact.label, style, &fact.items, 2),
        _ if fact.label == "onset for" => screen.list(&fact.label, style, &fact.items, 3),
        _ => screen.list(&fact.label, style, &fact.items, 1),
    }
}

fn unexplained(screen: &mut Screen, report: &Report) {
    let runs = report.history.rows.iter().filter(|row| row.is_unexplained()).count();
    let noun = report.counts.noun();
    if report.clusters.is_empty() && (runs == 0 || answer::search(report).is_some()) {
        return;
    }
    let clusters = plural(report.clusters.len() + report.clusters_left_out, "cluster");
    screen.heading(&match runs {
        0 => format!("Unexplained: only later failures of runs, in {clusters}"),
        _ => format!(
            "Unexplained: {} with no known cause, {clusters} of failures",
            plural(runs, noun)
        ),
    });
    for cluster in report.clusters.iter().take(CLUSTERS) {
        screen.field(&plural(cluster.runs.len(), noun), PLAIN, &cluster.template, 1);
        // Only a cluster that is news gets more than its line.
        let fix = cluster.split.as_ref().map(|split| split.fix);
        if cluster.onset.is_some() || fix.is_some() && report.findings.is_empty() {
            let facts = Facts::of_cluster(cluster);
            let brief = facts.iter().filter(|fact| fact.label != "last clean");
            brief.for_each(|fact| write_fact(screen, fix, fact));
        }
    }
}
