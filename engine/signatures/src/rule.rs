//! Rules: conditions over the hits of a run.

use jiff::SignedDuration;
use sigsift_model::SignatureId;

use crate::diagnostic::{Diagnostic, SHOWN};
use crate::fields::Fields;
use crate::meaning::{self, Meaning, Mention};
use crate::set::SignatureSet;
use crate::source::Place;
use crate::spelling::nearest;
use crate::text::Text;

/// A condition over the hits of a run. It holds if all of its parts do.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Its name, which no signature or other rule has.
    pub id: String,
    /// What it says when it holds.
    pub meaning: Meaning,
    /// Each of these is found, at least so often.
    pub all: Vec<(Term, u64)>,
    /// These are found at least [`Rule::at_least`] times together, unless there are none.
    pub any: Vec<Term>,
    /// The count that `any` needs.
    pub at_least: u64,
    /// None of these is found.
    pub none: Vec<Term>,
    /// These hit in this order.
    pub sequence: Vec<SignatureId>,
    /// The most time from the first to the last hit of `sequence` or, without one, of `all`.
    pub within: Option<SignedDuration>,
    /// The captures that must be equal in all the hits that count.
    pub same: Vec<String>,
    /// Where it was defined.
    pub place: Place,
}

/// What a rule refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// The hits of a signature.
    Signature(SignatureId),
    /// The rule at this position of [`SignatureSet::rules`], which counts as one hit if it holds.
    Rule(usize),
}

impl Rule {
    /// All that the rule refers to.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        let sequence = self.sequence.iter().map(|&id| Term::Signature(id));
        let all = self.all.iter().map(|&(term, _)| term);
        sequence.chain(all).chain(self.any.iter().chain(&self.none).copied())
    }

    /// Whether it looks at each hit, and not only at their number.
    pub fn compares_hits(&self) -> bool {
        !self.sequence.is_empty() || self.within.is_some() || !self.same.is_empty()
    }
}

/// A rule as it was written. Its names are looked up once all files are read.
pub(crate) struct Draft {
    pub rule: Rule,
    /// The plugin whose own signatures and rules it can name without their prefix.
    plugin: Option<String>,
    /// `all`, `any`, `none` and `sequence`.
    names: [Vec<Mention>; 4],
    each_at_least: u64,
    same: Vec<Mention>,
    captures: Vec<Mention>,
}

impl Draft {
    pub fn read(fields: &mut Fields, id: String, place: Place, plugin: Option<&str>) -> Draft {
        let mut captures = Vec::new();
        let meaning = Meaning::read(fields, &mut captures);
        let mut mentions = |key| fields.texts(key).iter().map(Text::mention).collect::<Vec<_>>();
        let (names, same) =
            (["all", "any", "none", "sequence"].map(&mut mentions), mentions("same"));
        let count = fields.count("at_least", i32::MAX).unwrap_or(1).into();
        let within = fields.text("within").and_then(|text| {
            let duration = text
                .value
                .parse::<jiff::Span>()
                .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
            let duration = duration.ok().filter(|duration| !duration.is_negative());
            let help = "write a number and its unit, as in `90s`, `10m` or `1h 30m`";
            duration.or_else(|| fields.error(text.place.span, "`within` is not a duration", help))
        });

        let [all, any, _, sequence] = &names;
        let mut refuse = |message, help| fields.error::<()>(place.span.clone(), message, help);
        if names.iter().all(Vec::is_empty) {
            refuse("the rule has no condition", "add `all`, `any`, `none` or `sequence`");
        } else if within.is_some() && sequence.len().max(all.len()) < 2 {
            refuse("`within` has nothing to measure", "name two signatures in `sequence` or `all`");
        } else if count > 1 && all.is_empty() && any.is_empty() {
            refuse("`at_least` has nothing to count", "name the signatures in `any` or `all`");
        }
        let (at_least, each_at_least) = if any.is_empty() { (0, count) } else { (count, 1) };
        let (all, any, none, sequence) = Default::default();
        let names_of_same = same.iter().map(|(name, _)| name.clone()).collect();
        let rule = Rule {
            id,
            meaning,
            all,
            any,
            at_least,
            none,
            sequence,
            within,
            same: names_of_same,
            place,
        };
        Draft { rule, plugin: plugin.map(String::from), names, each_at_least, same, captures }
    }

