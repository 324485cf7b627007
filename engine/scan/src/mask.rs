//! Hides credentials in the lines that leave a scan.
//!
//! Each byte of a credential becomes `*`, so the spans of captures stay right.

use std::ops::Range;
use std::sync::LazyLock;

use sigsift_matcher::{Matcher, Pattern, Scratch, Syntax, line};
use sigsift_model::TestCase;

/// The groups of each pattern are what is hidden. They are written with the names of [`PARTS`].
const SHAPES: &[&str] = &[
    // Cloud keys
    r"\b(?:AKIA|ASIA)([A-Z0-9]{16})\b",
    r"(?i)(?:secret_?access_?key|aws_?secret_?key|session_?token)Q?(?:\s*[:=>]\s*| +)Q?([\w/+=]{20,})",
    r"\bAIza([\w-]{35})",
    r"(?:AccountKey|SharedAccessKey)=([\w/+=]{20,})",
    r"(?i)client_?secretQ? ?[:=]\s*Q?([\w~./+=-]{16,})",
    r"(?i)(?:[?&;]|\\u0026)(?:sig|signature|x-(?:amz|goog)-signature|x-amz-security-token)=([\w%/+=-]{16,})",
    // Bearer and OAuth tokens. A digit or great length tells them from words.
    r"(?i)bearer +([\w~+/.=-]{7,}[\d=][\w~+/.=-]*|[\w~+/.=-]*\d[\w~+/.=-]{7,}|[\w~+/.=-]{30,})",
    r"(?i)authorizationQ?[:=] ?\[?Q?(?:basic|token|bearer) +([\w~+/.=-]{8,})",
    r"(?i)(?:access|refresh|private|api|auth|\w_)[_-]?tokenQ? ?[:=]\s*Q?([\w~+/.%=-]{16,})",
    r"(?i)token(?: ?= ?|Q ?: ?)Q?([\w~+][\w~+/.%=-]{15,})",
    // Other keys and secrets, unless they are paths or variables. Kubernetes says `secret` of names.
    r"(?i)(?:api|access|account|storage|private|secret|signing|encryption|license|master)[_-]?keyQ? *[:=] *Q?([\w+][\w~+/.%=-]{15,}|/[\w+/]{38,}=+)",
    r#"(?:(?:SECRET|_PASS|_PWD|_PAT)Q? *[:=]|_secret ?=) *Q?([^\s"'$/\\][^\s"']{7,})"#,
    r"--token[= ]Q?([\w~+/.=-]{16,})",
    r"\bya29\.([\w.-]{20,})",
    r"\bsha256~([\w-]{30,})",
    r"\bgh[pousr]_(\w{30,})",
    r"\bgithub_pat_(\w{30,})",
    r"\bglpat-([\w-]{20,})",
    r"\b(?:npm|hf)_([A-Za-z0-9]{34,})",
    r"\b(?:pypi-AgE|dckr_pat_|hvs\.)([\w-]{24,})",
    r"\bxox[abeprs]-([\w-]{10,})",
    r"hooks\.slack\.com/services/([\w/]{20,})",
    // JWTs
    r"(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    // Private keys on one line, plain or inside a kubeconfig
    r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:\\+[rn]|\s)*[\w/+=][\w/+=\\\s:,]{15,})",
    r"(?:client-key-data|tls\.key)Q?:\s*Q?([\w/+=]{40,})",
    // Pull secrets
    r"QauthQ\s*:\s*Q([\w/+=-]{8,})",
    r"[\[ ]auth: ?([\w/+]{16,}={0,2})",
    r"((?:eyJhdXRocyI6|ewogICJhdXRocyI6|ewoJImF1dGhzIj)[\w/+=]+)",
    r"\.docker(?:configjson|cfg)Q?:\s*Q?([\w/+=]{20,})",
    // Passwords and tokens in URLs
    r#":(?:\\?/){2}[^\s/:@"']*:([^\s/"']+|[^\s\d"'@][^\s"'@]*)@"#,
    r"https?:(?:\\?/){2}([\w-]{20,})@",
    // Passwords under a key that ends so: in quotes, after `=`, in a struct, in XML and in YAML
    r#"(?i)<password>Q?\s*(?:=>|[:=])\s*b?<quoted>"#,
    r#"(?i)<password> *= *(=?[^\s"'$=\\][^\s"']*)"#,
    r#"(?i)password:([^\s"'$:\\][^\s"']{3,})"#,
    r"(?i)password>([^<]+)</",
    r#"(?i)(?:^|\t|  |\d[Z\]]+ |\.\d+ |:\d\d )[\s-]*[\w.-]*password: +([^\s"']{4,})"#,
    r#"(?:[A-Z_]PASSWORD|[a-z]Password): +([^\s"']{6,})\s*$"#,
    // In prose, only a digit tells one from what went wrong.
    r#"(?i)<password>: +([^\s"']{5,}\d[^\s"']*|[^\s"']*\d[^\s"']{5,})"#,
    // Passwords on command lines, and as the OpenShift installer prints them
    r#"(?i)--[\w-]*<password> +(?:<quoted>|([^\s"'$\\-][^\s"']{3,}))"#,
    r#"\blogin <arguments>-p[ =]*(?:<quoted>|([^\s"'$\\-][^\s"']*))"#,
    r#"(?:curl <arguments>(?:-[a-zA-Z]*u ?|--user[ =])|--[a-z-]*creds[ =])Q?[^\s:"']*:([^\s"'$][^\s"']*)"#,
    r"(?i)(?:password|kubeadmin).{0,20}?\b([a-z0-9]{5}(?:-[a-z0-9]{5}){3})\b",
];

