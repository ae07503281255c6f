//! The `snapshots` interface, and the host's own uses of snapshots.
//!
//! `runyard-snapshots` saves, compares and applies trees. These modules are whole acts on a sandbox:
//! they choose what is covered, hold the locks, end runs and put the steps in a safe order.

mod calls;
mod fork;
mod merge;
mod orphans;
mod present;
mod recover;
mod restore;
mod review;
mod scope;
mod transfer;
mod unfinished;
mod upkeep;
mod venv;

pub(crate) use calls::SnapshotCalls;
pub(crate) use fork::ForkContent;
pub use merge::Applied;
pub use orphans::OrphanedSnapshot;
pub(crate) use recover::recover;
pub use restore::{RestoreOptions, Restored};
pub use review::{Proposal, Review, UnsavedWork};
pub(crate) use unfinished::{has_reviews, keep_if_under_review};
pub(crate) use upkeep::{collect_garbage, exist};
