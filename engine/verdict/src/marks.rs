//! The hits that rules compare.
//!
//! Which of them a rule will show is known only at the end of the run. So memory holds what puts
//! them in order, and their text waits in a temporary file once there is much of it.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use jiff::Timestamp;
use sigsift_model::SignatureId;

use crate::account::{Kept, Text};
use crate::stamp::Stamp;

/// The most hits that a run keeps.
const MAX_MARKS: usize = 100_000;
/// Of a burst of like hits, this many say all that a rule can ask: the first few and the last.
const BURST: usize = 8;
/// The text that is gathered in memory before it goes to the file.
const IN_MEMORY: usize = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct Marks {
    marks: Vec<Mark>,
    /// The hit of the last mark. It is not among the quotes, as a burst keeps replacing it.
    latest: Kept,
    /// How many of the last marks are like it.
    alike: usize,
    quotes: Quotes,
    shortfall: OnceCell<String>,
}

#[derive(Debug)]
pub(crate) struct Mark {
    pub signature: SignatureId,
    /// How many hits it stands for.
    pub weight: u64,
    pub text_of: Text,
    pub log: usize,
    pub line: u64,
    pub stamp: Option<Stamp>,
    /// Empty for the last mark.
    pub quote: Range<u64>,
}

impl Marks {
    pub fn add(&mut self, signature: SignatureId, hit: &Kept) {
        let second = |hit: &Kept| hit.stamp?.order(None).map(Timestamp::as_second);
        let latest = &self.latest;
        let is_alike = self.marks.last().is_some_and(|last| last.signature == signature)
            && (latest.log, latest.text_of, second(latest), &latest.values)
                == (hit.log, hit.text_of, second(hit), &hit.values);
        let mut weight = 1;
        if let Some(last) = self.marks.pop_if(|_| is_alike && self.alike == BURST) {
            weight += last.weight;
        } else if self.marks.len() == MAX_MARKS {
            let limit = || format!("saw only the first {MAX_MARKS} hits, which is the limit");
            self.shortfall.get_or_init(limit);
            return;
        } else {
            self.marks.last_mut().into_iter().for_each(|last| last.quote = self.quotes.add(latest));
            self.alike = if is_alike { self.alike + 1 } else { 1 };
        }
        let Kept { text_of, log, line, stamp, .. } = *hit;
        self.marks.push(Mark { signature, weight, text_of, log, line, stamp, quote: 0..0 });
        self.latest = hit.clone();
    }

    pub fn iter(&self) -> impl Iterator<Item = &Mark> {
        self.marks.iter()
    }

    /// The hit of a mark, with its text and values. A failure is also the [`Marks::shortfall`].
    pub fn recall(&self, mark: &Mark) -> Result<Kept, String> {
        if mark.quote.is_empty() {
            return Ok(self.latest.clone());
        }
        let Mark { text_of, log, line, stamp, .. } = *mark;
        let quoted = self.quotes.get(&mark.quote).map_err(|error| {
            let message = format!("cannot read its hits back from a temporary file: {error}");
            self.shortfall.get_or_init(|| message).clone()
        })?;
        Ok(Kept { text_of, log, line, stamp, ..quoted })
    }

    /// Why a rule may not have seen every hit, to follow its name.
    pub fn shortfall(&self) -> Option<&String> {
        self.shortfall.get()
    }
}

/// The words of hits, one after another: the older in a file, and the rest in memory.
#[derive(Debug, Default)]
struct Quotes {
    file: Option<File>,
    filed: u64,
    recent: Vec<u8>,
    /// With no disk to write to, they stay in memory, where `MAX_MARKS` bounds them.
    has_no_disk: bool,
}

impl Quotes {
    fn add(&mut self, hit: &Kept) -> Range<u64> {
        if self.recent.len() >= IN_MEMORY && !self.has_no_disk {
            self.has_no_disk = self.move_to_file().is_err();
        }
        let start = self.filed + self.recent.len() as u64;
        serde_json::to_writer(&mut self.recent, &(&hit.text, &hit.before, &hit.after, &hit.values))
            .expect("it writes strings to memory");
        start..self.filed + self.recent.len() as u64
    }

    fn move_to_file(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(self.filed))?;
        file.write_all(&self.recent)?;
        self.filed += self.recent.len() as u64;
        self.recent.clear();
        Ok(())
    }

    fn get(&self, quote: &Range<u64>) -> io::Result<Kept> {
        let mut json = vec![0; (quote.end - quote.start) as usize];
        match self.file.as_ref().filter(|_| quote.start < self.filed) {
            Some(mut file) => {
                file.seek(SeekFrom::Start(quote.start))?;
                file.read_exact(&mut json)?;
            }
            None => (&self.recent[(quote.start - self.filed) as usize..]).read_exact(&mut json)?,
        }
        let (text, before, after, values) = serde_json::from_slice(&json)?;
        Ok(Kept { text, before, after, values, ..Kept::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hit(line: u64, log: usize) -> Kept {
        Kept { line, log, text: format!("{line:200}"), ..Kept::default() }
    }

    #[test]
    fn millions_of_hits_take_bounded_memory_and_those_kept_have_their_text() {
        let (mut marks, mut next) = (Marks::default(), hit(0, 0));
        for line in 0..2_000_000 {
            (next.line, next.log) = (line, line as usize);
            marks.add(SignatureId(0), &next);
        }
        let memory = marks.marks.capacity() * size_of::<Mark>() + marks.quotes.recent.capacity();
        assert!(memory < 14 << 20, "{memory}");
        assert!(marks.iter().step_by(99).all(|it| marks.recall(it).unwrap().text == next.text));
        assert!(marks.shortfall().unwrap().contains("first 100000 hits"));
    }

    #[test]
    fn burst_keeps_its_first_hits_its_last_and_its_count() {
        let mut marks = Marks::default();
        (1..=20).for_each(|line| marks.add(SignatureId(0), &hit(line, 0)));
        marks.add(SignatureId(1), &hit(21, 0));
        let kept = marks.iter().map(|it| (marks.recall(it).unwrap().text, it.weight));
        let expected = (1..8).map(|line| (line, 1)).chain([(20, 13), (21, 1)]);
        assert!(kept.eq(expected.map(|(line, weight)| (hit(line, 0).text, weight))));
    }
}
