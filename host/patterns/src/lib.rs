//! Globs and regular expressions that an agent wrote. This crate is a part of `runyard-sandbox`.
//!
//! A [`Glob`] or a [`Pattern`] that would cost too much is refused, and a slow match ends at its
//! [`Deadline`]. Nothing here touches a file.

mod deadline;
mod glob;
mod pattern;

pub use deadline::{CancelOnDrop, Cancellation, Deadline};
pub use glob::{Glob, Progress};
pub use pattern::{Pattern, Syntax, bad_regex};
