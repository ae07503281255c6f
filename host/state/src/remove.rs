//! Deleting a tree that a sandbox wrote.

use std::{
    ffi::{CString, OsStr},
    os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
    path::Path,
};

use rustix::{
    fs::{self, AtFlags, Dir, Mode, OFlags},
    io::{Errno, Result},
};

/// Deletes whatever is at `path`, if anything. No link in the tree is followed, and neither its
/// depth nor a folder's mode is in the way.
#[expect(clippy::disallowed_methods, reason = "only `OwnPath` calls this")]
pub(super) fn remove_tree(path: &Path) -> Result<()> {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(Errno::INVAL);
    };
    match fs::open(parent, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
        Err(Errno::NOENT) => Ok(()),
        parent => remove_tree_at(parent?.as_fd(), name),
    }
}

/// Deletes the entry `name` of an open folder, if there is one. No link in it is followed, and
/// neither its depth nor a folder's mode is in the way.
pub fn remove_tree_at(parent: BorrowedFd<'_>, name: &OsStr) -> Result<()> {
    let name = CString::new(name.as_encoded_bytes()).map_err(|_| Errno::INVAL)?;
    if remove_shallow(parent, &name)? {
        return Ok(());
    }
    let top = enter(parent, &name)?;
    // Each full folder is moved up into the top one, so that two descriptors serve any depth.
    let mut moved = 0u64;
    while let names @ [_, ..] = entries(&top)?.as_slice() {
        for name in names {
            if remove_shallow(top.as_fd(), name)? {
                continue;
            }
            let folder = enter(top.as_fd(), name)?;
            for child in entries(&folder)? {
                while !remove_shallow(folder.as_fd(), &child)? {
                    enter(folder.as_fd(), &child)?;
                    moved += 1;
                    match fs::renameat(&folder, &child, &top, format!(".{moved}")) {
                        Ok(()) | Err(Errno::EXIST | Errno::NOTEMPTY | Errno::NOTDIR) => {}
                        Err(error) => return Err(error),
                    }
                }
            }
        }
    }
    fs::unlinkat(parent, &name, AtFlags::REMOVEDIR)
}

/// Removes a file, link or empty folder, and says whether the name is gone.
fn remove_shallow(parent: BorrowedFd<'_>, name: &CString) -> Result<bool> {
    let removed = match fs::unlinkat(parent, name, AtFlags::empty()) {
        Err(Errno::ISDIR) => fs::unlinkat(parent, name, AtFlags::REMOVEDIR),
        other => other,
    };
    match removed {
        Ok(()) | Err(Errno::NOENT) => Ok(true),
        Err(Errno::NOTEMPTY | Errno::EXIST) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Opens a folder and lets its owner change it.
fn enter(parent: BorrowedFd<'_>, name: &CString) -> Result<OwnedFd> {
    let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
    let handle = fs::openat(parent, name, flags | OFlags::PATH | OFlags::NOFOLLOW, Mode::empty())?;
    if !Mode::from_raw_mode(fs::fstat(&handle)?.st_mode).contains(Mode::RWXU) {
        fs::chmod(format!("/proc/self/fd/{}", handle.as_raw_fd()), Mode::RWXU)?;
    }
    fs::openat(&handle, c".", flags, Mode::empty())
}

fn entries(folder: &OwnedFd) -> Result<Vec<CString>> {
    Dir::read_from(folder)?
        .map(|entry| Ok(entry?.file_name().to_owned()))
        .filter(|name| !matches!(name, Ok(name) if name == c"." || name == c".."))
        .collect()
}
