//! Why an operation failed, as a program and as a person need it.

use std::{fmt, io};

use runyard_contract::{Code, Error};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

pub(super) type Outcome<T> = Result<T, Failure>;

/// A failed operation.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    /// The number that Linux has for it, which is all that a guest learns.
    pub errno: i32,
    /// What the file tools would say, for listeners and traces.
    #[serde(flatten)]
    pub error: Error,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let errno = match error.code() {
            Code::NotFound => Errno::NOENT,
            Code::PermissionDenied | Code::Denied => Errno::ACCESS,
            Code::AlreadyExists => Errno::EXIST,
            Code::IsDirectory => Errno::ISDIR,
            Code::NotDirectory => Errno::NOTDIR,
            Code::NotAFile => Errno::NXIO,
            Code::LinkLoop => Errno::LOOP,
            Code::NotEmpty => Errno::NOTEMPTY,
            Code::InvalidInput => Errno::INVAL,
            Code::NoSpace => Errno::NOSPC,
            Code::TooLarge => Errno::DQUOT,
            _ => Errno::IO,
        };
        Self { errno: errno.raw_os_error(), error }
    }
}

/// Names the path that a system error concerns, and keeps its number.
pub(super) trait At<T> {
    fn at(self, path: impl fmt::Display) -> Outcome<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl fmt::Display) -> Outcome<T> {
        self.map_err(|error| {
            let error = error.into();
            let errno = Errno::from_io_error(&error).unwrap_or(Errno::IO).raw_os_error();
            Failure { errno, error: Error::io(path, error) }
        })
    }
}
