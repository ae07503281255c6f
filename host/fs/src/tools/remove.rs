//! Deleting files and folders.

use std::{ffi::OsStr, io};

use runyard_contract::{Code, Context, Error, Result, call::Kind};
use rustix::{
    fs::{self, AtFlags},
    io::Errno,
};

use super::{limits::too_large, lock, writer::Writer};
use crate::view::{Folder, Last, Place, View, folder::kind_of, walk::MAX_DEPTH};

/// A tree is gone through twice, so that one that cannot go whole is left whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    Check,
    Remove,
}

pub(super) fn path(writer: &Writer<'_>, path: &str, recursive: bool) -> Result<()> {
    let place = resolve_entry(writer.view, path)?;
    let is_folder = place.kind().ok_or(Errno::NOENT).context(path)? == Kind::Directory;
    if is_folder && !recursive {
        let message = format!("{path}: is a folder. Delete it recursively if all in it is to go");
        return Err(Error::new(Code::IsDirectory, message));
    }
    let parent = place.check_movable(path)?.ok_or(Errno::NOENT).context(path)?;
    let _turn = lock::hold(writer, &[&place])?;
    if is_folder {
        tree(parent, place.name(), path, Pass::Check)?;
    }
    tree(parent, place.name(), path, Pass::Remove)
}

/// Resolves a path that is to be removed or renamed. Like `rm`, it refuses to take `.` or `..` for
/// the folder that it leads to.
pub(super) fn resolve_entry<'v>(view: &'v View, path: &str) -> Result<Place<'v>> {
    if matches!(path.trim_end_matches('/').rsplit('/').next(), Some("." | "..")) {
        return Err(Error::invalid(format!("{path}: give the folder by its own name")));
    }
    view.resolve(path, Last::Keep)
}

/// Takes one pass over the entry `name` and all in it. `path` is its name in errors.
pub(super) fn tree(parent: &Folder, name: &OsStr, path: &str, pass: Pass) -> Result<()> {
    descend(parent, name, pass, 0).map_err(|error| tree_error(path, error))
}

/// The error of a recursion, which gives `EMLINK` where it would go too deep.
pub(super) fn tree_error(path: &str, error: io::Error) -> Error {
    match Errno::from_io_error(&error) {
        Some(Errno::MLINK) => {
            too_large(format!("{path}: over {MAX_DEPTH} levels of folders. Use a command"))
        }
        _ => Error::io(path, error),
    }
}

fn descend(parent: &Folder, name: &OsStr, pass: Pass, depth: usize) -> io::Result<()> {
    let Some(stat) = parent.stat(name)? else { return Ok(()) };
    parent.check_removable(&stat)?;
    let mut flags = AtFlags::empty();
    if kind_of(&stat) == Kind::Directory {
        if depth > MAX_DEPTH {
            return Err(Errno::MLINK.into());
        }
        let folder = parent.enter(name)?;
        for (name, _) in folder.entries()? {
            descend(&folder, &name, pass, depth + 1)?;
        }
        flags = AtFlags::REMOVEDIR;
    }
    match pass {
        Pass::Check => Ok(()),
        Pass::Remove => match fs::unlinkat(parent, name, flags) {
            Err(Errno::NOENT) => Ok(()),
            removed => Ok(removed?),
        },
    }
}
