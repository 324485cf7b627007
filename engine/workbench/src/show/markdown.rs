//! A comment for a pull request.

use std::io::{self, Write};

use sigsift_report::formats::markdown::{code, text};

use super::{Table, sections};
use crate::Bench;

const ROWS: usize = 15;

/// Writes the top of each table, short enough for a comment on a pull request.
pub fn markdown(bench: &Bench, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "## {}", sections::headline(bench))?;
    bench.caveats.iter().try_for_each(|caveat| writeln!(out, "\n**{caveat}**"))?;
    for section in sections::sections(bench) {
        writeln!(out, "\n### {}\n", section.title)?;
        section
            .facts
            .iter()
            .try_for_each(|(label, fact)| writeln!(out, "- {label}: {}", text(fact)))?;
        section.tables.iter().try_for_each(|it| table(it, out))?;
    }
    Ok(())
}

fn table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let (rows, more) = table.top(ROWS);
    writeln!(out, "\n**{}**\n\n| {} |", table.title, Vec::from_iter(table.heads()).join(" | "))?;
    writeln!(out, "|{}{}", "---|".repeat(table.names.len()), "--:|".repeat(table.numbers.len()))?;
    for row in rows {
        let (names, numbers) = row.cells.split_at(table.names.len());
        let names = names.iter().map(|name| code(name).replace('|', "\\|"));
        writeln!(out, "| {} |", Vec::from_iter(names.chain(numbers.iter().cloned())).join(" | "))?;
    }
    more.iter().try_for_each(|more| writeln!(out, "\n{more}"))?;
    for row in rows {
        if let Some((place, advice)) = &row.advice {
            let place = place.as_ref().map(|place| format!(" at {}", code(place)));
            writeln!(out, "\n- {}{}: {advice}", code(&row.cells[0]), place.unwrap_or_default())?;
        }
    }
    Ok(())
}
