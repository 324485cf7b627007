//! Turns a pattern's source into an HIR, in the dialect of signatures.
//!
//! The syntax is that of the `regex` crate and the meaning is RE2's: `\d`, `\w`, `\s` and `\b`
//! are ASCII and ASCII letters fold only to ASCII, while `.`, classes and other scripts are
//! Unicode. `(?u)` makes `\d`, `\w` and `\s` Unicode too.
//!
//! No combination of `regex-syntax`'s flags gives that mix, so this module lowers its
//! AST itself, and asks its translator only for named classes.

use std::sync::LazyLock;

use regex_syntax::ast::{self, Ast, ClassSet, ClassSetItem};
use regex_syntax::hir::{self, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

use crate::pattern::{PatternError, PatternErrorKind, Syntax};

/// The most characters and class ranges that a pattern may have, with repetitions written out.
pub const MAX_PATTERN_SIZE: usize = 1_000_000;

type Result<T> = std::result::Result<T, PatternError>;

/// Nothing, or the stamp of Jenkins, the step and seconds of BuildKit, or both. It yields to a
/// pattern that captures those itself.
static PREFIX: LazyLock<Hir> = LazyLock::new(|| {
    parse(r"(?:\[\d{4}-[\d:.+TZ-]+\] )??(?:#\d+ \d+\.\d+ )??", Syntax::default())
        .expect("it is valid")
});

pub(crate) fn parse(source: &str, syntax: Syntax) -> Result<Hir> {
    let too_large = || PatternError {
        message: format!(
            "the pattern passes the size limit of {MAX_PATTERN_SIZE} characters and class \
             ranges, with its repetitions written out"
        ),
        span: 0..source.len(),
        kind: PatternErrorKind::TooLarge,
    };
    if source.len() > MAX_PATTERN_SIZE {
        return Err(too_large());
    }
    let mut lowering =
        Lowering { source, syntax, ignore_case: syntax.ignore_case, ..Lowering::default() };
    let hir = if syntax.literal {
        lowering.text(source)
    } else {
        lowering.lower(&ast::parse::Parser::new().parse(source).map_err(syntax_error)?)?
    };
    if size(&hir) > MAX_PATTERN_SIZE {
        return Err(too_large());
    }
    Ok(hir)
}

fn syntax_error(error: ast::Error) -> PatternError {
    let (kind, message) = match error.kind() {
        ast::ErrorKind::UnsupportedLookAround => {
            (PatternErrorKind::LookAround, "look-ahead and look-behind are not supported".into())
        }
        ast::ErrorKind::UnsupportedBackreference => {
            (PatternErrorKind::BackReference, "back-references are not supported".into())
        }
        other => (PatternErrorKind::Syntax, other.to_string()),
    };
    error_at(error.span(), kind, message)
}

fn error_at(span: &ast::Span, kind: PatternErrorKind, message: String) -> PatternError {
    PatternError { message, span: span.start.offset..span.end.offset, kind }
}

/// An upper estimate of the states in the NFA, which is built only when it is first needed.
fn size(hir: &Hir) -> usize {
    let parts = || hir.kind().subs().iter().map(size).fold(1, usize::saturating_add);
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => class.ranges().len() + 1,
        HirKind::Repetition(repetition) => {
            parts().saturating_mul(repetition.max.unwrap_or(repetition.min).max(1) as usize)
        }
        _ => parts(),
    }
}

/// The flags in force at one point of a pattern.
#[derive(Clone, Copy, Default)]
struct Lowering<'a> {
    source: &'a str,
    syntax: Syntax,
    ignore_case: bool,
    dot_matches_newline: bool,
    swap_greed: bool,
    bytes: bool,
    unicode_classes: bool,
}

