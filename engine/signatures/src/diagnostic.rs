//! Errors that say what is wrong, where, and what to do.

use std::fmt;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::Place;

/// One mistake, or what looks like one.
#[derive(Debug)]
pub(crate) struct Diagnostic {
    is_warning: bool,
    message: String,
    pub place: Option<Place>,
    related: Option<(Place, &'static str)>,
    help: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic { is_warning: false, message, place: None, related: None, help: None }
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic { is_warning: true, ..Diagnostic::new(message) }
    }

    pub fn at(self, place: Place) -> Diagnostic {
        Diagnostic { place: Some(place), ..self }
    }

    pub fn related(self, place: Place, label: &'static str) -> Diagnostic {
        Diagnostic { related: Some((place, label)), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }

    fn group(&self) -> Group<'_> {
        let related = self.related.iter();
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        Group::with_title(level.primary_title(&self.message))
            .elements(self.place.iter().map(|place| snippet(place, AnnotationKind::Primary, None)))
            .elements(related.map(|(at, label)| snippet(at, AnnotationKind::Context, Some(label))))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)))
    }
}

/// The renderer walks all of the text that it is given, so it gets only the lines concerned.
fn snippet<'a>(
    place: &'a Place,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let (lines, span) = place.excerpt();
    Snippet::source(lines)
        .path(place.file())
        .line_start(place.line())
        .annotation(kind.span(span).label(label))
}

/// How many mistakes are shown before the rest are only counted.
pub(crate) const SHOWN: usize = 10;

/// Every mistake that was found in a set's sources.
///
/// It displays the first ten, errors before warnings, and counts the rest. `{:#}` displays all.
pub struct Diagnostics(pub(crate) Vec<Diagnostic>);

impl Diagnostics {
    /// The number of errors and warnings.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// What each error says, without its place.
    pub fn errors(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|each| !each.is_warning).map(|error| &error.message[..])
    }

    /// Orders by file and place. What all signatures of a file share is reported once.
    pub(crate) fn sort(&mut self) {
        fn key(each: &Diagnostic) -> (Option<(&str, usize)>, &str) {
            (each.place.as_ref().map(|place| (place.file(), place.span.start)), &each.message)
        }
        self.0.sort_by(|a, b| key(a).cmp(&key(b)));
        self.0.dedup_by(|a, b| key(a) == key(b));
    }

    /// The same text as `Display` gives, with ANSI colours.
    pub fn styled(&self, all: bool) -> String {
        self.render(&Renderer::styled(), all)
    }

    fn render(&self, renderer: &Renderer, all: bool) -> String {
        let mut shown = Vec::from_iter(&self.0);
        let mut rest = Vec::new();
        if !all && shown.len() > SHOWN {
            shown.sort_by_key(|each| each.is_warning);
            rest = shown.split_off(SHOWN);
        }
        let mut parts = Vec::from_iter(shown.iter().map(|each| renderer.render(&[each.group()])));
        if !rest.is_empty() {
            parts.push(format!("... and {} more; `sigsift check --all` shows them", rest.len()));
        }
        parts.join("\n\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain(), f.alternate()))
    }
}

/// This is what a `main` that returns it prints, and so does `unwrap`.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}
