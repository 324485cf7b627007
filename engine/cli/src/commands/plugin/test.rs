//! `sigsift plugin test`

use std::env;
use std::path::{self, Path, PathBuf};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use sigsift_host::{Cache, Invalid, LoadError, Plugin};
use sigsift_report::terminal::style::{DIM, ERROR, Inert, WARNING};
use sigsift_report::words::plural;
use similar::TextDiff;

use super::cases::{self, Case};
use super::{build, read, transcript, write};
use crate::Status;
use crate::commands::say;
use crate::output::tell;

const ADDED: Style = AnsiColor::Green.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();

/// Build a plugin, run its cases, and show how the results differ from those expected
///
/// A case is a log, cases/NAME.log, or a folder of logs, cases/NAME. What the plugin should say
/// of it is in cases/NAME.expected, and its settings, if any, are in cases/NAME.settings.toml.
#[derive(clap::Args)]
pub struct Args {
    /// The plugin's folder
    #[arg(default_value = ".")]
    folder: PathBuf,

    /// Make today's results the expected ones
    #[arg(long)]
    accept: bool,

    /// Test this file, and build nothing
    #[arg(long, value_name = "FILE")]
    wasm: Option<PathBuf>,
}

pub fn run(Args { folder, accept, wasm }: Args) -> Result<Status> {
    // Each edit gives other code, which would fill the cache with what is never run again.
    let cache = if wasm.is_some() { Cache::user() } else { Cache::disabled() };
    let wasm = wasm.map_or_else(|| build::build(&folder), Ok)?;
    let plugin = Plugin::from_file(&path::absolute(wasm)?, &cache)?;
    let folder = folder.join("cases");
    let cases = cases::find(&folder)?;
    if cases.is_empty() {
        let sample = folder.join("sample.log");
        tell(format_args!("{ERROR}error{ERROR:#}: no case found; add {}", sample.display()));
        return Ok(Status::Failed);
    }
    // Plugins see paths, which must not depend on where the folder is.
    env::set_current_dir(&folder).with_context(|| format!("cannot enter {}", folder.display()))?;

    let mut changed = 0;
    for case in &cases {
        let same = check(&plugin, case, accept).with_context(|| format!("case {}", case.name))?;
        changed += u64::from(!same);
    }
    let passed = plural(cases.len() as u64 - changed, "case");
    match (changed, accept) {
        (0, _) => say(format_args!("{passed} passed"))?,
        (_, true) => say(format_args!("{passed} passed, {changed} accepted"))?,
        (_, false) => say(format_args!(
            "{passed} passed, {changed} failed. If the new results are right, run this again \
             with --accept"
        ))?,
    }
    Ok(if changed == 0 || accept { Status::Complete } else { Status::Failed })
}

/// Runs a case, prints how it fared, and returns whether its result was the expected one.
fn check(plugin: &Plugin, case: &Case, accept: bool) -> Result<bool> {
    let (actual, path) = (result(plugin, case)?, case.expected());
    let expected = read_if_present(&path)?;
    let name = Inert(&case.name);
    if expected.as_deref().is_some_and(|expected| lines(expected).eq(lines(&actual))) {
        say(format_args!("{ADDED}ok{ADDED:#}       {name}"))?;
        return Ok(true);
    }
    let note = if expected.is_none() { " (it had no expected result)" } else { "" };
    if accept {
        write(path.as_ref(), &actual)?;
        say(format_args!("{WARNING}accepted{WARNING:#} {name}{note}"))?;
    } else {
        say(format_args!("{ERROR}FAILED{ERROR:#}   {name}{note}"))?;
    }
    let expected = expected.unwrap_or_default();
    let [old, new] = [&expected, &actual].map(|text| lines(text).collect::<Vec<_>>().join("\n"));
    let diff = TextDiff::from_lines(&old, &new);
    let mut diff = diff.unified_diff();
    let diff = diff.missing_newline_hint(false).header(&format!("cases/{path}"), "actual");
    for line in diff.to_string().lines() {
        let style = match line.chars().next() {
            Some('+') => ADDED,
            Some('-') => REMOVED,
            _ => DIM,
        };
        say(format_args!("{style}{}{style:#}", Inert(line)))?;
    }
    Ok(false)
}

/// The lines of a result, without the white space that editors add and remove.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty())
}

fn result(plugin: &Plugin, case: &Case) -> Result<String> {
    let settings = read_if_present(&case.settings())?.unwrap_or_default();
    let settings = settings.parse().with_context(|| case.settings())?;
    let plugin = plugin.clone().with_settings(settings)?;
    match plugin.compile() {
        Ok(()) => transcript::record(plugin, &case.input),
        // A case can show that the plugin refuses bad settings.
        Err(error @ LoadError { cause: Invalid::Settings(_), .. }) => {
            Ok(format!("problem {}\n", Inert(&error.to_string())))
        }
        Err(error) => Err(error.into()),
    }
}

fn read_if_present(file: &str) -> Result<Option<String>> {
    let path = Path::new(file);
    path.exists().then(|| read(path)).transpose()
}
