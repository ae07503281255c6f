//! Saving, comparing and applying trees of files. Nothing here knows what a sandbox is.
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

pub(crate) mod apply;
pub(crate) mod archive;
pub(crate) mod capture;
pub(crate) mod compare;
pub(crate) mod discard;
mod folders;
pub(crate) mod git;
mod index;
pub(crate) mod journal;
pub(crate) mod merge;
mod objects;
pub(crate) mod patch;
pub(crate) mod record;
mod sparse;
pub(crate) mod sweep;
pub(crate) mod tree;
mod unlock;

pub(crate) use folders::Folders;
pub(crate) use objects::Store;
