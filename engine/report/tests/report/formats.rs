use pulldown_cmark::{Event, Options, Parser, Tag};
use quick_xml::events::Event as Xml;
use sigsift_model::Outcome;
use sigsift_report::{Report, formats};

use crate::support::*;

fn has_control(text: &str) -> bool {
    text.contains(|it: char| it.is_control() && it != '\n')
}

fn csv_rows(report: &Report) -> Vec<std::collections::HashMap<String, String>> {
    let text = written(|out| formats::csv(report, out));
    assert!(!has_control(&text));
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn csv_has_a_row_for_each_finding() {
    let rows = csv_rows(&split_at(80, story()));
    let cells = ["id", "failed_runs", "onset", "fix"].map(|name| &*rows[1][name]);
    assert_eq!(cells, ["webhook-unreachable", "30", "2022-03-03T12:00:00Z", "did_not_hold"]);
    assert_eq!(rows.len(), 4);
}

#[test]
fn csv_cells_are_never_formulas() {
    let ids = ["+1", "-1", "@a", "\t=1", " =1", "a;=1"];
    let others = ids.iter().enumerate().map(|(at, id)| run("e2e", at).failing(id));
    let rows = csv_rows(&report(hostile().into_iter().chain(others)));
    assert!(rows[0]["summary"].starts_with("'=cmd"));
    for part in rows.iter().flat_map(|row| row.values()).flat_map(|cell| cell.split(';')) {
        assert!(!part.trim_start().starts_with(['=', '+', '-', '@']), "{part}");
    }
}

#[test]
fn markdown_tells_the_story() {
    insta::assert_snapshot!(written(|out| formats::markdown(&split_at(80, story()), out)));
}

#[test]
fn markdown_of_one_run_says_that_it_passed_or_gives_its_clues() {
    let markdown = |result| written(|out| formats::markdown(&report([result]), out));
    assert!(markdown(run("e2e", 0)).starts_with("## Passed\n"));
    let failed = markdown(run("e2e", 0).printing(&["fatal: no route"]));
    assert!(failed.contains("Unexplained.\n\nClues:\n\n```text\nfatal: no route\n```"), "{failed}");
}

#[test]
fn markdown_of_plain_logs_has_no_rates_and_names_a_value_once() {
    let log = |at| {
        run("e2e", at).failing("oom").ended(Outcome::Unknown).edit(|it| {
            for name in ["owners/pod", "pod"] {
                it.findings[0].captures.entry(name.into()).or_default().add("web", 1, 9);
            }
        })
    };
    let text = written(|out| formats::markdown(&report([log(0), log(1)]), out));
    assert!(
        text.contains("| Seen in | Hits |\n|---|---|--:|--:|--:|\n| `oom` |  | 2 | 2 | 2 |"),
        "{text}"
    );
    assert!(text.contains("- pod: web (2)") && !text.contains("owners/pod"), "{text}");
}

#[test]
fn log_text_is_only_ever_code_in_markdown() {
    for report in [report(hostile()), report(hostile().into_iter().take(1))] {
        let text = written(|out| formats::markdown(&report, out));
        assert!(!has_control(&text));
        let (mut in_block, mut quoted) = (false, 0);
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Html(_) | Event::InlineHtml(_) => panic!("{event:?}"),
                Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("{event:?}"),
                Event::Start(tag) => in_block = matches!(tag, Tag::CodeBlock(_)),
                Event::Text(text) => assert!(in_block || !text.contains(['@', '`', '<']), "{text}"),
                Event::Code(code) => quoted += usize::from(code.contains("<img src=x")),
                _ => {}
            }
        }
        assert!(quoted > 5);
    }
}

#[test]
fn junit_has_a_case_for_each_failure() {
    let report = detailed([
        run("e2e", 0),
        run("e2e", 1).failing("oom").printing(&["fatal: <*>"]),
        run("e2e", 2).failing("oom").ended(Outcome::Aborted),
        run("e2e", 3).failing("oom").edit(|it| it.children = Some(Vec::new())),
    ]);
    insta::assert_snapshot!(written(|out| formats::junit(&report, out)));
}

#[test]
fn log_text_adds_no_element_to_junit() {
    let text = written(|out| formats::junit(&detailed(hostile()), out));
    assert!(!has_control(&text) && !text.contains('\u{ffff}') && !text.contains("]]>"));
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&text), 0);
    loop {
        match reader.read_event().unwrap() {
            Xml::Start(tag) | Xml::Empty(tag) => {
                tag.attributes().for_each(|attribute| drop(attribute.unwrap()));
                elements += 1;
            }
            Xml::Eof => break,
            _ => {}
        }
    }
    // The root, two runs of two failures, one that passed, and a problem.
    assert_eq!(elements, 1 + 2 * 5 + 2 + 3);
}

#[test]
fn log_text_adds_no_element_to_the_page() {
    let page = written(|out| formats::html(&detailed(hostile()), out));
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(page.contains("img src=x") && !page.contains("<img"));
}

#[test]
fn format_that_needs_detail_says_so() {
    let error = formats::html(&report(story()), &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("Options::detail"));
}
