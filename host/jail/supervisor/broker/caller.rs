//! The thread that waits for an answer: its memory, descriptors and paths.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io,
    os::{
        fd::BorrowedFd,
        unix::{
            ffi::OsStrExt,
            fs::{FileExt, FileTypeExt, MetadataExt},
        },
    },
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::sys::*;

/// What to do with a call that is not refused.
pub enum Answer {
    /// Let the kernel carry it out.
    Pass,
    /// It has been carried out, and returns 0.
    Done,
    /// It has been carried out, and returns this.
    Length(usize),
    /// It has its answer, or a thread will give it.
    Given,
}

pub struct Caller<'a> {
    pub listener: &'a Arc<Listener>,
    pub call: Notification,
}

impl Caller<'_> {
    /// The call's arguments, read as the kernel reads an `int`.
    pub fn integers(&self) -> [i32; 6] {
        self.call.arguments.map(|argument| argument as i32)
    }

    /// Up to `length` bytes at the address in argument `index`.
    pub fn bytes(&self, index: usize, length: usize) -> io::Result<Vec<u8>> {
        let memory = File::open(format!("/proc/{}/mem", self.call.thread))?;
        self.listener.confirm(&self.call)?;
        let mut bytes = vec![0; length];
        let read = memory.read_at(&mut bytes, self.call.arguments[index])?;
        bytes.truncate(read);
        Ok(bytes)
    }

    /// Puts `bytes` at `address` of the caller's memory.
    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        let memory = File::options().write(true).open(format!("/proc/{}/mem", self.call.thread))?;
        self.listener.confirm(&self.call)?;
        memory.write_all_at(bytes, address).map_err(|_| errno(EFAULT))
    }

    /// The C string in argument `index`.
    pub fn path(&self, index: usize) -> io::Result<PathBuf> {
        Ok(until_nul(&self.bytes(index, 4096)?).into())
    }

    /// The file that `path` means to the caller, relative to its descriptor `folder`. An empty path
    /// means that descriptor itself.
    pub fn find(&self, folder: i32, path: &Path, follow: bool) -> io::Result<File> {
        let own = PathBuf::from(format!("/proc/{}", self.call.thread));
        let start =
            own.join(if folder == AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") });
        let flags = O_PATH | if follow { 0 } else { O_NOFOLLOW };
        let file = match path.strip_prefix("/proc/self") {
            Ok(rest) => open(own.join(rest), flags),
            Err(_) if path.as_os_str().is_empty() => open(start, O_PATH).map_err(|_| errno(EBADF)),
            Err(_) => open(start.join(path), flags),
        }?;
        self.listener.confirm(&self.call).map(|()| file)
    }

    /// Answers the call with a copy of `fd`.
    pub fn give(&self, fd: BorrowedFd<'_>, flags: i32) -> io::Result<Answer> {
        self.listener.finish_with(&self.call, fd, flags).map(|()| Answer::Given)
    }
}

pub fn until_nul(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).as_ref()
}

/// The inode of a process's descriptor, which must be a socket.
pub fn socket_inode(pid: i32, fd: i32) -> io::Result<u64> {
    let metadata = fs::metadata(format!("/proc/{pid}/fd/{fd}")).map_err(|_| errno(EBADF))?;
    if metadata.file_type().is_socket() { Ok(metadata.ino()) } else { Err(errno(EINVAL)) }
}

/// Whether an open file lies in one of `folders`, going by where the kernel says it is.
pub fn lies_in(file: &File, folders: &[impl AsRef<Path>]) -> io::Result<bool> {
    let real = fs::read_link(path_of(file))?;
    Ok(folders.iter().any(|folder| real.starts_with(folder)))
}
