//! Starts, confines and reaps the processes of one sandbox.
//!
//! A [`Jail`] is started from a [`Spec`] and holds one supervisor, a small program that is built
//! into this crate. [`Jail::spawn`] starts a [`Command`] in it and returns a [`Run`]. Dropping the
//! jail, or the death of the host, ends every process in it.

mod error;
mod jail;
mod spec;

pub use error::Error;
pub use jail::Jail;
pub use spec::{Mount, Spec, Tier};
