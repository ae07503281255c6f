//! Finding the file that a sandbox path means.
//!
//! The kernel is never given more than one name at a time, nor asked to follow a link or `..`: it
//! would do so in the host's tree. Links are read here and resolved against the mount table.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use runyard_contract::{Code, Error, Result, call::Kind, name};
use rustix::{
    fs::{self, Stat},
    io::Errno,
};

use super::{
    Mount, View,
    folder::{Folder, kind_of},
    place::{Last, Place, Spot},
};

/// The kernel's own bounds.
const MAX_PATH: usize = 4095;
const MAX_LINKS: u32 = 40;

/// Each `..` starts again from the mount, so a crafted path could cost the square of its length.
const MAX_STEPS: usize = 1 << 16;

/// What the mount table says about a path.
pub(super) enum Claim<'v> {
    Mount(&'v Mount),
    AboveMount,
    Reserved,
    /// Nothing: the disk decides.
    None,
}

impl View {
    /// Resolves a path as a caller spells it. What it leads to need not exist.
    pub(crate) fn resolve(&self, given: &str, last: Last) -> Result<Place<'_>> {
        let path = name::decode(given);
        if path.is_empty() {
            return Err(Error::invalid("the path is empty. The workspace itself is `.`"));
        }
        if path.len() > MAX_PATH {
            return Err(Error::invalid(format!("a path may have {MAX_PATH} bytes at most")));
        }
        if given.contains('\0') {
            return Err(Error::invalid(format!("{given:?}: a path cannot hold a NUL")));
        }
        self.locate(path.as_ref(), last).map_err(|error| match Errno::from_io_error(&error) {
            Some(Errno::XDEV) => Error::new(
                Code::PermissionDenied,
                format!("{given}: each run has its own /proc and /dev. Use a command"),
            ),
            _ => Error::io(given, error),
        })
    }

    /// The same for a path that the host made. A reserved one fails with `EXDEV`.
    pub(crate) fn locate(&self, path: &Path, last: Last) -> io::Result<Place<'_>> {
        let mut resolver = Resolver {
            view: self,
            path: self.workdir.clone(),
            folder: None,
            pending: Vec::new(),
            wants_folder: false,
            links: 0,
            steps: 0,
        };
        resolver.queue(path.as_os_str().as_bytes());
        let mut spot = resolver.run(last)?;
        // An alias with a mount beneath it is a folder on the way to that mount, and a link at its end.
        if last == Last::Follow && resolver.leave_alias()? {
            spot = resolver.run(last)?;
        }
        let Resolver { path, wants_folder, .. } = resolver;
        let place = Place { view: self, mount: self.holder(&path), path, spot, wants_folder };
        if wants_folder && place.kind().is_some_and(|kind| kind != Kind::Directory) {
            return Err(Errno::NOTDIR.into());
        }
        Ok(place)
    }

    /// The mounts at and below `path`. The table's order keeps them together.
    pub(super) fn mounts_from<'v>(&'v self, path: &Path) -> impl Iterator<Item = &'v Mount> {
        let first = self.mounts.partition_point(|mount| mount.path.as_path() < path);
        self.mounts[first..].iter().take_while(move |mount| mount.path.starts_with(path))
    }

    pub(super) fn claim(&self, path: &Path) -> Claim<'_> {
        match self.mounts_from(path).next() {
            Some(mount) if mount.path == path => Claim::Mount(mount),
            Some(_) => Claim::AboveMount,
            None if self.reserved.iter().any(|reserved| path.starts_with(reserved))
                && self.holder(path).path.parent().is_none() =>
            {
                Claim::Reserved
            }
            None => Claim::None,
        }
    }

    /// The deepest mount that holds `path`.
    pub(super) fn holder(&self, path: &Path) -> &Mount {
        let after = self.mounts.partition_point(|mount| mount.path.as_path() <= path);
        let holder = self.mounts[..after].iter().rfind(|mount| path.starts_with(&mount.path));
        holder.unwrap_or(&self.mounts[0])
    }

    /// Opens the folder at a path without links or `..`, taking each step from its mount by `step`.
    pub(super) fn descend(
        &self,
        path: &Path,
        mut step: impl FnMut(&Folder, &OsStr) -> io::Result<Folder>,
    ) -> io::Result<Folder> {
        let mount = self.holder(path);
        let mut below = path.strip_prefix(&mount.path).unwrap_or(Path::new("")).iter();
        below.try_fold(Folder::of(self.handle_of(mount)?)?, |folder, name| step(&folder, name))
    }
}

struct Resolver<'v> {
    view: &'v View,
    /// Where it has got to, without links or `..`.
    path: PathBuf,
    /// The folder at `path`, if it is open already.
    folder: Option<Folder>,
    /// The names still to take, last first.
    pending: Vec<OsString>,
    wants_folder: bool,
    links: u32,
    steps: usize,
}

