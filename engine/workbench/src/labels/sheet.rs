//! Reads a table as a spreadsheet saves it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::{LabelError, Mistake};

/// The size in bytes past which a file of labels is refused.
pub(super) const MAX_LABELS_SIZE: u64 = 256 << 20;

/// Of those that split equally many rows, the last is taken: text is likelier to hold the first.
const SEPARATORS: [u8; 4] = *b"|,;\t";
/// The words that head each column, the most telling first.
const RUN_WORDS: [&str; 7] = ["run", "build", "link", "url", "path", "log", "file"];
const FINDING_WORDS: [&str; 6] = ["expected", "label", "finding", "signature", "verdict", "cause"];

/// A file of labels, whose cells are not yet matched with runs and findings.
#[derive(Debug)]
pub struct Sheet {
    pub(super) name: String,
    /// Those that are not empty.
    pub(super) rows: Vec<Row>,
}

#[derive(Debug)]
pub(super) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

/// The columns that may hold the run and the finding, the likeliest first. Neither is empty.
pub(super) struct Header {
    pub runs: Vec<usize>,
    pub findings: Vec<usize>,
    /// Whether just one is headed `expected`.
    pub is_settled: bool,
}

impl Sheet {
    /// Reads a CSV file with any common separator.
    pub fn read(path: &Path) -> Result<Sheet, LabelError> {
        let name = path.display().to_string();
        match rows(path) {
            Ok(rows) => Ok(Sheet { name, rows }),
            Err(mistake) => Err(LabelError { file: name, mistake }),
        }
    }
}

fn rows(path: &Path) -> Result<Vec<Row>, Mistake> {
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(File::open(path)?).take(MAX_LABELS_SIZE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_LABELS_SIZE {
        return Err(Mistake::TooLarge);
    }
    if bytes.contains(&0) {
        return Err(Mistake::Binary);
    }
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    let wide = |&separator: &u8| split(&text, separator).filter(|row| row.cells.len() > 1).count();
    let best = SEPARATORS.into_iter().map(|separator| (wide(&separator), separator));
    match best.max_by_key(|(rows, _)| *rows) {
        Some((1.., separator)) => Ok(split(&text, separator).collect()),
        _ => Err(Mistake::NoColumns),
    }
}

fn split(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true);
    let row = |record: csv::Result<csv::StringRecord>| {
        let record = record.expect("text in memory is valid, and rows may have any length");
        // A record's position is before the empty lines above it.
        let line = record.position().map_or(0, |at| {
            let empty = text.as_bytes()[at.byte() as usize..].iter().take_while(|&&it| it == b'\n');
            at.line() + empty.count() as u64
        });
        Row { line, cells: record.iter().map(bare).collect() }
    };
    reader.from_reader(text.as_bytes()).into_records().map(row).filter(|row| row.filled() > 0)
}

/// A cell without the marks that keep a spreadsheet from taking it for a number: `'1` and `="1"`.
fn bare(cell: &str) -> String {
    let cell = cell.trim().trim_start_matches('\u{feff}');
    cell.strip_prefix("=\"").unwrap_or(cell).trim_matches(['\'', '"']).trim().into()
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// If it reads as a header, what it says of the columns.
    pub fn as_header(&self) -> Option<Header> {
        let headed = |word: &'static str| {
            (0..self.cells.len()).filter(move |&at| {
                let cell = self.cells[at].to_lowercase().replace("id", " ");
                let words =
                    || cell.split([' ', '_', '-', '.', '(', ')']).filter(|it| !it.is_empty());
                let is_word = |it: &str| it.strip_suffix('s').unwrap_or(it) == word;
                words().count() <= 3 && words().any(is_word)
            })
        };
        let findings: Vec<_> = FINDING_WORDS.into_iter().flat_map(headed).collect();
        let (finding, is_settled) = (*findings.first()?, headed("expected").count() == 1);
        let runs: Vec<_> =
            RUN_WORDS.into_iter().flat_map(headed).filter(|&at| at != finding).collect();
        (!runs.is_empty()).then_some(Header { runs, findings, is_settled })
    }
}
