//! A page with plots.

use std::io::{self, Write};

use minijinja::{Value, context};
use sigsift_report::formats::page;

use super::{Plot, Row, Section, Table, percent, sections, time};
use crate::Bench;

/// The rows that are open at first, and the most that are there.
const ROWS: (usize, usize) = (12, 2000);
const TICKS: u8 = 4;

/// Writes a page with plots, which needs no script and nothing else.
pub fn html(bench: &Bench, out: &mut dyn Write) -> io::Result<()> {
    let context = context! {
        headline => sections::headline(bench),
        scope => each(&bench.caveats, |&caveat| caveat.into()),
        sections => each(&sections::sections(bench), section),
    };
    page(include_str!("../../page/bench.html"), include_str!("../../page/bench.css"), context, out)
}

fn each<T>(items: impl IntoIterator<Item = T>, value: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(value).collect()
}

fn section(section: &Section) -> Value {
    let (parts, rounds) = match &section.plot {
        Some(Plot::Parts(it)) => (Some(parts(it)), None),
        Some(Plot::Rounds(it)) => (None, Some(rounds(it))),
        None => (None, None),
    };
    context! {
        title => section.title,
        facts => each(&section.facts, |(label, text)| context! { label => *label, text => text.as_str() }),
        parts,
        rounds,
        tables => each(&section.tables, table),
    }
}

fn parts(parts: &[(String, f64)]) -> Value {
    let whole: f64 = parts.iter().map(|(_, size)| size).sum();
    let present = parts.iter().enumerate().filter(|(_, (_, size))| *size > 0.0);
    each(present, |(at, (name, size))| {
        // The last part is the rest, which is nobody's doing.
        let colour = if at + 1 == parts.len() { "quiet".into() } else { format!("series-{at}") };
        context! { name => name.as_str(), share => percent(size / whole), colour }
    })
}

fn rounds(sets: &[(&'static str, Vec<f64>)]) -> Value {
    let longest = sets.iter().flat_map(|(_, rounds)| rounds).fold(0.0, |most, it| it.max(most));
    let point = |seconds: f64| context! { at => percent(seconds / longest), time => time(seconds) };
    context! {
        sets => each(sets, |(name, rounds)| context! { name => *name, points => each(rounds, |&it| point(it)) }),
        ticks => each(1..=TICKS, |tick| point(longest * f64::from(tick) / f64::from(TICKS))),
    }
}

fn table(table: &Table) -> Value {
    let (rows, more) = table.top(ROWS.1);
    let row = |row: &Row| {
        let (place, advice) = row.advice.clone().unzip();
        context! {
            cells => each(&row.cells, |cell| cell.as_str().into()),
            bar => row.bar.map(|share| percent(share.min(1.0))),
            place => place.flatten(),
            advice,
        }
    };
    context! {
        title => table.title,
        heads => each(table.heads(), Value::from),
        names => table.names.len(),
        rows => each(rows, row),
        open => ROWS.0,
        more,
    }
}
