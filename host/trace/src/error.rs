//! Why a trace cannot be used.

use std::{
    io,
    path::{Path, PathBuf},
};

/// The result of using a trace.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What stops a guest that is being recorded or replayed.
#[derive(Debug)]
pub enum Error {
    /// The file is not a trace that can be used so.
    InvalidTrace(String),
    /// The guest did something other than what the trace has.
    Diverged(String),
    /// The trace has grown too large.
    LimitExceeded(String),
    /// The file cannot be read or written.
    Io(PathBuf, io::Error),
    /// The host does not trust the file.
    Refused(runyard_sandbox::Error),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io(path.into(), cause)
    }

    pub(crate) fn invalid(path: &Path, fault: impl std::fmt::Display) -> Self {
        Self::InvalidTrace(format!("{}: {fault}", path.display()))
    }
}
