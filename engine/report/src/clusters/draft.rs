//! Writes a cluster as a signature.

use std::collections::HashSet;

use sigsift_model::Clue;
use toml_writer::{ToTomlValue, TomlStringBuilder};

use crate::words::clip;

/// The fewest letters that a stretch of fixed text needs for the matcher to filter on it.
const MIN_LITERAL: usize = 4;
/// The start of a masked credential, which stands for other text in the log itself.
const MASK: &str = "****";

/// Whether the template has enough fixed text to make a signature.
pub(super) fn has_literal(template: &str) -> bool {
    let letters = |piece: &str| piece.chars().filter(|it| it.is_alphabetic()).count();
    let mut pieces = template.split(Clue::HOLE).flat_map(|piece| piece.split(MASK));
    pieces.any(|piece| letters(piece) >= MIN_LITERAL)
}

/// An id made of the template's first words, which is not yet in `taken`.
pub(super) fn id(template: &str, taken: &mut HashSet<String>) -> String {
    let words = template.split(|it: char| !it.is_ascii_alphabetic());
    let words = words.filter(|word| (3..=16).contains(&word.len())).take(4);
    let stem = words.map(str::to_ascii_lowercase).reduce(|stem, word| stem + "-" + &word);
    let stem = stem.as_deref().unwrap_or("draft");
    // The suffix keeps it apart from the ids of other reports' drafts and of written signatures.
    let suffixes = Clue::fingerprint(template) & 0xffff..;
    let mut ids = suffixes.map(|suffix| format!("{stem}-{suffix:04x}"));
    ids.find(|id| taken.insert(id.clone())).expect("there are more suffixes than clusters")
}

pub(super) fn signature(id: &str, template: &str, example: &str) -> String {
    // The matcher never sees these within a line, so a pattern must not ask for them.
    let as_seen = |text: &str| text.replace(['\n', '\r', '\x1b', '\u{feff}'], " ");
    let template = masks_to_holes(&as_seen(template));
    let core = without_outer_holes(&template);
    let regex = core.split(Clue::HOLE).map(escape).collect::<Vec<_>>().join(".+");
    // In a summary, braces would name a capture.
    let summary = core.replace(Clue::HOLE, "…").replace('{', "(").replace('}', ")");
    let summary = clip(&summary.replace(char::is_control, " "), 100).into_owned();
    let [summary, regex, example] = [summary, regex, as_seen(example)].map(|text| quote(&text));
    format!(
        "[[signature]]\nid = \"{id}\"\nsummary = {summary}\nregex = {regex}\nexamples = [{example}]\n"
    )
}

fn masks_to_holes(template: &str) -> String {
    let pieces =
        template.split(MASK).enumerate().filter(|(at, piece)| *at == 0 || !piece.is_empty());
    let pieces =
        pieces.map(|(at, piece)| if at == 0 { piece } else { piece.trim_start_matches('*') });
    pieces.collect::<Vec<_>>().join(Clue::HOLE)
}

fn without_outer_holes(mut template: &str) -> &str {
    loop {
        let shorter = template.trim().trim_start_matches(Clue::HOLE).trim_end_matches(Clue::HOLE);
        if shorter.len() == template.len() {
            return template;
        }
        template = shorter;
    }
}

/// Escapes only what is special outside a class, as people will edit the result.
fn escape(literal: &str) -> String {
    let mut regex = String::new();
    for character in literal.chars() {
        match character {
            _ if r"\.+*?()|[]{}^$".contains(character) => regex.extend(['\\', character]),
            _ if character.is_control() => regex += &format!(r"\x{:02X}", character as u32),
            _ => regex.push(character),
        }
    }
    regex
}

fn quote(text: &str) -> String {
    let string = TomlStringBuilder::new(text);
    // TOML allows C1 controls as they are, but reports show them escaped, in a way that it does not read.
    if text.contains(|it: char| it.is_control() && it != '\t') {
        let escape = |it: char| match it.is_control() {
            true => format!(r"\u{:04X}", it as u32),
            false => it.into(),
        };
        return string.as_basic().to_toml_value().chars().map(escape).collect();
    }
    let plain = string.as_literal().or_else(|| string.as_ml_literal());
    plain.unwrap_or_else(|| string.as_basic()).to_toml_value()
}
