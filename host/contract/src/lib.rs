//! The contract between a Runyard sandbox and its callers, as data. This crate does no I/O.
//!
//! Each operation is a [`call::Call`], which is answered by a [`call::Reply`] or an [`Error`].
//! `cargo xtask generate` writes these types from the WIT. Embedders get them from
//! `runyard-sandbox`, which re-exports them.

#[macro_use]
mod macros;

pub mod call;
mod codes;
mod error;
#[cfg(feature = "jail")]
mod jail;
mod perform;

pub use codes::Code;
#[doc(hidden)]
pub use error::About;
pub use error::{Error, Result};
#[doc(hidden)]
pub use perform::Performer;
