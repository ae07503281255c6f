//! Files and mounts.

use std::{
    ffi::OsStr,
    fs::File,
    io,
    os::fd::{AsFd, AsRawFd},
    path::{Path, PathBuf},
};

use super::{
    call::{c_string, own, syscall},
    constants::*,
};

pub fn open(path: impl AsRef<Path>, flags: i32) -> io::Result<File> {
    open_from(AT_FDCWD, path.as_ref(), flags)
}

pub fn open_at(folder: impl AsFd, path: impl AsRef<Path>, flags: i32) -> io::Result<File> {
    open_from(folder.as_fd().as_raw_fd(), path.as_ref(), flags)
}

fn open_from(folder: i32, path: &Path, flags: i32) -> io::Result<File> {
    let path = c_string(path)?;
    // SAFETY: `path` is a C string.
    unsafe { syscall!(SYS_openat, folder, path.as_ptr(), flags | O_CLOEXEC) }
        .map(|fd| own(fd).into())
}

/// A path that means exactly this open file, for calls that take no descriptor.
pub fn path_of(file: &impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_fd().as_raw_fd()).into()
}

/// The entries of an open folder whose names are numbers.
pub fn numbered_entries(folder: &File) -> Vec<i32> {
    const NAME: usize = 19;
    let (mut buffer, mut numbers) = ([0u8; 4096], Vec::new());
    let fill = |buffer: &mut [u8]| {
        // SAFETY: the length is the buffer's own.
        unsafe { syscall!(SYS_getdents64, folder.as_raw_fd(), buffer.as_mut_ptr(), buffer.len()) }
    };
    while let Ok(filled @ 1..) = fill(&mut buffer) {
        let mut rest = &buffer[..filled as usize];
        while rest.len() > NAME {
            let (entry, after) = rest.split_at(u16::from_ne_bytes([rest[16], rest[17]]).into());
            let name = std::ffi::CStr::from_bytes_until_nul(&entry[NAME..]).ok();
            numbers.extend(name.and_then(|name| name.to_str().ok()?.parse::<i32>().ok()));
            rest = after;
        }
    }
    numbers
}

/// The bytes in use on the file system that holds `file`.
pub fn used_bytes(file: &File) -> io::Result<u64> {
    let [_, block_size, blocks, free, ..] = statfs(file)?;
    Ok(block_size * (blocks - free))
}

/// Whether `file` was reached through a read-only mount.
pub fn is_read_only(file: &File) -> io::Result<bool> {
    const FLAGS: usize = 10;
    Ok(statfs(file)?[FLAGS] & MS_RDONLY != 0)
}

fn statfs(file: &File) -> io::Result<[u64; 15]> {
    let mut statfs = [0; 15];
    // SAFETY: `struct statfs` is 15 words.
    unsafe { syscall!(SYS_fstatfs, file.as_raw_fd(), statfs.as_mut_ptr()) }?;
    Ok(statfs)
}

/// Has `SIGIO` sent once, when an entry of `folder` comes or goes while the result is open.
///
/// This is dnotify. Unlike inotify it has no quota, which by default is 128 instances for all of a
/// user's programs together.
pub fn watch_entries(folder: &File) -> io::Result<File> {
    const CREATE_DELETE_RENAME: i32 = 0x4 | 0x8 | 0x10;
    let watched = open_at(folder, ".", O_DIRECTORY)?;
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_fcntl, watched.as_raw_fd(), F_NOTIFY, CREATE_DELETE_RENAME) }?;
    Ok(watched)
}

pub fn change_folder(folder: &File) -> io::Result<()> {
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_fchdir, folder.as_raw_fd()) }.map(drop)
}

/// Reads an extended attribute, or without a name the list of their names, and returns its length.
pub fn read_attribute(file: &File, name: Option<&OsStr>, buffer: &mut [u8]) -> io::Result<usize> {
    let (path, name) = (c_string(path_of(file))?, name.map(c_string).transpose()?);
    let (start, size) = (buffer.as_mut_ptr(), buffer.len());
    let length = match &name {
        // SAFETY: `path` and `name` are C strings, and the size is the buffer's own.
        Some(name) => unsafe { syscall!(SYS_getxattr, path.as_ptr(), name.as_ptr(), start, size) },
        // SAFETY: as above.
        None => unsafe { syscall!(SYS_listxattr, path.as_ptr(), start, size) },
    };
    length.map(|length| length as usize)
}

pub fn is_blocking(file: impl AsFd) -> bool {
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_fcntl, file.as_fd().as_raw_fd(), F_GETFL) }
        .is_ok_and(|flags| flags as i32 & O_NONBLOCK == 0)
}

pub fn mount(
    source: impl AsRef<OsStr>,
    target: impl AsRef<Path>,
    kind: &str,
    flags: u64,
    data: &str,
) -> io::Result<()> {
    let (source, target) = (c_string(source)?, c_string(target.as_ref())?);
    let (kind, data) = (c_string(kind)?, c_string(data)?);
    // SAFETY: all four pointers are C strings.
    unsafe {
        syscall!(SYS_mount, source.as_ptr(), target.as_ptr(), kind.as_ptr(), flags, data.as_ptr())
    }
    .map(drop)
}

/// Adds `MS_RDONLY`, `MS_NOSUID` or `MS_NODEV` to a mount and to all below it.
pub fn restrict_mount(mount: &File, flags: u64) -> io::Result<()> {
    // `struct mount_attr`, whose flags have the same values.
    let attributes = [flags, 0, 0, 0];
    let (fd, size) = (mount.as_raw_fd(), size_of_val(&attributes));
    // SAFETY: the path is a C string, and the size is that of `attributes`.
    unsafe {
        syscall!(
            SYS_mount_setattr,
            fd,
            c"".as_ptr(),
            AT_EMPTY_PATH | AT_RECURSIVE,
            attributes.as_ptr(),
            size
        )
    }
    .map(drop)
}

/// Makes the working folder the root, and lets go of the old root.
pub fn pivot_here() -> io::Result<()> {
    let here = c".".as_ptr();
    // SAFETY: `here` is a C string.
    unsafe { syscall!(SYS_pivot_root, here, here) }?;
    unmount(".")
}

/// Takes a mount out of the tree. Those who have it open keep it.
pub fn unmount(path: impl AsRef<Path>) -> io::Result<()> {
    let path = c_string(path.as_ref())?;
    // SAFETY: `path` is a C string.
    unsafe { syscall!(SYS_umount2, path.as_ptr(), MNT_DETACH) }.map(drop)
}
