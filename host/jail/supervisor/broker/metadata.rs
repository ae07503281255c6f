//! Changing a file's mode or owner, which Landlock would allow anywhere.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::{PermissionsExt, chown},
    path::PathBuf,
};

use super::caller::{Caller, lies_in};
use crate::{sys::*, wire::Request};

/// Carries out a call of the `chmod` or `chown` family, if its file is in a `writable` folder.
pub fn change(caller: &Caller<'_>, request: Request, writable: &[PathBuf]) -> io::Result<()> {
    use Request::*;

    let arguments = caller.integers();
    let (folder, path, flags, values) = match request {
        Chmod | Chown => (AT_FDCWD, caller.path(0)?, 0, &arguments[1..]),
        Lchown => (AT_FDCWD, caller.path(0)?, AT_SYMLINK_NOFOLLOW, &arguments[1..]),
        Fchmod | Fchown => (arguments[0], PathBuf::new(), AT_EMPTY_PATH, &arguments[1..]),
        Fchmodat2 => (arguments[0], caller.path(1)?, arguments[3], &arguments[2..]),
        Fchownat => (arguments[0], caller.path(1)?, arguments[4], &arguments[2..]),
        _ => (arguments[0], caller.path(1)?, 0, &arguments[2..]),
    };
    if path.as_os_str().is_empty() && flags & AT_EMPTY_PATH == 0 {
        return Err(errno(ENOENT));
    }
    let file = caller.find(folder, &path, flags & AT_SYMLINK_NOFOLLOW == 0)?;
    let in_shared_memory = lies_in(&file, &["/dev/shm"])? && !file.metadata()?.is_dir();
    if !lies_in(&file, writable)? && !in_shared_memory {
        return Err(errno(EPERM));
    }
    if matches!(request, Chown | Lchown | Fchown | Fchownat) {
        let id = |value: i32| (value != -1).then_some(value as u32);
        chown(path_of(&file), id(values[0]), id(values[1]))
    } else if file.metadata()?.is_symlink() {
        Err(errno(EOPNOTSUPP))
    } else {
        fs::set_permissions(path_of(&file), Permissions::from_mode(values[0] as u32))
    }
}
