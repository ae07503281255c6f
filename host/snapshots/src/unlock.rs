//! Getting past modes as their owner can: by changing them for a moment.
//!
//! A run may leave a file that no one can read. It could also change that mode back, so a snapshot
//! that does so learns and alters nothing that a run could not.

use std::{
    ffi::OsStr,
    io,
    os::fd::{AsFd, OwnedFd},
};

use runyard_fs::{Folder, Opened, handle_path};
use rustix::{
    fs::{self, Access, Mode, OFlags},
    process::geteuid,
};

/// What listing a folder takes.
pub const TO_READ: Mode = Mode::RUSR.union(Mode::XUSR);

/// An open folder, which gets its own mode back on drop.
pub struct Unlocked {
    pub folder: Folder,
    loan: Loan,
}

impl Unlocked {
    /// Opens the folder behind `handle`, and gives its owner `needed`.
    pub fn new(handle: impl AsFd, needed: Mode) -> io::Result<Self> {
        Self::with(Loan::new(handle.as_fd().try_clone_to_owned()?, needed)?)
    }

    /// The same for a subfolder.
    pub fn enter(parent: &Folder, name: &OsStr, needed: Mode) -> io::Result<Self> {
        Self::with(Loan::new(pin(parent, name, OFlags::DIRECTORY)?, needed)?)
    }

    /// Leaves the folder with this mode in place of its own.
    pub fn leave_with(mut self, mode: Mode) -> io::Result<()> {
        self.loan.own = None;
        let stat = fs::fstat(&self.folder)?;
        match Mode::from_raw_mode(stat.st_mode) {
            present if present == mode => Ok(()),
            _ if stat.st_uid != geteuid().as_raw() => Err(rustix::io::Errno::PERM.into()),
            _ => Ok(fs::chmod(handle_path(&self.folder), mode)?),
        }
    }

    /// Leaves the folder with what its owner was given.
    pub fn leave_open(mut self) {
        self.loan.own = None;
    }

    fn with(loan: Loan) -> io::Result<Self> {
        Ok(Self { folder: Folder::of(&loan.handle)?, loan })
    }
}

/// Opens a regular file to read, whatever mode its owner gave it.
pub fn read(folder: &Folder, name: &OsStr) -> io::Result<Opened> {
    match folder.open(name, Access::READ_OK) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            let loan = Loan::new(pin(folder, name, OFlags::empty())?, Mode::RUSR)?;
            let file = folder.open(name, Access::READ_OK)?.file;
            drop(loan);
            Ok(Opened { stat: fs::fstat(&file)?, file })
        }
        opened => opened,
    }
}

/// A handle on an entry itself, whatever its kind and mode.
pub fn pin(folder: &Folder, name: &OsStr, flags: OFlags) -> io::Result<OwnedFd> {
    let flags = flags | OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(fs::openat(folder, name, flags, Mode::empty())?)
}

/// Mode bits that a file of this user's has for a while.
struct Loan {
    handle: OwnedFd,
    /// The mode to put back.
    own: Option<Mode>,
}

impl Loan {
    fn new(handle: OwnedFd, needed: Mode) -> io::Result<Self> {
        let stat = fs::fstat(&handle)?;
        let mode = Mode::from_raw_mode(stat.st_mode);
        let lacks = !mode.contains(needed) && stat.st_uid == geteuid().as_raw();
        if lacks {
            fs::chmod(handle_path(&handle), mode | needed)?;
        }
        Ok(Self { handle, own: lacks.then_some(mode) })
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(mode) = self.own {
            let _ = fs::chmod(handle_path(&self.handle), mode);
        }
    }
}
