//! The hits, in grep's manner: `path:line: [signature] text`.

use std::collections::VecDeque;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use bytesize::ByteSize;
use sigsift_model::{Explanation, FindingKind, Opinion, RunResult};
use sigsift_scan::{Position, Reported, Summary};

use super::{Out, Results, tell};
use sigsift_report::terminal::style::{DIM, FINDING, Inert, LABEL, NUMBER, PATH};
use sigsift_report::words::plural;

pub struct Text {
    out: Out,
    colour: bool,
    path: String,
    /// The same, as it is printed.
    painted: String,
    /// The last line that was printed of the file at `path`.
    printed: Option<Position>,
    /// Context below the last hit, held back since any of it may turn out to be a hit.
    pending: VecDeque<(Position, String)>,
}

impl Text {
    pub fn new(out: Out) -> Text {
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let (path, painted) = Default::default();
        Text { out, colour, path, painted, printed: None, pending: VecDeque::new() }
    }

    fn painted(&self, style: Style, text: &str) -> String {
        let style = if self.colour { style } else { Style::new() };
        format!("{style}{}{style:#}", Inert(text))
    }

    #[inline]
    fn paint(&mut self, style: Style, text: &str) -> io::Result<()> {
        if self.colour || Inert(text).is_suspect() {
            return self.out.write_all(self.painted(style, text).as_bytes());
        }
        self.out.write_all(text.as_bytes())
    }

    #[inline]
    fn place(&mut self, position: Position, separator: &[u8]) -> io::Result<()> {
        self.printed = Some(position);
        self.out.write_all(self.painted.as_bytes())?;
        self.out.write_all(&separator[..1])?;
        self.paint(NUMBER, itoa::Buffer::new().format(position.line))?;
        self.out.write_all(separator)
    }

    fn context(&mut self, position: Position, text: &str) -> io::Result<()> {
        self.place(position, b"- ")?;
        self.paint(DIM, text)?;
        self.out.write_all(b"\n")
    }

    /// Prints the held context that comes before `limit`.
    fn release(&mut self, limit: Option<Position>) -> io::Result<()> {
        while let Some((position, text)) =
            self.pending.pop_front_if(|(position, _)| limit.is_none_or(|limit| *position < limit))
        {
            self.context(position, &text)?;
        }
        Ok(())
    }

    fn opinion(&mut self, opinion: &Opinion) -> io::Result<()> {
        let set = |key, value: Option<String>| value.map(|value| format!("{key}={value}"));
        let words = (opinion.labels.iter().cloned())
            .chain(opinion.fields.iter().map(|(key, value)| format!("{key}={value}")))
            .chain(set("category", opinion.category.as_ref().map(ToString::to_string)))
            .chain(set("owner", opinion.owner.clone()))
            .chain(set("priority", opinion.priority.map(|priority| priority.to_string())))
            .chain(opinion.dismissed.iter().map(|reason| format!("dismissed: {reason}")));
        let words: Vec<_> = words.collect();
        self.paint(LABEL, &format!("    {}: {}", opinion.plugin, words.join(" ")))?;
        self.out.write_all(b"\n")
    }
}

impl Results for Text {
    fn out(&mut self) -> &mut Out {
        &mut self.out
    }

    fn hit(&mut self, reported: &Reported) -> io::Result<()> {
        let Reported { hit, signature, opinions, positions, .. } = *reported;
        let (above, below) = positions.split_at(hit.before.len());
        let mut has_gap = false;
        if hit.path != self.path || Some(below[0]) < self.printed {
            self.release(None)?;
            has_gap = self.printed.take().is_some();
            hit.path.clone_into(&mut self.path);
            self.painted = self.painted(PATH, hit.path);
        }
        self.release(Some(below[0]))?;
        has_gap |= self.printed.is_some_and(|printed| printed.line + 1 < positions[0].line);
        if has_gap && positions.len() > 1 {
            self.out.write_all(b"--\n")?;
        }
        for (&position, text) in above.iter().zip(hit.before) {
            if Some(position) > self.printed {
                self.context(position, text)?;
            }
        }

        self.place(below[0], b": [")?;
        self.paint(FINDING, &signature.id)?;
        self.out.write_all(b"] ")?;
        self.paint(Style::new(), hit.text)?;
        self.out.write_all(b"\n")?;
        opinions.iter().try_for_each(|opinion| self.opinion(opinion))?;
        let disputed = signature.meaning.assess(opinions).disputed;
        if !disputed.is_empty() {
            self.paint(LABEL, &format!("    plugins disagree on: {}", disputed.join(", ")))?;
            self.out.write_all(b"\n")?;
        }

        self.pending.pop_front_if(|(position, _)| *position == below[0]);
        let new = below[1..].iter().zip(hit.after).skip(self.pending.len());
        self.pending.extend(new.map(|(&position, &text)| (position, text.to_owned())));
        Ok(())
    }

    fn run(&mut self, result: &RunResult) -> io::Result<()> {
        self.release(None)?;
        for finding in
            result.findings.iter().filter(|finding| finding.kind != FindingKind::Signature)
        {
            let (id, summary) =
                (&finding.about.id, finding.about.summary.as_deref().unwrap_or_default());
            self.paint(PATH, &result.run.id)?;
            self.paint(LABEL, &format!(": [{id}] {summary}"))?;
            self.out.write_all(b"\n")?;
        }
        // A bare pattern's verdict would only repeat its first hit.
        if let Some(Explanation { about, evidence, .. }) = &result.verdict
            && let Some(summary) = &about.summary
        {
            self.out.flush()?;
            let verdict = format!("{} at {}:{}: {summary}", about.id, evidence.path, evidence.line);
            tell(format_args!("{FINDING}verdict{FINDING:#}: {}", Inert(&verdict)));
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        self.release(None)?;
        self.out.flush()?;
        let (hits, files) = (plural(summary.hits, "hit"), plural(summary.files, "file"));
        tell(format_args!(
            "{DIM}{hits} in {files}, {}{DIM:#}",
            ByteSize(summary.bytes).display().si()
        ));
        Ok(())
    }
}
