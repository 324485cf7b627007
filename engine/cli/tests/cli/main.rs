//! Runs the real binary, as a user would.

mod bad_input;
mod bench;
mod check;
mod config;
mod demo;
mod formats;
mod gcs;
mod import;
mod job;
mod language;
mod limits;
mod manual;
mod plugin_tools;
mod plugins;
mod prow;
mod results;
mod scan;
mod schema;
mod support;
mod team;
mod verdicts;
