//! `--dry-run`

use std::io::{self, Write};

use bytesize::ByteSize;
use sigsift_input::{DryRun, Estimate, Scope};
use sigsift_report::words::plural;

use super::{Args, Share, progress};
use crate::Status;
use crate::output;

impl Args {
    /// Prints what a scan would read, for people or as one JSON record.
    pub fn dry_run(
        &self,
        scopes: Vec<Scope>,
        share: Share,
        as_json: bool,
    ) -> anyhow::Result<Status> {
        let dry_run = DryRun::new(&self.inputs, self.options(scopes, share)?)?;
        let watched = dry_run.progress();
        let estimate = progress::during(&watched, || dry_run.estimate());
        estimate.problems.iter().for_each(output::problem);
        super::warn_of_idle(&watched);
        let text = if as_json { json(&estimate)? } else { table(&estimate) };
        writeln!(io::stdout(), "{text}").map_err(sigsift_scan::Error::Sink)?;
        Ok(if estimate.problems.is_empty() { Status::Complete } else { Status::Incomplete })
    }
}

fn json(estimate: &Estimate) -> serde_json::Result<String> {
    let mut record = serde_json::to_value(estimate)?;
    record["type"] = "estimate".into();
    Ok(record.to_string())
}

fn table(estimate: &Estimate) -> String {
    let amount =
        |count, bytes| format!("{}, {}", plural(count, "object"), ByteSize(bytes).display().si());
    let mut rows = vec![(
        "to scan",
        format!("{}, {}", plural(estimate.runs, "run"), amount(estimate.objects, estimate.bytes)),
    )];
    if estimate.unsized_objects > 0 {
        rows.push(("of unknown size", plural(estimate.unsized_objects, "object")));
    }
    if estimate.lists + estimate.download_objects + estimate.cached_objects > 0 {
        let cost = match estimate.cost {
            ..0.01 => "under $0.01".into(),
            cost => format!("${cost:.2}"),
        };
        rows.extend([
            ("cached", amount(estimate.cached_objects, estimate.cached_bytes)),
            ("to download", amount(estimate.download_objects, estimate.download_bytes)),
            ("estimated cost", format!("{cost} to the bucket's owner, if read over the internet")),
        ]);
    }
    Vec::from_iter(rows.iter().map(|(name, value)| format!("{name:<16}{value}"))).join("\n")
}
