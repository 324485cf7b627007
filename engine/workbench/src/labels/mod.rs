//! The verdicts that people expect, and how far the set agrees.

mod names;
mod score;
mod sheet;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use sigsift_scan::Scanner;

use crate::runs::Runs;
use names::{Named, Names, is_rounded};
pub(crate) use score::{Accuracy, Score, Stray};
pub use sheet::Sheet;
use sheet::{MAX_LABELS_SIZE, Row};

/// The ways to say that a run should have no verdict.
const NOTHING: [&str; 5] = ["none", "(none)", "-", "unexplained", "no verdict"];

/// Why a file of labels cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the labels in {file}: {mistake}")]
pub struct LabelError {
    file: String,
    mistake: Mistake,
}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("it passes the limit of {} MiB", MAX_LABELS_SIZE >> 20)]
    TooLarge,
    #[error("it is not text; save the sheet as CSV")]
    Binary,
    #[error("no row has a run and a finding, with a comma, semicolon or tab between them")]
    NoColumns,
    #[error("no cell names a run of the inputs, which have names such as {0:?}")]
    NoRuns(String),
    #[error("no column holds findings of this set; head one `run` and one `expected`")]
    NoFindings,
    #[error(
        "columns {0} and {1} could both hold the label, and differ on line {2}; \
         head one column `run`, and only the right one of these `expected`"
    )]
    TwoColumns(usize, usize, u64),
    #[error("no run of the inputs has an expected finding; for no verdict, write `none`")]
    NoLabels,
    #[error(
        "line {0}: {1:?} is a build id that a spreadsheet has rounded, and its last digits are lost; \
         format the column as text and enter the ids again, or use the runs' links"
    )]
    Rounded(u64, String),
    #[error("line {0}: {1:?} fits both {2:?} and {3:?}; give more of its path")]
    Ambiguous(u64, String, String, String),
    #[error("lines {0} and {1} expect different findings of the run {2:?}; keep one")]
    Conflict(u64, u64, String),
    #[error("line {0}: a quote is not closed, so the cell runs on into the next lines")]
    OpenQuote(u64),
}

/// The ids that a verdict can have.
struct Findings<'a> {
    ids: HashSet<&'a str>,
    /// By their lower case, where only one has it.
    folded: HashMap<String, Option<&'a str>>,
}

impl<'a> Findings<'a> {
    fn new(scanner: &'a Scanner, runs: &'a Runs) -> Findings<'a> {
        let set = scanner.signatures();
        let ids = set.iter().map(|it| &it.id).chain(set.rules().iter().map(|it| &it.id));
        let ids: HashSet<_> = ids.chain(&runs.concluded).map(String::as_str).collect();
        let mut folded = HashMap::new();
        for &id in &ids {
            folded.entry(id.to_lowercase()).and_modify(|only| *only = None).or_insert(Some(id));
        }
        Findings { ids, folded }
    }

    /// What a cell expects, if it is known: a finding, or no verdict.
    fn find(&self, cell: &str) -> Option<Option<&'a str>> {
        let lower = cell.to_lowercase();
        match self.ids.get(cell).copied().or_else(|| *self.folded.get(&lower)?) {
            None => NOTHING.contains(&lower.as_str()).then_some(None),
            id => Some(id),
        }
    }
}

impl Sheet {
    pub(crate) fn score(&self, runs: &Runs, scanner: &Scanner) -> Result<Score, LabelError> {
        let score = self.resolve(runs, &Findings::new(scanner, runs));
        score.map_err(|mistake| LabelError { file: self.name.clone(), mistake })
    }

    fn resolve(&self, runs: &Runs, findings: &Findings) -> Result<Score, Mistake> {
        let (names, id) = (Names::new(&runs.rows), |run: usize| runs.rows[run].run.id.clone());
        let example = || runs.rows.first().map(|row| row.run.id.clone()).unwrap_or_default();
        let (rows, run_column, finding_column) = self.layout(&names, findings, example)?;
        let (mut labels, mut score) = (BTreeMap::new(), Score::default());
        for row in rows {
            let (line, name, expected) = (row.line, row.cell(run_column), row.cell(finding_column));
            let stray = |cell: &str| Stray { line, cell: cell.into() };
            if name.contains('\n') || expected.contains('\n') {
                return Err(Mistake::OpenQuote(line));
            }
            let run = match names.find(name) {
                Some(Named::One(run)) => run,
                Some(Named::Several(one, other)) => {
                    return Err(Mistake::Ambiguous(line, name.into(), id(one), id(other)));
                }
                None if is_rounded(name) => return Err(Mistake::Rounded(line, name.into())),
                None => {
                    score.unknown_runs.extend((!expected.is_empty()).then(|| stray(name)));
                    continue;
                }
            };
            if expected.is_empty() {
                score.unlabelled.push(stray(name));
                continue;
            }
            // It may be one that is yet to be written, so it still counts as missed.
            let expected = findings.find(expected).unwrap_or_else(|| {
                score.unknown_findings.push(stray(expected));
                Some(expected)
            });
            let &mut (first, earlier) = labels.entry(run).or_insert((line, expected));
            if earlier != expected {
                return Err(Mistake::Conflict(first, line, id(run)));
            }
        }
        if labels.is_empty() {
            return Err(Mistake::NoLabels);
        }
        score.count(labels.into_iter().map(|(run, (_, expected))| (&runs.rows[run], expected)));
        Ok(score)
    }

