//! Compression, archives and binaries, sound and otherwise.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use zip::CompressionMethod::{Deflated, Stored};

use super::pack::{bzip2, gzip, streamed_zip, tar, utf16, xz, zip, zstd};
use super::{hits, scan};
use crate::support::{Folder, Output};

/// Longer than a block, with a hit in every thousand lines and in the last, which has no LF.
fn log() -> Vec<u8> {
    let line = |n: u32| match n % 1000 {
        0 => format!("étape {n} failed"),
        _ => format!("step {n} gave {:x}", n.wrapping_mul(0x9e37_79b9)),
    };
    (1..=14_000).map(line).collect::<Vec<_>>().join("\n").into()
}

fn wrappings(log: &[u8]) -> Vec<(&'static str, Vec<u8>)> {
    let (head, tail) = log.split_at(log.len() / 3);
    let members = [("empty", &b""[..]), ("a/log", log), ("other", b"\n")];
    let inner = tar(&[("log.gz", &gzip(log))]);
    vec![
        ("gzip", gzip(log)),
        ("gzip members", [gzip(head), gzip(b""), gzip(tail), vec![0; 700]].concat()),
        ("zstd", [zstd(head), zstd(tail)].concat()),
        ("xz", [xz(head), xz(tail)].concat()),
        ("bzip2", [bzip2(head), bzip2(tail)].concat()),
        ("UTF-16LE", utf16(log, u16::to_le_bytes)),
        ("UTF-16BE in gzip", gzip(&utf16(log, u16::to_be_bytes))),
        ("tar", tar(&members)),
        ("mapped tar", [tar(&[("padding", &[b'\n'; 1 << 20])]), tar(&members)].concat()),
        ("zip", zip(&members)),
        ("streamed zip", streamed_zip(&members, Deflated, false)),
        ("stored zip64", streamed_zip(&members, Stored, true)),
        ("nested", zstd(&tar(&[("in.zip", &streamed_zip(&[("in", &inner)], Stored, false))]))),
    ]
}

#[test]
fn same_log_gives_the_same_hits_in_any_wrapping_from_a_file_or_a_pipe() {
    let fields = ["line", "text", "before", "after", "test"];
    let args = ["-efailed$", "-C1", "--format=jsonl"];
    for log in [&log()[..], super::junit::REPORT.as_bytes(), super::yaml::EVENTS.as_bytes()] {
        let expected = hits(&scan("log", log, &args[..2]).exits(0), &fields);
        assert!(!expected.is_empty());
        for (name, packed) in wrappings(log) {
            assert_eq!(
                hits(&scan("log", &packed, &args[..2]).exits(0), &fields),
                expected,
                "{name}"
            );

            let folder = Folder::new();
            let mut command = folder.command(&[&["scan", "-"], &args[..]].concat());
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let mut pipe = child.stdin.take().unwrap();
            packed.chunks(333).for_each(|chunk| pipe.write_all(chunk).unwrap());
            drop(pipe);
            let output = Output::from(child.wait_with_output().unwrap()).exits(0);
            assert_eq!(hits(&output, &fields), expected, "{name} in a pipe");
        }
    }
}

#[test]
fn equal_gzip_members_are_all_read() {
    let output = scan("log", gzip(b"failed\n").repeat(3), &["-efailed"]).exits(0);
    assert_eq!(hits(&output, &["line"]), ["1", "2", "3"]);
}

