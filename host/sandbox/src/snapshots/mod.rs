//! The `snapshots` interface, and the host's own uses of snapshots.
//!
//! [`store`] saves, compares and applies trees. The other modules are whole acts on a sandbox: they
//! choose what is covered, hold the locks, end runs and put the steps in a safe order.

mod calls;
mod fork;
mod merge;
mod orphans;
mod present;
mod recover;
mod restore;
mod review;
mod scope;
mod store;
mod transfer;
mod unfinished;
mod upkeep;
mod venv;

pub(crate) use calls::{delete, diff, list, restore, take};
pub(crate) use fork::Seed;
pub(crate) use recover::recover;
pub(crate) use unfinished::keep_if_under_review;
pub(crate) use upkeep::{collect_garbage, exist};

/// What the crate exports of this module.
pub(crate) mod public {
    pub use super::{
        merge::Applied,
        orphans::OrphanedSnapshot,
        restore::{RestoreOptions, Restored},
        review::{Proposal, Review, UnsavedWork},
    };
}
