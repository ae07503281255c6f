//! Why an agent or a call of a plugin could not be run to its end.

use std::{io, path::PathBuf};

use crate::Value;

/// The result of loading or running a component.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an agent or a call of a plugin could not be run to its end. An agent that returns `err` has run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no such component, function or tool.
    #[error("{0}")]
    NotFound(String),
    /// The file is not a component that can be used so.
    #[error("{0}")]
    InvalidAgent(String),
    /// The component crashed.
    #[error("{0}")]
    Trapped(String),
    /// The component passed one of its limits.
    #[error("{0}")]
    LimitExceeded(String),
    /// The file is not a trace that this release can read.
    #[error("{0}")]
    InvalidTrace(String),
    /// In a replay, the component did something other than what the trace has.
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
    /// An argument is missing, unknown or of the wrong type. The plugin did not run.
    #[error("{0}")]
    InvalidArgument(String),
    /// A function returned the `err` side of its `result`.
    #[error("{function} failed{}", reason(value, notices))]
    #[non_exhaustive]
    Failed {
        /// The function's name.
        function: String,
        /// What that side holds.
        value: Value,
        /// What the plugin was refused, with the options that would allow it.
        notices: Vec<String>,
    },
    /// A function of the host failed, or returned a value of the wrong type.
    #[error("the host's {function} failed: {cause}")]
    Host {
        /// The function's name.
        function: String,
        /// The host's own error.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The sandbox refused.
    #[error(transparent)]
    Sandbox(#[from] runyard_sandbox::Error),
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
            Self::InvalidArgument(_) => "invalid-argument",
            Self::Failed { .. } => "plugin-failed",
            Self::Host { .. } => "host-failed",
            Self::Sandbox(error) => error.code().as_str(),
        }
    }

    /// For a host that calls the very plugin that is waiting for it, which would never end.
    #[doc(hidden)]
    pub fn reentered(plugin: &str) -> Self {
        let message = format!("{plugin} is waiting for this import, so the import cannot call it");
        runyard_sandbox::Error::new(runyard_sandbox::Code::Busy, message).into()
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Self {
        Self::Unavailable(format!("{cause:#}"))
    }
}

#[doc(hidden)]
impl From<runyard_trace::Error> for Error {
    fn from(error: runyard_trace::Error) -> Self {
        match error {
            runyard_trace::Error::InvalidTrace(message) => Self::InvalidTrace(message),
            runyard_trace::Error::Diverged(message) => Self::Diverged(message),
            runyard_trace::Error::LimitExceeded(message) => Self::LimitExceeded(message),
            runyard_trace::Error::Io(path, cause) => Self::Io { path, cause },
            runyard_trace::Error::Refused(refusal) => Self::Sandbox(refusal),
        }
    }
}

fn reason(value: &Value, notices: &[String]) -> String {
    let said = (*value != Value::Null).then(|| format!(": {:.4000}", value.to_text()));
    notices.iter().fold(said.unwrap_or_default(), |text, notice| text + "\n" + notice)
}

/// Does work on a blocking thread.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::unavailable)?
}
