//! Runyard's own folders, and what the host may trust. This crate is a part of `runyard-sandbox`.
//!
//! [`HomeFolders`] are the state and cache folders, and an [`OwnPath`] is a path in either. Any other
//! path of the host goes through [`Trust`], and comes back [`Held`] by a descriptor. A [`State`] is
//! one opening of one sandbox's folder:
//!
//! | Entry | Holds |
//! |---|---|
//! | `manifest.json` | the format's version and the workspace's path |
//! | `venv/` | the venv, which runs can write |
//! | `fs/` | scratch space, which runs can write |
//! | `workspace/` | the workspace of a temporary sandbox |
//! | `*.lock` | locks between programs |
//!
//! Whatever else another crate keeps here is out of the sandbox's reach.

mod boxes;
pub mod descriptors;
mod held;
mod home;
mod identity;
mod lock;
mod manifest;
mod named;
mod own;
mod random;
mod remove;
mod state;
mod threads;
mod trust;

pub use boxes::{Claim, Owner, presence_lock, sandbox_id};
pub use held::Held;
pub use home::HomeFolders;
pub use lock::Lock;
pub use named::Paths;
pub use own::OwnPath;
pub use random::random_id;
pub use remove::remove_tree_at;
pub use state::State;
pub use threads::{blocking, lock};
pub use trust::Trust;
