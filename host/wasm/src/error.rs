//! Why an agent could not be run to its end.

use std::{io, path::PathBuf};

/// The result of loading or running an agent.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an agent could not be run to its end. An agent that returns `err` has run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no such agent.
    #[error("{0}")]
    NotFound(String),
    /// The file is not a component of the `agent` world.
    #[error("{0}")]
    InvalidAgent(String),
    /// The agent crashed.
    #[error("{0}")]
    Trapped(String),
    /// The agent passed one of its limits.
    #[error("{0}")]
    LimitExceeded(String),
    /// The file is not a trace that this release can read.
    #[error("{0}")]
    InvalidTrace(String),
    /// In a replay, the agent did something other than what the trace has.
    #[error("{0}")]
    Diverged(String),
    /// A file of the host could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// wasmtime cannot work on this machine.
    #[error("wasmtime cannot start: {0}")]
    Unavailable(String),
}

impl Error {
    /// The kind of failure, spelled like the sandbox's own codes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NotFound(_) => "not-found",
            Self::InvalidAgent(_) => "invalid-agent",
            Self::Trapped(_) => "trapped",
            Self::LimitExceeded(_) => "limit-exceeded",
            Self::InvalidTrace(_) => "invalid-trace",
            Self::Diverged(_) => "diverged",
            Self::Io { .. } => "io",
            Self::Unavailable(_) => "unavailable",
        }
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Self {
        Self::Unavailable(format!("{cause:#}"))
    }
}
