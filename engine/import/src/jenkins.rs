//! The `build-failure-analyzer.xml` of Jenkins.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use roxmltree::{Document, Node};
use sigsift_signatures::plain_summary;

use crate::dialect::{Dialect, Translated};
use crate::sheet::{Patterns, Sheet};
use crate::words::{one_line, slug};
use crate::{Error, Imported};

const EXPECTED: &str = "the configuration of Jenkins' Build Failure Analyzer";

/// In a description, `${i,g}` stands for group g of indication i.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([0-9]+),([0-9]+)\}").expect("the regex is valid"));

/// Imports the `build-failure-analyzer.xml` of Jenkins.
pub fn jenkins(file: &[u8]) -> Result<Imported, Error> {
    let text = crate::decode(file)?;
    let document = Document::parse(text.trim_start()).map_err(|e| Error::format(EXPECTED, e))?;
    let fallbacks = child_text(document.root_element(), "fallbackCategoriesAsString");
    let fallbacks: HashSet<_> = fallbacks.split_whitespace().collect();
    let mut sheet = Sheet::new(&[
        "Imported from Jenkins' Build Failure Analyzer.",
        "Each cause that hits is a finding, and the first of them is the verdict.",
    ]);
    let causes: Vec<_> =
        document.descendants().filter(|&node| class(node) == "FailureCause").collect();
    if causes.is_empty() {
        let why =
            "it has no `FailureCause`; causes that are kept in a database are not in this file";
        return Err(Error::format(EXPECTED, why));
    }
    causes.into_iter().for_each(|node| cause(&mut sheet, node, &fallbacks));
    sheet.finish()
}

fn cause(sheet: &mut Sheet, node: Node, fallbacks: &HashSet<&str>) {
    let (name, description) = (child_text(node, "name"), child_text(node, "description"));
    let description = one_line(if description.trim().is_empty() { &name } else { &description });
    let within = |list| child(node, list).into_iter().flat_map(|list| list.descendants());
    let categories = within("categories").filter(|node| node.has_tag_name("string"));
    let categories: Vec<_> = categories.filter_map(|node| node.text()).map(str::trim).collect();
    let cited: HashSet<_> = REFERENCE.captures_iter(&description).map(|at| capture(&at)).collect();

    let mut kinds = [false, true].map(|span_lines| Patterns { span_lines, ..Patterns::default() });
    let indications = within("indications").filter(|&node| class(node).ends_with("Indication"));
    for (indication, number) in indications.zip(1..) {
        let is_multiline = class(indication) == "MultilineBuildLogIndication";
        let name = |group| Some(format!("i{number}_{group}")).filter(|name| cited.contains(name));
        kinds[usize::from(is_multiline)].sources.push(translate(indication, is_multiline, name));
    }
    // `lines` holds for all the patterns of a signature, so each kind needs its own.
    let [single, multiline] = kinds;
    let kinds = match (single.sources.is_empty(), multiline.sources.is_empty()) {
        (_, true) => vec![single],
        (true, false) => vec![multiline],
        (false, false) => vec![single, multiline],
    };
    for patterns in kinds {
        let id = sheet.id(&slug(&name));
        sheet.signature(&id, patterns, |_, table, captures| {
            let summary = plain_summary(&description);
            let summary = REFERENCE.replace_all(&summary, |at: &Captures| match capture(at) {
                name if captures.contains(&name) => format!("{{{name}}}"),
                _ => String::new(),
            });
            table.comment(&name).text("summary", &summary);
            table.list("category", categories.first().copied().as_slice());
            if categories.len() > 1 {
                table.comment(&format!("Categories: {}", categories.join(", ")));
            }
            if categories.iter().any(|category| fallbacks.contains(category)) {
                table.text("role", "fallback");
            }
        });
    }
}

/// The name of the capture that a reference stands for.
fn capture(reference: &Captures) -> String {
    format!("i{}_{}", &reference[1], &reference[2])
}

/// `name` gives the name that a group needs, by its number.
fn translate(
    indication: Node,
    is_multiline: bool,
    name: impl Fn(usize) -> Option<String>,
) -> Result<String, String> {
    if !is_multiline && class(indication) != "BuildLogIndication" {
        return Err(format!("a `{}` is not a pattern on the log", class(indication)));
    }
    let source = match child(indication, "pattern").and_then(|old| child(old, "pattern")) {
        // Early versions stored a compiled pattern, which has its source within it.
        Some(inner) => inner.text().unwrap_or_default().to_owned(),
        None => child_text(indication, "pattern"),
    };
    let mut regex = Translated::new(&source, Dialect::Java)?;
    regex.name_groups(&name);
    let regex = match (is_multiline, name(0)) {
        (true, _) if regex.has_text_anchor() => {
            return Err(format!("`{source}` is tied to the start or end of the whole log"));
        }
        (true, Some(whole)) => format!(r"(?s)(?<{whole}>^[^\n]*?{regex}[^\n]*?$)"),
        (true, None) => format!("(?s){}", regex.unpadded()),
        (false, Some(whole)) => format!("^(?<{whole}>{regex})$"),
        (false, None) => regex.whole_line(),
    };
    Ok(regex)
}

/// The Java class that an element stands for, without its package.
fn class<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name().rsplit('.').next().unwrap_or_default()
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn child_text(node: Node, name: &str) -> String {
    let parts = child(node, name).into_iter().flat_map(|child| child.children());
    parts.filter(Node::is_text).filter_map(|part| part.text()).collect()
}
