//! Makes other tools' names and descriptions fit for ids, summaries and comments.

pub(crate) fn one_line(text: &str) -> String {
    let mut plain = Vec::new();
    sigsift_matcher::clean(text.as_bytes(), &mut plain);
    let text = String::from_utf8_lossy(&plain);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// `Out of memory (CUDA)` gives `out-of-memory-cuda`.
pub(crate) fn slug(name: &str) -> String {
    // Unlike `is_alphanumeric`, this keeps combining accents with their letters.
    let is_word = |c: char| c != '_' && regex_syntax::is_word_character(c);
    let name = one_line(name).replace('\'', "").replace(|c| !is_word(c), " ");
    one_line(&name).replace(' ', "-").to_lowercase()
}

#[test]
fn names_keep_their_accents_and_lose_their_colours() {
    assert_eq!(slug("\x1b[31mCan't\x1b[0m de\u{301}marrer (C++)"), "cant-de\u{301}marrer-c");
}
