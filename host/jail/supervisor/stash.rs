//! Mounts that runs cannot reach, from which the [guards](crate::guards) make lost mounts again.
//!
//! - A read-only copy of each mount that holds a guarded path. What is bound from it is read-only
//!   from its first moment.
//! - The source of each guarded mount that comes from elsewhere, since the host's tree is gone.
//! - A pin on each folder above a guarded path. The kernel renames no folder that is a mount point
//!   anywhere in the namespace, so pins work from here. In the runs' own tree, a run that was inside a
//!   folder before its pin would miss all that is mounted there later.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::{self, File},
    io,
    os::fd::AsRawFd,
};

use crate::{
    mounts::{attach, flags_for},
    process_tree::field,
    sys::{self, *},
    wire::{Setup, Within},
};

/// The folder that holds them.
pub struct Stash(pub File);

impl Stash {
    /// Fills an empty `folder`. `sources` are those of the set-up's binds.
    pub fn fill(folder: File, setup: &Setup, sources: &[File]) -> io::Result<Self> {
        let stash = Self(folder);
        let places = setup.guards.iter().flat_map(|guard| guard.point.iter().chain(&guard.source));
        for mount in places.map(|place| place.mount).collect::<BTreeSet<_>>() {
            stash.add(&format!("copy-{mount}"), &sources[mount], false)?;
        }
        for guard in &setup.guards {
            let mount = guard.mount;
            if guard.source.is_none() {
                stash.add(
                    &format!("source-{mount}"),
                    &sources[mount],
                    setup.binds[mount].writable,
                )?;
            }
            if let Some(point) = &guard.point {
                stash.pin_above(point, |folder| {
                    sys::mount(path_of(folder), path_of(folder), "", MS_BIND | MS_REC, "")
                })?;
            }
        }
        Ok(stash)
    }

    /// The source of the mount with this index, as it was at the set-up.
    pub fn source(&self, mount: usize) -> io::Result<File> {
        open_at(&self.0, format!("source-{mount}"), O_PATH)
    }

    /// What is at `place` now. `passing` gets each folder on the way before it is searched.
    pub fn find(&self, place: &Within, mut passing: impl FnMut(&File)) -> io::Result<File> {
        place.below.iter().try_fold(self.top_of(place)?, |folder, name| {
            passing(&folder);
            step(&folder, name)
        })
    }

    /// Has `pin` bind each folder above `place` on itself, unless that is a mount point already.
    pub fn pin_above(
        &self,
        place: &Within,
        pin: impl Fn(&File) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut parent = self.top_of(place)?;
        for name in place.below.parent().into_iter().flatten() {
            let folder = step(&parent, name)?;
            if mount_id(&folder)? == mount_id(&parent)? {
                pin(&folder)?;
            }
            parent = step(&parent, name)?;
        }
        Ok(())
    }

    fn top_of(&self, place: &Within) -> io::Result<File> {
        open_at(&self.0, format!("copy-{}", place.mount), O_PATH)
    }

    fn add(&self, name: &str, source: &File, writable: bool) -> io::Result<()> {
        let path = path_of(&self.0).join(name);
        if source.metadata()?.is_dir() { fs::create_dir(path) } else { fs::write(path, "") }?;
        let reopen = || open_at(&self.0, name, O_PATH);
        attach(source, &reopen()?, reopen, flags_for(writable)).map(drop)
    }
}

/// Opens an entry that is not a link.
fn step(folder: &File, name: &OsStr) -> io::Result<File> {
    let entry = open_at(folder, name, O_PATH | O_NOFOLLOW)?;
    if entry.metadata()?.is_symlink() { Err(errno(ELOOP)) } else { Ok(entry) }
}

fn mount_id(file: &File) -> io::Result<u64> {
    let info = fs::read_to_string(format!("/proc/self/fdinfo/{}", file.as_raw_fd()))?;
    Ok(field(&info, "mnt_id:"))
}