impl Lowering<'_> {
    fn lower(&mut self, ast: &Ast) -> Result<Hir> {
        let class = |class| Hir::class(Class::Unicode(class));
        Ok(match ast {
            Ast::Empty(_) => Hir::empty(),
            Ast::Flags(set) => {
                self.set(&set.flags);
                Hir::empty()
            }
            Ast::Literal(literal) => self.text(self.char(literal)?.encode_utf8(&mut [0; 4])),
            Ast::Dot(_) if self.dot_matches_newline => Hir::dot(hir::Dot::AnyChar),
            Ast::Dot(_) => Hir::dot(hir::Dot::AnyCharExceptLF),
            Ast::Assertion(assertion) => match look(&assertion.kind, self.syntax.more_lines > 0) {
                start @ (Look::Start | Look::StartLF) => self.line_start(Hir::look(start)),
                other => Hir::look(other),
            },
            Ast::ClassPerl(perl) => class(self.item(&ClassSetItem::Perl((**perl).clone()))?),
            Ast::ClassUnicode(named) => {
                class(self.item(&ClassSetItem::Unicode((**named).clone()))?)
            }
            Ast::ClassBracketed(set) => {
                let set = negated(self.set_of(&set.kind)?, set.negated);
                let members = || set.iter().flat_map(|range| range.start()..=range.end());
                // A class such as `["']` stands for a quote too.
                let is_quote = members().nth(3).is_none() && members().any(|c| c == '"');
                if is_quote { self.quote(class(set)) } else { class(set) }
            }
            Ast::Repetition(repetition) => self.repetition(repetition)?,
            Ast::Group(group) => self.group(group)?,
            Ast::Concat(concat) => self.concat(&concat.asts)?,
            Ast::Alternation(branches) => Hir::alternation(
                branches.asts.iter().map(|ast| self.lower(ast)).collect::<Result<_>>()?,
            ),
        })
    }

    fn set(&mut self, flags: &ast::Flags) {
        let state = |flag, now| flags.flag_state(flag).unwrap_or(now);
        self.ignore_case = state(ast::Flag::CaseInsensitive, self.ignore_case);
        self.dot_matches_newline = state(ast::Flag::DotMatchesNewLine, self.dot_matches_newline);
        self.swap_greed = state(ast::Flag::SwapGreed, self.swap_greed);
        self.bytes = !state(ast::Flag::Unicode, !self.bytes);
        self.unicode_classes = state(ast::Flag::Unicode, self.unicode_classes);
    }

    /// Lowers runs of plain characters at once, as they are most of any signature.
    fn concat(&mut self, asts: &[Ast]) -> Result<Hir> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        for ast in asts {
            if let Ast::Literal(literal) = ast {
                text.push(self.char(literal)?);
            } else {
                parts.extend([self.text(&text), self.lower(ast)?]);
                text.clear();
            }
        }
        parts.push(self.text(&text));
        Ok(Hir::concat(parts))
    }

    fn quote(&self, quote: Hir) -> Hir {
        if !self.syntax.escaped_quotes {
            return quote;
        }
        let sub = Box::new(Hir::literal(*b"\\"));
        Hir::concat(vec![
            Hir::repetition(hir::Repetition { min: 0, max: None, greedy: true, sub }),
            quote,
        ])
    }

    fn line_start(&self, start: Hir) -> Hir {
        if self.syntax.prefixes { Hir::concat(vec![start, PREFIX.clone()]) } else { start }
    }

    fn text(&self, text: &str) -> Hir {
        if !(self.syntax.prefixes && text.contains('\n')) {
            return self.line(text);
        }
        let start = self.line_start(Hir::literal(*b"\n"));
        let parts = text.split('\n').flat_map(|part| [start.clone(), self.line(part)]);
        Hir::concat(parts.skip(1).collect())
    }

    fn line(&self, text: &str) -> Hir {
        if !(self.syntax.escaped_quotes && text.contains('"')) {
            return self.letters(text);
        }
        let parts =
            text.split('"').flat_map(|part| [self.quote(Hir::literal(*b"\"")), self.letters(part)]);
        Hir::concat(parts.skip(1).collect())
    }

    fn letters(&self, text: &str) -> Hir {
        if !self.ignore_case {
            return Hir::literal(text.as_bytes());
        }
        let cases = |c: char| match (c.to_ascii_uppercase(), c.to_ascii_lowercase()) {
            (upper, lower) if c.is_ascii() => ranges(&[(upper, upper), (lower, lower)]),
            _ => self.folded(ranges(&[(c, c)])),
        };
        Hir::concat(text.chars().map(|c| Hir::class(Class::Unicode(cases(c)))).collect())
    }

    fn char(&self, literal: &ast::Literal) -> Result<char> {
        if self.bytes && literal.byte().is_some_and(|byte| !byte.is_ascii()) {
            let message = r"raw bytes cannot match: invalid UTF-8 in a log counts as `\x{FFFD}`";
            return Err(error_at(&literal.span, PatternErrorKind::Syntax, message.into()));
        }
        Ok(literal.c)
    }

    fn repetition(&mut self, repetition: &ast::Repetition) -> Result<Hir> {
        use ast::{RepetitionKind as Kind, RepetitionRange as Range};
        let (min, max) = match repetition.op.kind {
            Kind::ZeroOrOne => (0, Some(1)),
            Kind::ZeroOrMore => (0, None),
            Kind::OneOrMore => (1, None),
            Kind::Range(Range::Exactly(count)) => (count, Some(count)),
            Kind::Range(Range::AtLeast(min)) => (min, None),
            Kind::Range(Range::Bounded(min, max)) => (min, Some(max)),
        };
        let greedy = repetition.greedy != self.swap_greed;
        let sub = Box::new(self.lower(&repetition.ast)?);
        Ok(Hir::repetition(hir::Repetition { min, max, greedy, sub }))
    }

    fn group(&self, group: &ast::Group) -> Result<Hir> {
        let mut inner = *self;
        let (index, name) = match &group.kind {
            ast::GroupKind::CaptureIndex(index) => (*index, None),
            ast::GroupKind::CaptureName { name, .. } => (name.index, Some(name.name[..].into())),
            ast::GroupKind::NonCapturing(flags) => {
                inner.set(flags);
                return inner.lower(&group.ast);
            }
        };
        Ok(Hir::capture(hir::Capture { index, name, sub: Box::new(inner.lower(&group.ast)?) }))
    }

    fn set_of(&self, set: &ClassSet) -> Result<ClassUnicode> {
        let operation = match set {
            ClassSet::Item(item) => return self.item(item),
            ClassSet::BinaryOp(operation) => operation,
        };
        let (mut left, right) = (self.set_of(&operation.lhs)?, self.set_of(&operation.rhs)?);
        match operation.kind {
            ast::ClassSetBinaryOpKind::Intersection => left.intersect(&right),
            ast::ClassSetBinaryOpKind::Difference => left.difference(&right),
            ast::ClassSetBinaryOpKind::SymmetricDifference => left.symmetric_difference(&right),
        }
        Ok(left)
    }

    /// Cases are folded before a class is negated, so that `(?i)[^a]` refuses `A` too.
    fn item(&self, item: &ClassSetItem) -> Result<ClassUnicode> {
        let between = |a, b| Ok(self.folded(ranges(&[(self.char(a)?, self.char(b)?)])));
        Ok(match item {
            ClassSetItem::Empty(_) => ClassUnicode::empty(),
            ClassSetItem::Literal(literal) => between(literal, literal)?,
            ClassSetItem::Range(range) => between(&range.start, &range.end)?,
            ClassSetItem::Perl(perl) if self.unicode_classes => self.named(item, perl.negated)?,
            ClassSetItem::Perl(perl) => perl_class(perl),
            ClassSetItem::Ascii(ascii) => self.named(item, ascii.negated)?,
            ClassSetItem::Unicode(unicode) => self.named(item, unicode.is_negated())?,
            ClassSetItem::Bracketed(set) => negated(self.set_of(&set.kind)?, set.negated),
            ClassSetItem::Union(union) => {
                let items = union.items.iter().map(|item| self.item(item));
                let items = items.collect::<Result<Vec<_>>>()?;
                ClassUnicode::new(items.iter().flat_map(|item| item.ranges()).copied())
            }
        })
    }

    /// Looks up a class such as `[:alpha:]` or `\p{Greek}`.
    fn named(&self, item: &ClassSetItem, is_negated: bool) -> Result<ClassUnicode> {
        let kind = ClassSet::Item(item.clone());
        let ast = ast::ClassBracketed { span: *item.span(), negated: is_negated, kind };
        let positive = hir::translate::Translator::new()
            .translate(self.source, &Ast::class_bracketed(ast))
            .map_err(|e| error_at(e.span(), PatternErrorKind::Syntax, e.kind().to_string()))?;
        let positive = match positive.into_kind() {
            HirKind::Class(Class::Unicode(class)) => class,
            HirKind::Literal(only) => ClassUnicode::new(
                String::from_utf8_lossy(&only.0).chars().map(|c| ClassUnicodeRange::new(c, c)),
            ),
            _ => ClassUnicode::empty(),
        };
        Ok(negated(self.folded(positive), is_negated))
    }

    /// Folds ASCII and the rest apart: Unicode would pair `k` with the Kelvin sign.
    fn folded(&self, mut class: ClassUnicode) -> ClassUnicode {
        if self.ignore_case {
            for side in [('\0', '\x7f'), ('\u{80}', char::MAX)] {
                let (side, mut part) = (ranges(&[side]), class.clone());
                part.intersect(&side);
                part.case_fold_simple();
                part.intersect(&side);
                class.union(&part);
            }
        }
        class
    }
}

