use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use sigsift_model::{Explanation, Failure, FailureKind, Outcome, Role, RunResult};

use crate::terminal::style::Inert;
use crate::{Report, words};

type Xml<'a> = Writer<&'a mut dyn Write>;

#[derive(Default)]
struct Case {
    name: String,
    /// `failure`, `error` or `skipped`, or none if it passed.
    element: Option<&'static str>,
    kind: String,
    message: String,
    body: Vec<String>,
}

/// Writes a suite for each run, with a case for each failure, and an error for each problem.
/// It needs [`Options::detail`](crate::Options).
pub fn junit(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attribute(("name", "sigsift")).write_inner_content(
        |xml| {
            for row in &report.history.rows {
                let class = row.run.job.as_ref().unwrap_or(&row.run.id);
                suite(xml, &row.run.id, class, &cases(&report.detail(row)?))?;
            }
            let more = (report.problems_left_out > 0)
                .then(|| words::plural(report.problems_left_out, "more problem"));
            let problems = report.problems.iter().map(words::problem).chain(more);
            let errors: Vec<_> =
                problems.map(|it| Case::ended("error", "problem", &it, &it)).collect();
            if errors.is_empty() { Ok(()) } else { suite(xml, "problems", "sigsift", &errors) }
        },
    )?;
    xml.get_mut().write_all(b"\n")
}

fn cases(result: &RunResult) -> Vec<Case> {
    let name = &result.run.id;
    let skipped = |why: &str| vec![Case::ended("skipped", "", name, why)];
    // A log with no result has failed only if something in it says why.
    let has_failed = |failure: &&Failure| {
        let cause = failure.explanation.as_ref().is_some_and(|it| it.about.role == Role::Cause);
        result.run.result == Outcome::Failed || cause || failure.kind != FailureKind::Run
    };
    let mut cases: Vec<_> = result.failures.iter().filter(has_failed).map(failure).collect();
    if result.failures_left_out > 0 {
        let more = words::plural(result.failures_left_out, "later failure");
        cases.push(Case::ended("failure", "unexplained", &more, "they were not kept"));
    }
    match result.run.result {
        _ if result.children.is_some() => skipped("it only counts the results of other runs"),
        outcome @ (Outcome::Aborted | Outcome::Running) => skipped(words::outcome(outcome)),
        _ if !cases.is_empty() => cases,
        Outcome::Failed => vec![Case::ended("failure", "unexplained", name, "No known cause")],
        _ => vec![Case { name: name.clone(), ..Case::default() }],
    }
}

fn failure(failure: &Failure) -> Case {
    let mut case = Case::ended("failure", "unexplained", &failure.name, "No known cause");
    if let Some(Explanation { about, evidence, .. }) = &failure.explanation {
        case.kind.clone_from(&about.id);
        case.message =
            about.summary.as_ref().map_or(about.id.clone(), |it| format!("{}: {it}", about.id));
        if !evidence.path.is_empty() {
            case.body.push(format!("{}: {}", words::place(evidence), evidence.text));
        }
        case.body.extend(evidence.url.as_deref().and_then(words::link).map(String::from));
        case.body.extend(about.category.iter().map(|it| format!("category: {it}")));
        case.body.extend(about.owner.iter().map(|it| format!("owner: {it}")));
        case.body.extend(about.bugs.iter().map(|it| format!("bug: {it}")));
    }
    case.body.extend(failure.open_clues().iter().map(|it| format!("clue: {}", it.example)));
    case
}

impl Case {
    fn ended(element: &'static str, kind: &str, name: &str, message: &str) -> Case {
        let (name, kind, message) = (name.into(), kind.into(), message.into());
        Case { name, element: Some(element), kind, message, body: Vec::new() }
    }

    fn write(&self, xml: &mut Xml, class: &str) -> io::Result<()> {
        let names = [("name", &*legal(&self.name)), ("classname", &*legal(class))];
        let case = xml.create_element("testcase").with_attributes(names);
        let Some(element) = self.element else { return case.write_empty().map(drop) };
        let (kind, message) = (legal(&self.kind), legal(&self.message));
        let attributes = [("type", &*kind), ("message", &*message)];
        let body = self.body.iter().map(|line| legal(line)).collect::<Vec<_>>().join("\n");
        case.write_inner_content(|xml| {
            let attributes = attributes.into_iter().filter(|(_, value)| !value.is_empty());
            let element = xml.create_element(element).with_attributes(attributes);
            element.write_text_content(BytesText::new(&body)).map(drop)
        })?;
        Ok(())
    }
}

fn suite(xml: &mut Xml, name: &str, class: &str, cases: &[Case]) -> io::Result<()> {
    let count = |element| cases.iter().filter(|it| it.element == Some(element)).count().to_string();
    let attributes = [
        ("name", legal(name)),
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    xml.create_element("testsuite")
        .with_attributes(attributes.iter().map(|(name, value)| (*name, &**value)))
        .write_inner_content(|xml| cases.iter().try_for_each(|case| case.write(xml, class)))?;
    Ok(())
}

/// XML 1.0 has no way to write control characters or these two, not even as references.
fn legal(text: &str) -> String {
    Inert(text).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
