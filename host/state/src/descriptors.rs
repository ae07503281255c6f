//! Keeping descriptors free for the rest of the program, whatever one sandbox starts or connects.

use std::os::fd::AsRawFd;

use runyard_contract::{Code, Error, Result};
use rustix::{
    event::{EventfdFlags, eventfd},
    io::Errno,
    process::{Resource, getrlimit},
};

/// The most that are kept free. Under a low limit it is a quarter of all.
const MAX_RESERVE: u64 = 256;
/// The most that starting a run or a connection opens.
const MOST_AT_ONCE: usize = 10;

/// Refuses to hold more for a sandbox once only the reserve is left.
///
/// The kernel gives out the lowest free number, so a few new descriptors tell that without a count.
pub fn check_spare() -> Result<()> {
    let Some(limit) = getrlimit(Resource::Nofile).current else { return Ok(()) };
    let first_reserved = limit - (limit / 4).min(MAX_RESERVE);
    let lowest = [(); MOST_AT_ONCE].map(|()| eventfd(0, EventfdFlags::CLOEXEC));
    match lowest.last() {
        Some(Ok(last)) if (last.as_raw_fd() as u64) < first_reserved => Ok(()),
        _ => Err(Error::new(
            Code::TooLarge,
            format!(
                "this program is near its limit of {limit} open files. End some background \
                 processes or connections, or raise `ulimit -n`"
            ),
        )),
    }
}

/// Whether an error only says that no descriptor was free. A search must not take that for an answer.
pub fn is_shortage(error: &Error) -> bool {
    error.message().ends_with(Error::io("", Errno::MFILE).message())
}