#[test]
fn short_first_line_of_a_live_pipe_shows_at_once() {
    for first in ["x\n", "BZx\n", "<x>\n"] {
        let folder = Folder::new();
        let mut command = folder.command(&["scan", "-", "-ex"]);
        command.stderr(Stdio::null());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(first.as_bytes()).unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.ends_with(first), "{line}");
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn members_are_named_and_globs_choose_among_them() {
    let inner = zip(&[("step/build-log.txt", b"failed")]);
    let cut = &gzip(b"failed")[..12];
    let members =
        [("./a/build-log.txt.gz", &gzip(b"failed")[..]), ("cut.gz", cut), ("b.zip", &inner)];
    let folder = Folder::new();
    folder.write("run.tgz", gzip(&tar(&members))).write(
        "s.toml",
        "[[signature]]\nid = 'f'\nliteral = 'failed'\nfiles = ['**/build-log.txt']",
    );
    let paths = |args: &[&str]| {
        let args = [&["scan", "run.tgz", "--format=jsonl"], args].concat();
        hits(&folder.run(&args).exits(0), &["path"])
    };
    let expected = ["run.tgz!/a/build-log.txt.gz", "run.tgz!/b.zip!/step/build-log.txt"];
    assert_eq!(paths(&["-ss.toml"]), expected);
    assert_eq!(paths(&["-efailed", "--include=build-log.txt"]), expected);
    assert_eq!(paths(&["-efailed", "--exclude=cut.gz", "--exclude=b.zip"]), expected[..1]);
}

#[test]
fn binaries_are_counted_and_logs_that_resemble_them_are_read() {
    let starts = ["BZh9 ", "MZ", "PK", "GIF89a ", "RIFF ", "BM", "%PDF-1.7 ", "\0\0a\0", "<html>"];
    let logs = starts.map(|start| format!("{start} failed\n{}", "so it goes on\n".repeat(50)));
    let mut members: Vec<_> = logs.iter().map(|log| ("log", log.as_bytes())).collect();
    let binaries = [("shot", &b"\x89PNG\r\n\x1a\nfailed"[..]), ("tool", b"\x7fELF\x02failed")];
    members.extend(binaries.repeat(500));
    let output = scan("a.tar", tar(&members), &["-efailed"]).exits(0).tells("990 more");
    assert_eq!(output.records("hit").len(), starts.len());
    assert_eq!(output.records("summary")[0]["skipped"], 1000);
    assert!(output.stderr.lines().count() < 20, "{}", output.stderr);
}

#[test]
fn file_that_is_cut_keeps_its_sound_hits_and_is_one_problem() {
    let (log, fields) = (log(), ["line", "text"]);
    let all = hits(&scan("log", &log, &["-efailed"]), &fields);
    for (name, packed) in wrappings(&log).into_iter().filter(|(name, _)| *name != "UTF-16LE") {
        let output = scan("log", &packed[..packed.len() * 9 / 10], &["-efailed"]).exits(3);
        let (kept, problems) = (hits(&output, &fields), output.records("problem"));
        assert!(!kept.is_empty() && all.starts_with(&kept), "{name}: {kept:?}");
        assert_eq!(problems.len(), 1, "{name}: {problems:?}");
        assert_eq!(problems[0]["path"], output.records("hit")[0]["path"], "{name}");
        output.tells("cut off");
    }
}

#[test]
fn large_compressed_file_gives_the_same_on_any_number_of_threads_whole_or_damaged() {
    let log = log();
    for (name, pack) in [("gzip", gzip as fn(&[u8]) -> _), ("zstd", zstd), ("xz", xz)] {
        let member = pack(&[&log[..], b"\n"].concat());
        let copies = (2 << 20) / member.len();
        let whole = member.repeat(copies);
        let mut corrupt = whole.clone();
        corrupt[member.len() * (copies / 2) - 2500..][..5000].fill(0xff);
        for (packed, status) in [(&whole[..], 0), (&whole[..whole.len() - 999], 3), (&corrupt, 3)] {
            let [one, two] =
                ["-j1", "-j2"].map(|j| scan("log", packed, &["-efailed", j]).exits(status));
            assert_eq!(one.stdout, two.stdout, "{name}");
            assert_eq!(two.records("hit").len() == 14 * copies, status == 0, "{name}");
            assert!(two.records("hit").len() > 6 * copies, "{name}");
        }
    }
}

#[test]
fn archive_that_is_cut_between_members_is_a_problem() {
    let members = [("a", &b"failed\n"[..]), ("b", b"failed\n")];
    let zip = zip(&members);
    let second = zip.windows(4).rposition(|bytes| bytes == b"PK\x03\x04").unwrap();
    for cut in [&tar(&members)[..1024], &zip[..second]] {
        let output = scan("x", cut, &["-efailed"]).exits(3).tells("cut off");
        assert_eq!(hits(&output, &["path"]), ["x!/a"]);
    }
}

#[test]
fn members_after_a_corrupt_one_are_read() {
    let spoil = |mut bytes: Vec<u8>, at: usize| {
        bytes[at] ^= 0x55;
        bytes
    };
    let (filler, last) = (b"some words, and more\n".repeat(9), ("last", &b"failed\n"[..]));
    let members = [("first", &b"fine\n"[..]), ("bad", &filler), last];
    let in_data = |zip: Vec<u8>, offset: usize| {
        let name = zip.windows(3).position(|bytes| bytes == b"bad").unwrap();
        spoil(zip, name + offset)
    };
    for (archive, path) in [
        (tar(&[("bad", &spoil(gzip(&filler), 20)), last]), "x!/bad"),
        (spoil(tar(&members), 1024 + 130), "x"),
        (in_data(zip(&members), 30), "x!/bad"),
        (in_data(streamed_zip(&members, Deflated, false), 4), "x!/bad"),
        (in_data(streamed_zip(&members, Stored, false), 9), "x!/bad"),
    ] {
        let output = scan("x", archive, &["-efailed"]).exits(3).tells("corrupt");
        assert_eq!(hits(&output, &["path"]), ["x!/last"]);
        assert_eq!(output.records("problem")[0]["path"], path);
    }
}

#[test]
fn wrong_checksum_after_the_end_of_a_tar_archive_is_a_problem() {
    let mut packed = gzip(&tar(&[("a", b"failed\n")]));
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    scan("x", packed, &["-efailed"]).exits(3).tells("gzip data is corrupt");
}

#[test]
fn bombs_are_stopped_by_their_limits_in_little_memory_and_time() {
    let deep = (0..20).fold(b"text".to_vec(), |inner, _| gzip(&inner));
    let header = |kind, len| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(len);
        header.set_cksum();
        zstd(header.as_bytes())
    };
    let terabyte = zstd(&zstd(&[0; 16 << 20]).repeat(1 << 10)).repeat(64);
    let endless = |kind| [zstd(&header(kind, 1 << 40)), terabyte.clone()].concat();
    let wide_window = b"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00".to_vec();
    for (bomb, limit) in [
        (deep, "limit of 12 layers"),
        (endless(tar::EntryType::Fifo), "expands past the limit of 1 GiB"),
        (endless(tar::EntryType::GNULongName), "header passes the limit of 4 MiB"),
        (wide_window, "window passes the limit of 128 MiB"),
    ] {
        let folder = Folder::new();
        folder.write("a", bomb).run_capped(400, &["scan", "a", "-j1", "-ex"]).exits(3).tells(limit);
    }
}
