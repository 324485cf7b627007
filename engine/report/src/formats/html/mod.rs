//! One page that needs nothing else. `page/` holds its templates, style and scripts.

mod data;
mod details;

use std::io::{self, Write};

use minijinja::{Environment, Value, context};

use crate::{Report, answer};

/// Each comes after those that it imports.
const MODULES: [&str; 7] = [
    include_str!("../../../page/dom.js"),
    include_str!("../../../page/model.js"),
    include_str!("../../../page/charts.js"),
    include_str!("../../../page/runs.js"),
    include_str!("../../../page/grid.js"),
    include_str!("../../../page/findings.js"),
    include_str!("../../../page/main.js"),
];

/// Writes the report as a page that works offline. It needs [`Options::detail`](crate::Options).
pub fn html(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // In JSON, `<` occurs only within strings, and without it no text can end the script element.
    let data = serde_json::to_string(&data::Page::new(report)?)?.replace('<', r"\u003c");
    // An inline module cannot import, so the modules become one.
    let script = MODULES.iter().flat_map(|module| module.lines());
    let script: Vec<_> = script.filter(|line| !line.starts_with("import ")).collect();
    let context = context! {
        headline => answer::headline(report),
        scope => answer::scope(report),
        complete => report.summary.complete,
        script => Value::from_safe_string(script.join("\n")),
        data => Value::from_safe_string(data),
    };
    page(
        include_str!("../../../page/report.html"),
        include_str!("../../../page/report.css"),
        context,
        out,
    )
}

/// Writes a page from a `template` that extends `frame.html`, with `style` after the frame's own.
/// The frame takes `headline` and the lines of `scope` from `context`. All text is escaped.
pub fn page(template: &str, style: &str, context: Value, out: &mut dyn Write) -> io::Result<()> {
    let style = [include_str!("../../../page/frame.css"), style].concat();
    let mut templates = Environment::new();
    templates.add_global("style", Value::from_safe_string(style));
    let page = (templates.add_template("frame.html", include_str!("../../../page/frame.html")))
        .and_then(|()| templates.render_named_str("page.html", template, context));
    writeln!(out, "{}", page.map_err(io::Error::other)?)
}
