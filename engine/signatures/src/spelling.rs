//! Advice on a name that is not known.

/// The one of `names` that `word` is probably a misspelling of.
pub(crate) fn nearest<'n>(word: &str, names: &[&'n str]) -> Option<&'n str> {
    let word = word.to_lowercase();
    let scores = names.iter().map(|&name| (strsim::jaro_winkler(&word, name), name));
    let (score, name) = scores.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.8).then_some(name)
}

/// Advice on a `word` that is none of `names`.
pub fn suggestion(word: &str, names: &[&str]) -> String {
    match nearest(word, names) {
        Some(name) => format!("did you mean `{name}`?"),
        None if names.is_empty() => "there are none".to_owned(),
        None => format!("use one of `{}`", names.join("`, `")),
    }
}