const PARTS: [(&str, &str); 4] = [
    // A quote, escaped or not
    ("Q", r#"(?:\\*["'])"#),
    ("<password>", "pass(?:word|wd|phrase)"),
    ("<quoted>", r#"(?:"((?:[^"\\]|\\.)+)|'([^']+)|\\+["']((?:[^"'\\]|\\{3}")+))"#),
    // As few as may be, and none of the next command
    ("<arguments>", r"(?:\S*[^\s;&|] +)*?"),
];

static SECRETS: LazyLock<(Vec<Pattern>, Matcher)> = LazyLock::new(|| {
    let parse = |shape: &&str| {
        // In a quoted message, the letter of an escaped line break hides the start of a word.
        let shape = shape
            .strip_prefix(r"\b")
            .map_or(shape.to_string(), |rest| format!(r"(?:\b|\\[nrt]){rest}"));
        let source = PARTS.iter().fold(shape, |shape, (name, part)| shape.replace(name, part));
        Pattern::parse(&source, Syntax::default()).expect("the shapes are valid")
    };
    let patterns: Vec<_> = SHAPES.iter().map(parse).collect();
    let matcher = Matcher::new(&patterns);
    (patterns, matcher)
});

/// One thread's means to mask text.
#[derive(Debug, Default)]
pub(crate) struct Masker(Option<Scratch>);

impl Masker {
    /// Masks the credentials in cleaned `lines`.
    pub fn mask(&mut self, lines: &mut [u8]) {
        if lines.is_empty() {
            return;
        }
        let (patterns, matcher) = &*SECRETS;
        let scratch = self.0.get_or_insert_with(|| matcher.scratch());
        let mut secrets = Vec::new();
        for found in matcher.find(scratch, lines).matches {
            let Some(line) = lines.get(found.line.clone()) else { continue };
            patterns[found.pattern as usize].all_captures(line, |span| {
                secrets.push(found.line.start + span.start..found.line.start + span.end);
            });
        }
        secrets.into_iter().for_each(|span| lines[span].fill(b'*'));
    }

    /// Masks the names of tests, whose parameters are often URLs.
    pub fn mask_names(&mut self, cases: &mut [TestCase]) {
        let (mut names, mut starts) = (Vec::new(), vec![0]);
        for case in &*cases {
            sigsift_matcher::clean(case.test.name.as_bytes(), &mut names);
            starts.push(names.len());
        }
        let mut masked = names.clone();
        self.mask(&mut masked);
        for (case, &[start, end]) in cases.iter_mut().zip(starts.array_windows()) {
            if masked[start..end] != names[start..end] {
                case.test.name =
                    String::from_utf8_lossy(masked[start..end].trim_ascii_end()).into();
            }
        }
    }
}

/// The part of `line` that is a row of a PEM key. Rows are told by their shape and the row
/// above, because the header can be any number of blocks away.
pub(crate) fn key_row(text: &[u8], line: &Range<usize>) -> Option<Range<usize>> {
    let is_base64 = |&b: &u8| b.is_ascii_alphanumeric() | (b == b'+') | (b == b'/') | (b == b'=');
    // A logger may quote each row.
    let unquoted = |end: usize| {
        let text = &text[..end];
        text.strip_suffix(b"\"").map_or(text, |t| t.strip_suffix(br"\n").unwrap_or(t))
    };
    let last_word = |end: usize| {
        let text = unquoted(end);
        let start = text.len() - text.iter().rev().take(77).take_while(|b| is_base64(b)).count();
        let stands_alone = |&byte: &u8| byte.is_ascii_whitespace() || byte == b'"';
        text[..start].last().is_none_or(stands_alone).then_some(start..text.len())
    };
    let full_row = |end: usize| {
        // This is asked of every line that is shown. One vector operation rules out nearly all.
        let ending = unquoted(end).last_chunk::<32>()?;
        ending.iter().fold(true, |all, byte| all & is_base64(byte)).then_some(())?;
        let kinds = [u8::is_ascii_uppercase, u8::is_ascii_lowercase];
        last_word(end).filter(|row| {
            matches!(row.len(), 64 | 70 | 76)
                && kinds.iter().all(|kind| text[row.clone()].iter().any(kind))
        })
    };
    full_row(line.end).or_else(|| {
        let end = text[..line.start].iter().rposition(|byte| !matches!(byte, b'\r' | b'\n'))? + 1;
        let above = full_row(end)?;
        let indent = above.start - line::around(text, above.start).start;
        last_word(line.end).filter(|row| !row.is_empty() && row.start == line.start + indent)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(line: &str) -> String {
        let mut bytes = format!("{line}\n").into_bytes();
        Masker::default().mask(&mut bytes);
        String::from_utf8(bytes).unwrap().trim_end().into()
    }

    #[test]
    fn each_shape_of_credential_is_hidden() {
        let [short, long] = [16, 40].map(|len| "X1".repeat(len / 2));
        let cases = [
            ("key AKIA{} used", &*short),
            ("aws_secret_access_key = {}", &long),
            (r#"\"SecretAccessKey\":\"{}\""#, &long),
            ("key=AIza{}", &long[..35]),
            ("AccountKey={};", &long),
            ("GET /o?x=1&X-Amz-Signature={}&y=2", &long),
            ("Authorization: Bearer {}", "abcdefghijkl"),
            ("sent bearer {} twice, bearer {}", &short),
            ("Authorization: Basic {}", "dXNlcjpwYXNz"),
            (r#"{"access_token": "{}"}"#, &short),
            ("token ya29.{}", &long),
            ("https://x ghp_{}", &long),
            ("jwt {}.", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln"),
            ("-----BEGIN RSA PRIVATE KEY-----{}-----END", r"\nMIIEowIBAAKCAQEA\nabc=\n"),
            (r#"{"auths":{"quay.io":{"auth":"{}"}}}"#, "dXNlcjpwYXNz"),
            ("clone https://bot:{}@example.com/r.git", "p@ss-é"),
            ("clone https://bot:{}@example.com/r.git", "ab/cd"),
            (r"clone https:\/\/{}@example.com", &long),
            (r"key:\nAKIA{}", &short),
            (r"\tghp_{}", &long),
            ("aws configure set aws_secret_access_key {}", &long),
            ("<SecretAccessKey>{}</SecretAccessKey>", &long),
            (r#""auth" :  "{}""#, &short),
            ("map[auth:{}]", &short),
            ("    {}", "eyJhdXRocyI6eyJxdWF5LmlvIjp7fX19"),
            (r#""password":"{}","#, r#"abc\"rest"#),
            ("  password: {}", "U0VDUkVU"),
            ("+ DB_PASSWORD={} make", "hunter2"),
            ("+ DB_PASSWORD='{}' make", "two words"),
            ("2025-03-14T10:15:01.1000000Z password: {}", "letters"),
            ("2025-03-14T10:15:01.1000000Z   password: {}", "letters"),
            ("#12 3.456 password: {}", "letters"),
            ("error: DB_PASSWORD: {}", "letters"),
            ("logging in with password: {}", "hunter2"),
            (r#"{"adminPassword":"{}"}"#, "abc"),
            (r#"msg="{\"db_passwd\": \"{}\"}""#, "abc"),
            ("connect(host='db', password='{}')", "abc"),
            (r#"password = "{}""#, "abc"),
            ("host=db password={} dbname=shop", "abc"),
            ("jdbc:postgresql://db/shop?user=app&password={} failed", "abc"),
            ("mvn -Ddb.password={}", "abc"),
            ("{Username:bot Password:{} Email:}", "letters"),
            ("docker login -u bot --password {} quay.io", "abcd"),
            ("docker login --password '{}' quay.io", "two words"),
            ("docker login -p {} -u bot quay.io && mkdir -p out", "abc"),
            ("oc login -p={}", "abc"),
            ("curl -su bot:{} a && curl -ubot:{} b | sort -u a:b", "abc"),
            (r#"{"password":"{}"}"#, "$2a$10$abc"),
            (" password: {}", "letters"),
            ("[2025-03-14T10:15:02.371Z] password: {}", "letters"),
            ("DB_PASSWORD={}", "=abc"),
            ("password   = {}", "abc"),
            ("<password>{}</password>", "abc"),
            ("podman login -u bot -p {} quay.io", "abc"),
            ("curl -s -u bot:{} https://example.com", "abc"),
            ("skopeo copy --dest-creds=bot:{} a b", "abc"),
            ("export GITHUB_TOKEN={}", &long),
            ("  NPM_TOKEN: {}", &long),
            (r#"Get "https://example.com/x?token={}": EOF"#, &short),
            (r#"Get "https://example.com/x?api_key={}": EOF"#, &short),
            ("AZURE_STORAGE_KEY={}", &long),
            ("WEBHOOK_SECRET={}", &short),
            ("webhook_secret={}", &short),
            ("API_KEY:   {}", &short),
            (r#"msg="{\"password\":\"{}\"}""#, r#"ab\\\"cd"#),
            ("using npm_{}", &long),
            ("oc login -u kubeadmin -p {}", "aB3de-FgH1j-kLm2n-oPq4r"),
            (r#"user: \"kubeadmin\", and password: \"{}\""#, "aB3de-FgH1j-kLm2n-oPq4r"),
        ];
        for (shape, secret) in cases {
            let hidden = shape.replace("{}", &"*".repeat(secret.len()));
            assert_eq!(masked(&shape.replace("{}", secret)), hidden);
        }
    }

    #[test]
    fn prose_about_credentials_stays_readable() {
        for line in [
            "Unauthorized: invalid bearer token, token lookup failed",
            "bearer authentication is required; password: incorrect",
            "invalid username/password: unauthorized: authentication required",
            "failed to read password: EOF",
            "./run.sh: line 3: htpasswd: command not found",
            "./run.sh: line 3: DB_PASSWORD: unbound variable",
            "tests/test_auth.py::test_reset_password: AssertionError",
            "WARNING! Using --password via the CLI is insecure",
            "docker login failed; mkdir -p out",
            "docker login --password-stdin quay.io; DB_PASSWORD=$PASSWORD; password == nil",
            r#"PULL_SECRET=/var/run/secrets/pull.json secret="monitoring/alertmanager-main-tls""#,
            "failed to fetch token: serviceaccounts.authentication.k8s.io is forbidden",
            "docker run -u 1000:1000 -p 80:80 web",
            "Get https://api.example.com:6443/apis?user=a@b: EOF",
            "pull docker://quay.io:443/x/y@sha256:0123456789abcdef0123456789abcdef",
        ] {
            assert_eq!(masked(line), line);
        }
    }

    #[test]
    fn quoted_row_of_a_key_is_found() {
        let line = format!("level=error msg=\"{}\"", "aB3/".repeat(16));
        assert_eq!(key_row(line.as_bytes(), &(0..line.len())), Some(17..81));
    }

    #[test]
    fn rows_of_a_key_are_told_from_other_lines() {
        let text = format!(
            "  {0}\r\n  {0}\r\n  aB3=\r\n  done\n{1}\n",
            "aB3/".repeat(16),
            "a3".repeat(32)
        );
        let row = |line| key_row(text.as_bytes(), &line).map(|row| row.len());
        let rows: Vec<_> = line::all(text.as_bytes()).map(row).collect();
        assert_eq!(rows, [Some(64), Some(64), Some(4), None, None]);
    }
}
