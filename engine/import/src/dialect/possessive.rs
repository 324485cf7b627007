//! Possessive quantifiers, which signatures lack.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use super::{Kind, Result, Token};

/// Turns `a*+` into `a*`, which is the same where nothing that follows could use an `a`.
pub(super) fn remove(mut tokens: Vec<Token>) -> Result<Vec<Token>> {
    for at in 1..tokens.len() {
        let (kind, text) = &tokens[at];
        if *kind != Kind::Repeat || text.len() == 1 || !text.ends_with('+') {
            continue;
        }
        // A group that ends here changes nothing, unless it repeats.
        let mut rest = tokens[at + 1..].iter().skip_while(|(kind, _)| *kind == Kind::Close);
        let (next, after) = (rest.next(), rest.next());
        let is_optional =
            after.is_some_and(|(kind, text)| *kind == Kind::Repeat && !text.starts_with('+'));
        let is_same = characters(&tokens[at - 1]).is_some_and(|mut taken| match next {
            None => true,
            Some((_, text)) if text == "$" => true,
            Some(next) => characters(next).filter(|_| !is_optional).is_some_and(|needed| {
                taken.intersect(&needed);
                taken.ranges().is_empty()
            }),
        });
        if !is_same {
            return Err(format!(
                "the possessive `{text}` may decide what matches, and is not supported"
            ));
        }
        tokens[at].1.pop();
    }
    Ok(tokens)
}

/// All that a token can match under any flags, if it is one character.
fn characters((kind, text): &Token) -> Option<ClassUnicode> {
    let parse = |flags| match regex_syntax::parse(&format!("{flags}{text}")).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        HirKind::Literal(only) => {
            let only = String::from_utf8_lossy(&only.0).chars().next()?;
            Some(ClassUnicode::new([ClassUnicodeRange::new(only, only)]))
        }
        _ => None,
    };
    let mut all = parse("(?s)").filter(|_| *kind == Kind::Atom)?;
    all.union(&parse("(?i)")?);
    Some(all)
}
