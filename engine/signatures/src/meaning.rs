//! What a signature or a rule says when it is found.

use sigsift_model::{About, Assessment, Category, Opinion, Role};

use crate::diagnostic::Diagnostic;
use crate::fields::Fields;
use crate::source::Place;
use crate::spelling::suggestion;
use crate::text::Text;

/// The priority of a signature or rule that states none.
pub const DEFAULT_PRIORITY: i32 = 50;

const ROLES: [(&str, Role); 3] =
    [("cause", Role::Cause), ("fallback", Role::Fallback), ("signal", Role::Signal)];

/// The keys that signatures and rules share.
#[derive(Clone, Debug)]
pub struct Meaning {
    /// One sentence for a person, in which `{name}` stands for a capture.
    pub summary: Option<String>,
    /// The kind of failure.
    pub category: Option<Category>,
    /// Who should look at it.
    pub owner: Option<String>,
    /// Where it is tracked.
    pub bugs: Vec<String>,
    /// The higher priority wins among findings of one role.
    pub priority: i32,
    /// What it can do for a verdict.
    pub role: Role,
    /// The values for which rates are also given apart.
    pub group_by: Vec<String>,
}

impl Default for Meaning {
    fn default() -> Meaning {
        let (summary, category, owner, bugs, role, group_by) = Default::default();
        Meaning { summary, category, owner, bugs, priority: DEFAULT_PRIORITY, role, group_by }
    }
}

/// A name that must turn out to be a capture's, and where it was written.
pub(crate) type Mention = (String, Place);

impl Meaning {
    /// Describes a finding, with `value` giving what the names in the summary stand for.
    pub fn about<'a>(&self, id: &str, value: impl Fn(&str) -> Option<&'a str>) -> About {
        let fill = |summary: &String| {
            let (mut filled, mut done) = (String::new(), 0);
            for (at, name) in placeholders(summary) {
                let shown =
                    if is_escaped(summary, at, name) { name } else { value(name).unwrap_or("?") };
                filled.extend([&summary[done..at], shown]);
                done = at + name.len() + 2;
            }
            filled + &summary[done..]
        };
        let Meaning { summary, category, owner, bugs, priority, role, .. } = self.clone();
        About {
            id: id.into(),
            role,
            category,
            summary: summary.as_ref().map(fill),
            priority,
            owner,
            bugs,
        }
    }

    /// Combines the category, owner and priority with plugins' opinions on a hit.
    pub fn assess<'a>(&'a self, opinions: &'a [Opinion]) -> Assessment<'a> {
        Assessment::new(self.category.as_ref(), self.owner.as_deref(), self.priority, opinions)
    }

    pub(crate) fn read(fields: &mut Fields, mentions: &mut Vec<Mention>) -> Meaning {
        let (summary, group_by) = (fields.text("summary"), fields.texts("group_by"));
        if let Some(text) = &summary {
            let names =
                placeholders(text.value).filter(|&(at, name)| !is_escaped(text.value, at, name));
            mentions
                .extend(names.map(|(at, name)| (name.into(), text.part(at..at + name.len() + 2))));
        }
        mentions.extend(group_by.iter().map(Text::mention));
        Meaning {
            summary: summary.map(|text| text.value.into()),
            category: fields.string("category").map(Category),
            owner: fields.string("owner"),
            bugs: fields.strings("bugs"),
            priority: fields.integer("priority").unwrap_or(DEFAULT_PRIORITY),
            role: fields.choice("role", &ROLES).unwrap_or_default(),
            group_by: group_by.iter().map(|text| text.value.into()).collect(),
        }
    }
}

/// The names that every hit has a value for, besides its captures. Plugins add `<plugin>/<field>`.
const AMBIENT: [&str; 2] = ["test", "step"];

/// The mistake in a mention, if it is not of one of `captures`.
pub(crate) fn check(mention: &Mention, captures: &[&str]) -> Option<Diagnostic> {
    let (name, place) = mention;
    let known = [captures, &AMBIENT].concat();
    (!known.contains(&name.as_str()) && !name.contains('/')).then(|| {
        let error = Diagnostic::new(format!("nothing captures `{name}`"));
        error.at(place.clone()).help(suggestion(name, &known))
    })
}

/// Whether a placeholder is the inside of `{{name}}`, which stands for the text `{name}`.
fn is_escaped(summary: &str, at: usize, name: &str) -> bool {
    summary[..at].ends_with('{') && summary[at + name.len() + 2..].starts_with('}')
}

/// A summary that shows `text` as it is.
pub fn plain_summary(text: &str) -> String {
    let (mut summary, mut done) = (String::new(), 0);
    for (at, name) in placeholders(text) {
        summary.extend([&text[done..at], "{{", name, "}}"]);
        done = at + name.len() + 2;
    }
    summary + &text[done..]
}

/// Each `{name}` of a summary, with the offset of its brace. Other braces are text.
fn placeholders(summary: &str) -> impl Iterator<Item = (usize, &str)> {
    summary.match_indices('{').filter_map(|(at, _)| {
        let rest = &summary[at + 1..];
        let end = rest.find(|c: char| !(c.is_ascii_alphanumeric() || "_/-".contains(c)))?;
        (end > 0 && rest[end..].starts_with('}')).then(|| (at, &rest[..end]))
    })
}
