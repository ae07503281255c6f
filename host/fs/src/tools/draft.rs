//! A file that is written in full before it takes its name.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io,
    os::{fd::BorrowedFd, unix::ffi::OsStrExt},
};

use runyard_state::random_id;
use rustix::{
    fs::{self, AtFlags, Mode, OFlags, RenameFlags},
    io::Errno,
};

use crate::view::folder::handle_path;

/// A new file in a folder. Where the file system allows it has no name yet, so that a host that is
/// killed leaves nothing behind.
pub struct Draft<'f> {
    /// The file, open to write.
    pub file: File,
    folder: BorrowedFd<'f>,
    /// Its name, for as long as that is not the final one.
    temporary: Option<OsString>,
}

impl<'f> Draft<'f> {
    /// Starts an empty file. The umask applies to `mode`.
    pub fn new(folder: BorrowedFd<'f>, mode: Mode) -> io::Result<Self> {
        let flags = OFlags::WRONLY | OFlags::CLOEXEC;
        let (file, temporary) = match fs::openat(folder, c".", flags | OFlags::TMPFILE, mode) {
            Err(Errno::OPNOTSUPP | Errno::ISDIR | Errno::INVAL) => {
                let name = unused_name()?;
                (
                    fs::openat(folder, &name, flags | OFlags::CREATE | OFlags::EXCL, mode)?,
                    Some(name),
                )
            }
            file => (file?, None),
        };
        Ok(Self { file: file.into(), folder, temporary })
    }

    /// Gives it a name that must be free. If it is not, the draft can still be used.
    pub fn create(&mut self, name: &OsStr) -> io::Result<()> {
        match &self.temporary {
            Some(temporary) => rename_to_free(self.folder, temporary, self.folder, name)?,
            None => self.link(name)?,
        }
        self.temporary = None;
        Ok(())
    }

    /// Gives it a name, in place of any file that has it.
    pub fn replace(mut self, name: &OsStr) -> io::Result<()> {
        if self.temporary.is_none() {
            // Only a rename replaces, and it needs a name to start from. That name follows from the
            // final one, so what a kill between the two calls leaves goes with the next write.
            let temporary = temporary_name(&blake3::hash(name.as_bytes()).to_hex()[..16]);
            if let Err(error) = self.link(&temporary) {
                fs::unlinkat(self.folder, &temporary, AtFlags::empty()).map_err(|_| error)?;
                self.link(&temporary)?;
            }
            self.temporary = Some(temporary);
        }
        if let Some(temporary) = &self.temporary {
            fs::renameat(self.folder, temporary, self.folder, name)?;
        }
        self.temporary = None;
        Ok(())
    }

    fn link(&self, name: &OsStr) -> rustix::io::Result<()> {
        match fs::linkat(&self.file, c"", self.folder, name, AtFlags::EMPTY_PATH) {
            // Before Linux 6.10 that takes a capability.
            Err(Errno::NOENT) => {
                let path = handle_path(&self.file);
                fs::linkat(fs::CWD, path, self.folder, name, AtFlags::SYMLINK_FOLLOW)
            }
            linked => linked,
        }
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            let _ = fs::unlinkat(self.folder, temporary, AtFlags::empty());
        }
    }
}

/// A name for something that is not finished.
pub(super) fn unused_name() -> io::Result<OsString> {
    Ok(temporary_name(&random_id().map_err(io::Error::other)?))
}

/// Whether `name` is one that a draft has before its final one.
pub fn is_temporary_name(name: &OsStr) -> bool {
    let id = name.to_str().and_then(|name| name.strip_prefix(".runyard-")?.strip_suffix(".tmp"));
    id.is_some_and(|id| id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn temporary_name(id: &str) -> OsString {
    format!(".runyard-{id}.tmp").into()
}

/// Renames an entry, unless the new name is taken.
pub(super) fn rename_to_free(
    from: BorrowedFd<'_>,
    old: &OsStr,
    to: BorrowedFd<'_>,
    new: &OsStr,
) -> rustix::io::Result<()> {
    match fs::renameat_with(from, old, to, new, RenameFlags::NOREPLACE) {
        // NFS and the like lack the flag.
        Err(Errno::INVAL | Errno::NOSYS) => match fs::statat(to, new, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => fs::renameat(from, old, to, new),
            found => found.and(Err(Errno::EXIST)),
        },
        renamed => renamed,
    }
}
