//! JUnit XML: which tests ran, how they ended, and where their text is.

mod markup;
mod text;

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::quality::FixedState;
use memchr::{memchr, memchr_iter, memmem};
use sigsift_model::{Test, TestCase, TestOutcome};

use self::markup::{CDATA, CDATA_END, Tag, next_tag};
use self::text::{Passage, Text, unescape};
use super::limits::MAX_REPORT;

const MAX_NESTING: usize = 256;
/// Test cases and passages of text together.
const MAX_PARTS: usize = 4_000_000;
/// A longer path is replaced by its hash, or each inner suite would hold a copy of it.
const MAX_PATH: usize = 128;

pub struct Report<'a> {
    pub cases: Vec<TestCase>,
    pub text: Text<'a>,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the report passes the limit of {} MiB for one that is packed or piped", MAX_REPORT >> 20)]
    Size,
    #[error("the report's suites nest deeper than the limit of {MAX_NESTING}")]
    Nesting,
    #[error("the report has more than the limit of {MAX_PARTS} tests and texts")]
    Parts,
}

/// Whether the root element is JUnit's, if `head` goes far enough to tell.
pub fn is_report(head: &[u8]) -> Option<bool> {
    let mut at = 0;
    loop {
        let rest = head[at..].trim_ascii_start();
        // A DOCTYPE's declarations end so.
        let rest = rest.strip_prefix(b"]>").unwrap_or(rest).trim_ascii_start();
        at = head.len() - rest.len();
        match rest {
            [b'<', b'!' | b'?', ..] => at = next_tag(head, at, |_| true)?.span.end,
            _ if b"<testsuites".starts_with(rest) => return None,
            _ => {
                let Some(rest) = rest.strip_prefix(b"<testsuite") else { return Some(false) };
                let next = rest.strip_prefix(b"s").unwrap_or(rest).first()?;
                return Some(next.is_ascii_whitespace() || b"/>".contains(next));
            }
        }
    }
}

/// What an element that holds text says of its test.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Failure,
    /// Surefire's record of a failed attempt at a test that then passed.
    Flake,
    Skip,
    Output,
}

