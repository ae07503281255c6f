//! The one error type, shared by every interface and front end.

use std::{fmt, io};

use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::Code;

/// The result of a sandbox operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed: a code for programs, and a message that says what to do next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: Code,
    message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hint: Option<Box<str>>,
}

impl Error {
    /// An error with this code and message.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    /// The same error with a [hint](Self::hint), which becomes the last sentence of its message.
    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        let hint = hint.into();
        Self { message: format!("{}. {hint}", self.message), hint: Some(hint.into()), ..self }
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.code
    }

    /// The cause and the way out.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What a front end that words the failure itself should still pass on, such as the text
    /// nearest to what an edit did not find. The WIT's `error` is final, so a guest gets it only
    /// as part of the message.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    #[doc(hidden)]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    #[doc(hidden)]
    pub fn closed() -> Self {
        Self::new(Code::Closed, "the sandbox is closed. Open it again")
    }

    /// The same error as the reason why one cannot `verb` the `subject`.
    #[doc(hidden)]
    #[must_use]
    pub fn cannot(self, verb: &str, subject: impl fmt::Display) -> Self {
        let cause = self.message.strip_prefix(&format!("{subject}: ")).unwrap_or(&self.message);
        Self { message: format!("cannot {verb} {subject}: {cause}"), ..self }
    }

    /// A system error, with the path or step that it concerns.
    #[doc(hidden)]
    pub fn io(subject: impl fmt::Display, error: impl Into<io::Error>) -> Self {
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

/// Names the path or step that a system error concerns.
pub trait Context<T> {
    /// The same result, with `subject` at the start of an error's message.
    fn context(self, subject: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn context(self, subject: impl fmt::Display) -> Result<T> {
        self.map_err(|error| Error::io(subject, error))
    }
}
