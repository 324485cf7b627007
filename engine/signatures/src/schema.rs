//! The shape of a signature file, for editors.
//!
//! The loader reads tables by hand so that it can report every mistake at once. These types
//! describe what it reads, and a test holds the two together.
#![expect(dead_code, reason = "only the types' schema is used")]

use schemars::JsonSchema;
use sigsift_model::Role;

use crate::Pick;
use crate::lint::Lint;
use crate::table::MAX_LINES;

/// Signatures, rules and ignored lines for sigsift.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct SignatureFile {
    /// Descriptions of the lines that show each kind of failure.
    signature: Option<Vec<Signature>>,
    /// Conditions over the hits of a run.
    rule: Option<Vec<Rule>>,
    /// Lines and regions that the signatures of this file do not hit.
    ignore: Option<Vec<Ignore>>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
enum List<T = String> {
    One(T),
    Many(Vec<T>),
}

#[derive(JsonSchema)]
struct Meaning {
    /// A name that is unique among all loaded signatures and rules.
    #[schemars(length(min = 1))]
    id: String,
    /// One sentence for the reader. `{name}` stands for a capture.
    summary: Option<String>,
    /// Captures, `test` or `step`. Rates and onset are also given for each combination.
    group_by: Option<List>,
    /// `infrastructure`, `build`, `install`, `product`, `test`, or your own.
    category: Option<String>,
    /// Who should look at it.
    owner: Option<String>,
    /// Where it is tracked.
    bugs: Option<List>,
    /// Its rank among findings of one role, highest first. The default is 50.
    priority: Option<i32>,
    /// What it can do for a verdict. The default is `cause`.
    role: Option<Role>,
}

#[derive(JsonSchema)]
struct Patterns {
    /// Regexes, of which a line must match one.
    regex: Option<List>,
    /// The same, for plain text.
    literal: Option<List>,
}

/// A description of the lines that show one kind of failure.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Signature {
    #[schemars(flatten)]
    meaning: Meaning,
    #[schemars(flatten)]
    patterns: Patterns,
    /// Globs, in place of a pattern. Each file of a run that fits one is a hit.
    exists: Option<List>,
    /// Regexes. A line that matches any of them is no hit.
    unless: Option<List>,
    /// Applies to `regex`, `literal` and `unless`.
    ignore_case: Option<bool>,
    /// Keeps a `"` in a pattern from also matching `\"`.
    exact_quotes: Option<bool>,
    /// How many lines a match may span.
    #[schemars(range(min = 1, max = MAX_LINES))]
    lines: Option<i32>,
    /// Globs on a file's path within its run.
    files: Option<List>,
    /// A regex, searched for in the job's name.
    jobs: Option<String>,
    /// Which hit a failure shows. The default is `first`.
    evidence: Option<Pick>,
    /// A hit explains a failure wherever in the run it is.
    anywhere: Option<bool>,
    /// A hit says that a log without metadata passed.
    success: Option<bool>,
    /// Lines that it must hit.
    examples: Option<List>,
    /// Lines that it must not hit.
    counterexamples: Option<List>,
    /// What `sigsift check` is not to report of it.
    allow: Option<List<Lint>>,
}

/// A condition over the hits of a run. It holds if all of its parts do.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Rule {
    #[schemars(flatten)]
    meaning: Meaning,
    /// Each of these signatures or rules is found.
    all: Option<List>,
    /// One of these is found.
    any: Option<List>,
    /// None of these is found.
    none: Option<List>,
    /// The hits that those of `any` need together or, without `any`, each of `all`.
    #[schemars(range(min = 1))]
    at_least: Option<i32>,
    /// These signatures hit in this order.
    sequence: Option<List>,
    /// The most time between the hits of `sequence` or `all`, such as `90s` or `10m`.
    within: Option<String>,
    /// The captures that must be equal in the hits that count.
    same: Option<List>,
}

/// Single lines, or a region from `begin` to `end`.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Ignore {
    /// The name by which other files can use its single lines.
    id: Option<String>,
    /// The ids of tables in other files, whose single lines are ignored here too.
    r#use: Option<List>,
    #[schemars(flatten)]
    patterns: Patterns,
    /// A regex for the region's first line.
    begin: Option<String>,
    /// A regex for its last line.
    end: Option<String>,
}
