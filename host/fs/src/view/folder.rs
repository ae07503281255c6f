//! An open folder of a tree that runs can change at any moment.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io,
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd},
        unix::ffi::OsStrExt,
    },
};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use runyard_contract::call::Kind;
use rustix::{
    fs::{self, Access, AtFlags, FileType, Mode, OFlags, RawDir, Stat},
    io::Errno,
};

use super::permit;

/// A FIFO would block in open() until its other end comes, so files are opened without waiting and
/// their type is checked after.
const NO_WAITING: OFlags = OFlags::NONBLOCK.union(OFlags::NOCTTY);

/// A folder, with the rights that a run has in it. Each method takes one name, and follows no link.
#[derive(Debug)]
pub struct Folder(Dir);

/// An open regular file, and what it was like when it was opened.
#[derive(Debug)]
pub struct Opened {
    /// The file.
    pub file: File,
    /// Its metadata.
    pub stat: Stat,
}

impl Folder {
    /// The folder behind a mount's handle.
    pub fn of(handle: impl AsFd) -> io::Result<Self> {
        Self::searchable(Dir::from(handle.as_fd().try_clone_to_owned()?))
    }

    /// Opens a subfolder.
    pub fn enter(&self, name: &OsStr) -> io::Result<Self> {
        Self::searchable(self.0.open_dir_nofollow(name)?)
    }

    /// Enters a folder, making it first if it is missing.
    pub fn enter_or_make(&self, name: &OsStr) -> io::Result<Self> {
        match self.enter(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.check_writable()?;
                match fs::mkdirat(self, name, Mode::from(0o777)) {
                    Ok(()) | Err(Errno::EXIST) => self.enter(name),
                    Err(error) => Err(error.into()),
                }
            }
            entered => entered,
        }
    }

    /// Describes an entry, if there is one.
    pub fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        match fs::statat(self, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => Ok(None),
            stat => Ok(Some(stat?)),
        }
    }

    /// Opens a regular file to read, to write or both.
    pub fn open(&self, name: &OsStr, access: Access) -> io::Result<Opened> {
        let mut options = OpenOptions::new();
        options
            .read(access.contains(Access::READ_OK))
            .write(access.contains(Access::WRITE_OK))
            .follow(FollowSymlinks::No)
            .custom_flags(NO_WAITING.bits().cast_signed());
        Opened::checked(self.0.open_with(name, &options)?.into_std(), access)
    }

    /// The entries, in no order.
    pub fn entries(&self) -> io::Result<Vec<(OsString, Kind)>> {
        permit::check_handle(self, Access::READ_OK)?;
        read_entries(self.as_fd())
    }

    /// Refuses if a run could not list the entries.
    pub fn check_readable(&self) -> io::Result<()> {
        self.check(Access::READ_OK)
    }

    /// Refuses if a run could not add or remove entries here.
    pub fn check_writable(&self) -> io::Result<()> {
        self.check(Access::WRITE_OK)
    }

    /// Refuses if a run could not remove or replace the entry that `entry` describes.
    pub fn check_removable(&self, entry: &Stat) -> io::Result<()> {
        self.check_writable()?;
        Ok(permit::check_sticky(&fs::fstat(self)?, entry)?)
    }

    fn check(&self, access: Access) -> io::Result<()> {
        permit::check_handle(self, access)?;
        Ok(fs::accessat(self, c".", access, AtFlags::empty())?)
    }

    fn searchable(folder: Dir) -> io::Result<Self> {
        permit::check_handle(&folder, Access::EXEC_OK)?;
        Ok(Self(folder))
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Opened {
    /// Opens the file behind the handle of a mount that is one file.
    #[expect(clippy::disallowed_methods, reason = "the path is the descriptor's")]
    pub(super) fn reopen(handle: impl AsFd, access: Access) -> io::Result<Self> {
        let mode = match (access.contains(Access::READ_OK), access.contains(Access::WRITE_OK)) {
            (true, true) => OFlags::RDWR,
            (false, true) => OFlags::WRONLY,
            (_, false) => OFlags::RDONLY,
        };
        let flags = mode | NO_WAITING | OFlags::CLOEXEC;
        Self::checked(fs::open(handle_path(handle), flags, Mode::empty())?.into(), access)
    }

    /// The length that it had when it was opened.
    pub fn size(&self) -> u64 {
        length_of(&self.stat)
    }

    fn checked(file: File, access: Access) -> io::Result<Self> {
        let stat = fs::fstat(&file)?;
        require_file(kind_of(&stat))?;
        permit::check(&stat, access)?;
        Ok(Self { file, stat })
    }
}

/// A path that means the very file behind `handle`, for the calls that take no `O_PATH` handle.
pub fn handle_path(handle: impl AsFd) -> String {
    format!("/proc/self/fd/{}", handle.as_fd().as_raw_fd())
}

fn read_entries(folder: BorrowedFd<'_>) -> io::Result<Vec<(OsString, Kind)>> {
    let readable = fs::openat(folder, c".", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let mut buffer = Vec::with_capacity(32 << 10);
    let mut listing = RawDir::new(readable, buffer.spare_capacity_mut());
    let mut entries = Vec::new();
    while let Some(entry) = listing.next() {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let kind = match entry.file_type() {
            _ if name == "." || name == ".." => continue,
            FileType::Unknown => match fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                Err(Errno::NOENT) => continue,
                stat => kind_of(&stat?),
            },
            known => kind(known),
        };
        entries.push((name.into(), kind));
    }
    Ok(entries)
}

pub(crate) fn kind_of(stat: &Stat) -> Kind {
    kind(FileType::from_raw_mode(stat.st_mode))
}

/// A file's length in bytes.
pub fn length_of(stat: &Stat) -> u64 {
    stat.st_size.try_into().unwrap_or(0)
}

pub(super) fn require_file(kind: Kind) -> Result<(), Errno> {
    match kind {
        Kind::File => Ok(()),
        Kind::Directory => Err(Errno::ISDIR),
        Kind::Link | Kind::Other => Err(Errno::NXIO),
    }
}

fn kind(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Link,
        _ => Kind::Other,
    }
}
