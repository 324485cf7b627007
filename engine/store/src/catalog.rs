//! Finds the best result of each run. Parts are read twice, so that no result is held in memory.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use sigsift_input::{Shard, full_name};
use sigsift_model::{Run, RunResult};

use crate::part::{self, Record};
use crate::place::Item;
use crate::store::{parse_shard, read_each};
use crate::window::common;
use crate::{Error, SetId, Store, Window, rivals};

/// The runs that have a result of one set.
#[derive(Debug)]
pub struct Catalog {
    parts: Vec<(Store, Item)>,
    /// By key.
    entries: Vec<Entry>,
    faults: Vec<Error>,
}

/// What stays in memory of a result.
#[derive(Debug)]
pub struct Entry {
    /// Its record, with the run's metadata but for its steps.
    pub record: Record<Run>,
    part: usize,
    line: usize,
}

impl Catalog {
    /// Reads the parts that can hold runs of `shard` within `window`. One that is damaged is left
    /// out, and is among the [`faults`](Catalog::faults).
    pub fn read(
        stores: &[Store],
        set: &SetId,
        shard: Shard,
        window: Window,
    ) -> Result<Catalog, Error> {
        let mut catalog = Catalog { parts: Vec::new(), entries: Vec::new(), faults: Vec::new() };
        for store in stores {
            catalog.find_parts(store, set, shard, window)?;
        }
        let mut entries = Vec::new();
        for (part, records) in read_each(&catalog.parts, records).enumerate() {
            match records {
                Ok(records) => {
                    let own = records.into_iter().enumerate().filter(|(_, it)| it.set_id == set.0);
                    entries.extend(own.map(|(line, record)| Entry::new(record, part, line)));
                }
                Err(fault @ Error::Damaged { .. }) => catalog.faults.push(fault),
                Err(error) => return Err(error),
            }
        }
        catalog.entries = rivals::winners(entries, |it| (catalog.parts[it.part].1.name(), it.line));
        Ok(catalog)
    }

    fn find_parts(
        &mut self,
        store: &Store,
        set: &SetId,
        shard: Shard,
        window: Window,
    ) -> Result<(), Error> {
        let mut folders = store.list(&format!("runs/{set}/"))?;
        folders.retain(|folder| {
            let other = parse_shard(folder.name());
            self.faults.extend(other.is_none().then(|| store.stray(folder)));
            other.is_some_and(|other| other.overlaps(shard))
        });
        for items in read_each(&folders, |folder| store.list(&format!("{}/", folder.path))) {
            for item in items? {
                match part::starts(&item.path) {
                    Some(starts) if common(&starts, &window.micros()).is_empty() => {}
                    Some(_) => self.parts.push((store.clone(), item)),
                    None => self.faults.push(store.stray(&item)),
                }
            }
        }
        Ok(())
    }

    /// The best result of each run, in order of key.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The runs that a person may mean by `name`: a path or link of a run or of something in it, an
    /// id, a build, or `job/build`.
    pub fn named(&self, name: &Path) -> Vec<&Entry> {
        let (full, typed) = (full_name(name), name.to_string_lossy());
        let typed = typed.trim().trim_end_matches('/');
        let holds = |run: &str| {
            full.strip_prefix(run).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_exact =
            |Record { run_key, run, .. }: &Record<Run>| holds(run_key) || run.id == typed;
        let is_alike = |Record { run_key, run, .. }: &Record<Run>| {
            run.build.as_deref() == Some(typed)
                || run_key.ends_with(&format!("/{}", typed.trim_start_matches("./")))
                || run.url.as_ref().is_some_and(|url| holds(&full_name(url.as_ref())))
        };
        let exact = Vec::from_iter(self.entries.iter().filter(|it| is_exact(&it.record)));
        if exact.is_empty() {
            self.entries.iter().filter(|it| is_alike(&it.record)).collect()
        } else {
            exact
        }
    }

    /// The files that could not be used.
    pub fn faults(&self) -> &[Error] {
        &self.faults
    }

    /// The paths of its parts, damaged or not.
    pub(crate) fn paths(&self) -> HashSet<&str> {
        self.parts.iter().map(|(_, item)| item.path.as_str()).collect()
    }

    /// The path of the part that holds the entry at `position`.
    pub(crate) fn path_of(&self, position: usize) -> &str {
        &self.parts[self.entries[position].part].1.path
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.record.run_key.as_str().cmp(key)).ok()
    }

    /// Passes the results of `entries` to `take`, in the order in which they were stored.
    pub fn results<'a, E: From<Error>>(
        &self,
        entries: impl IntoIterator<Item = &'a Entry>,
        mut take: impl FnMut(&Entry, RunResult) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut wanted = BTreeMap::<_, HashMap<_, _>>::new();
        for entry in entries {
            wanted.entry(entry.part).or_default().insert(entry.line, entry);
        }
        let wanted = Vec::from_iter(wanted);
        let read = read_each(&wanted, |(part, _)| records(&self.parts[*part]));
        for (records, (_, entries)) in read.zip(&wanted) {
            for (line, record) in records?.into_iter().enumerate() {
                if let Some(entry) = entries.get(&line) {
                    take(entry, record.run)?;
                }
            }
        }
        Ok(())
    }
}

impl Entry {
    fn new(record: Record, part: usize, line: usize) -> Entry {
        let record = record.map(|result| Run { steps: Vec::new(), ..result.run });
        Entry { record, part, line }
    }
}

fn records((store, item): &(Store, Item)) -> Result<Vec<Record>, Error> {
    part::decode(&store.place.show(&item.path), store.place.open(item)?)
}
