//! `sigsift job`

mod arguments;
mod manifest;
pub mod scheduled;

use std::path::Path;

use anyhow::ensure;
use bytesize::ByteSize;
use clap::value_parser;
use jiff::Timestamp;
use regex::Regex;
use sigsift_input::Shard;

use crate::{Status, config, output};
use arguments::Scan;

/// A pod's host name has 63 characters at most, and Kubernetes adds a time and an index to ours.
const MAX_NAME: usize = 63 - "-29000000-99999".len();

/// Print a Kubernetes Job that divides a scan among pods
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sigsift job --shards 16 --image IMAGE -- \
    gs://ci/logs --since 14d -o gs://team/results | kubectl create -f -")]
pub struct Args {
    /// How many pods share the scan
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Shard::MAX)))]
    shards: u32,

    /// A container image whose entry point is sigsift
    #[arg(long, value_parser = image)]
    image: String,

    /// Print a CronJob with this schedule in UTC, such as '0 3 * * *'
    #[arg(long, value_name = "CRON", value_parser = schedule)]
    schedule: Option<String>,

    /// The name of the Job, and of the service account that is made for it
    #[arg(long, default_value = "sigsift", value_parser = name)]
    name: String,

    /// How many pods run at once [default: all]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    parallelism: Option<u32>,

    /// How often a shard that fails is tried again
    #[arg(long, value_name = "N", default_value_t = 3)]
    retries: u16,

    /// Cores
    #[arg(long, value_name = "N", default_value_t = 2, help_heading = "Each pod")]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    cpu: u16,

    /// Memory
    #[arg(long, value_name = "SIZE", default_value = "2Gi", help_heading = "Each pod")]
    #[arg(value_parser = mebibytes)]
    memory: u64,

    /// Disk for downloads
    #[arg(long, value_name = "SIZE", default_value = "8Gi", help_heading = "Each pod")]
    #[arg(value_parser = mebibytes)]
    disk: u64,

    /// A PersistentVolumeClaim to mount at /data, where relative paths then start
    #[arg(long, value_name = "CLAIM", value_parser = reference, help_heading = "Each pod")]
    volume: Option<String>,

    /// Run as this existing service account, and make none
    #[arg(long, value_name = "NAME", value_parser = reference, help_heading = "Each pod")]
    service_account: Option<String>,

    /// An environment variable, such as SIGSIFT_REQUESTS_PER_SECOND=1000
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable, help_heading = "Each pod")]
    env: Vec<(String, String)>,

    /// The arguments of `sigsift scan`
    #[arg(last = true, required = true, value_name = "SCAN ARGS")]
    scan: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let scan = Scan::parse(&args.scan);
    scan.check(args.volume.is_some())?;
    // Also for a schedule, so that a window that is wrong shows now and not at night.
    let pinned = scan.as_of(Timestamp::from_second(Timestamp::now().as_second())?)?;
    let shard = format!("--shard=$(JOB_COMPLETION_INDEX)/{}", args.shards);
    let (mut words, scan) = match args.schedule {
        Some(_) => (vec!["scheduled-scan".into(), "$(JOB_NAME)".into(), shard], &scan),
        None => (vec!["scan".into(), shard], &pinned),
    };
    words.extend(scan.words().iter().map(|word| manifest::literal(word)));
    if Path::new(config::FILE).exists() && !scan.has("config") && !scan.has("no-config") {
        output::warn(
            "the pods will not see this folder's sigsift.toml; copy it to a bucket, and give the \
             scan --config gs://BUCKET/sigsift.toml",
        );
    }
    output::print(&manifest::write(&args, &words))?;
    Ok(Status::Complete)
}

fn fitting(text: &str, pattern: &str, advice: &str) -> anyhow::Result<String> {
    let text = text.trim();
    ensure!(Regex::new(&format!("^(?:{pattern})$"))?.is_match(text), "{advice}");
    Ok(text.into())
}

fn image(text: &str) -> anyhow::Result<String> {
    fitting(text, "[[:graph:]]+", "write an image such as registry.example.com/sigsift:0.1.0")
}

/// Only the shape. The API server checks each field.
fn schedule(text: &str) -> anyhow::Result<String> {
    let field = "[0-9A-Za-z*?/,-]+";
    let pattern = format!(r"@(hourly|daily|midnight|weekly|monthly)|{field}([ \t]+{field}){{4}}");
    fitting(text, &pattern, "write five fields, such as '0 3 * * *', or @daily")
}

fn name(text: &str) -> anyhow::Result<String> {
    let pattern = format!("[a-z0-9]([a-z0-9-]{{0,{}}}[a-z0-9])?", MAX_NAME - 2);
    let advice = format!("use up to {MAX_NAME} lower-case letters, digits and inner hyphens");
    fitting(text, &pattern, &advice)
}

/// The name of an object that the cluster already has.
fn reference(text: &str) -> anyhow::Result<String> {
    let advice = "a name in Kubernetes has only lower-case letters, digits, hyphens and dots";
    fitting(text, "[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", advice)
}

fn mebibytes(text: &str) -> Result<u64, &'static str> {
    let size = text.trim().parse::<ByteSize>().ok().map(|size| size.0.div_ceil(bytesize::MIB));
    size.filter(|size| (128..=1 << 30).contains(size))
        .ok_or("write a size from 128Mi to 1Pi, such as 4Gi")
}

fn variable(text: &str) -> anyhow::Result<(String, String)> {
    let advice = "write a name, `=` and a value";
    let (name, value) = text.split_once('=').ok_or_else(|| anyhow::anyhow!(advice))?;
    let name = fitting(name, "[A-Za-z_][A-Za-z0-9_]*", advice)?;
    ensure!(!["JOB_NAME", "JOB_COMPLETION_INDEX"].contains(&&*name), "Kubernetes sets {name}");
    Ok((name, value.into()))
}
