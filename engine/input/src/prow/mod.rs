//! What Prow and ci-operator store, and where.

pub(crate) mod document;
pub(crate) mod layout;
pub(crate) mod metadata;
pub(crate) mod packed;
pub(crate) mod steps;
pub(crate) mod urls;
