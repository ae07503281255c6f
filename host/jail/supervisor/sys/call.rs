//! Making a system call, and converting what goes in and comes out.

use std::{
    ffi::{CString, OsStr, c_long},
    io,
    os::{
        fd::{FromRawFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
};

use super::constants::EINVAL;

/// Makes a system call, passing each argument as one register.
macro_rules! syscall {
    ($number:expr $(, $argument:expr)*) => {
        $crate::sys::call::raw($number, &[$($argument as usize),*])
    };
}
pub(super) use syscall;

/// # Safety
/// The arguments must be what the call expects: pointers valid for as much as it reads and writes.
pub(super) unsafe fn raw(number: c_long, arguments: &[usize]) -> io::Result<c_long> {
    unsafe extern "C" {
        fn syscall(number: c_long, ...) -> c_long;
    }
    let mut all = [0; 6];
    all[..arguments.len()].copy_from_slice(arguments);
    // SAFETY: the caller vouches for the arguments.
    match unsafe { syscall(number, all[0], all[1], all[2], all[3], all[4], all[5]) } {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result),
    }
}

/// Takes the descriptor that a system call has just returned.
pub(super) fn own(fd: c_long) -> OwnedFd {
    // SAFETY: this module passes only new descriptors, which nothing else owns.
    unsafe { OwnedFd::from_raw_fd(fd as i32) }
}

pub(super) fn c_string(text: impl AsRef<OsStr>) -> io::Result<CString> {
    CString::new(text.as_ref().as_bytes()).map_err(|_| errno(EINVAL))
}

pub fn errno(code: i32) -> io::Error {
    io::Error::from_raw_os_error(code)
}
