//! Stored results: how a scan keeps them, and how other commands find them.

pub mod keep;

use std::path::PathBuf;

use anyhow::{Context, bail};
use sigsift_report::words::plural;
use sigsift_store::{Journal, Store};

use crate::{inputs, output};

/// The results of one set, in any number of places.
pub struct Stored {
    pub stores: Vec<Store>,
    pub journal: Journal,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Choice {
    /// Use the stored results of this set of signatures [default: that of the latest scan]
    #[arg(long, value_name = "ID")]
    pub set: Option<String>,
}

impl Choice {
    /// Opens `places`. Results of other sets are left out, and never in silence.
    pub fn open(&self, places: &[PathBuf]) -> anyhow::Result<Stored> {
        let stores = places.iter().map(|place| Store::open(place, inputs::storage));
        let stores = stores.collect::<Result<Vec<_>, _>>()?;
        let mut journals = Journal::all(&stores)?;
        let describe = |journals: &[Journal]| {
            let one = |it: &Journal| format!("{} (scanned {:.0})", it.set, it.last_begun());
            Vec::from_iter(journals.iter().map(one)).join(", ")
        };
        let wanted = self.set.as_ref().map(|id| id.trim().to_ascii_lowercase());
        let is_wanted = |it: &Journal| wanted.as_ref().is_none_or(|id| it.set.as_str() == id);
        let at = journals.iter().position(is_wanted).with_context(|| {
            format!("--set: there is no such set; use one of {}", describe(&journals))
        })?;
        let journal = journals.remove(at);
        if let Some(store) = stores.iter().find(|store| !journal.is_in(store)) {
            journals.retain(|other| other.is_in(store));
            bail!(
                "{} has no results of set {}, only of {}; results that other signatures, plugins \
                 or file filters made cannot be mixed",
                store.name(),
                journal.set,
                describe(&journals)
            );
        }
        if wanted.is_none() && !journals.is_empty() {
            let shown = journals.len().min(3);
            output::warn(&format!(
                "using set {}, that of the latest scan; --set chooses among {}, such as {}",
                journal.set,
                plural(journals.len(), "earlier one"),
                describe(&journals[..shown])
            ));
        }
        Ok(Stored { stores, journal })
    }
}
