//! The report as Markdown, and text that stays text there.

use std::io::{self, Write};

use sigsift_model::{Explanation, Failure, RunResult, Sighting};

use crate::answer;
use crate::facts::{Fact, Facts, Topic};
use crate::terminal::style::Inert;
use crate::words::{self, clip_middle, percent, plural};
use crate::{FindingReport, Report};

const ROWS: usize = 25;
const SECTIONS: usize = 8;
const ITEMS: usize = 5;

/// Writes the top of the report, short enough to paste into a bug.
pub fn markdown(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut left_out = Vec::new();
    let mut leave = |all: usize, shown: usize, noun: &str| {
        left_out.extend((all > shown).then(|| plural(all - shown, noun)));
    };
    if let Some(result) = report.only_run() {
        run(result, out)?;
        leave(
            result.failures.len() + result.failures_left_out as usize,
            result.failures.len().min(ITEMS),
            "failure",
        );
        table(report, out)?;
    } else {
        writeln!(out, "## {}\n", text(&answer::headline(report)))?;
        answer::scope(report).iter().try_for_each(|line| writeln!(out, "- {line}"))?;
        table(report, out)?;
        let facts = Facts::with_full_names(report);
        let told = report.findings.iter().filter(|it| it.explains() || it.overall.onset.is_some());
        told.clone().take(SECTIONS).try_for_each(|finding| section(finding, &facts, out))?;
        leave(told.count(), SECTIONS, "section");
    }
    leave(report.findings.len(), ROWS, "finding");
    for cluster in report.clusters.iter().take(ITEMS) {
        let runs = plural(cluster.runs.len(), report.counts.noun());
        writeln!(out, "\n### Unexplained in {runs}: {}\n", text(&cluster.template))?;
        let facts = Facts::of_cluster(cluster);
        list(&facts, out)?;
        facts.first().iter().try_for_each(|_| writeln!(out))?;
        fenced("toml", cluster.draft.lines(), out)?;
    }
    leave(
        report.clusters.len() + report.clusters_left_out,
        report.clusters.len().min(ITEMS),
        "cluster",
    );
    if !report.problems.is_empty() {
        writeln!(out, "\n### Not everything could be read\n")?;
    }
    for problem in report.problems.iter().take(ITEMS) {
        writeln!(out, "- {}", code(&words::problem(problem)))?;
    }
    leave(report.problems.len() + report.problems_left_out, ITEMS, "problem");
    if !left_out.is_empty() {
        writeln!(
            out,
            "\nNot shown: {}. See `--html FILE` or `--format json`.",
            left_out.join(", ")
        )?;
    }
    Ok(())
}

fn table(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let is_rated = report.counts.has_rates();
    let head: &[_] = match is_rated {
        true => &["Verdict", "Failed", "Passed", "Other", "Share of failures", "Hits"],
        false => &["Verdict", "Seen in", "Hits"],
    };
    if !report.findings.is_empty() {
        writeln!(out, "\n| Finding | Kind | {} |", head.join(" | "))?;
        writeln!(out, "|---|---|{}", "--:|".repeat(head.len()))?;
    }
    for finding in report.findings.iter().take(ROWS) {
        let it = &finding.overall;
        let names = [code(&finding.about.id), text(&finding.tags().join(", "))];
        let runs: &[_] = match is_rated {
            true => &[it.verdict_runs, it.failed_runs, it.passed_runs, it.other_runs],
            false => &[it.verdict_runs, it.runs()],
        };
        let cells = (names.iter().map(|name| name.replace('|', "\\|")))
            .chain(runs.iter().map(u64::to_string))
            .chain(is_rated.then(|| percent(it.share_of_failures)))
            .chain([finding.hits.to_string()]);
        writeln!(out, "| {} |", cells.collect::<Vec<_>>().join(" | "))?;
    }
    Ok(())
}

fn section(finding: &FindingReport, facts: &Facts, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n### {}\n", code(&finding.about.id))?;
    list(&facts.of(finding), out)?;
    finding.example.iter().try_for_each(|example| evidence(&example.evidence, out))
}

