//! Reads `started.json`, `finished.json` and `prowjob.json`, whose types have changed over time.

use std::collections::HashMap;
use std::io;

use serde_json::Value;
use sigsift_model::{Outcome, Problem, Run, Timestamp};

use super::document::Document;
use super::layout::{self, FINISHED, PROWJOB, Place, STARTED};
use crate::ahead;
use crate::tree::{Leaf, Node};

/// Reads the metadata of one run, and keeps account of it.
#[derive(Default)]
pub(crate) struct Reader {
    pub problems: Vec<Problem>,
    pub downloaded: u64,
    /// The files to fetch at once.
    pub width: usize,
    /// The members of an archive, which cannot be opened, by their paths.
    pub held: HashMap<String, Document>,
}

impl Reader {
    /// What `parse` makes of each file. One that it cannot read is a problem.
    pub fn read<T: Send>(
        &mut self,
        leaves: &[&Leaf],
        parse: fn(Document) -> io::Result<T>,
    ) -> Vec<Option<T>> {
        self.downloaded += leaves.iter().map(|leaf| leaf.cost()).sum::<u64>();
        let files = leaves.iter().map(|&leaf| (leaf, self.held.remove(&leaf.path))).collect();
        let results = ahead::each(files, self.width, |(leaf, held): (&Leaf, Option<Document>)| {
            parse(held.map_or_else(|| Document::read(leaf), Ok)?)
        });
        let accounted = results.into_iter().zip(leaves).map(|(result, leaf)| {
            let problem =
                |e| Problem::with_file(&leaf.path, format!("cannot read this metadata: {e}"));
            result.map_err(|error| self.problems.push(problem(error))).ok()
        });
        accounted.collect()
    }

    /// What the files at the top of a run say of it, and failing that its full `path`.
    pub fn run(&mut self, path: &str, nodes: &[Node]) -> Run {
        let mut read = |name| {
            let leaf = nodes.iter().find(|node| layout::unzipped(&node.name) == name)?.leaf()?;
            Some(self.read(&[leaf], object).pop().flatten().unwrap_or_default())
        };
        let [started, finished, prowjob] = [STARTED, FINISHED, PROWJOB].map(&mut read);
        let has_begun = started.is_some() || prowjob.is_some();
        let [started, prowjob] = [started, prowjob].map(Option::unwrap_or_default);
        let (place, spec, status) = (Place::of(path), &prowjob["spec"], &prowjob["status"]);
        let result = match (finished.as_ref().map(result), outcome(&status["state"])) {
            (None, Outcome::Unknown) if has_begun => Outcome::Running,
            (None | Some(Outcome::Unknown), state) => state,
            (Some(result), _) => result,
        };
        let payload = |kind| string(&prowjob["metadata"][kind]["release.openshift.io/tag"]);
        Run {
            job: string(&spec["job"]).or(place.job.map(Into::into)),
            build: string(&status["build_id"]).or(place.build.map(Into::into)),
            started: time(&started["timestamp"])
                .or_else(|| time(&status["startTime"]))
                .or_else(|| place.time()),
            result,
            pull: pull(&spec["refs"], &started, &place),
            payload: payload("annotations").or_else(|| payload("labels")),
            url: string(&status["url"])
                .filter(|url| url.starts_with("https://") || url.starts_with("http://")),
            ..Run::default()
        }
    }
}

pub(crate) fn object(json: Document) -> io::Result<Value> {
    Ok(Value::Object(serde_json::from_str(json.text())?))
}

/// The result in a `finished.json`. Its `passed` is false for an aborted run too.
pub(crate) fn result(finished: &Value) -> Outcome {
    match (outcome(&finished["result"]), finished["passed"].as_bool()) {
        (Outcome::Unknown, Some(true)) => Outcome::Passed,
        (Outcome::Unknown, Some(false)) => Outcome::Failed,
        (outcome, _) => outcome,
    }
}

fn outcome(word: &Value) -> Outcome {
    match word.as_str().unwrap_or_default().trim().to_ascii_lowercase().as_str() {
        "success" => Outcome::Passed,
        "failure" | "failed" | "error" | "unstable" => Outcome::Failed,
        "aborted" => Outcome::Aborted,
        _ => Outcome::Unknown,
    }
}

/// Seconds since the epoch, or RFC 3339. Go writes a time that is not set as 0 or the year 1.
pub(crate) fn time(value: &Value) -> Option<Timestamp> {
    let text = string(value)?;
    let time = match text.parse::<f64>() {
        Ok(seconds) => Timestamp::from_second(seconds as i64),
        Err(_) => text.parse(),
    };
    time.ok().filter(|time| *time > Timestamp::UNIX_EPOCH)
}

fn string(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A batch tests several pull requests, and so belongs to none.
fn pull(refs: &Value, started: &Value, place: &Place) -> Option<String> {
    if let Some(pulls) = refs["pulls"].as_array() {
        let [pull] = &pulls[..] else { return None };
        let (org, repo) = (string(&refs["org"])?, string(&refs["repo"])?);
        return Some(format!("{org}/{repo}#{}", string(&pull["number"])?));
    }
    // Each repository has its refs as `branch:commit,number:commit,...`.
    let numbers = |refs: &Value| -> Vec<String> {
        let pulls = refs.as_str().unwrap_or_default().split(',').skip(1);
        pulls.filter_map(|pull| pull.split(':').next()).map(Into::into).collect()
    };
    let mut repos = started["repos"].as_object().into_iter().flatten();
    if let Some((repo, refs)) = repos.find(|(_, refs)| !numbers(refs).is_empty()) {
        let [number] = &numbers(refs)[..] else { return None };
        return Some(format!("{repo}#{number}"));
    }
    let named = string(&started["pull"]).filter(|pull| layout::is_number(pull));
    let (repo, number) = place.pull.or(named.as_deref().map(|number| (None, number)))?;
    Some(format!("{}#{number}", repo.unwrap_or_default().replacen('_', "/", 1)))
}
