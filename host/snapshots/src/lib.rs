//! Saving, comparing and applying trees of files. This crate is a part of `runyard-sandbox`.
//!
//! A [`capture`] turns [`Folders`] into [`tree`]s in the [`Store`], and a [`record`] names them.
//! Every change to the folders is an [`apply`] of the difference between two trees.
//!
//! | Entry of `snapshots/` in the state folder | Holds |
//! |---|---|
//! | `records/ID.json` | a snapshot, with the format's version |
//! | `objects/HASH` | a file's bytes or a folder's listing, under their hash |
//! | `index` | the hashes of files that have not changed. It may be deleted |
//! | `restoring.json` | the [`journal`] of a restore that is under way |

pub mod apply;
pub mod archive;
pub mod capture;
pub mod compare;
pub mod discard;
mod folders;
pub mod git;
mod index;
pub mod journal;
pub mod merge;
mod objects;
pub mod patch;
pub mod record;
mod sparse;
pub mod sweep;
pub mod tree;
mod unlock;

pub use folders::Folders;
pub use objects::Store;
