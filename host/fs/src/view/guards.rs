//! The mounts that the host can undo, by replacing a file or folder as editors and git do.
//!
//! The jail mounts them again for runs. For the file tools, a read-only mount of something in the
//! workspace means whatever has that name now.

use std::{
    io,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::Arc,
};

use runyard_jail::{Guard, Within};
use rustix::fs::{self, FileType, Mode, OFlags};

use super::{Mount, View};

impl View {
    /// Chooses the guards. The mounts at `own` are Runyard's folders, which nobody edits, and runs
    /// may go on without those at `optional`.
    pub(super) fn find_guards(&self, own: &[PathBuf], optional: &[PathBuf]) -> Vec<Guard> {
        let mut guards: Vec<Guard> = Vec::new();
        for (index, mount) in self.mounts.iter().enumerate().skip(1) {
            let above =
                self.mounts[..index].iter().rposition(|it| mount.path.starts_with(&it.path));
            let holder = &self.mounts[above.unwrap_or(0)];
            let below = mount.path.strip_prefix(&holder.path).unwrap_or(&mount.path);
            let source = self.source_in_tree(mount, own);
            let (point, source) = if source
                .as_ref()
                .is_some_and(|it| self.path_of(it) == mount.path)
            {
                (source.clone().filter(|_| holder.writable), source)
            } else if own.contains(&holder.path) {
                // Mounting it again would lose the mounts inside it.
                (None, source.filter(|_| self.mounts_from(&mount.path).count() == 1))
            } else if !mount.writable && holder.source.join(below) == mount.source {
                (None, None)
            } else {
                let moving = guards.iter().find(|it| Some(it.mount) == above);
                let point = match moving.and_then(|it| it.source.as_ref()) {
                    Some(outer) => Within { mount: outer.mount, below: outer.below.join(below) },
                    None => Within { mount: above.unwrap_or(0), below: below.into() },
                };
                (Some(point), None)
            };
            if point.is_some() || source.is_some() {
                let optional = mount.writable || optional.contains(&mount.path);
                guards.push(Guard { mount: index, point, source, optional });
            }
        }
        guards
    }

    /// The file or folder that a mount shows now. A link is never followed.
    pub(super) fn handle_of(&self, mount: &Mount) -> io::Result<Arc<OwnedFd>> {
        let Some(source) = self.guarded_source(mount) else { return Ok(Arc::clone(&mount.handle)) };
        let found = self.open_within(source);
        if self.path_of(source) == mount.path {
            return found;
        }
        // Shown elsewhere, it keeps its last content while nothing of its type has its name.
        let file_type =
            |handle: &OwnedFd| fs::fstat(handle).map(|it| FileType::from_raw_mode(it.st_mode));
        let found = found.ok().filter(|handle| file_type(handle) == file_type(&mount.handle));
        Ok(found.unwrap_or_else(|| Arc::clone(&mount.handle)))
    }

    /// Whether a mount only makes read-only what its place has anyway.
    pub(super) fn is_in_place(&self, mount: &Mount) -> bool {
        self.guarded_source(mount).is_some_and(|source| self.path_of(source) == mount.path)
    }

    /// Whether a mount shows something now that is not a folder.
    pub(super) fn is_leaf(&self, mount: &Mount) -> bool {
        if !self.is_in_place(mount) {
            return !mount.is_dir;
        }
        let stat = self.handle_of(mount).and_then(|handle| Ok(fs::fstat(handle)?));
        stat.is_ok_and(|stat| !FileType::from_raw_mode(stat.st_mode).is_dir())
    }

    fn guarded_source(&self, mount: &Mount) -> Option<&Within> {
        self.guards
            .iter()
            .find(|guard| self.mounts[guard.mount].path == mount.path)?
            .source
            .as_ref()
    }

    /// Where a read-only mount's source lies in the workspace or a writable mount, if it does.
    fn source_in_tree(&self, mount: &Mount, own: &[PathBuf]) -> Option<Within> {
        let is_tree = |it: &Mount| it.writable || it.path == self.workdir;
        if is_tree(mount) {
            return None;
        }
        let identity = |handle: &OwnedFd| fs::fstat(handle).map(|it| (it.st_dev, it.st_ino));
        let trees =
            self.mounts.iter().enumerate().filter(|(_, it)| is_tree(it) && !own.contains(&it.path));
        trees
            .filter_map(|(index, tree)| {
                let below = mount.source.strip_prefix(&tree.source).ok()?;
                (below != Path::new("")).then(|| Within { mount: index, below: below.into() })
            })
            .filter(|place| {
                self.path_of(place) == mount.path
                    || self
                        .open_within(place)
                        .is_ok_and(|found| identity(&found) == identity(&mount.handle))
            })
            // Of equals this takes the last, which is the deepest.
            .max_by_key(|place| self.path_of(place) == mount.path)
    }

    fn path_of(&self, place: &Within) -> PathBuf {
        self.mounts[place.mount].path.join(&place.below)
    }

    fn open_within(&self, place: &Within) -> io::Result<Arc<OwnedFd>> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        place.below.iter().try_fold(Arc::clone(&self.mounts[place.mount].handle), |folder, name| {
            Ok(Arc::new(fs::openat(&*folder, name, flags, Mode::empty())?))
        })
    }
}
