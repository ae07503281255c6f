//! Reading a file's extended attributes, which Landlock would allow anywhere.

use std::{io, path::PathBuf};

use super::caller::{Answer, Caller, lies_in};
use crate::{sys::*, wire::Request};

/// The kernel's bound on a value, and on a list of names.
const MAX_LENGTH: usize = 64 << 10;

/// Carries out a call of the `getxattr` or `listxattr` family, if its file is in a `readable` folder.
pub fn read(caller: &Caller<'_>, request: Request, readable: &[PathBuf]) -> io::Result<Answer> {
    use Request::*;

    let (integers, words) = (caller.integers(), caller.call.arguments);
    // `next` is the first argument after those that name the file.
    let (folder, path, flags, next) = match request {
        Getxattr | Listxattr => (AT_FDCWD, caller.path(0)?, 0, 1),
        Lgetxattr | Llistxattr => (AT_FDCWD, caller.path(0)?, AT_SYMLINK_NOFOLLOW, 1),
        // Landlock lets any file be opened for neither reading nor writing.
        Fgetxattr | Flistxattr => (integers[0], PathBuf::new(), AT_EMPTY_PATH, 1),
        _ if words[1] == 0 => (integers[0], PathBuf::new(), integers[2], 3),
        _ => (integers[0], caller.path(1)?, integers[2], 3),
    };
    let (name, (address, size)) = match request {
        Getxattr | Lgetxattr | Fgetxattr => (Some(caller.path(next)?), (words[2], words[3])),
        Getxattrat => (Some(caller.path(next)?), buffer_of(&caller.bytes(4, 12)?)?),
        _ => (None, (words[next], words[next + 1])),
    };
    if path.as_os_str().is_empty() && flags & AT_EMPTY_PATH == 0 {
        return Err(errno(ENOENT));
    }
    let file = caller.find(folder, &path, flags & AT_SYMLINK_NOFOLLOW == 0)?;
    if !lies_in(&file, readable)? {
        // As from a file system without attributes. `ls -la` asks about `..`, and would print any
        // other error.
        return Err(errno(EOPNOTSUPP));
    }
    let mut buffer = vec![0; (size as usize).min(MAX_LENGTH)];
    let length = read_attribute(&file, name.as_ref().map(|name| name.as_os_str()), &mut buffer)?;
    // With no room given, the caller asks only for the length.
    if size > 0 && length > 0 {
        caller.write(address, buffer.get(..length).ok_or_else(|| errno(ERANGE))?)?;
    }
    Ok(Answer::Length(length))
}

/// The address and the size in a `struct xattr_args`.
fn buffer_of(arguments: &[u8]) -> io::Result<(u64, u64)> {
    let (address, rest) = arguments.split_first_chunk().ok_or_else(|| errno(EFAULT))?;
    let size = rest.first_chunk().ok_or_else(|| errno(EFAULT))?;
    Ok((u64::from_ne_bytes(*address), u32::from_ne_bytes(*size).into()))
}