fn ranges(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().map(|&(start, end)| ClassUnicodeRange::new(start, end)))
}

fn negated(mut class: ClassUnicode, negate: bool) -> ClassUnicode {
    if negate {
        class.negate();
    }
    class
}

fn perl_class(perl: &ast::ClassPerl) -> ClassUnicode {
    let class = match perl.kind {
        ast::ClassPerlKind::Digit => ranges(&[('0', '9')]),
        ast::ClassPerlKind::Space => ranges(&[('\t', '\r'), (' ', ' ')]),
        ast::ClassPerlKind::Word => ranges(&[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')]),
    };
    negated(class, perl.negated)
}

/// Most patterns see one line at a time, so that the line's ends are the haystack's.
fn look(kind: &ast::AssertionKind, spans_lines: bool) -> Look {
    use ast::AssertionKind as Kind;
    match kind {
        Kind::StartLine | Kind::StartText if spans_lines => Look::StartLF,
        Kind::EndLine | Kind::EndText if spans_lines => Look::EndLF,
        Kind::StartLine | Kind::StartText => Look::Start,
        Kind::EndLine | Kind::EndText => Look::End,
        Kind::WordBoundary => Look::WordAscii,
        Kind::NotWordBoundary => Look::WordAsciiNegate,
        Kind::WordBoundaryStart | Kind::WordBoundaryStartAngle => Look::WordStartAscii,
        Kind::WordBoundaryEnd | Kind::WordBoundaryEndAngle => Look::WordEndAscii,
        Kind::WordBoundaryStartHalf => Look::WordStartHalfAscii,
        Kind::WordBoundaryEndHalf => Look::WordEndHalfAscii,
    }
}
