//! Logs as they are stored: compressed, in archives, and as JUnit reports.

use std::fs;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use memchr::memmem;
use quick_xml::events::Event;
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;

use super::{Bench, size};
use crate::figures::{Duel, print_header, speed, timed};
use crate::sets::Set;
use crate::text::{blocks, read};

/// How much of a generated text is used.
const GENERATED: usize = 128 << 20;

pub fn run(bench: &Bench) -> Result<()> {
    let logs = logs(bench)?;
    let bytes = logs.iter().map(Vec::len).sum();
    let named = || logs.iter().enumerate().map(|(number, log)| (format!("{number}.log"), log));

    let folder = bench.work.folder("gzipped")?;
    let mut gzipped = Vec::new();
    for (name, log) in named() {
        let packed = bench.work.file("log.gz", log, || gzip(log))?;
        fs::copy(&packed, folder.join(name + ".gz"))?;
        gzipped.push(read(&packed)?);
    }
    if bench.peers.has_ripgrep {
        against_ripgrep(bench, &folder, bytes)?;
    }
    let mut out = vec![0; logs.iter().map(Vec::len).fold(0, usize::max)];
    against(bench, "files gzipped one by one", &folder, bytes, "libdeflate", || {
        let mut inflater = libdeflater::Decompressor::new();
        gzipped
            .iter()
            .try_for_each(|file| Ok(inflater.gzip_decompress(file, &mut out).map(drop)?))
    })?;

    let path = bench.work.file("logs.tar.gz", &logs, || {
        let mut archive = tar::Builder::new(Vec::new());
        for (name, log) in named() {
            let mut header = tar::Header::new_gnu();
            header.set_size(log.len() as u64);
            archive.append_data(&mut header, name, &log[..])?;
        }
        gzip(&archive.into_inner()?)
    })?;
    let packed = read(&path)?;
    against(bench, "one .tar.gz", &path, bytes, "zlib-rs", || drain(GzDecoder::new(&packed[..])))?;

    let path = bench.work.file("logs.zip", &logs, || {
        let mut archive = zip::ZipWriter::new_stream(Vec::new());
        for (name, log) in named() {
            archive.start_file(name, SimpleFileOptions::default())?;
            archive.write_all(log)?;
        }
        Ok(archive.finish()?.into_inner())
    })?;
    let mut archive = zip::ZipArchive::new(Cursor::new(read(&path)?))?;
    against(bench, "one .zip", &path, bytes, "zip", || {
        (0..archive.len()).try_for_each(|index| drain(archive.by_index(index)?))
    })?;

    let is_report =
        |log: &&Vec<u8>| memmem::find(&log[..log.len().min(200)], b"<testsuite").is_some();
    let real: Vec<_> = logs.iter().filter(is_report).cloned().collect();
    let times = GENERATED / real.iter().map(Vec::len).sum::<usize>().max(1 << 20);
    let real = std::iter::repeat_n(real, times.max(1)).flatten().collect();
    junit(bench, "generated JUnit reports", generated_reports(bench)?)?;
    junit(bench, "the JUnit reports among the logs, repeated", real)
}

fn junit(bench: &Bench, what: &str, reports: Vec<Vec<u8>>) -> Result<()> {
    if reports.is_empty() {
        println!("\nThere is nothing to time as {what}.");
        return Ok(());
    }
    let folder = bench.work.folder("junit")?;
    for (number, report) in reports.iter().enumerate() {
        fs::write(folder.join(format!("{number}.xml")), report)?;
    }
    against(bench, what, &folder, reports.iter().map(Vec::len).sum(), "quick-xml", || {
        for report in &reports {
            let mut reader = quick_xml::Reader::from_reader(&report[..]);
            while reader.read_event()? != Event::Eof {}
        }
        Ok(())
    })
}