impl Resolver<'_> {
    /// Puts a path, or a link's target, before the pending names.
    fn queue(&mut self, path: &[u8]) {
        if self.pending.is_empty() {
            self.wants_folder |= path.ends_with(b"/");
        }
        if path.starts_with(b"/") {
            (self.path, self.folder) = ("/".into(), None);
        }
        let names = path.rsplit(|&byte| byte == b'/').filter(|name| !name.is_empty());
        self.pending.extend(names.map(|name| OsStr::from_bytes(name).into()));
    }

    fn run(&mut self, last: Last) -> io::Result<Spot> {
        while let Some(name) = self.pending.pop() {
            if name == ".." {
                self.path.pop();
                self.folder = None;
            } else if name != "."
                && let Some(spot) = self.step(&name, last)?
            {
                return Ok(spot);
            }
        }
        match self.view.claim(&self.path) {
            Claim::Mount(_) => Ok(Spot::Mount),
            Claim::AboveMount => Ok(Spot::AboveMount),
            // The path ended in `.` or `..`, so the folder is looked up again by its own name.
            _ => {
                let parent = self.open_parent()?;
                let stat = parent.stat(self.path.file_name().unwrap_or_default())?;
                Ok(Spot::Entry { parent, stat })
            }
        }
    }

    /// Takes one name, and returns the result if that settles it.
    fn step(&mut self, name: &OsStr, last: Last) -> io::Result<Option<Spot>> {
        let open = self.folder.take();
        self.path.push(name);
        match self.view.claim(&self.path) {
            Claim::Mount(mount) if !self.pending.is_empty() && self.view.is_leaf(mount) => {
                return Err(Errno::NOTDIR.into());
            }
            Claim::Mount(_) | Claim::AboveMount => return Ok(None),
            Claim::Reserved => return Err(Errno::XDEV.into()),
            Claim::None => {}
        }
        if self.leave_alias()? {
            return Ok(None);
        }
        let parent = match open.map_or_else(|| self.open_parent(), Ok) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return self.missing(),
            parent => parent?,
        };
        if self.pending.is_empty() {
            let stat = parent.stat(name)?;
            if last == Last::Keep || !stat.as_ref().is_some_and(is_link) {
                return Ok(Some(Spot::Entry { parent, stat }));
            }
        } else {
            match parent.enter(name) {
                Ok(folder) => {
                    self.folder = Some(folder);
                    return Ok(None);
                }
                Err(error) => match Errno::from_io_error(&error) {
                    Some(Errno::NOENT) => return self.missing(),
                    Some(Errno::NOTDIR | Errno::LOOP) => {}
                    _ => return Err(error),
                },
            }
        }
        self.follow(parent, name).map(|()| None)
    }

    fn follow(&mut self, parent: Folder, name: &OsStr) -> io::Result<()> {
        let target = match fs::readlinkat(&parent, name, Vec::new()) {
            Err(Errno::INVAL) => Err(Errno::NOTDIR),
            target => target,
        }?;
        self.count_link()?;
        self.path.pop();
        self.folder = Some(parent);
        self.queue(target.as_bytes());
        Ok(())
    }

    /// Goes on from what the path stands for, if it lies in an alias.
    fn leave_alias(&mut self) -> io::Result<bool> {
        let Some(target) = self.view.unalias(&self.path) else { return Ok(false) };
        self.count_link()?;
        self.queue(target.as_os_str().as_bytes());
        Ok(true)
    }

    fn count_link(&mut self) -> io::Result<()> {
        self.links += 1;
        if self.links > MAX_LINKS { Err(Errno::LOOP.into()) } else { Ok(()) }
    }

    /// Takes the remaining names as they are, since the folder that would hold them is not there.
    fn missing(&mut self) -> io::Result<Option<Spot>> {
        while let Some(name) = self.pending.pop() {
            match name.as_bytes() {
                b".." => return Err(Errno::NOENT.into()),
                b"." => self.wants_folder |= self.pending.is_empty(),
                _ => self.path.push(name),
            }
            if self.leave_alias()? {
                return Ok(None);
            }
        }
        Ok(Some(Spot::Missing))
    }

    fn open_parent(&mut self) -> io::Result<Folder> {
        self.view.descend(self.path.parent().unwrap_or(&self.path), |folder, name| {
            self.steps += 1;
            if self.steps > MAX_STEPS { Err(Errno::LOOP.into()) } else { folder.enter(name) }
        })
    }
}

fn is_link(stat: &Stat) -> bool {
    kind_of(stat) == Kind::Link
}

#[cfg(test)]
mod tests;
