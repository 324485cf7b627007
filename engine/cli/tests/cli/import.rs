//! `sigsift import`

use serde_json::Value;

use crate::support::{Folder, Output};

/// A folder in which `s.toml` is the import of `rules` and has passed `check`.
#[track_caller]
fn import(tool: &str, rules: &str, status: i32) -> (Folder, Output) {
    let folder = Folder::new();
    let output = folder.write("rules", rules).run(&["import", tool, "rules"]).exits(status);
    folder.write("rules", format!("\u{feff}{}", rules.replace('\n', "\r\n")));
    assert_eq!(folder.run(&["import", tool, "rules"]).stdout, output.stdout);
    folder.write("s.toml", &output.stdout).run(&["check", "s.toml"]).exits(0);
    (folder, output)
}

fn scan(folder: &Folder, input: &str) -> Value {
    let args = ["scan", "-s", "s.toml", "--format", "jsonl", "--one-run", input];
    folder.run(&args).exits(0).records("run").remove(0)
}

/// `id:line summary`, or nothing.
fn verdict(folder: &Folder, log: &str) -> String {
    let verdict = &scan(folder.write("job.log", log), "job.log")["verdict"];
    let text = |key| verdict[key].as_str().unwrap_or_default();
    match verdict.is_null() {
        true => String::new(),
        false => format!("{}:{} {}", text("id"), verdict["line"], text("summary")),
    }
}

#[track_caller]
fn assert_left_out(output: &Output, reasons: &[&str]) {
    for reason in reasons {
        assert!(output.stderr.contains(&format!("left out {reason}")), "{}", output.stderr);
        assert!(output.stdout.contains(&format!("# Left out: {reason}")), "{}", output.stdout);
    }
    assert_eq!(output.stdout.matches("# Left out").count(), reasons.len());
}

#[test]
fn pytorch_takes_the_earliest_rule_on_its_last_line() {
    let rules = r#"
[[rule]]
name = "Test {name} failed"
pattern = '^FAIL (\w+)$'
[[rule]]
name = "Test {name} failed"
pattern = '^no "fixture"'
[[rule]]
name = "Anything"
pattern = '.*'
"#;
    let (folder, output) = import("pytorch", rules, 0);
    assert!(output.stdout.contains("group_by = '1'"));
    let log = "no \"fixture\"\nFAIL a\n2025-03-14T10:15:02.3710000Z FAIL größe\nbye\n";
    assert_eq!(verdict(&folder, log), "test-name-failed:3 Test {name} failed");
    assert_eq!(verdict(&folder, "no \"fixture\"\n"), "test-name-failed-2:1 Test {name} failed");

    let rule = "=".repeat(19);
    let log = format!(
        "no \\\"fixture\\\"\n##[error]Process completed with exit code 1.\n\
         {rule} sccache compilation log {rule}\nFAIL a\n"
    );
    assert_eq!(verdict(&folder, &log), "anything:1 Anything");
}