impl Kind {
    fn of(element: &[u8]) -> Option<Kind> {
        match element {
            b"failure" | b"error" | b"rerunFailure" | b"rerunError" => Some(Kind::Failure),
            b"flakyFailure" | b"flakyError" => Some(Kind::Flake),
            b"skipped" => Some(Kind::Skip),
            b"system-out" | b"system-err" => Some(Kind::Output),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Parser<'a> {
    xml: &'a [u8],
    only_lines: bool,
    cases: Vec<TestCase>,
    passages: Vec<Passage>,
    /// Whether the last case is still open.
    in_case: bool,
    /// Whether the prolog is over.
    has_begun: bool,
    /// Whether the suites have ended, as in a log that only starts with a report.
    is_outside: bool,
    /// The paths of the open suites, and each path once.
    suites: Vec<Arc<str>>,
    paths: HashSet<Arc<str>>,
    /// The last `file` of a case in this suite, and its path.
    file: Option<(&'a [u8], Arc<str>)>,
    /// The open element that holds text, and its message until its body is known.
    holder: Option<Kind>,
    message: Option<Range<usize>>,
    /// The LFs before an offset.
    counted: (u64, usize),
}

/// With `only_lines`, the report has no cases.
pub fn parse(xml: &[u8], only_lines: bool) -> Result<Report<'_>, Refusal> {
    let mut parser = Parser { xml, only_lines, ..Parser::default() };
    let mut at = 0;
    loop {
        // Within text, what only looks like a tag, as Go's `<nil>` does, is text.
        let in_text = parser.holder.is_some() || parser.is_outside;
        let tag = next_tag(xml, at, |name| {
            !in_text
                || Kind::of(name).is_some()
                || matches!(name, b"stackTrace" | b"testcase" | b"testsuite" | b"testsuites")
        });
        parser.body(at..tag.as_ref().map_or(xml.len(), |tag| tag.span.start));
        let Some(tag) = tag else { break };
        parser.tag(&tag);
        at = tag.span.end;
        if parser.suites.len() > MAX_NESTING {
            return Err(Refusal::Nesting);
        }
        if parser.cases.len() + parser.passages.len() > MAX_PARTS {
            return Err(Refusal::Parts);
        }
    }
    Ok(parser.finish())
}

impl<'a> Parser<'a> {
    fn tag(&mut self, tag: &Tag) {
        let xml = self.xml;
        let value = |name| tag.attribute(xml, name).map_or(&[][..], |span| &xml[span]);
        if tag.name == b"stackTrace" {
            return;
        }
        self.release_message();
        self.holder = Kind::of(tag.name).filter(|_| tag.opens);
        if let Some(kind) = self.holder {
            // Only Java's and Python's `type` says anything: the class of the exception.
            let is_class = |span: &Range<usize>| {
                xml[span.clone()].contains(&b'.') || xml[span.clone()].ends_with(b"Error")
            };
            self.message = (tag.attribute(xml, b"message").filter(|span| !span.is_empty()))
                .or_else(|| tag.attribute(xml, b"type").filter(is_class));
            if let Some(case) = self.case() {
                case.test.outcome = match (kind, case.test.outcome) {
                    (Kind::Failure, _) => TestOutcome::Failed,
                    (Kind::Flake, TestOutcome::Passed) => TestOutcome::Flaked,
                    (Kind::Skip, TestOutcome::Passed) => TestOutcome::Skipped,
                    (_, outcome) => outcome,
                };
            }
        }
        match tag.name {
            b"testsuite" if !tag.closes => {
                let path = self.path(&[value(b"file"), value(b"name")]);
                self.suites.push(path);
                self.file = None;
            }
            b"testsuite" if !tag.opens => {
                self.suites.pop();
                self.file = None;
            }
            b"testcase" if !self.only_lines => {
                if tag.opens {
                    self.open_case(tag);
                }
                self.in_case = !tag.closes;
            }
            b"property" if tag.opens && value(b"name") == b"lifecycle" => {
                if let Some(case) = self.case() {
                    case.is_informing = is_informing(value(b"value"));
                }
            }
            _ => {}
        }
        self.has_begun |= tag.name.starts_with(b"testsuite");
        self.is_outside =
            self.suites.is_empty() && tag.closes && tag.name.starts_with(b"testsuite");
        if tag.closes {
            self.release_message();
            self.holder = None;
        }
    }

    /// The path of the open suite, and then `names`. Equal paths share their address.
    fn path(&mut self, names: &[&[u8]]) -> Arc<str> {
        let mut path = self.suites.last().map_or("", |outer| outer).to_owned();
        for name in names.iter().filter(|name| !name.is_empty()) {
            path.push_str(if path.is_empty() { "" } else { " > " });
            path.push_str(&string(name));
        }
        if path.len() > MAX_PATH {
            path = format!("{:016x}", FixedState::default().hash_one(&path));
        }
        let path = self.paths.get(&*path).cloned().unwrap_or_else(|| path.into());
        self.paths.insert(path.clone());
        path
    }

    fn open_case(&mut self, tag: &Tag) {
        let (lines, from) = self.counted;
        let lines = lines + memchr_iter(b'\n', &self.xml[from..tag.span.start]).count() as u64;
        self.counted = (lines, tag.span.start);
        let mut case = TestCase {
            test: Test { name: String::new(), outcome: TestOutcome::Passed },
            suite: self.suites.last().cloned().unwrap_or_default(),
            class: String::new(),
            is_informing: false,
            line: lines + 1,
            failure: String::new(),
        };
        let xml = self.xml;
        for (name, span) in tag.attributes(xml) {
            match (name, &xml[span]) {
                (b"name", value) => case.test.name = string(value),
                (b"classname", value) => case.class = string(value),
                (b"file", value) => {
                    let last = self.file.take().filter(|(file, _)| *file == value);
                    let file = last.unwrap_or_else(|| (value, self.path(&[value])));
                    case.suite = self.file.insert(file).1.clone();
                }
                (b"lifecycle", value) => case.is_informing = is_informing(value),
                // GoogleTest marks a disabled test only so.
                (b"status", b"notrun") => case.test.outcome = TestOutcome::Skipped,
                _ => {}
            }
        }
        self.cases.push(case);
    }

    fn case(&mut self) -> Option<&mut TestCase> {
        self.cases.last_mut().filter(|_| self.in_case)
    }

    /// Takes what stands between two tags.
    fn body(&mut self, span: Range<usize>) {
        let Some(span) = without_layout(self.xml, span).filter(|_| self.has_begun) else { return };
        if let Some(message) = self.message.clone() {
            let (message, body) = (unescape(&self.xml[message]), unescape(&self.xml[span.clone()]));
            self.message.take_if(|_| memmem::find(&body, message.trim_ascii()).is_some());
        }
        self.release_message();
        self.passage(span);
    }

    fn release_message(&mut self) {
        if let Some(message) = self.message.take() {
            self.passage(message);
        }
    }

    fn passage(&mut self, span: Range<usize>) {
        let (raw, has_failed) =
            (&self.xml[span.clone()], matches!(self.holder, Some(Kind::Failure | Kind::Flake)));
        if let Some(TestCase { failure, .. }) = self.case()
            && let room @ 1.. = TestCase::FAILURE_LEN.saturating_sub(failure.len())
            && has_failed
        {
            // Escapes seldom take more than half of a text.
            let text = string(&raw[..raw.len().min(2 * room + 64)]);
            failure.extend((!failure.is_empty()).then_some('\n'));
            failure.push_str(&text[..text.floor_char_boundary(room)]);
        }
        let test = self.in_case.then(|| self.cases.len() as u32 - 1);
        self.passages.push(Passage { span, test });
    }

    fn finish(mut self) -> Report<'a> {
        self.release_message();
        // A case that is cut off has not passed, for all that is known.
        if self.case().is_some_and(|case| case.test.outcome == TestOutcome::Passed) {
            self.cases.pop();
            let cut = Some(self.cases.len() as u32);
            self.passages.iter_mut().filter(|it| it.test == cut).for_each(|it| it.test = None);
        }
        resolve_flakes(&mut self.cases);
        Report { cases: self.cases, text: Text::new(self.xml, self.passages) }
    }
}

/// Marks every attempt at a test that both failed and passed.
fn resolve_flakes(cases: &mut [TestCase]) {
    fn key(case: &TestCase) -> (*const u8, &str, &str) {
        (case.suite.as_ptr(), &case.class, &case.test.name)
    }
    let having = |outcome| cases.iter().enumerate().filter(move |it| it.1.test.outcome == outcome);
    let mut failed = HashMap::<_, Vec<_>, RandomState>::default();
    for (index, case) in having(TestOutcome::Failed) {
        failed.entry(key(case)).or_default().push(index);
    }
    let mut flaked = Vec::new();
    for (index, case) in having(TestOutcome::Passed) {
        if let Some(failures) = failed.get_mut(&key(case)) {
            flaked.append(failures);
            flaked.push(index);
        }
    }
    flaked.into_iter().for_each(|index| cases[index].test.outcome = TestOutcome::Flaked);
}

/// An element's body without the line breaks and indentation that only lay out the XML.
fn without_layout(xml: &[u8], span: Range<usize>) -> Option<Range<usize>> {
    let body = &xml[span.clone()];
    let (text, start) = (body.trim_ascii(), span.end - body.trim_ascii_start().len());
    let end = start + text.len();
    let above = memchr::memrchr(b'\n', &xml[span.start..start]).map_or(0, |at| at + 1);
    let below = memchr(b'\n', &xml[end..span.end]).unwrap_or(span.end - end);
    let start = if text.starts_with(CDATA) { start } else { span.start + above };
    let end = if text.ends_with(CDATA_END) { end } else { end + below };
    (!text.is_empty()).then_some(start..end)
}

fn is_informing(lifecycle: &[u8]) -> bool {
    lifecycle.eq_ignore_ascii_case(b"informing")
}

fn string(raw: &[u8]) -> String {
    String::from_utf8(unescape(raw))
        .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}
