//! The client, and the state that its threads share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Options;
use crate::auth::Auth;
use crate::cache::Store;
use crate::retry::Health;
use crate::transport::Transport;

/// A connection pool, a request budget and a cache, which all clones share.
///
/// Nothing is started or opened before the first request. Calls block, so they must not be made
/// from an async task.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub options: Options,
    pub transport: Transport,
    pub health: Health,
    pub auth: Auth,
    pub store: Store,
    pub pages: AtomicU64,
}

impl Client {
    /// A client with these settings.
    pub fn new(options: Options) -> Client {
        Client(Arc::new(Shared {
            transport: Transport::new(&options),
            health: Health::default(),
            auth: Auth::default(),
            store: Store::new(&options),
            options,
            pages: AtomicU64::new(0),
        }))
    }

    /// How many pages of listings it has asked for.
    pub fn pages_listed(&self) -> u64 {
        self.0.pages.load(Ordering::Relaxed)
    }

    /// Ends every request, now and in future, with [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn cancel(&self) {
        self.0.transport.cancel();
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Client").field(&self.0.endpoint()).finish()
    }
}
