//! The full form of signatures: `[[signature]]`, `[[rule]]` and `[[ignore]]` tables in TOML.

use std::sync::Arc;

use sigsift_matcher::{Pattern, Syntax};
use toml::de::DeTable;

use crate::diagnostic::Diagnostic;
use crate::fields::Fields;
use crate::ignore::Ignored;
use crate::lint::{LINTS, Written};
use crate::loader::Loader;
use crate::meaning::{self, Meaning};
use crate::rule::Draft;
use crate::source::{Place, Source};
use crate::spelling::{nearest, suggestion};
use crate::text::Text;
use crate::{Pick, Signature};

/// The most lines that a pattern may span. Each block of a log repeats as many of the next.
pub const MAX_LINES: i32 = 1000;

pub(crate) const REGEX: Syntax = Syntax {
    literal: false,
    ignore_case: false,
    escaped_quotes: true,
    prefixes: true,
    more_lines: 0,
};

pub(crate) type Placed = (Pattern, Place);

const OUTLINE: &str = "each signature starts with `[[signature]]`, followed by `id` and `regex`";

/// Reads a signature file or, if `plugin` is given, that plugin's manifest.
pub(crate) fn read(source: &Arc<Source>, plugin: Option<&str>, loader: &mut Loader) {
    let (document, mut errors) = DeTable::parse_recoverable(&source.text);
    let earlier = loader.errors.len();
    if errors.is_empty() {
        read_document(source, document.get_ref(), plugin, loader);
    } else {
        // What the parser recovers is a guess, and checking it would report mistakes never made.
        errors.sort_by_key(|error| error.span().map(|span| span.start));
        let mut errors: Vec<_> = errors.iter().map(|error| syntax_error(source, error)).collect();
        errors.dedup_by_key(|error| error.place.as_ref().map(Place::line));
        loader.errors.append(&mut errors);
    }
    loader.errors[earlier..].sort_by_key(|error| error.place.as_ref().map(|at| at.span.start));
}

fn syntax_error(source: &Arc<Source>, error: &toml::de::Error) -> Diagnostic {
    let (text, span) = (&source.text, error.span().unwrap_or_default());
    let place = source.at(text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end));
    let help = if error.message().contains("escape") {
        r"put a regex in single quotes, where `\` needs no doubling"
    } else {
        "write each `key = 'value'` once, on its own line; text that holds `'` goes between `'''`"
    };
    Diagnostic::new(format!("invalid TOML: {}", error.message())).at(place).help(help)
}

fn read_document(source: &Arc<Source>, top: &DeTable, plugin: Option<&str>, loader: &mut Loader) {
    let mut fields = Fields::new(source, top, loader);
    let [tables, rules, ignores] = ["signature", "rule", "ignore"].map(|key| fields.tables(key));
    let is_foreign =
        |(rule, _): &(&DeTable, _)| rule.contains_key("pattern") && !rule.contains_key("id");
    if tables.is_empty() && !rules.is_empty() && rules.iter().all(is_foreign) {
        let error = Diagnostic::new(format!("{} is in another tool's format", source.name));
        let help = "if it is PyTorch's, convert it with `sigsift import pytorch FILE`";
        return loader.errors.push(error.help(format!("{help}; otherwise, {OUTLINE}")));
    }
    if plugin.is_none() {
        fields.refuse_unknown(|key, known| match nearest(key, known) {
            None if !top.get(key).is_some_and(|value| value.get_ref().is_array()) => OUTLINE.into(),
            _ => suggestion(key, known),
        });
        if !fields.mentions("signature") && !fields.mentions("rule") {
            let error = Diagnostic::new(format!("{} holds no signature", source.name));
            loader.errors.push(error.help(OUTLINE));
        }
    }
    if !loader.admit(source, tables.len()) {
        return;
    }
    let (mut ignored, first_region) = (Ignored::default(), loader.set.regions.len());
    let first_signature = loader.set.len();
    let errors = loader.errors.len();
    for (table, header) in ignores {
        ignored.read(Fields::new(source, table, loader), source.at(header));
    }
    let lacks_ignored = loader.errors.len() > errors;
    let regions = first_region..loader.set.regions.len();
    let own = |id: String| plugin.map(|plugin| format!("{plugin}/{id}")).unwrap_or(id);
    for (table, header) in tables {
        let errors = loader.errors.len();
        if let Some(mut signature) =
            signature(Fields::new(source, table, loader), source.at(header))
        {
            signature.written.is_faulty = lacks_ignored || loader.errors.len() > errors;
            loader.add(Signature { id: own(signature.id), regions: regions.clone(), ..signature });
        }
    }
    loader.ignores.files.push((ignored, first_signature..loader.set.len()));
    for (table, header) in rules {
        let mut fields = Fields::new(source, table, loader);
        let named = id(&mut fields);
        let (name, place) =
            named.clone().unwrap_or_else(|| (String::new(), source.at(header.clone())));
        let draft = Draft::read(&mut fields, own(name), place, plugin);
        fields.refuse_unknown(suggestion);
        if named.is_some() {
            loader.drafts.push(draft);
        } else if !fields.mentions("id") {
            fields.error::<()>(
                header,
                "the rule has no id",
                "name it, as in `id = 'restart-loop'`",
            );
        }
    }
}

