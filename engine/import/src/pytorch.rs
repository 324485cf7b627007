//! The `ruleset.toml` of PyTorch's log classifier.

use serde::Deserialize;
use sigsift_matcher::{Pattern, Syntax};

use crate::sheet::{Patterns, Sheet};
use crate::table::Table;
use crate::words::slug;
use crate::{Error, Imported};

#[derive(Deserialize)]
struct Ruleset {
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    name: String,
    pattern: String,
}

/// Imports the `ruleset.toml` of PyTorch's log classifier.
pub fn pytorch(file: &[u8]) -> Result<Imported, Error> {
    let Ruleset { rule: rules } = toml::from_str(&crate::decode(file)?)
        .map_err(|error| Error::format("a ruleset of PyTorch's log classifier", error))?;
    let mut sheet = Sheet::new(&[
        "Imported from a ruleset of PyTorch's log classifier.",
        "Order matters: the first signature that hits is the verdict, on its last line.",
    ]);
    ignore_boilerplate(&mut sheet);
    for (Rule { name, pattern }, number) in rules.iter().zip(1..) {
        let parse = |source: &str| Pattern::parse(source, Syntax::default()).ok();
        let parsed = parse(pattern);
        // A rule with no group is grouped by its whole match.
        let whole = format!("({pattern})");
        let lacks_group = parsed.as_ref().is_some_and(|parsed| parsed.groups().is_empty());
        let source = if lacks_group && parse(&whole).is_some() { &whole } else { pattern };
        // The classifier's `\w`, `\d` and `\s` are Unicode.
        let unicode = format!("(?u){source}");
        let differs =
            parse(&unicode).map(|p| p.to_string()) != parse(source).map(|p| p.to_string());
        let sources = vec![Ok(if differs { unicode } else { source.clone() })];

        let is_catch_all = number == rules.len()
            && parsed.is_some_and(|parsed| parsed.is_match(b"##[error]Anything."));
        let id = sheet.id(&slug(name));
        sheet.signature(&id, Patterns { sources, ..Patterns::default() }, |_, table, captures| {
            table.summary(name).list("group_by", captures).text("evidence", "last");
            if is_catch_all {
                table.text("role", "fallback");
            }
        });
    }
    sheet.finish()
}

fn ignore_boilerplate(sheet: &mut Sheet) {
    let wrappers = [
        r"^##\[error\]Process completed with exit code \d+\.?$",
        r"^##\[error\]Executing the custom container implementation failed",
        r"^##\[error\]TypeError: Cannot read properties of null \(reading 'jobPod'\)",
        r"\[OSDC\] Step (?:script exited|cancelled by GitHub Actions)",
    ];
    let comment = "The classifier's own code skips these lines and this region.";
    sheet.ignore(Table::default().comment(comment).list("regex", &wrappers));
    let end =
        "={11} If your build fails, please take a look at the log above for possible reasons ={11}";
    sheet.ignore(
        Table::default().text("begin", "={19} sccache compilation log ={19}").text("end", end),
    );
}
