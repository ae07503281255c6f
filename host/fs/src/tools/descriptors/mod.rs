//! The view as a program sees a file system: open files, and one system call's work at a time.
//!
//! This is what stands behind a plugin's `wasi:filesystem`. Every path goes through the resolver and
//! the checks of the file tools.

mod failure;
mod file;
mod operation;
mod paths;
mod preopens;
mod table;

pub use failure::Failure;
pub use operation::{
    Answer, Entry, Identity, NewTime, OpenOptions, Operation, Status, Subject, Time,
};
pub use table::Descriptors;
