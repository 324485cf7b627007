//! Links that lead a person back to a run and its logs.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sigsift_model::{LogUrl, Run};

use super::layout::BUILD_LOG;
use crate::link::Link;
use crate::log::Log;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// The Deck, Prow's web page, of each bucket for which one is known.
pub(crate) struct Urls(HashMap<String, String>);

/// The links of one run.
#[derive(Debug)]
pub(crate) struct RunUrls {
    deck: Option<String>,
    /// Where the files of a local copy came from.
    stored: Option<(String, String)>,
}

impl Urls {
    pub fn new<'a>(links: impl Iterator<Item = &'a Link>) -> Urls {
        let mut decks = HashMap::from([
            ("test-platform-results".into(), "https://prow.ci.openshift.org".into()),
            ("kubernetes-ci-logs".into(), "https://prow.k8s.io".into()),
        ]);
        for link in links {
            if let Link::Bucket { bucket, deck: Some(deck), .. } = link {
                decks.insert(bucket.clone(), deck.clone());
            }
        }
        Urls(decks)
    }

    /// Gives a run in a bucket a link, unless its metadata had one.
    pub fn of(&self, run: &mut Run) -> RunUrls {
        if let (None, Some(path)) = (&run.url, run.id.strip_prefix("gs://")) {
            let deck = path.split('/').next().and_then(|bucket| self.0.get(bucket));
            let path = utf8_percent_encode(path, ESCAPED);
            run.url = Some(match deck.filter(|_| run.build.is_some()) {
                Some(deck) => format!("{deck}/view/gs/{path}"),
                None => format!("https://console.cloud.google.com/storage/browser/{path}"),
            });
        }
        match run.url.as_deref().map(Link::parse) {
            Some(Ok(Some(Link::Bucket { bucket, path, deck }))) => RunUrls {
                deck: deck.and(run.url.clone()),
                stored: Some((bucket, path.trim_end_matches('/').into())),
            },
            _ => RunUrls { deck: None, stored: None },
        }
    }
}

impl RunUrls {
    pub fn link(&self, log: &mut Log) {
        match (&self.deck, &self.stored) {
            (Some(run), _) if log.relative == BUILD_LOG => {
                log.url = Some(LogUrl::Numbered(format!("{run}#1:{BUILD_LOG}%3A")));
            }
            (_, Some((bucket, run))) if log.url.is_none() => {
                let url = object_url(bucket, &format!("{run}/{}", log.relative));
                log.url = Some(LogUrl::Whole(url));
            }
            _ => {}
        }
    }
}

pub(crate) fn object_url(bucket: &str, name: &str) -> String {
    format!("https://storage.googleapis.com/{bucket}/{}", utf8_percent_encode(name, ESCAPED))
}
