//! The jail's errors as the contract's.

use runyard_contract::{Code, Error};
use rustix::io::Errno;

pub(crate) fn convert(error: runyard_jail::Error) -> Error {
    let code = match error {
        // This says nothing about the tier, so it must not lead to a weaker one.
        runyard_jail::Error::Setup { cause, .. } | runyard_jail::Error::Io(cause)
            if Errno::from_io_error(&cause) == Some(Errno::MFILE) =>
        {
            return Error::io("the sandbox's supervisor", cause);
        }
        runyard_jail::Error::Setup { .. } => Code::Unavailable,
        runyard_jail::Error::Closed => Code::Closed,
        runyard_jail::Error::Io(_) => Code::Io,
    };
    Error::new(code, error.to_string())
}
