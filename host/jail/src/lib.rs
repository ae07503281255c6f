//! Starts, confines and reaps the processes of one sandbox.
//!
//! A [`Jail`] is started from a [`Spec`] and holds one supervisor, a small program that is built
//! into this crate from `supervisor/`. [`Jail::spawn`] starts a [`Command`] in it and returns a
//! [`Run`]. Dropping the jail, or the death of the host, ends every process in it.
//!
//! This crate serves `runyard-sandbox`, and its API may change in any release.

mod channel;
mod defer;
mod error;
mod executable;
mod forked;
mod jail;
mod run;
mod seccomp;
mod spec;
#[path = "../supervisor/wire.rs"]
mod wire;

pub use defer::defer;
pub use error::Error;
pub use forked::{Bounds, Stopped, compute_in_fork};
pub use jail::{Jail, Lapse};
pub use run::{Run, Streams};
pub use spec::{Mount, Spec, Tier};
pub use wire::{Command, Exit, Features, Guard, Limit, MAX_MESSAGE, Within};