#[test]
fn hive_takes_the_first_entry_in_any_letter_case() {
    let rules = r#"kind: ConfigMap
data:
  regexes: |
    - name: Quota
      searchRegexStrings: ["quota \'CPUS\' exceeded", 'no \'' left', "(?s)begin.*abort"]
      installFailingReason: QuotaExceeded
      installFailingMessage: Ask for more
    - name: Start
      searchRegexStrings: ["^boot"]
    - name: FallbackLimit
      searchRegexStrings: ["limit{cpu}"]
  additionalRegexes: |
    - name: Quota
      searchRegexStrings: ["exceeded"]
"#;
    let (folder, output) = import("hive", rules, 3);
    assert_left_out(&output, &["`Start`: `^boot` is tied to the start or end of the whole log"]);
    output.tells("at most 200 lines");
    let quota = "QuotaExceeded: Ask for more";
    assert_eq!(verdict(&folder, "limit{cpu}\nQuota 'cpus' EXCEEDED\n"), format!("Quota:2 {quota}"));
    assert_eq!(verdict(&folder, "no ' left\n"), format!("Quota:1 {quota}"));
    assert_eq!(verdict(&folder, "begin\n\nabort\n"), format!("Quota:1 {quota}"));
    assert_eq!(verdict(&folder, "exceeded\nlimit{cpu}\n"), "FallbackLimit:2 ");
    assert_eq!(verdict(&folder, "exceeded\n"), "Quota-2:1 ");
}

#[test]
fn jenkins_matches_whole_lines_and_fills_descriptions() {
    let cause = |name: &str, description: &str, category: &str, indications: &[(&str, &str)]| {
        let indication = |(kind, pattern): &(&str, &str)| {
            format!("<m.{kind}Indication><pattern>{pattern}</pattern></m.{kind}Indication>\n")
        };
        format!(
            "<m.FailureCause><name>{name}</name><description>{description}</description>
             <categories><string>{category}</string></categories>
             <indications>{}</indications></m.FailureCause>",
            indications.iter().map(indication).collect::<String>()
        )
    };
    let causes = [
        cause("Any error", "", "Generic", &[("BuildLog", ".*ERROR.*")]),
        cause(
            "Missing file",
            "No ${2,1} in\n{workspace}",
            "build",
            &[("BuildLog", "a(?!b)"), ("BuildLog", r"\Q[ERROR]\E\ \&lt;(\p{Alpha}++)\&gt;\: gone")],
        ),
        cause("Crash", "", "test", &[("BuildLog", "core"), ("MultilineBuildLog", "Signal.*dump")]),
    ];
    let rules = format!(
        "<?xml version='1.1' encoding='UTF-8'?>\n<p><fallbackCategoriesAsString>Other Generic\
         </fallbackCategoriesAsString>{}</p>",
        causes.concat()
    );
    let (folder, output) = import("jenkins", &rules, 3);
    assert_left_out(&output, &["pattern 1 of `missing-file`: look-ahead"]);
    assert_eq!(verdict(&folder, "[ERROR] <pom>: gone\n"), "missing-file:1 No pom in {workspace}");
    assert_eq!(verdict(&folder, "[ERROR] <pom>: gone!\n"), "any-error:1 Any error");
    assert_eq!(verdict(&folder, "a core\ngot Signal 11\nno dump yet\n"), "crash-2:2 Crash");
    assert_eq!(verdict(&folder, "a core\n"), "");
}

#[test]
fn sippy_applies_every_symptom_and_its_labels() {
    let rules = r#"[
{"id": "Later", "matcher_type": "cel", "match_string": "Real || Net && !Net"},
{"id": "Both", "matcher_type": "cel", "match_string": "Net && !(Top || !Timeline)", "label_ids": ["Real"]},
{"id": "Dial", "matcher_type": "regex", "file_pattern": "art**.json", "match_string": "dial \\w+", "label_ids": ["Net"]},
{"id": "Top", "matcher_type": "string", "file_pattern": "build-log.txt", "match_string": "a.b", "label_ids": ["Top"]},
{"id": "Has", "matcher_type": "none", "file_pattern": "**/intervals*", "label_ids": ["Timeline"]},
{"id": "Loop", "matcher_type": "cel", "match_string": "Round", "label_ids": ["Round"]},
{"id": "Manual", "matcher_type": "cel", "match_string": "ByHand"},
{"id": "Sum", "matcher_type": "cel", "match_string": "size(Net) > 1"}
]"#;
    let (folder, output) = import("sippy", rules, 3);
    let reasons = ["`Loop`: it depends on a cycle", "`Manual`: no imported symptom", "`Sum`: `(`"];
    assert_left_out(&output, &reasons);

    let findings = || {
        let run = scan(&folder, "run");
        let ids = run["findings"].as_array().unwrap().iter().map(|f| f["id"].as_str().unwrap());
        let mut ids: Vec<_> = ids.filter(|id| !id.contains(":part")).collect();
        ids.sort_unstable();
        ids.join(" ")
    };
    folder.write("run/artifacts/e2e/events.json", "dial tcp\n");
    folder.write("run/artifacts/build-log.txt", "a.b\n").write("run/build-log.txt", "a-b\n");
    assert_eq!(findings(), "Dial label:Net");
    assert_eq!(scan(&folder, "run")["verdict"]["id"], "Dial");
    folder.write("run/artifacts/intervals.json", "");
    assert_eq!(findings(), "Both Dial Has Later label:Net label:Real label:Timeline");
    folder.write("run/build-log.txt", "a.b\n");
    assert_eq!(findings(), "Dial Has Top label:Net label:Timeline label:Top");
}

#[test]
fn file_of_another_format_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("rules", "rules = 1").write("empty", "\n");
    for tool in ["pytorch", "sippy", "hive", "jenkins"] {
        let output = folder.run(&["import", tool, "rules"]).exits(2);
        assert_eq!(output.tells("cannot import rules: it is not").stdout, "");
        folder.run(&["import", tool, "empty"]).exits(2).tells("it holds no rule");
    }
}

#[test]
fn flood_of_rules_that_are_left_out_is_counted() {
    let (folder, bad) = (Folder::new(), "[[rule]]\nname = 'a'\npattern = '('\n".repeat(50));
    let import = || folder.run(&["import", "pytorch", "rules"]);
    folder.write("rules", &bad);
    assert_eq!(import().exits(2).tells("and 30 more").stderr.lines().count(), 22);
    folder.write("rules", bad + "[[rule]]\nname = 'b'\npattern = 'lost'");
    let output = import().exits(3).tells("and 30 more");
    assert_eq!((output.stderr.lines().count(), output.stdout.matches("# Left").count()), (22, 50));
}

#[test]
fn rules_that_were_not_imported_get_one_error_that_names_the_command() {
    let folder = Folder::new();
    folder.write("a.toml", "[[rule]]\nname = 'a'\npattern = 'b'").write("a.yaml", "- name: a");
    for file in ["a.toml", "a.yaml"] {
        folder.run(&["check", file]).exits(1).tells("`sigsift import").prints(" 1 error,");
    }
}
