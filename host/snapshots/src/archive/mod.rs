//! Snapshots as plain tar files.

mod export;
mod format;
mod import;

pub use export::write;
pub use import::read;
