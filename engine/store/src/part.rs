//! A part: gzipped JSON, one [`Record`] a line. Gzip's own length and checksum show any damage.

use std::io::{Read, Write};
use std::ops::Range;
use std::path::Path;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use sigsift_model::{RunResult, Timestamp};

use crate::place::PREFIX;
use crate::store::Versioned;
use crate::{Error, VERSION};

/// The most that a part may hold, before compression.
pub const MAX_SIZE: usize = 256 << 20;

const ENDING: &str = ".ndjson.gz";
const MICROS: i64 = 1_000_000;

/// One result of one run. Its fields are the columns of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record<R = RunResult> {
    /// The version of the format.
    pub version: u32,
    /// The set that made it.
    pub set_id: String,
    /// The run's full name. Records with the same key are results of the same run.
    pub run_key: String,
    /// For a file outside any run, its path from the input that led to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relative: Option<String>,
    /// When the run's files were listed.
    pub scanned: Timestamp,
    /// Differs between two records if the run's files did.
    pub stamp: Option<String>,
    /// Whether all of the run was named, and not only some files in it.
    pub whole: bool,
    /// Whether its metadata said that it had passed, failed or been aborted.
    pub ended: bool,
    /// Whether it had also been left alone in its bucket for so long that no more will be uploaded.
    #[serde(default)]
    pub settled: bool,
    /// Whether it was scanned with no problem.
    pub complete: bool,
    /// Whether this only tells that a local run which had a problem is no longer there.
    #[serde(default)]
    pub gone: bool,
    /// The result.
    pub run: R,
}

impl<R> Record<R> {
    /// The same, with its result in another form.
    pub(crate) fn map<S>(self, change: impl FnOnce(R) -> S) -> Record<S> {
        Record {
            version: self.version,
            set_id: self.set_id,
            run_key: self.run_key,
            relative: self.relative,
            scanned: self.scanned,
            stamp: self.stamp,
            whole: self.whole,
            ended: self.ended,
            settled: self.settled,
            complete: self.complete,
            gone: self.gone,
            run: change(self.run),
        }
    }

    /// Whether the run is in a file system, and not in a bucket, on the web or from a pipe.
    pub(crate) fn is_local(&self) -> bool {
        Path::new(&self.run_key).is_absolute()
    }
}

/// All records of a part, or none and an error that calls it `path`.
pub fn decode(path: &str, part: impl Read) -> Result<Vec<Record>, Error> {
    let damaged = |cause: String| Error::Damaged { path: path.into(), cause };
    let mut text = Vec::new();
    let read = MultiGzDecoder::new(part).take(MAX_SIZE as u64 + 1).read_to_end(&mut text);
    match read.map_err(|error| damaged(error.to_string()))? {
        0 => return Err(damaged("it is empty".into())),
        1..=MAX_SIZE => {}
        _ => return Err(damaged(format!("it passes the limit of {} MiB", MAX_SIZE >> 20))),
    }
    let text = str::from_utf8(&text).map_err(|error| damaged(error.to_string()))?;
    let record = |(at, line): (usize, &str)| {
        let record = serde_json::from_str::<Record>(line);
        let version = match &record {
            Ok(record) => record.version,
            Err(_) => serde_json::from_str(line).map_or(VERSION, |it: Versioned| it.version),
        };
        if version > VERSION {
            return Err(Error::Later { path: path.into(), version });
        }
        record.map_err(|error| damaged(format!("record {}: {error}", at + 1)))
    };
    text.lines().enumerate().map(record).collect()
}

pub(crate) fn encode(lines: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::new(3));
    gzip.write_all(lines).and_then(|()| gzip.finish()).expect("it writes to memory")
}

/// A part's name holds the seconds in which its runs started, so that a nightly scan need not read
/// the parts of years. `starts` is absent if any run lacks the time.
pub(crate) fn name(scan: &str, number: usize, starts: Option<(i64, i64)>) -> String {
    let starts = starts.map(|(first, last)| format!("-{first}to{last}")).unwrap_or_default();
    format!("{PREFIX}{scan}-{number:06}{starts}{ENDING}")
}

/// The microseconds within which the runs of a part started, if `path` is a part's.
pub(crate) fn starts(path: &str) -> Option<Range<i64>> {
    let name = path.rsplit('/').next()?;
    let (_, last) = name.strip_prefix(PREFIX)?.strip_suffix(ENDING)?.rsplit_once('-')?;
    let Some((first, last)) = last.split_once("to") else { return Some(i64::MIN..i64::MAX) };
    let micros = |seconds: &str| seconds.parse::<i64>().ok()?.checked_mul(MICROS);
    Some(micros(first)?..micros(last)?.checked_add(MICROS)?)
}
