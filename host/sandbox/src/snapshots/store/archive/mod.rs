//! Snapshots as plain tar files.

mod export;
mod format;
mod import;

pub(crate) use export::write;
pub(crate) use import::read;
