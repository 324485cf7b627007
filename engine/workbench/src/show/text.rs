//! Tables for a terminal.

use std::io::{self, Write};

use sigsift_report::terminal::screen::{PLAIN, Screen, column, shown};
use sigsift_report::terminal::style::{DIM, LABEL, STRONG, WARNING};
use unicode_width::UnicodeWidthStr;

use super::{Table, sections};
use crate::Bench;

const ROWS: usize = 10;
const GAP: &str = "  ";

/// Writes the top of each table for a terminal `width` columns wide, with colour codes.
pub fn text(bench: &Bench, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut screen = Screen::new(width);
    screen.line(&[(STRONG, &sections::headline(bench))]);
    bench.caveats.iter().for_each(|caveat| screen.wrapped(0, WARNING, caveat, 2));
    for section in sections::sections(bench) {
        screen.heading(section.title);
        section.facts.iter().for_each(|(label, fact)| screen.field(label, PLAIN, fact, 3));
        section.tables.iter().for_each(|it| table(&mut screen, it));
    }
    screen.write(out)
}

fn table(screen: &mut Screen, table: &Table) {
    let (rows, more) = table.top(ROWS);
    let heads: Vec<String> = table.heads().map(Into::into).collect();
    let widest = |at: usize| {
        rows.iter().map(|row| shown(&row.cells[at]).width()).fold(heads[at].len(), usize::max)
    };
    let mut widths: Vec<_> = (0..heads.len()).map(widest).collect();
    // Names give way, the longest first.
    let needed: usize = widths.iter().map(|width| GAP.len() + width).sum();
    for _ in screen.width..needed {
        widths[..table.names.len()]
            .iter_mut()
            .max()
            .into_iter()
            .for_each(|width| *width = width.saturating_sub(1));
    }
    let line = |cells: &[String]| {
        let cell = |(at, (cell, &width)): (usize, (&String, &usize))| match at < table.names.len() {
            true => format!("{GAP}{}", column(cell, width)),
            false => format!("{GAP}{cell:>width$}"),
        };
        cells.iter().zip(&widths).enumerate().map(cell).collect::<String>()
    };
    screen.gap();
    screen.line(&[(PLAIN, GAP), (LABEL, table.title)]);
    if heads.len() > 1 {
        screen.line(&[(DIM, line(&heads).trim_end())]);
    }
    for row in rows {
        screen.line(&[(PLAIN, &line(&row.cells))]);
        if let Some((place, advice)) = &row.advice {
            let place = place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
            screen.wrapped(2 * GAP.len(), DIM, &(place + advice), 6);
        }
    }
    more.iter().for_each(|more| screen.line(&[(PLAIN, GAP), (DIM, more)]));
}
