//! The WebAssembly sandbox in which sigsift runs plugins.
//!
//! A [`Plugin`] is a component that carries its own [`Manifest`]. Loading one reads the manifest
//! and no more: the code is compiled, or taken from the [`Cache`], when it is first needed. Each
//! run gets a [`Session`], whose instance is made at its first hit and held to the [`Limits`].
//!
//! ```no_run
//! # use sigsift_host::{Cache, Plugin, Subscription};
//! # fn scan(run: &sigsift_model::Run, hit: &sigsift_model::Hit) -> Result<(), sigsift_host::LoadError> {
//! let plugin = Plugin::from_file("team.wasm".as_ref(), &Cache::user())?;
//! plugin.compile()?;
//!
//! let subscriptions = [Subscription { id: "oom-killed".into(), captures: vec!["pod".into()] }];
//! if let Some(mut session) = plugin.session(run, subscriptions.into()) {
//!     let opinion = session.on_hit(0, hit);
//!     let conclusions = session.finish();
//! }
//! # Ok(())
//! # }
//! ```

mod cache;
mod code;
mod component;
mod engine;
mod error;
mod guest;
mod instance;
mod limits;
mod manifest;
mod plugin;
mod seen;
mod session;
#[cfg(feature = "testing")]
pub mod testing;
mod wire;

pub use cache::Cache;
pub use component::{INTERFACE_VERSION, pack};
pub use error::{Fault, Invalid, LoadError};
pub use limits::Limits;
pub use manifest::{Context, Manifest};
pub use plugin::Plugin;
pub use session::{Session, Subscription, Usage};
