//! The start or the end of a scan, as a file.
//!
//! Its name tells most: `sigsift-<request>-<I>of<N>-<microseconds>-<random>-<kind>`. So of a
//! thousand shards that were asked the same, only one start is read.

use serde::{Deserialize, Serialize};
use sigsift_input::Shard;
use sigsift_model::{Problem, Timestamp};

use crate::place::{Item, PREFIX};
use crate::set::digest;
use crate::store::{parse_shard, shard_name};
use crate::window::now;
use crate::{Error, Request, SetId, Store, VERSION};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Begun,
    Ended,
    /// It ended with problems that no stored run has, so it may have missed some.
    Troubled,
}

const KINDS: [(Kind, &str); 3] =
    [(Kind::Begun, "begun"), (Kind::Ended, "ended"), (Kind::Troubled, "troubled")];

/// What happened to a shard, and when.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub shard: Shard,
    /// In microseconds.
    pub time: i64,
    pub kind: Kind,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Content {
    version: u32,
    pub request: Request,
    pub problems: Vec<Problem>,
    /// The paths of the parts that hold its runs. Those that it reused are among them, as the scan
    /// that wrote them may have been killed, or its events deleted for their age.
    #[serde(default)]
    pub parts: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Event {
    /// The same for events whose requests are.
    pub request: String,
    pub moment: Moment,
    pub store: Store,
    item: Item,
}

impl Content {
    pub fn new(request: Request) -> Content {
        Content { version: VERSION, request, problems: Vec::new(), parts: Vec::new() }
    }

    pub fn store(&self, store: &Store, set: &SetId, shard: Shard, kind: Kind) -> Result<(), Error> {
        let asked = digest([serde_json::to_string(&self.request).expect("it has no map").as_str()]);
        let (_, kind) = KINDS.iter().find(|it| it.0 == kind).expect("each kind has a name");
        let (shard, time, random) = (shard_name(shard), now().as_microsecond(), fastrand::u32(..));
        let path = format!("scans/{set}/{PREFIX}{asked}-{shard}-{time}-{random:08x}-{kind}.json");
        store.add_json(&path, self)
    }
}

impl Event {
    pub fn parse(store: &Store, item: Item) -> Option<Event> {
        let name = item.name().strip_prefix(PREFIX)?.strip_suffix(".json")?;
        let [request, shard, time, _, kind] = Vec::from_iter(name.split('-'))[..] else {
            return None;
        };
        let moment = Moment {
            shard: parse_shard(shard)?,
            time: Timestamp::from_microsecond(time.parse().ok()?).ok()?.as_microsecond(),
            kind: KINDS.iter().find(|it| it.1 == kind)?.0,
        };
        Some(Event { request: request.into(), moment, store: store.clone(), item })
    }

    pub fn content(&self) -> Result<Content, Error> {
        self.store.json(&self.item)
    }
}
