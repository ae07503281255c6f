//! Moving files and folders.

use std::{ffi::OsStr, io, os::fd::AsFd};

use runyard_contract::{Code, Context, Error, Result, call::Kind};
use runyard_state::remove_tree_at;
use rustix::{
    fs::{self, Access, Mode, OFlags},
    io::Errno,
};

use super::{
    draft::{Draft, rename_to_free, unused_name},
    lock,
    remove::{self, Pass, resolve_entry, tree_error},
    write::Existing,
    writer::Writer,
};
use crate::view::{
    Folder,
    folder::{kind_of, length_of},
    walk::MAX_DEPTH,
};

/// A name in an open folder.
type Slot<'a> = (&'a Folder, &'a OsStr);

pub(super) fn path(
    writer: &Writer<'_>,
    source: &str,
    destination: &str,
    existing: Existing,
) -> Result<()> {
    let view = writer.view;
    let (from, mut to) = (resolve_entry(view, source)?, resolve_entry(view, destination)?);
    let stat = from.stat().context(source)?;
    let is_folder = kind_of(&stat) == Kind::Directory;
    let old = (from.check_movable(source)?.ok_or(Errno::NOENT).context(source)?, from.name());
    if existing == Existing::Refuse && to.kind().is_some() {
        let message =
            format!("{destination}: already exists. Give the full new path, or overwrite");
        return Err(Error::new(Code::AlreadyExists, message));
    }
    to.check_movable(destination)?;
    if destination.ends_with('/') && !is_folder {
        return Err(Error::invalid(format!(
            "{destination}: give the new path with the file's name"
        )));
    }
    if to.path() != from.path() && to.path().starts_with(from.path()) {
        return Err(Error::invalid(format!("{source}: a folder cannot move into itself")));
    }
    old.0.check_removable(&stat).context(source)?;
    if is_folder && from.path().parent() != to.path().parent() {
        // Its `..` entry changes.
        old.0.enter(old.1).and_then(|folder| folder.check_writable()).context(source)?;
    }

    let _turn = lock::hold(writer, &[&from, &to])?;
    to.make_parents().context(destination)?;
    let new = (to.parent().ok_or(Errno::NOENT).context(destination)?, to.name());
    match to.stat() {
        Ok(replaced) => new.0.check_removable(&replaced),
        Err(_) => new.0.check_writable(),
    }
    .context(destination)?;
    let mut survey = Survey::default();
    if !from.shares_mount(&to) {
        // What cannot be examined may be linked.
        let is_unknown = survey.add(old, 0).is_err();
        survey.has_hard_links |= is_unknown;
    }
    match if survey.has_hard_links { Err(Errno::XDEV) } else { rename(old, new, existing) } {
        Err(Errno::XDEV) => {
            remove::tree(old.0, old.1, source, Pass::Check)?;
            if survey.holes > 0 {
                (writer.reserve_disk)(survey.holes)?;
            }
            copy_across(old, new, existing).map_err(|error| tree_error(source, error))?;
            remove::tree(old.0, old.1, source, Pass::Remove)
        }
        renamed => renamed.context(destination),
    }
}

/// What matters about an entry that is to leave its mount.
#[derive(Default)]
struct Survey {
    /// A rename would leave one file in two mounts, so it must be copied.
    has_hard_links: bool,
    /// The bytes that a copy may take beyond the original.
    holes: u64,
}

impl Survey {
    fn add(&mut self, (folder, name): Slot<'_>, depth: usize) -> io::Result<()> {
        let Some(stat) = folder.stat(name)? else { return Ok(()) };
        match kind_of(&stat) {
            Kind::File => {
                let holes = length_of(&stat).saturating_sub(stat.st_blocks as u64 * 512);
                self.holes = self.holes.saturating_add(holes);
                self.has_hard_links |= stat.st_nlink > 1;
                Ok(())
            }
            Kind::Directory if depth > MAX_DEPTH => Err(Errno::MLINK.into()),
            Kind::Directory => {
                let inner = folder.enter(name)?;
                inner.entries()?.iter().try_for_each(|it| self.add((&inner, &it.0), depth + 1))
            }
            Kind::Link | Kind::Other => Ok(()),
        }
    }
}

fn rename(old: Slot<'_>, new: Slot<'_>, existing: Existing) -> rustix::io::Result<()> {
    match existing {
        Existing::Replace => fs::renameat(old.0, old.1, new.0, new.1),
        Existing::Refuse => rename_to_free(old.0.as_fd(), old.1, new.0.as_fd(), new.1),
    }
}

/// Copies an entry to another mount, where it appears whole or not at all.
fn copy_across(old: Slot<'_>, new: Slot<'_>, existing: Existing) -> io::Result<()> {
    let temporary = unused_name()?;
    let draft = (new.0, temporary.as_os_str());
    copy(old, draft, 0).and_then(|()| Ok(rename(draft, new, existing)?)).inspect_err(|_| {
        let _ = remove_tree_at(new.0.as_fd(), &temporary);
    })
}

fn copy(old: Slot<'_>, new: Slot<'_>, depth: usize) -> io::Result<()> {
    let stat = old.0.stat(old.1)?.ok_or(Errno::NOENT)?;
    let mode = Mode::from_raw_mode(stat.st_mode) - Mode::SUID - Mode::SGID;
    match kind_of(&stat) {
        Kind::File => {
            let mut source = old.0.open(old.1, Access::READ_OK)?.file;
            let mut draft = Draft::new(new.0.as_fd(), mode)?;
            io::copy(&mut source, &mut draft.file)?;
            fs::fchmod(&draft.file, mode)?;
            draft.file.set_modified(source.metadata()?.modified()?)?;
            draft.create(new.1)
        }
        Kind::Link => Ok(fs::symlinkat(fs::readlinkat(old.0, old.1, Vec::new())?, new.0, new.1)?),
        Kind::Directory if depth > MAX_DEPTH => Err(Errno::MLINK.into()),
        Kind::Directory => {
            let (from, to) = (old.0.enter(old.1)?, new.0.enter_or_make(new.1)?);
            for (name, _) in from.entries()? {
                copy((&from, &name), (&to, &name), depth + 1)?;
            }
            let made = fs::openat(&to, c".", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
            Ok(fs::fchmod(made, mode)?)
        }
        Kind::Other => Err(Errno::NXIO.into()),
    }
}
