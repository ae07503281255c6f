//! The jail's errors as the contract's.

use rustix::io::Errno;

use crate::{Code, Error};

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
