//! The one error type, shared by every interface and front end.

use std::{fmt, io};

use rustix::io::Errno;
use serde::{Deserialize, Serialize};

/// The result of a sandbox operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed: a code for programs, and a message that says what to do next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: Code,
    message: String,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident = $text:literal,)*) => {
        /// The kind of an [`Error`].
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $text)] $name,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$name,)*];

            /// The code as the WIT and JSON spell it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Code::$name => $text,)*
                }
            }
        }
    };
}

codes! {
    /// The path, process or snapshot does not exist.
    NotFound = "not-found",
    /// The file's mode or a read-only mount forbids it.
    PermissionDenied = "permission-denied",
    /// The interface is not granted.
    Denied = "denied",
    /// Something is already at the path.
    AlreadyExists = "already-exists",
    /// The path is a folder.
    IsDirectory = "is-directory",
    /// The path, or a part of it, is not a folder.
    NotDirectory = "not-directory",
    /// The path is a FIFO, a socket or a device.
    NotAFile = "not-a-file",
    /// The file is binary.
    NotText = "not-text",
    /// An argument or option is malformed.
    InvalidInput = "invalid-input",
    /// The input or the result is past a limit.
    TooLarge = "too-large",
    /// The text to replace is not in the file.
    NoMatch = "no-match",
    /// The text to replace is in the file more than once.
    Ambiguous = "ambiguous",
    /// Symbolic links lead in a circle.
    LinkLoop = "link-loop",
    /// The folder has entries.
    NotEmpty = "not-empty",
    /// The disk, or the sandbox's share of it, is full.
    NoSpace = "no-space",
    /// The installer failed.
    InstallFailed = "install-failed",
    /// The operation passed its time limit.
    TimedOut = "timed-out",
    /// Another program is using the sandbox.
    Busy = "busy",
    /// The sandbox or stream is closed.
    Closed = "closed",
    /// This machine lacks something that the operation needs.
    Unavailable = "unavailable",
    /// The model's server failed.
    ModelFailed = "model-failed",
    /// The model's budget is spent.
    BudgetExceeded = "budget-exceeded",
    /// Any other failure of the system.
    Io = "io",
}

impl Error {
    /// An error with this code and message.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.code
    }

    /// The cause and the way out.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    pub(crate) fn closed() -> Self {
        Self::new(Code::Closed, "the sandbox is closed. Open it again")
    }

    /// A system error, with the path or step that it concerns.
    pub(crate) fn io(subject: impl fmt::Display, error: impl Into<io::Error>) -> Self {
        let error = error.into();
        let (code, cause) = match Errno::from_io_error(&error) {
            Some(Errno::NOENT) => (Code::NotFound, "no such file or folder"),
            Some(Errno::ACCESS | Errno::PERM) => (Code::PermissionDenied, "permission denied"),
            Some(Errno::ROFS) => (Code::PermissionDenied, "read-only"),
            Some(Errno::EXIST) => (Code::AlreadyExists, "already exists"),
            Some(Errno::ISDIR) => (Code::IsDirectory, "is a folder"),
            Some(Errno::NOTDIR) => (Code::NotDirectory, "not a folder"),
            Some(Errno::NXIO) => (Code::NotAFile, "not a regular file"),
            Some(Errno::LOOP) => (Code::LinkLoop, "too many levels of symbolic links"),
            Some(Errno::NOTEMPTY) => (Code::NotEmpty, "the folder is not empty"),
            Some(Errno::NAMETOOLONG) => (Code::InvalidInput, "the name is too long"),
            Some(Errno::NOSPC | Errno::DQUOT) => {
                (Code::NoSpace, "the disk is full. Free some space and try again")
            }
            Some(Errno::MFILE) => (
                Code::Io,
                "this program has too many files open. Close some sandboxes, or raise `ulimit -n`",
            ),
            _ => return Self::new(Code::Io, format!("{subject}: {error}")),
        };
        Self::new(code, format!("{subject}: {cause}"))
    }
}

impl From<runyard_jail::Error> for Error {
    fn from(error: runyard_jail::Error) -> Self {
        let code = match error {
            // This says nothing about the tier, so it must not lead to a weaker one.
            runyard_jail::Error::Setup { cause, .. } | runyard_jail::Error::Io(cause)
                if Errno::from_io_error(&cause) == Some(Errno::MFILE) =>
            {
                return Self::io("the sandbox's supervisor", cause);
            }
            runyard_jail::Error::Setup { .. } => Code::Unavailable,
            runyard_jail::Error::Closed => Code::Closed,
            runyard_jail::Error::Io(_) => Code::Io,
        };
        Self::new(code, error.to_string())
    }
}

/// Names the path or step that a system error concerns.
pub(crate) trait About<T> {
    fn about(self, subject: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<io::Error>> About<T> for Result<T, E> {
    fn about(self, subject: impl fmt::Display) -> Result<T> {
        self.map_err(|error| Error::io(subject, error))
    }
}
