//! Typed access to a TOML table that reports each mistake and reads on.
//!
//! Serde would stop at the first. The keys that a table may have are the ones that its reader
//! asks for, so a new key is one more call.

use std::ops::Range;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::diagnostic::Diagnostic;
use crate::loader::Loader;
use crate::source::Source;
use crate::spelling::{nearest, suggestion};
use crate::text::Text;

type Value<'a> = &'a Spanned<DeValue<'a>>;

pub(crate) struct Fields<'a, 'l> {
    pub loader: &'l mut Loader,
    source: &'a Arc<Source>,
    table: &'a DeTable<'a>,
    known: Vec<&'static str>,
}

impl<'a, 'l> Fields<'a, 'l> {
    pub fn new(source: &'a Arc<Source>, table: &'a DeTable<'a>, loader: &'l mut Loader) -> Self {
        Fields { loader, source, table, known: Vec::with_capacity(16) }
    }

    pub fn text(&mut self, key: &'static str) -> Option<Text<'a>> {
        let value = self.get(key)?;
        self.as_text(key, value, "a string")
    }

    pub fn string(&mut self, key: &'static str) -> Option<String> {
        self.text(key).map(|text| text.value.to_owned())
    }

    /// Reads one string, or a list of them.
    pub fn texts(&mut self, key: &'static str) -> Vec<Text<'a>> {
        let expected = "a string or a list of strings";
        self.items(key).iter().filter_map(|item| self.as_text(key, item, expected)).collect()
    }

    pub fn strings(&mut self, key: &'static str) -> Vec<String> {
        self.texts(key).iter().map(|text| text.value.to_owned()).collect()
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        let value = self.get(key)?;
        let help = || format!("write `{key} = true` or `{key} = false`");
        value.get_ref().as_bool().or_else(|| self.wrong_type(key, value, "a boolean", help()))
    }

    pub fn integer(&mut self, key: &'static str) -> Option<i32> {
        let value = self.get(key)?;
        let Some(integer) = value.get_ref().as_integer() else {
            let help = format!("write a whole number without quotes, as in `{key} = 60`");
            return self.wrong_type(key, value, "an integer", help);
        };
        i32::from_str_radix(integer.as_str(), integer.radix()).ok().or_else(|| {
            let help = format!("use a number from {} to {}", i32::MIN, i32::MAX);
            self.error(value.span(), format!("`{key}` is out of range"), help)
        })
    }

    /// Reads a number from 1 to `most`.
    pub fn count(&mut self, key: &'static str, most: i32) -> Option<u32> {
        let (count, span) = (self.integer(key)?, self.table.get(key)?.span());
        if (1..=most).contains(&count) {
            return Some(count.unsigned_abs());
        }
        self.error(
            span,
            format!("`{key}` is out of range"),
            format!("use a number from 1 to {most}"),
        )
    }

    /// Reads a string that names one of `choices`, in any letter case.
    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Option<T> {
        let text = self.text(key)?;
        self.choose(key, text, choices)
    }

    /// Reads a list of such names, each of which is a `noun`.
    pub fn choices<T: Copy>(
        &mut self,
        key: &'static str,
        noun: &str,
        choices: &[(&str, T)],
    ) -> Vec<T> {
        self.texts(key).into_iter().filter_map(|text| self.choose(noun, text, choices)).collect()
    }

    fn choose<T: Copy>(&mut self, noun: &str, text: Text, choices: &[(&str, T)]) -> Option<T> {
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.value));
        chosen.map(|&(_, choice)| choice).or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            let message = format!("unknown {noun} `{}`", text.value.escape_debug());
            self.error(text.place.span, message, suggestion(text.value, &names))
        })
    }

    /// Reads an array of tables, each with the span of its header.
    pub fn tables(&mut self, key: &'static str) -> Vec<(&'a DeTable<'a>, Range<usize>)> {
        let items = self.items(key).iter();
        let tables = items.filter_map(|item| match item.get_ref() {
            DeValue::Table(table) => Some((table, item.span())),
            _ => self.wrong_type(key, item, "a table", format!("start each with `[[{key}]]`")),
        });
        tables.collect()
    }

    /// Whether `key` has a value other than an empty list, or seems to be there but misspelt.
    /// Either way, to call it missing would be a second error for one mistake.
    pub fn mentions(&self, key: &str) -> bool {
        match self.table.get(key) {
            Some(value) => value.get_ref().as_array().is_none_or(|items| !items.is_empty()),
            None => self.unknown().any(|name| nearest(name.get_ref(), &self.known) == Some(key)),
        }
    }

    /// Reports each key that nobody asked for.
    pub fn refuse_unknown(&mut self, help: impl Fn(&str, &[&str]) -> String) {
        for key in self.unknown().collect::<Vec<_>>() {
            let message = format!("unknown key `{}`", key.get_ref().escape_debug());
            self.error::<()>(key.span(), message, help(key.get_ref(), &self.known));
        }
    }

    /// Reports a mistake, and gives the `None` that stands for the refused value.
    pub fn error<T>(
        &mut self,
        span: Range<usize>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.loader.errors.push(Diagnostic::new(message).at(self.source.at(span)).help(help));
        None
    }

    fn unknown(&self) -> impl Iterator<Item = &'a Spanned<toml::de::DeString<'a>>> {
        self.table.keys().filter(|key| !self.known.contains(&key.get_ref().as_ref()))
    }

    fn get(&mut self, key: &'static str) -> Option<Value<'a>> {
        self.known.push(key);
        self.table.get(key)
    }

    /// The items of a list. Any other value counts as a list of one.
    fn items(&mut self, key: &'static str) -> &'a [Spanned<DeValue<'a>>] {
        self.get(key).map_or(&[], |value| match value.get_ref() {
            DeValue::Array(items) => items,
            _ => std::slice::from_ref(value),
        })
    }

    fn as_text(&mut self, key: &str, value: Value<'a>, expected: &str) -> Option<Text<'a>> {
        let Some(text) = value.get_ref().as_str() else {
            let help = format!("write text in quotes, as in `{key} = '...'`");
            return self.wrong_type(key, value, expected, help);
        };
        Some(Text { value: text, place: self.source.at(value.span()), quoted: true })
    }

    fn wrong_type<T>(&mut self, key: &str, value: Value, want: &str, help: String) -> Option<T> {
        let found = value.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.error(value.span(), format!("`{key}` takes {want}, not {article} {found}"), help)
    }
}
