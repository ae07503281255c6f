//! A file or folder of the host, held by a descriptor.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read},
    os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::{
    fs::{self, FileType, Mode, OFlags},
    io::Errno,
};

/// A file or folder whose path was vetted. It stays the same one whatever becomes of the path.
#[derive(Debug, Clone)]
pub struct Held {
    path: PathBuf,
    handle: Arc<OwnedFd>,
}

impl Held {
    pub(super) fn new(path: PathBuf, handle: OwnedFd) -> Self {
        Self { path, handle: Arc::new(handle) }
    }

    /// The path that it had, without links or `..`. This is for naming it, not for opening it again.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its descriptor, opened with `O_PATH`.
    pub fn handle(&self) -> &Arc<OwnedFd> {
        &self.handle
    }

    /// Whether it is a regular file.
    pub fn is_file(&self) -> bool {
        self.file_type() == FileType::RegularFile
    }

    /// Whether it is a folder.
    pub fn is_dir(&self) -> bool {
        self.file_type() == FileType::Directory
    }

    /// Opens it to read.
    pub fn open(&self) -> io::Result<File> {
        self.reopen(OFlags::RDONLY)
    }

    /// The content of a regular file.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        if !self.is_file() {
            return Err(if self.is_dir() { Errno::ISDIR } else { Errno::NXIO }.into());
        }
        let mut content = Vec::new();
        self.open()?.read_to_end(&mut content).map(|_| content)
    }

    /// The names in a folder, sorted.
    #[expect(clippy::disallowed_methods, reason = "the path is the descriptor's")]
    pub fn names(&self) -> io::Result<Vec<OsString>> {
        let entries = std::fs::read_dir(self.descriptor_path())?;
        let mut names = entries.map(|it| Ok(it?.file_name())).collect::<io::Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    #[expect(clippy::disallowed_methods, reason = "the path is the descriptor's")]
    pub(super) fn reopen(&self, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::CLOEXEC | OFlags::NOCTTY;
        Ok(fs::open(self.descriptor_path(), flags, Mode::empty())?.into())
    }

    pub(super) fn file_type(&self) -> FileType {
        fs::fstat(self).map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode))
    }

    fn descriptor_path(&self) -> String {
        format!("/proc/self/fd/{}", self.handle.as_raw_fd())
    }
}

impl AsFd for Held {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.handle.as_fd()
    }
}