    /// Looks up the names, among the signatures of `set` and the ids of all `rules`.
    pub fn resolve(self, set: &SignatureSet, rules: &Ids, errors: &mut Vec<Diagnostic>) -> Rule {
        let Draft { mut rule, plugin, names, each_at_least, same, captures } = self;
        let compares_hits = !names[3].is_empty() || rule.compares_hits();
        let find =
            |id: &str| set.find(id).map(Term::Signature).or(rules.get(id).copied().map(Term::Rule));
        let mut term = |(name, place): &Mention| {
            let own = plugin.as_ref().and_then(|plugin| find(&format!("{plugin}/{name}")));
            let (message, help) = match own.or_else(|| find(name)) {
                Some(Term::Rule(_)) if compares_hits => (
                    format!("`{name}` is a rule, which has no time, order or captures"),
                    "with `sequence`, `within` or `same`, name only signatures".into(),
                ),
                Some(term) => return Some(term),
                None => {
                    // Each search compares all ids, so it is spent on the errors that are shown.
                    let nearest = (errors.len() < SHOWN).then(|| {
                        let ids = set.iter().map(|s| &s.id).chain(rules.keys());
                        nearest(name, &Vec::from_iter(ids.map(String::as_str)))
                    });
                    let nearest = nearest.flatten().map(|id| format!("did you mean `{id}`?"));
                    let help =
                        nearest.unwrap_or("load the file that defines it with another `-s`".into());
                    (format!("no signature or rule is called `{name}`"), help)
                }
            };
            errors.push(Diagnostic::new(message).at(place.clone()).help(help));
            None
        };
        let [all, any, none, sequence] =
            names.map(|names| names.iter().filter_map(&mut term).collect::<Vec<_>>());
        rule.all = all.into_iter().map(|term| (term, each_at_least)).collect();
        rule.sequence = sequence.into_iter().filter_map(Term::signature).collect();
        (rule.any, rule.none) = (any, none);

        let signatures: Vec<_> =
            rule.terms().filter_map(Term::signature).map(|id| &set[id]).collect();
        let names: Vec<_> = signatures.iter().map(|signature| signature.capture_names()).collect();
        for (signature, names) in signatures.iter().zip(&names) {
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            let mistakes = same.iter().filter_map(|mention| meaning::check(mention, &names));
            errors.extend(
                mistakes.map(|e| e.related(signature.place.clone(), "not in this signature")),
            );
        }
        if rule.terms().all(|term| term.signature().is_some()) && !signatures.is_empty() {
            let names: Vec<_> = names.iter().flatten().map(String::as_str).collect();
            errors.extend(captures.iter().filter_map(|mention| meaning::check(mention, &names)));
        }
        rule
    }
}

/// The position of each rule, by its id.
pub(crate) type Ids = std::collections::BTreeMap<String, usize>;

impl Term {
    /// The signature, if it is one.
    pub fn signature(self) -> Option<SignatureId> {
        match self {
            Term::Signature(id) => Some(id),
            Term::Rule(_) => None,
        }
    }
}

/// The positions of `rules`, each after those that it names. A cycle is an error.
pub(crate) fn order(rules: &[Rule], errors: &mut Vec<Diagnostic>) -> Vec<usize> {
    let mut users = vec![Vec::new(); rules.len()];
    let mut waiting = vec![0; rules.len()];
    for (user, rule) in rules.iter().enumerate() {
        for term in rule.terms() {
            if let Term::Rule(used) = term {
                users[used].push(user);
                waiting[user] += 1;
            }
        }
    }
    let mut order: Vec<_> = (0..rules.len()).filter(|&rule| waiting[rule] == 0).collect();
    let mut done = 0;
    while let Some(&used) = order.get(done) {
        for &user in &users[used] {
            waiting[user] -= 1;
            order.extend((waiting[user] == 0).then_some(user));
        }
        done += 1;
    }
    for (rule, _) in rules.iter().zip(waiting).filter(|&(_, waiting)| waiting > 0) {
        let error = Diagnostic::new(format!("the rule `{}` depends on a cycle of rules", rule.id));
        errors.push(
            error.at(rule.place.clone()).help("a rule cannot name itself, even through others"),
        );
    }
    order
}