/// Gives a signature with mistakes too, if it has an id, so that a duplicate is found at once.
fn signature(mut fields: Fields, header: Place) -> Option<Signature> {
    let id = id(&mut fields);
    let [ignore_case, exact_quotes] =
        ["ignore_case", "exact_quotes"].map(|key| fields.flag(key).unwrap_or(false));
    let regex = Syntax { ignore_case, escaped_quotes: !exact_quotes, ..REGEX };
    let more_lines = fields.count("lines", MAX_LINES).map_or(0, |lines| lines as u16 - 1);
    let errors = fields.loader.errors.len();
    let wanted = regexes_and_literals(&mut fields, Syntax { more_lines, ..regex });
    let has_all_patterns = fields.loader.errors.len() == errors;
    let mut mentions = Vec::new();
    let (exists, files, jobs) =
        (fields.texts("exists"), fields.texts("files"), fields.text("jobs"));
    if let Some(glob) = exists.first()
        && !(wanted.is_empty() && files.is_empty())
    {
        let message = "`exists` does not go with `regex`, `literal` or `files`";
        let help = "to look for lines in some files, name those in `files`";
        fields.error::<()>(glob.place.span.clone(), message, help);
    }
    let files = if exists.is_empty() { files } else { exists };
    let Loader { scopes, errors, .. } = fields.loader;
    let (files, jobs) = (scopes.files(&files, errors), jobs.and_then(|j| scopes.jobs(&j, errors)));
    let has_id = id.is_some();
    let (id, place) = id.unwrap_or_else(|| (String::new(), header.clone()));
    let mut written =
        Written { allowed: fields.choices("allow", "lint", &LINTS), ..Written::default() };
    let mut lines = |key, places: &mut Vec<Place>| {
        let lines = fields.texts(key).into_iter().map(|text| (text.value.to_owned(), text.place));
        split(lines, places)
    };
    let examples = lines("examples", &mut written.examples);
    let counterexamples = lines("counterexamples", &mut written.counterexamples);
    let signature = Signature {
        id,
        meaning: Meaning::read(&mut fields, &mut mentions),
        regions: 0..0,
        patterns: split(wanted, &mut written.patterns),
        unless: split(patterns(&mut fields, "unless", regex), &mut written.unless),
        files,
        jobs,
        evidence: fields
            .choice("evidence", &[("first", Pick::First), ("last", Pick::Last)])
            .unwrap_or_default(),
        anywhere: fields.flag("anywhere").unwrap_or(false),
        success: fields.flag("success").unwrap_or(false),
        examples,
        counterexamples,
        place,
        written,
    };
    if has_all_patterns && !mentions.is_empty() {
        let names = signature.capture_names();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        fields
            .loader
            .errors
            .extend(mentions.iter().filter_map(|name| meaning::check(name, &names)));
    }
    fields.refuse_unknown(suggestion);
    if !has_id && !fields.mentions("id") {
        let help = "name it, as in `id = 'disk-full'`";
        fields.error::<()>(header.span.clone(), "the signature has no id", help);
    }
    if !["regex", "literal", "exists"].iter().any(|key| fields.mentions(key)) {
        let help = "add `regex = '...'`, or `literal = '...'` for plain text";
        fields.error::<()>(header.span, "the signature has no pattern", help);
    }
    has_id.then_some(signature)
}

pub(crate) fn id(fields: &mut Fields) -> Option<(String, Place)> {
    let id = fields.text("id")?;
    let message = if id.value.trim().is_empty() {
        "the id is empty"
    } else if id.value.contains(char::is_control) {
        "the id has a control character"
    } else {
        return Some((id.value.to_owned(), id.place));
    };
    fields.error(id.place.span, message, "use a short name, such as `disk-full`")
}

pub(crate) fn regexes_and_literals(fields: &mut Fields, regex: Syntax) -> Vec<Placed> {
    let mut all = patterns(fields, "regex", regex);
    all.extend(patterns(fields, "literal", Syntax { literal: true, ..regex }));
    all
}

fn patterns(fields: &mut Fields, key: &'static str, syntax: Syntax) -> Vec<Placed> {
    fields.texts(key).into_iter().filter_map(|text| placed(fields, text, syntax)).collect()
}

pub(crate) fn placed(fields: &mut Fields, text: Text, syntax: Syntax) -> Option<Placed> {
    Some((fields.loader.pattern(&text, syntax)?, text.place))
}

/// Gives the values, and leaves where they were written in `places`.
fn split<T>(placed: impl IntoIterator<Item = (T, Place)>, places: &mut Vec<Place>) -> Vec<T> {
    let values;
    (values, *places) = placed.into_iter().unzip();
    values
}