    /// The rows below any title and header, and the columns of runs and of findings.
    fn layout(
        &self,
        names: &Names,
        findings: &Findings,
        example: impl Fn() -> String,
    ) -> Result<(&[Row], usize, usize), Mistake> {
        let is_run = |cell: &str| names.find(cell).is_some() || is_rounded(cell);
        let is_finding = |cell: &str| findings.find(cell).is_some();
        let has = |row: &Row, is: &dyn Fn(&str) -> bool| row.cells.iter().any(|cell| is(cell));
        let first = self.rows.iter().position(|row| row.filled() > 1 && has(row, &is_run));
        let first = first.or_else(|| self.rows.iter().position(|row| has(row, &is_run)));
        let above = &self.rows[..first.ok_or_else(|| Mistake::NoRuns(example()))?];
        // A label of a run that was not scanned can read like a header: `run-1,expected-error`.
        let header = above.iter().enumerate().rev().filter(|(_, row)| !has(row, &is_finding));
        let header = header.filter_map(|(at, row)| Some((at, row.as_header()?))).next();
        let start = match &header {
            Some((at, _)) => at + 1,
            None => {
                above.iter().take_while(|row| !has(row, &is_finding) && !has(row, &is_run)).count()
            }
        };
        let rows = &self.rows[start..];

        // Long ids of one cell can be whole in another, such as a link, which is then the better.
        let is_one_run = |cell: &str| matches!(names.find(cell), Some(Named::One(_)));
        let headed = |at| header.as_ref().is_none_or(|(_, it)| it.runs.contains(&at));
        let run = (best_column(rows, |at, cell| headed(at) && is_one_run(cell)))
            .or_else(|| best_column(rows, |at, cell| headed(at) && is_run(cell)))
            .or_else(|| best_column(rows, |_, cell| is_run(cell)))
            .ok_or_else(|| Mistake::NoRuns(example()))?;
        let finding = (header.as_ref().map(|(_, it)| it.findings[0]))
            .or_else(|| best_column(rows, |at, cell| at != run && is_finding(cell)))
            .ok_or(Mistake::NoFindings)?;
        if header.as_ref().is_none_or(|(_, it)| !it.is_settled) {
            let headed = header.as_ref().map_or(&[][..], |(_, it)| &it.findings);
            let rivals = label_columns(rows, headed, is_finding);
            let differs = |row: &&Row, rival| {
                row.cell(rival).to_lowercase() != row.cell(finding).to_lowercase()
                    && (findings.find(row.cell(rival)))
                        .is_none_or(|it| Some(it) != findings.find(row.cell(finding)))
            };
            for rival in rivals.filter(|at| ![run, finding].contains(at)) {
                if let Some(row) = rows.iter().find(|row| differs(row, rival)) {
                    let (left, right) = (finding.min(rival) + 1, finding.max(rival) + 1);
                    return Err(Mistake::TwoColumns(left, right, row.line));
                }
            }
        }
        Ok((rows, run, finding))
    }
}

/// The columns that are not empty, and are `headed` as findings or have one in half of their cells.
fn label_columns(
    rows: &[Row],
    headed: &[usize],
    is_finding: impl Fn(&str) -> bool,
) -> impl Iterator<Item = usize> {
    let mut leads = BTreeMap::<_, i64>::new();
    let cells = rows.iter().flat_map(|row| row.cells.iter().enumerate());
    for (at, cell) in cells.filter(|(_, cell)| !cell.is_empty()) {
        *leads.entry(at).or_default() += if is_finding(cell) { 1 } else { -1 };
    }
    leads.into_iter().filter(|(at, lead)| *lead >= 0 || headed.contains(at)).map(|(at, _)| at)
}

/// The first of the columns in which the most cells fit, if any does.
fn best_column(rows: &[Row], fits: impl Fn(usize, &str) -> bool) -> Option<usize> {
    let mut counts = BTreeMap::<_, usize>::new();
    let cells = rows.iter().flat_map(|row| row.cells.iter().enumerate());
    cells
        .filter(|(at, cell)| fits(*at, cell))
        .for_each(|(at, _)| *counts.entry(at).or_default() += 1);
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(at, _)| at)
}
