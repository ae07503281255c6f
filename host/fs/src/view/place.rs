//! Where a path has led.

use std::{
    ffi::OsStr,
    io,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::Arc,
};

use runyard_contract::{Code, Error, Result, call::Kind};
use rustix::{
    fs::{self, Access, Stat},
    io::Errno,
};

use super::{
    Mount, View,
    folder::{Folder, Opened, kind_of, require_file},
};

/// What to do with a link in the last place of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Last {
    Follow,
    Keep,
}

/// A resolved path. It holds its parent folder open, so a later rename cannot redirect it.
pub(crate) struct Place<'v> {
    pub(super) view: &'v View,
    pub(super) mount: &'v Mount,
    pub(super) path: PathBuf,
    pub(super) spot: Spot,
    /// Whether the path ended in a slash.
    pub(super) wants_folder: bool,
}

pub(super) enum Spot {
    /// The mount itself.
    Mount,
    /// A folder on the way to a mount, which the disk may not have.
    AboveMount,
    /// A name in a folder, with what is there.
    Entry { parent: Folder, stat: Option<Stat> },
    /// A name in a folder that does not exist.
    Missing,
}

impl Place<'_> {
    /// The absolute sandbox path, without links or `..`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The host's path, to tell files apart by. It is not safe to open.
    pub fn identity(&self) -> PathBuf {
        self.mount.source.join(self.path.strip_prefix(&self.mount.path).unwrap_or(&self.path))
    }

    /// Whether both are in one mount. A file with a name in two could be written through one
    /// after the user has made the other read-only.
    pub fn shares_mount(&self, other: &Place<'_>) -> bool {
        self.mount.path == other.mount.path
    }

    pub fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or(self.path.as_os_str())
    }

    /// What is there, if anything.
    pub fn kind(&self) -> Option<Kind> {
        match &self.spot {
            Spot::Mount if self.mount.is_dir && !self.view.is_in_place(self.mount) => {
                Some(Kind::Directory)
            }
            Spot::AboveMount => Some(Kind::Directory),
            _ => self.stat().ok().as_ref().map(kind_of),
        }
    }

    pub fn stat(&self) -> io::Result<Stat> {
        match &self.spot {
            Spot::Mount => Ok(fs::fstat(self.mount_handle()?)?),
            Spot::AboveMount => match self.folder()? {
                Some(folder) => Ok(fs::fstat(folder)?),
                None => Ok(fs::fstat(&self.mount.handle)?),
            },
            Spot::Entry { stat: Some(stat), .. } => Ok(*stat),
            Spot::Entry { .. } | Spot::Missing => Err(Errno::NOENT.into()),
        }
    }

    /// Opens the regular file that is there now.
    pub fn open(&self, access: Access) -> io::Result<Opened> {
        match self.kind() {
            // Merely opening a device or a FIFO can have effects.
            Some(kind) => require_file(kind)?,
            None if self.wants_folder && access.contains(Access::WRITE_OK) => {
                return Err(Errno::ISDIR.into());
            }
            None => {}
        }
        match &self.spot {
            Spot::Mount => {
                // The host may have replaced it since its kind was found.
                let handle = self.mount_handle()?;
                require_file(kind_of(&fs::fstat(&handle)?))?;
                Opened::reopen(&handle, access)
            }
            Spot::Entry { parent, .. } => parent.open(self.name(), access),
            Spot::AboveMount | Spot::Missing => Err(Errno::NOENT.into()),
        }
    }

    /// Opens the folder that is there. One on the way to a mount may have nothing on the disk.
    pub fn folder(&self) -> io::Result<Option<Folder>> {
        match (&self.spot, self.kind()) {
            (_, None) => Err(Errno::NOENT.into()),
            (Spot::Entry { parent, .. }, Some(Kind::Directory)) => {
                parent.enter(self.name()).map(Some)
            }
            (Spot::AboveMount, _) => Ok(self.view.descend(&self.path, Folder::enter).ok()),
            (_, Some(Kind::Directory)) => Folder::of(self.mount_handle()?).map(Some),
            _ => Err(Errno::NOTDIR.into()),
        }
    }

    /// The folder that holds it, unless that is missing or the mount table fixes the place.
    pub fn parent(&self) -> Option<&Folder> {
        match &self.spot {
            Spot::Entry { parent, .. } => Some(parent),
            _ => None,
        }
    }

    /// Makes the missing folders above it. The caller has checked that it may be written.
    pub fn make_parents(&mut self) -> io::Result<()> {
        if let (Spot::Missing, Some(above)) = (&self.spot, self.path.parent()) {
            let parent = self.view.descend(above, Folder::enter_or_make)?;
            self.spot = Spot::Entry { stat: parent.stat(self.name())?, parent };
        }
        Ok(())
    }

    /// Refuses a place that the view keeps read-only. `given` is its name in the error.
    pub fn check_writable(&self, given: &str) -> Result<()> {
        if let Some(meant) = self.view.meaning_on_host(&self.path) {
            let meant = meant.display();
            return Err(Error::new(
                Code::PermissionDenied,
                format!("{given}: that is the host's path, and scratch space here. Use {meant}"),
            ));
        }
        let protected = self.view.protected.iter().find(|path| self.path.starts_with(path));
        let read_only = (!self.mount.writable).then_some(&self.mount.path);
        match protected.or(read_only).or_else(|| self.read_only_alias()) {
            Some(path) => Err(Error::new(
                Code::PermissionDenied,
                format!("{given}: {} is read-only in this sandbox", path.display()),
            )),
            None => Ok(()),
        }
    }

    /// Refuses a place that cannot be removed or replaced as a whole, and returns its parent if it
    /// has one yet.
    pub fn check_movable(&self, given: &str) -> Result<Option<&Folder>> {
        self.check_writable(given)?;
        let mounted = self.view.mounts_from(&self.path).map(|mount| &mount.path);
        let protected = self.view.protected.iter().filter(|path| path.starts_with(&self.path));
        match mounted.chain(protected).next() {
            Some(path) => Err(Error::new(
                Code::PermissionDenied,
                format!("{given}: {} has a fixed place in this sandbox", path.display()),
            )),
            None => Ok(self.parent()),
        }
    }

    fn mount_handle(&self) -> io::Result<Arc<OwnedFd>> {
        self.view.handle_of(self.mount)
    }

    /// The read-only mount that this place is in under another spelling. On a file system that
    /// ignores case, as Windows drives in WSL2 do, `.GIT` is `.git`.
    fn read_only_alias(&self) -> Option<&PathBuf> {
        let identity = |stat: Stat| (stat.st_dev, stat.st_ino);
        let inner = self.view.mounts_from(&self.mount.path).filter(|mount| !mount.writable);
        let mut aliased = inner.filter(|mount| {
            let spelled = |path: &&Path| path.as_os_str().eq_ignore_ascii_case(&mount.path);
            self.path.ancestors().find(spelled).is_some_and(|alias| {
                let place = self.view.locate(alias, Last::Keep);
                let stat = place.and_then(|place| place.stat());
                let own = self.view.handle_of(mount).and_then(|handle| Ok(fs::fstat(handle)?));
                stat.ok().map(identity) == own.ok().map(identity)
            })
        });
        aliased.next().map(|mount| &mount.path)
    }
}
