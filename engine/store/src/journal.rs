//! The scans that a place has seen, from which a report knows what is missing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use sigsift_input::Shard;
use sigsift_model::{Problem, Timestamp};

use crate::coverage::{Gap, Series, unasked};
use crate::event::{Event, Kind};
use crate::store::read_each;
use crate::window::common;
use crate::{Catalog, Error, Request, SetId, Store, Window, part};

/// The scans with one set.
#[derive(Debug)]
pub struct Journal {
    /// The set.
    pub set: SetId,
    /// In order of time.
    events: Vec<Event>,
}

impl Journal {
    /// One for each set in `stores`, with the one that was used last first.
    pub fn all(stores: &[Store]) -> Result<Vec<Journal>, Error> {
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        for store in stores {
            let mut is_empty = true;
            for folder in store.list("scans/")? {
                for item in store.list(&format!("{}/", folder.path))? {
                    let stray = store.stray(&item);
                    let event = Event::parse(store, item).ok_or(stray)?;
                    sets.entry(SetId(folder.name().into())).or_default().push(event);
                    is_empty = false;
                }
            }
            if is_empty {
                return Err(Error::Empty(store.name()));
            }
        }
        let mut all = Vec::from_iter(sets.into_iter().map(|(set, events)| Journal { set, events }));
        all.iter_mut().for_each(|it| it.events.sort_by_key(|event| event.moment.time));
        all.sort_by_key(|journal| Reverse(journal.last_begun()));
        Ok(all)
    }

    /// When the last scan began.
    pub fn last_begun(&self) -> Timestamp {
        let last = self.events.iter().rfind(|event| event.moment.kind == Kind::Begun);
        let time = last.unwrap_or(&self.events[0]).moment.time;
        Timestamp::from_microsecond(time).expect("it was checked")
    }

    /// Whether any of its scans wrote to `store`.
    pub fn is_in(&self, store: &Store) -> bool {
        self.events.iter().any(|event| std::sync::Arc::ptr_eq(&event.store.place, &store.place))
    }

    /// What the last scan was asked for.
    pub fn last_request(&self) -> Result<Request, Error> {
        Ok(self.events.last().expect("a set is known by its events").content()?.request)
    }

    /// Why `wanted` runs may be missing from `catalog`, which has all shards of them: shards
    /// that did not finish, what scans could not list, parts that were deleted, and times that no
    /// scan was asked for. What another scan has made up for is not among them.
    pub fn gaps(&self, catalog: &Catalog, wanted: &Request) -> Result<Vec<Problem>, Error> {
        let window = wanted.window;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for event in &self.events {
            groups.entry((&event.request, event.moment.shard.count())).or_default().push(event);
        }
        let groups = Vec::from_iter(groups.into_values());
        let series = read_each(&groups, |events| {
            let moments = events.iter().map(|event| event.moment).collect();
            Ok(Series { request: events[0].content()?.request, events: moments })
        });
        let series = series.collect::<Result<Vec<_>, Error>>()?;
        let mut problems = lost_parts(&series, &groups, catalog, window)?;
        for (one, events) in series.iter().zip(&groups) {
            problems.extend(owing_shards(one, events, &series, window)?);
        }
        for (scope, times) in unasked(&series, wanted) {
            let [from, to] = [times.start, times.end]
                .map(|time| Timestamp::from_microsecond(time).expect("it was a time"));
            let message = format!(
                "no stored scan covers the runs that started from {from:.0} to {to:.0} in {scope}; \
                 scan them, or leave them out with --since and --until"
            );
            problems.push(Problem::with_file(self.events[0].store.name(), message));
        }
        let problems = problems.into_iter().map(|it| (it.path, it.plugin, it.message));
        let problem = |(path, plugin, message)| Problem { path, plugin, message };
        Ok(BTreeSet::from_iter(problems).into_iter().map(problem).collect())
    }
}

/// The shards of `one`, whose `events` these are, that did not end well.
fn owing_shards(
    one: &Series,
    events: &[&Event],
    all: &[Series],
    window: Window,
) -> Result<Vec<Problem>, Error> {
    let (mut problems, mut missing, mut unfinished) = (Vec::new(), Vec::new(), Vec::new());
    for (shard, gap) in one.gaps(all, window) {
        match gap {
            Gap::Missing => missing.push(shard),
            Gap::Unfinished => unfinished.push(shard),
            Gap::Troubled(at) => problems.extend(events[at].content()?.problems),
        }
    }
    for (shards, fate) in [(missing, "never started"), (unfinished, "did not finish")] {
        if !shards.is_empty() {
            let message = format!(
                "{}the scan of {} {fate}, so runs may be missing; run the same command again",
                shard_list(&shards),
                one.request
            );
            problems.push(Problem::with_file(events[0].store.name(), message));
        }
    }
    Ok(problems)
}

/// The parts on which a scan relied when it ended, and that are gone. Each is named once, with the
/// last scan that needs it.
fn lost_parts(
    all: &[Series],
    groups: &[Vec<&Event>],
    catalog: &Catalog,
    window: Window,
) -> Result<Vec<Problem>, Error> {
    let events = all.iter().zip(groups).flat_map(|(one, all)| all.iter().map(move |it| (one, it)));
    let mut ends = Vec::from_iter(events.filter(|(one, Event { moment, .. })| {
        moment.kind != Kind::Begun && !common(&one.times(moment.time), &window.micros()).is_empty()
    }));
    ends.sort_by_key(|(_, end)| Reverse(end.moment.time));
    let (present, mut lost) = (catalog.paths(), BTreeMap::new());
    for ((one, end), content) in ends.iter().zip(read_each(&ends, |(_, end)| end.content())) {
        for path in content?.parts {
            let starts =
                common(&part::starts(&path).unwrap_or(i64::MIN..i64::MAX), &window.micros());
            if !present.contains(path.as_str())
                && !lost.contains_key(&path)
                && !one.is_redone(end.moment, &starts, all)
            {
                let message = format!(
                    "this part is missing, and its runs with it; run {}the scan of {} again",
                    shard_list(&[end.moment.shard]),
                    one.request
                );
                let problem = Problem::with_file(end.store.place.show(&path), message);
                lost.insert(path, problem);
            }
        }
    }
    Ok(lost.into_values().collect())
}

/// `shards 0, 3-7 of 16 in `, or nothing for a scan that was not divided.
fn shard_list(shards: &[Shard]) -> String {
    if shards == [Shard::ALL] {
        return String::new();
    }
    let stretches = shards.chunk_by(|a, b| a.index() + 1 == b.index()).map(|it| match it {
        [first, .., last] => format!("{}-{}", first.index(), last.index()),
        _ => it[0].index().to_string(),
    });
    let noun = if shards.len() == 1 { "shard" } else { "shards" };
    format!("{noun} {} of {} in ", Vec::from_iter(stretches).join(", "), shards[0].count())
}
