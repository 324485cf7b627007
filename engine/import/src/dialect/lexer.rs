//! Cuts a regex into tokens, each of which is spelt as signatures spell it.

use std::sync::LazyLock;

use regex::Regex;

use super::{Dialect, Kind, Result, Token};

const POSIX: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank",
    "Cntrl", "XDigit", "Space",
];

/// The longest thing that a text starts with, of those that are more than one character.
static LEXEME: LazyLock<Regex> = LazyLock::new(|| {
    let lexemes = [
        r"\\Q.*?(?:\\E|\z)",
        r"\\[pPx]\{[^}]*\}|\\[pPc].|\\x..|\\u....|\\0[0-3][0-7]{2}|\\0[0-7]{0,2}|\\[1-3][0-7]{2}|\\.",
        r"(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})[?+]?",
        r"\(\?(?:P?<[A-Za-z_][A-Za-z0-9_]*>|[A-Za-z-]*[:)]|<?[=!]|>)",
        r"\[:\^?[a-z]+:\]|\[\^?|&&|.",
    ];
    Regex::new(&format!(r"(?s)\A(?:{})", lexemes.join("|"))).expect("the regex is valid")
});

pub(super) fn tokens(source: &str, dialect: Dialect) -> Result<Vec<Token>> {
    Lexer { rest: source, dialect }.tokens()
}

struct Lexer<'a> {
    rest: &'a str,
    dialect: Dialect,
}

impl<'a> Lexer<'a> {
    fn peek(&self) -> Option<&'a str> {
        let lexeme = LEXEME.find(self.rest)?.as_str();
        // Go's octal escapes have three digits at most.
        let is_long_octal = self.dialect == Dialect::Go && lexeme.starts_with(r"\0");
        Some(if is_long_octal { &lexeme[..lexeme.len().min(4)] } else { lexeme })
    }

    fn take(&mut self, lexeme: &'a str) -> &'a str {
        self.rest = &self.rest[lexeme.len()..];
        lexeme
    }

    fn tokens(mut self) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        while let Some(lexeme) = self.peek() {
            if lexeme.starts_with('[') {
                tokens.push((Kind::Atom, self.class()?));
                continue;
            }
            let same = |kind| (kind, lexeme.to_owned());
            let token = match self.take(lexeme).as_bytes() {
                [b'\\', b'Q', ..] => {
                    tokens.extend(quoted(lexeme).map(|c| (Kind::Atom, literal(c))));
                    continue;
                }
                br"\Z" => (Kind::Anchor, r"\z".into()),
                b"^" | b"$" | br"\A" | br"\z" | br"\b" | br"\B" => same(Kind::Anchor),
                [b'\\', ..] => (Kind::Atom, self.escape(lexeme)?),
                b"(?>" => return Err("atomic groups are not supported".into()),
                b"(" | [b'(', .., b'>'] => same(Kind::Capture),
                [b'(', .., b')'] => (Kind::Flags, self.flags(lexeme)),
                [b'(', ..] => (Kind::Open, self.flags(lexeme)),
                b")" => same(Kind::Close),
                b"|" => same(Kind::Or),
                b"{" => (Kind::Atom, r"\{".into()),
                [b'*' | b'+' | b'?' | b'{', ..] => same(Kind::Repeat),
                b"&&" => {
                    tokens.push((Kind::Atom, "&".into()));
                    (Kind::Atom, "&".into())
                }
                _ => same(Kind::Atom),
            };
            tokens.push(token);
        }
        Ok(tokens)
    }

    /// Java's `u` and `d` ask for what signatures do anyway, and its `U` is their `u`.
    fn flags(&self, group: &str) -> String {
        if self.dialect == Dialect::Go {
            return group.into();
        }
        let group = group.replace(['u', 'd'], "").replace('U', "u");
        group.replace("-:", ":").replace("-)", ")").replace("(?)", "")
    }

    fn escape(&self, escape: &str) -> Result<String> {
        let is_java = self.dialect == Dialect::Java;
        let code = |code: u32| format!(r"\x{{{code:X}}}");
        let name = escape.get(3..escape.len() - 1).unwrap_or_default();
        Ok(match escape.as_bytes()[1..] {
            [sign @ (b'p' | b'P'), b'{', ..] if is_java && POSIX.contains(&name) => {
                format!("[{}[:{}:]]", if sign == b'P' { "^" } else { "" }, name.to_lowercase())
            }
            [b'p', b'{', b'^', ..] => format!(r"\P{{{}}}", &name[1..]),
            [b'0'..=b'3', ..] if escape.starts_with(r"\0") || !is_java && escape.len() == 4 => {
                code(u32::from_str_radix(&escape[1..], 8).map_err(|error| error.to_string())?)
            }
            [b'c', letter] => code(u32::from(letter ^ 0x40)),
            [b'e'] => code(0x1b),
            [b'h'] => r"[\t\p{Zs}]".into(),
            [b'H'] => r"[^\t\p{Zs}]".into(),
            [b'v' | b'R'] if is_java => r"[\n-\r\x85\u2028\u2029]".into(),
            [b'V'] => r"[^\n-\r\x85\u2028\u2029]".into(),
            [b'k'] => return Err("back-references are not supported".into()),
            [b' '] => escape.into(),
            [first, ..] if !first.is_ascii_alphanumeric() => {
                escape.chars().skip(1).map(literal).collect()
            }
            _ => escape.into(),
        })
    }

    /// Reads a class in brackets. Only Java's nest and intersect, and only Go's have `[:alpha:]`.
    fn class(&mut self) -> Result<String> {
        let is_java = self.dialect == Dialect::Java;
        let (mut class, mut depth, mut is_first) = (String::new(), 0, false);
        while let Some(lexeme) = self.peek() {
            let was_first = std::mem::take(&mut is_first);
            let one = &lexeme[..lexeme.ceil_char_boundary(1)];
            match one {
                "[" if depth == 0 || is_java => {
                    class += self.take(if lexeme == "[^" { lexeme } else { one });
                    (depth, is_first) = (depth + 1, true);
                }
                "[" if lexeme.len() > 2 => class += self.take(lexeme),
                "&" if is_java && lexeme == "&&" => class += self.take(lexeme),
                "]" if !was_first => {
                    class += self.take(one);
                    depth -= 1;
                    if depth == 0 {
                        return Ok(class);
                    }
                }
                r"\" if lexeme.starts_with(r"\Q") => {
                    class += &regex::escape(&quoted(self.take(lexeme)).collect::<String>());
                }
                r"\" => {
                    self.take(lexeme);
                    class += &if lexeme.len() == 2 && "-&~".contains(&lexeme[1..]) {
                        lexeme.into()
                    } else {
                        self.escape(lexeme)?
                    };
                }
                _ => {
                    // A `-` makes no range after a class such as `\w`, where Rust would refuse it.
                    let follows_class =
                        [r"\w", r"\d", r"\s", "-"].iter().any(|end| class.ends_with(end));
                    let is_special = match self.take(one) {
                        "-" => follows_class,
                        ":" => was_first && depth > 1,
                        other => "[]&~".contains(other),
                    };
                    class.extend([if is_special { r"\" } else { "" }, one]);
                }
            }
        }
        Err("a `[` is not closed".into())
    }
}

/// The characters between `\Q` and `\E`.
fn quoted(lexeme: &str) -> std::str::Chars<'_> {
    lexeme[2..].strip_suffix(r"\E").unwrap_or(&lexeme[2..]).chars()
}

fn literal(c: char) -> String {
    if r"\.+*?()|[]{}^$#".contains(c) { format!(r"\{c}") } else { c.into() }
}
