//! `sigsift check`

use std::path::PathBuf;

use anyhow::{Context, ensure};
use sigsift_report::words::plural;
use sigsift_scan::Checked;

use crate::Status;
use crate::config::{self, Config, is_builtin};
use crate::output;
use crate::setup::{self, remote::is_remote};

/// Validate signatures, run their examples, and look for likely mistakes
#[derive(clap::Args)]
pub struct Args {
    /// Signature files, folders of them, `builtin`, plugins' .wasm files, or a sigsift.toml
    /// [default: what sigsift.toml names, or else `builtin`]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,

    /// Show every error and warning, and not only the first ten
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    setup: setup::Args,
}

pub fn run(Args { paths, deny_warnings, all, mut setup }: Args) -> anyhow::Result<Status> {
    let named = paths.iter().chain(&setup.signatures).chain(&setup.plugin).chain(&setup.config);
    for path in named.filter(|path| !is_builtin(path) && !is_remote(path)) {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    }
    for path in paths {
        if path.file_name().is_some_and(|name| name == config::FILE) {
            ensure!(setup.config.replace(path).is_none(), "check one {} at a time", config::FILE);
        } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")) {
            setup.plugin.push(path);
        } else {
            setup.signatures.push(path);
        }
    }

    // A mistake in the configuration or a plugin is counted, and what can be checked still is.
    let mut errors = 0;
    let mut report = |error| {
        output::error(&error);
        errors += 1;
        Ok(())
    };
    let config = setup.config().map_err(&mut report).ok();
    let config = config.or_else(|| (!setup.signatures.is_empty()).then(Config::default));
    let sources = config.map(|config| setup.sources(&config, report));
    let Some((builder, plugins)) = sources.transpose()? else { return Ok(Status::Failed) };

    // Never freed: the process is about to end.
    let checked = Box::leak(Box::new(Checked::new(builder)));
    let (set, diagnostics) = (checked.signatures(), &checked.diagnostics);
    if diagnostics.count() > 0 {
        output::tell(format_args!("{}\n", diagnostics.styled(all).trim_end()));
    }
    let own_errors = diagnostics.errors().count();
    let warnings = diagnostics.count() - own_errors + setup::warn_of_idle(&plugins, set);
    let errors = errors + own_errors;

    let counts = [
        (set.len(), "signature"),
        (set.rules().len(), "rule"),
        (checked.examples, "example"),
        (errors, "error"),
        (warnings, "warning"),
    ];
    let counts = counts.map(|(count, noun)| plural(count, noun));
    let status = match errors > 0 || deny_warnings && warnings > 0 {
        true => Status::Failed,
        false => Status::Complete,
    };
    // A closed pipe must not turn a failed check into a success.
    match output::print(&format!("{}: {}\n", counts[..3].join(", "), counts[3..].join(", "))) {
        Err(error) if status == Status::Complete => Err(error.into()),
        _ => Ok(status),
    }
}
