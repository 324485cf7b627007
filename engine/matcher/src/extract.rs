//! Derives from a pattern the needles that its matches must hold.

use std::borrow::Cow;

use regex_syntax::hir::{Class, ClassUnicode, Dot, Hir, HirKind, Look, Repetition};

use crate::model;
use crate::needle::{Needle, Unit};
use crate::pattern::Pattern;

/// How many needles a run of alternatives may multiply out to.
const MAX_PRODUCT: usize = 16;
/// A needle of this length gains less from growing than it costs to multiply it.
const LONG_ENOUGH: usize = 12;
/// Longer needles would make text that nearly matches them cost more than the regex.
const MAX_LEN: usize = 200;
const MAX_CLAUSES: usize = 4;

/// Needles of which every match holds one.
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub needles: Vec<Needle>,
    /// How far after the start of a match the needle can end, if there is a bound.
    pub reach: Option<usize>,
    /// Whether any line that holds one of the needles matches.
    pub sufficient: bool,
}

impl Clause {
    /// A guess, made without a log, at how often a needle occurs.
    fn rate(&self) -> f32 {
        self.needles.iter().map(|needle| model::guess(needle)).sum()
    }
}

/// The clauses that are worth searching for, likeliest to be rare first.
pub(crate) fn clauses(pattern: &Pattern) -> Vec<Clause> {
    let parts = core(pattern.hir());
    let mut walk = Walk::new(Some(0), pattern.lines() > 1);
    parts.iter().for_each(|part| walk.visit(part));
    let sufficient = walk.exact;
    let mut clauses = walk.finish();
    clauses.retain(|clause| clause.needles.iter().all(|needle| model::is_selective(needle)));
    clauses.iter_mut().for_each(|clause| clause.sufficient = sufficient);
    clauses.sort_by_cached_key(|clause| clause.rate().to_bits());
    clauses.truncate(MAX_CLAUSES);
    clauses
}

/// The parts of a pattern that decide whether a line matches: `^.*(a+b).*` matches where `ab` does.
pub(crate) fn core(pattern: &Hir) -> Vec<Cow<'_, Hir>> {
    fn flatten<'a>(hir: &'a Hir, parts: &mut Vec<Cow<'a, Hir>>) {
        match hir.kind() {
            HirKind::Concat(_) | HirKind::Capture(_) => {
                hir.kind().subs().iter().for_each(|sub| flatten(sub, parts));
            }
            _ => parts.push(Cow::Borrowed(hir)),
        }
    }
    let is_anything = |hir: &Hir| {
        matches!(hir.kind(), HirKind::Repetition(Repetition { max: None, sub, .. })
            if [Dot::AnyCharExceptLF, Dot::AnyChar].iter().any(|&dot| **sub == Hir::dot(dot)))
    };
    let is_optional =
        |hir: &Hir| matches!(hir.kind(), HirKind::Repetition(Repetition { min: 0, .. }));
    let mut parts = Vec::new();
    flatten(pattern, &mut parts);
    for anchor in [Look::End, Look::Start] {
        if let [inner @ .., outer] = &parts[..]
            && *outer.kind() == HirKind::Look(anchor)
            && inner
                .iter()
                .rfind(|it| is_anything(it) || !is_optional(it))
                .is_some_and(|it| is_anything(it))
        {
            parts.pop();
        }
        while let Some(HirKind::Repetition(outer)) = parts.last().map(|last| last.kind()) {
            if outer.min > 0 {
                let fewest = Repetition { max: Some(outer.min), ..outer.clone() };
                parts.pop();
                parts.push(Cow::Owned(Hir::repetition(fewest)));
                break;
            }
            parts.pop();
        }
        parts.reverse();
    }
    parts
}

/// Goes through a concatenation, growing a run of needles until something interrupts it.
struct Walk {
    run: Vec<Needle>,
    clauses: Vec<Clause>,
    /// The most bytes that a match can have up to here.
    reach: Option<usize>,
    /// Whether the run began where the walk did.
    unbroken: bool,
    /// Whether the run also admits nothing but matches.
    exact: bool,
    /// Whether a match can hold an LF. No needle does, as the next line may start with a timestamp.
    spans_lines: bool,
}

impl Walk {
    fn new(reach: Option<usize>, spans_lines: bool) -> Walk {
        Walk {
            run: vec![Needle::new()],
            clauses: Vec::new(),
            reach,
            unbroken: true,
            exact: true,
            spans_lines,
        }
    }

    /// Walks `hir` apart, as if it came next.
    fn branch(&self, hir: &Hir) -> Walk {
        let mut walk = Walk::new(self.reach, self.spans_lines);
        walk.visit(hir);
        walk
    }

    fn finish(mut self) -> Vec<Clause> {
        self.cut();
        self.clauses
    }

