//! JUnit reports.

use super::{hits, scan};

pub const REPORT: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- written by <a tool> -->
<testsuites><testsuite name="outer"><testsuite name="inner">
  <testcase name="a &amp; b" classname="one">
    <failure message="pod &#34;x&#34; failed">error: pod "x" failed&#xA;�[1mlater�[0m
      then &lt;nil&gt; and <nil> & more</failure>
  </testcase>
  <testcase name="a &amp; b" classname="two"><system-out><![CDATA[&amp; <b>]]></system-out></testcase>
  <testcase name="retried"><error message='first > failed'>trace</error></testcase>
  <testcase name="off"><skipped message="no GPU"/></testcase>
  <testcase name="surefire"><flakyFailure message="once"><stackTrace>at Foo</stackTrace></flakyFailure></testcase>
  <testcase name="retried"/>
  </testsuite>
  <system-err>
of the suite
  </system-err>
</testsuite></testsuites>
"#;

#[test]
fn decoded_text_has_the_line_of_the_xml_and_the_outcome_of_its_test() {
    let expected = [
        r#"5 a & b failed error: pod "x" failed"#,
        "5 a & b failed later",
        "6 a & b failed       then <nil> and <nil> & more",
        "8 a & b passed &amp; <b>",
        "9 retried flaked first > failed",
        "9 retried flaked trace",
        "10 off skipped no GPU",
        "11 surefire flaked once",
        "11 surefire flaked at Foo",
        "15 null null of the suite",
    ];
    for report in [REPORT.into(), format!("\u{feff}{}", REPORT.replace('\n', "\r\n"))] {
        let output = scan("report", report, &["-e^"]).exits(0);
        assert_eq!(hits(&output, &["line", "test", "test_result", "text"]), expected);
    }
}

#[test]
fn context_stays_within_its_test() {
    let output = scan("report", REPORT, &["-e^first", "-C3"]).exits(0);
    assert_eq!(hits(&output, &["before", "after"]), [r#"null ["trace"]"#]);
}

#[test]
fn lines_and_tests_are_right_across_blocks() {
    let case =
        |n| format!("<testcase name='t{n}'><failure>{n:0>99}&#10;end {n}</failure></testcase>\n");
    let report = format!("<testsuite>\n{}", (2..9000).map(case).collect::<String>());
    let expected = |n| format!("{n} t{n} end {n} [\"{n:0>99}\"]");
    let output = scan("report", report, &["-e^end", "-C2"]).exits(0);
    let found = hits(&output, &["line", "test", "text", "before"]);
    assert_eq!(found, (2..9000).map(expected).collect::<Vec<_>>());
}

#[test]
fn broken_report_yields_what_it_has() {
    for (end, text) in
        [("<failure>last", "last"), ("<failure message=\"la", "la"), ("<error><![CDATA[l", "l")]
    {
        let start = b"<testsuite><testcase name='a'><failure>\x1b[1m\x01\xff</failure></testcase>";
        let report = [start, &b"<testcase name='b'>"[..], end.as_bytes()].concat();
        let output = scan("report", report, &["-e."]).exits(0);
        let expected = ["a failed \u{1}\u{fffd}".into(), format!("b failed {text}")];
        assert_eq!(hits(&output, &["test", "test_result", "text"]), expected);
    }
}

#[test]
fn attempt_that_is_cut_off_makes_no_flake() {
    let report = "<testsuite><testcase name='a'><failure>x</failure></testcase><testcase name='a'>";
    assert_eq!(hits(&scan("report", report, &["-ex"]), &["test_result"]), ["failed"]);
}

#[test]
fn declared_entities_stay_as_they_are_written() {
    let report = r#"<!DOCTYPE t [<!ENTITY a "ha>"><!ENTITY b "&a;&a;"><!ENTITY f SYSTEM "report">]>
        <testsuite><system-out>&b; &f;</system-out></testsuite>"#;
    assert_eq!(hits(&scan("report", report, &["-e."]).exits(0), &["text"]), ["&b; &f;"]);
}

#[test]
fn other_xml_is_matched_as_lines() {
    let output = scan("pom.xml", "<?xml?>\n<testsuitelist a='&lt;'/>", &["-e&lt;"]).exits(0);
    assert_eq!(hits(&output, &["line"]), ["2"]);
}

#[test]
fn test_is_known_by_all_its_suites_and_its_file() {
    let long = "x".repeat(200);
    for form in [
        "<testsuite name='@'><testsuite name='save'><testcase name='t'>%</testcase></testsuite></testsuite>",
        &format!(
            "<testsuite name='{long}@'><testsuite><testcase name='t'>%</testcase></testsuite></testsuite>"
        ),
        "<testsuite name='s' file='@'><testcase name='t'>%</testcase></testsuite>",
        "<testsuite name='@'><testcase name='t' file='f'>%</testcase></testsuite>",
        "<testcase name='t' file='@'>%</testcase>",
    ] {
        let case = |place, body| form.replace('@', place).replace('%', body);
        for (second, result) in [("a", "flaked"), ("b", "failed")] {
            let cases = case("a", "<failure>boom</failure>") + &case(second, "");
            let output = scan("report", format!("<testsuites>{cases}</testsuites>"), &["-eboom"]);
            assert_eq!(hits(&output, &["test_result"]), [result], "{cases}");
        }
    }
}

#[test]
fn bare_quote_in_an_attribute_loses_no_text_and_no_case() {
    let report = r#"<testsuite>
        <testcase name="a 5" disk" time="1"><failure message="open "x": full"/></testcase>
        <testcase name = 'it's'><error message="got "a" err="b" too" type="T">trace</error></testcase>
        <testcase name="odd""/><testcase name="last"><failure message="6" wide"/></testcase>
        </testsuite>"#;
    let expected = [
        r#"a 5" disk: open "x": full"#,
        r#"it's: got "a" err="b" too"#,
        "it's: trace",
        r#"last: 6" wide"#,
    ];
    let found = hits(&scan("report", report, &["-e."]).exits(0), &["test", "text"]);
    assert_eq!(found, expected.map(|hit| hit.replacen(':', "", 1)));
}

#[test]
fn colour_codes_of_pytest_are_removed() {
    let case = "<testcase name='t'><failure>#x1B[31merror#x1B[0m[E1] #x1B[x</failure></testcase>";
    let output = scan("report", format!("<testsuite>{case}</testsuite>"), &["-e."]);
    assert_eq!(hits(&output, &["text"]), ["error[E1] #x1B[x"]);
}