/// The logs as they are, not made plain.
fn logs(bench: &Bench) -> Result<Vec<Vec<u8>>> {
    let Some(folder) = &bench.logs else {
        return Ok(blocks(&bench.text.bytes, 1 << 20)
            .take(GENERATED >> 20)
            .map(Vec::from)
            .collect());
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries = entries.collect::<Result<Vec<_>, _>>()?;
    entries.iter().filter(|it| it.file_type().is_file()).map(|it| read(it.path())).collect()
}

/// Reports as Go writes them, in which every tenth test fails with a piece of the text.
fn generated_reports(bench: &Bench) -> Result<Vec<Vec<u8>>> {
    let mut reports = Vec::new();
    for text in blocks(&bench.text.bytes, 2 << 20).take(GENERATED >> 21) {
        let mut report = String::from("<testsuite name=\"e2e\">\n");
        for (number, output) in blocks(text, 8 << 10).enumerate() {
            let case = |part| format!("<testcase name=\"Pods start {number}.{part}\" time=\"1\">");
            report.extend((1..10).map(|part| case(part) + "</testcase>\n"));
            let output = quick_xml::escape::escape(str::from_utf8(output)?).replace('\n', "&#xA;");
            report += &format!("{}<failure>{output}</failure></testcase>\n", case(0));
        }
        report += "</testsuite>\n";
        reports.push(report.into_bytes());
    }
    Ok(reports)
}

fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

fn drain(reader: impl Read) -> Result<()> {
    io::copy(&mut io::BufReader::with_capacity(256 << 10, reader), &mut io::sink())?;
    Ok(())
}

/// Compares a whole scan with a library that only decodes.
fn against(
    bench: &Bench,
    what: &str,
    input: &Path,
    bytes: usize,
    library: &str,
    mut decode: impl FnMut() -> Result<()>,
) -> Result<()> {
    let total = size(bytes as u64);
    let caption = format!(
        "GB/s on {total} as {what}: the whole process against decoding alone, which has one thread."
    );
    print_header(&caption, &["`-j1 --count`", library, "Ratio", "With `-j2`", "With a report"]);
    bench.rows(|set| {
        let mut ratio = |ours: &dyn Fn() -> Result<f64>| {
            Duel::run(bench.rounds, || Ok([ours()?, timed(&mut decode)?.seconds]))
        };
        let count = |threads| Ok(bench.sigsift.count(set, input, threads)?.seconds);
        let (one, two) = (ratio(&|| count(1))?, ratio(&|| count(2))?);
        let report = ratio(&|| bench.sigsift.report(set, input))?;
        let [ours, theirs] = one.seconds.map(|seconds| speed(bytes, seconds));
        let ratios = [one, two, report].map(|duel| duel.ratio_and_range());
        Ok([ours, theirs].into_iter().chain(ratios).collect())
    })
}

fn against_ripgrep(bench: &Bench, folder: &Path, bytes: usize) -> Result<()> {
    let total = size(bytes as u64);
    let caption = format!("GB/s on two threads, on {total} as files gzipped one by one.");
    print_header(&caption, &["sigsift", "rg -z", "Ratio"]);
    bench.rows(|set| {
        let mut command = Command::new("rg");
        command.args(["--no-config", "--no-unicode", "--no-ignore", "-j2", "-zac", "-f"]);
        command.args([&set.path, folder]).args(["--regex-size-limit=2G", "--dfa-size-limit=2G"]);
        let mut is_slow = false;
        let cells = duel(bench, set, folder, bytes, || {
            let run = timed(|| crate::peers::capped(&mut command, bench.cap))?;
            is_slow = run.value.is_none();
            ensure!(!is_slow);
            Ok(run.seconds)
        });
        let over = || vec![String::new(), format!("over {:?}", bench.cap), String::new()];
        if is_slow { Ok(over()) } else { cells }
    })
}

fn duel(
    bench: &Bench,
    set: &Set,
    input: &Path,
    bytes: usize,
    mut theirs: impl FnMut() -> Result<f64>,
) -> Result<Vec<String>> {
    let round = || Ok([bench.sigsift.count(set, input, 2)?.seconds, theirs()?]);
    let duel = Duel::run(bench.rounds, round)?;
    Ok(vec![speed(bytes, duel.seconds[0]), speed(bytes, duel.seconds[1]), duel.ratio_and_range()])
}
