//! The contract between a Runyard sandbox and its callers, as data. This crate does no I/O.
//!
//! Each operation is a [`call::Call`], which is answered by a [`call::Reply`] or an [`Error`].
//! `cargo xtask generate` writes these types from the WIT. Embedders get them from
//! `runyard-sandbox`, which re-exports them.

#[macro_use]
mod macros;

pub mod call;
mod choices;
mod codes;
mod error;
pub mod hint;
mod json_budget;
mod model;
pub mod name;
mod tools;
mod user;

pub use choices::{Installer, Isolation, Network};
pub use codes::Code;
pub use error::{Context, Error, Result};
pub use hint::Hint;
pub use json_budget::{JsonBudget, request_id};
pub use model::{
    ChatModel, ModelProgress, OnModelProgress, PendingCompletion, PendingReply, Usage,
};
pub use tools::{PendingToolResult, ToolProvider};
pub use user::{PendingAnswer, User};
