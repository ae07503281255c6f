//! The file tools. Each takes a `View`, or a `Writer` if it changes files.

mod bookmarks;
mod chunks;
pub mod descriptors;
pub(crate) mod draft;
mod edit;
pub(crate) mod encoding;
mod entries;
mod grep;
mod interface;
mod limits;
mod lines;
mod lock;
mod nearest;
mod page;
mod read;
mod relocate;
mod remove;
mod search;
mod write;
mod writer;

pub use interface::Files;