fn list(facts: &[Fact], out: &mut dyn Write) -> io::Result<()> {
    for fact in facts {
        let item = |item: &String| match fact.topic {
            Topic::Bugs => linked(item, Some(item)),
            _ => linked(item, fact.url.as_deref()),
        };
        let more = (fact.items.len() > ITEMS).then(|| format!("{} more", fact.items.len() - ITEMS));
        let items: Vec<_> = fact.items.iter().take(ITEMS).map(item).chain(more).collect();
        let label = if fact.topic == Topic::Summary { "summary" } else { &fact.label };
        writeln!(out, "- {}: {}", text(label), items.join("; "))?;
    }
    Ok(())
}

fn run(result: &RunResult, out: &mut dyn Write) -> io::Result<()> {
    let (lead, id) = answer::verdict(result);
    let verdict = format!("{lead}{}", id.map(code).unwrap_or_default());
    let run = &result.run;
    writeln!(out, "## {verdict}\n\n- run: {}", linked(&words::run(run), run.url.as_deref()))?;
    run.job.iter().try_for_each(|job| writeln!(out, "- job: {}", text(job)))?;
    writeln!(out, "- result: {}", words::outcome(run.result))?;
    for child in result.children.iter().flatten() {
        writeln!(out, "- aggregates: {}", linked(child, Some(child)))?;
    }
    for failure in result.failures.iter().take(ITEMS) {
        writeln!(out, "\n### Failure: {}\n", text(&failure.name))?;
        let Some(Explanation { about, labels, evidence: sighting }) = &failure.explanation else {
            writeln!(out, "Unexplained.")?;
            clues(failure, out)?;
            continue;
        };
        writeln!(out, "- finding: {}", code(&about.id))?;
        let category = about.category.as_ref().map(|it| &it.0);
        let fields = [
            ("summary", about.summary.as_ref()),
            ("category", category),
            ("owner", about.owner.as_ref()),
        ];
        let fields = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let lists =
            about.bugs.iter().map(|it| ("bug", it)).chain(labels.iter().map(|it| ("label", it)));
        for (name, value) in fields.chain(lists) {
            writeln!(out, "- {name}: {}", linked(value, (name == "bug").then_some(value)))?;
        }
        evidence(sighting, out)?;
        clues(failure, out)?;
    }
    Ok(())
}

fn clues(failure: &Failure, out: &mut dyn Write) -> io::Result<()> {
    if failure.open_clues().is_empty() {
        return Ok(());
    }
    writeln!(out, "\nClues:\n")?;
    fenced("text", failure.open_clues().iter().take(ITEMS).map(|clue| &*clue.example), out)
}

fn evidence(sighting: &Sighting, out: &mut dyn Write) -> io::Result<()> {
    if sighting.path.is_empty() {
        return Ok(());
    }
    writeln!(out, "- evidence: {}\n", linked(&words::place(sighting), sighting.url.as_deref()))?;
    fenced("text", [&*sighting.text], out)
}

/// Text as it is, or as code if any of it could be markup, a link or a mention.
pub fn text(text: &str) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || " ,.:;-/()%=+'\"…".contains(it);
    let comparisons = text.replace("p < ", "").replace("<1%", "").replace(">99%", "");
    let is_safe = text.starts_with(char::is_alphanumeric)
        && comparisons.chars().all(is_plain)
        && !["://", "www."].iter().any(|it| text.contains(it));
    if is_safe || text.is_empty() { clip_middle(text, 300).into() } else { code(text) }
}

/// Text as a code span, shortened if it is very long.
pub fn code(text: &str) -> String {
    let text = Inert(&clip_middle(text, 300)).to_string();
    let (ticks, pad) =
        (ticks(&text, 1), if text.contains('`') || text.is_empty() { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn linked(label: &str, url: Option<&str>) -> String {
    let Some(url) = url.and_then(words::link) else { return text(label) };
    let encode = |it: char| {
        if " <>()\\`\"".contains(it) { format!("%{:02X}", it as u32) } else { it.into() }
    };
    format!("[{}]({})", text(label), url.chars().map(encode).collect::<String>())
}

fn fenced<'a>(
    language: &str,
    lines: impl IntoIterator<Item = &'a str>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let body: String = lines.into_iter().map(|line| format!("{}\n", Inert(line))).collect();
    let fence = ticks(&body, 3);
    writeln!(out, "{fence}{language}\n{body}{fence}")
}

/// More backticks than `text` has in a row.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