    fn visit(&mut self, hir: &Hir) {
        let length = hir.properties().maximum_len();
        let after = self.reach.zip(length).and_then(|(reach, length)| reach.checked_add(length));
        match hir.kind() {
            HirKind::Empty => {}
            HirKind::Look(_) => self.exact = false,
            HirKind::Literal(literal) => literal.0.iter().for_each(|&byte| self.byte(byte)),
            HirKind::Class(Class::Unicode(class)) => self.class(class, after),
            HirKind::Class(Class::Bytes(_)) => self.cut(),
            HirKind::Concat(_) | HirKind::Capture(_) => {
                hir.kind().subs().iter().for_each(|sub| self.visit(sub));
            }
            HirKind::Alternation(branches) => {
                self.either(branches.iter().map(|hir| self.branch(hir)).collect(), after);
            }
            HirKind::Repetition(repetition) => self.repetition(repetition, after),
        }
        self.reach = after;
    }

    fn byte(&mut self, byte: u8) {
        if matches!(byte, b'\n' | b'\r') {
            self.cut();
            self.reach = self.reach.map(|reach| reach.saturating_add(1));
        } else {
            self.push(Unit::byte(byte));
        }
    }

    fn push(&mut self, unit: Unit) {
        if self.run[0].len() >= MAX_LEN {
            self.cut();
        }
        self.run.iter_mut().for_each(|needle| needle.push(unit));
        self.reach = self.reach.map(|reach| reach.saturating_add(1));
    }

    fn class(&mut self, class: &ClassUnicode, after: Option<usize>) {
        let all = || class.iter().flat_map(|range| range.start()..=range.end());
        let in_line = || all().filter(|c| !matches!(c, '\n' | '\r'));
        if self.spans_lines
            && class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'))
        {
            self.cut();
        } else if class.is_ascii() {
            let Some(unit) = in_line().map(|c| Unit::byte(c as u8)).reduce(Unit::union) else {
                return self.cut();
            };
            self.exact &= in_line().count() == unit.bytes().count();
            self.push(unit);
        } else if all().nth(4).is_none() {
            let literal = |c: char| self.branch(&Hir::literal(c.to_string().into_bytes()));
            self.either(all().map(literal).collect(), after);
        } else {
            self.cut();
        }
    }

    fn repetition(&mut self, repetition: &Repetition, after: Option<usize>) {
        let once = self.branch(&repetition.sub);
        match (repetition.min, repetition.max) {
            (0, Some(1)) if once.unbroken => {
                self.either(vec![once, self.branch(&Hir::empty())], after)
            }
            (0, _) => self.cut(),
            (min, max) if once.unbroken => {
                let times = (min as usize).min(MAX_LEN);
                self.exact &= once.exact;
                // The run before it goes on into the first rounds, and the last begin the next.
                (0..times).for_each(|_| self.multiply(&once.run, after));
                if max != Some(times as u32) {
                    self.cut();
                    (0..times).for_each(|_| self.multiply(&once.run, after));
                }
            }
            _ => {
                self.cut();
                self.clauses.extend(once.finish());
            }
        }
    }

    fn either(&mut self, branches: Vec<Walk>, after: Option<usize>) {
        if branches.iter().all(|branch| branch.unbroken) {
            self.exact &= branches.iter().all(|branch| branch.exact);
            let endings: Vec<_> = branches.into_iter().flat_map(|branch| branch.run).collect();
            return self.multiply(&endings, after);
        }
        self.cut();
        let best = |branch: Walk| branch.finish().into_iter().min_by_key(|c| c.rate().to_bits());
        if let Some(best) = branches.into_iter().map(best).collect::<Option<Vec<_>>>() {
            let reach = best.iter().try_fold(0, |most, clause| Some(clause.reach?.max(most)));
            let needles = best.into_iter().flat_map(|clause| clause.needles).collect();
            self.clauses.push(Clause { needles, reach, sufficient: false });
        }
    }

    /// Continues each needle of the run with each of `endings`.
    fn multiply(&mut self, endings: &[Needle], after: Option<usize>) {
        let longest = self.run.iter().map(Vec::len).max().unwrap_or(0);
        let limit = if endings.len() == 1 { MAX_LEN } else { LONG_ENOUGH };
        if longest >= limit
            || (self.run.len() * endings.len() > MAX_PRODUCT && self.run != [Needle::new()])
        {
            self.cut();
        }
        let joined = |start: &Needle, ending: &Needle| [&start[..], ending].concat();
        let product =
            self.run.iter().flat_map(|start| endings.iter().map(|end| joined(start, end)));
        self.run = product.collect();
        self.reach = after;
    }

    /// Ends the run, and keeps it as a clause unless it admits the empty string.
    fn cut(&mut self) {
        let mut needles = std::mem::replace(&mut self.run, vec![Needle::new()]);
        needles.sort_unstable();
        needles.dedup();
        if needles.iter().all(|needle| !needle.is_empty()) {
            self.clauses.push(Clause { needles, reach: self.reach, sufficient: false });
        }
        (self.unbroken, self.exact) = (false, false);
    }
}
