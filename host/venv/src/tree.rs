//! Careful steps in a tree that runs can change at any moment.

use std::{
    ffi::{OsStr, OsString},
    io::{self, Read, Write},
    os::fd::AsFd,
    path::Path,
};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, File, MetadataExt, OpenOptions, OpenOptionsExt};
use runyard_contract::{Context, Result};
use runyard_state::{Held, remove_tree_at};
use rustix::{fs::OFlags, io::Errno};

/// How deep a package's folders may go. It bounds every recursion here.
pub(super) const MAX_DEPTH: usize = 64;

/// Opens a folder that the host holds.
pub(super) fn open(folder: &Held) -> Result<Dir> {
    Dir::reopen_dir(&folder.as_fd()).context(folder.path().display())
}

fn open_file(folder: &Dir, path: &Path) -> io::Result<File> {
    // A FIFO would block in open() until a writer comes.
    let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed();
    let file = folder.open_with(path, OpenOptions::new().read(true).custom_flags(flags))?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(Errno::NXIO.into()) }
}

/// The first `cap` bytes of a regular file.
pub(super) fn read(folder: &Dir, path: impl AsRef<Path>, cap: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::with_capacity(4096);
    open_file(folder, path.as_ref())?.take(cap).read_to_end(&mut content)?;
    Ok(content)
}

fn create(folder: &Dir, name: &OsStr, mode: u32) -> io::Result<File> {
    folder.open_with(name, OpenOptions::new().write(true).create_new(true).mode(mode))
}

/// Makes an entry, in place of whatever has its name.
fn replacing<T>(folder: &Dir, name: &OsStr, make: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match make() {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            remove(folder, name).and_then(|()| make())
        }
        made => made,
    }
}

/// Writes a new file, in place of whatever has its name.
pub(super) fn write(
    folder: &Dir,
    name: impl AsRef<OsStr>,
    content: impl AsRef<[u8]>,
    mode: u32,
) -> io::Result<()> {
    let name = name.as_ref();
    replacing(folder, name, || create(folder, name, mode))?.write_all(content.as_ref())
}

/// Makes a link, in place of whatever has its name.
pub(super) fn link(
    folder: &Dir,
    name: impl AsRef<OsStr>,
    target: impl AsRef<Path>,
) -> io::Result<()> {
    let name = name.as_ref();
    replacing(folder, name, || folder.symlink_contents(target.as_ref(), name))
}

/// Opens the folder at `path`, making each part of it in place of anything that is no folder.
pub(super) fn make_folder(folder: &Dir, path: impl AsRef<Path>) -> io::Result<Dir> {
    path.as_ref().iter().try_fold(folder.try_clone()?, |folder, name| {
        folder.open_dir_nofollow(name).or_else(|_| {
            if !folder.symlink_metadata(name).is_ok_and(|found| found.is_dir()) {
                replacing(&folder, name, || folder.create_dir(name))?;
            }
            folder.open_dir_nofollow(name)
        })
    })
}

/// Deletes whatever has this name, if anything.
pub(super) fn remove(folder: &Dir, name: impl AsRef<OsStr>) -> io::Result<()> {
    Ok(remove_tree_at(folder.as_fd(), name.as_ref())?)
}

pub(super) fn has(folder: &Dir, path: impl AsRef<Path>) -> bool {
    folder.symlink_metadata(path).is_ok()
}

/// The names in a folder, sorted.
pub(super) fn names(folder: &Dir) -> io::Result<Vec<OsString>> {
    let mut names: Vec<_> =
        folder.entries()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<_>>()?;
    names.sort();
    Ok(names)
}

/// What is left of a recursion's depth one folder further down.
pub(super) fn deeper(depth: usize) -> io::Result<usize> {
    depth.checked_sub(1).ok_or_else(|| io::Error::other("its folders are nested too deeply"))
}

/// Copies the files, links and folders of `from` into the empty folder `to`.
pub(super) fn copy(from: &Dir, to: &Dir, depth: usize) -> io::Result<()> {
    for entry in from.entries()? {
        let entry = entry?;
        let name = entry.file_name();
        let kind = from.symlink_metadata(&name)?.file_type();
        if kind.is_dir() {
            to.create_dir(&name)?;
            copy(&from.open_dir_nofollow(&name)?, &to.open_dir_nofollow(&name)?, deeper(depth)?)?;
        } else if kind.is_symlink() {
            to.symlink_contents(from.read_link_contents(&name)?, &name)?;
        } else {
            copy_file(from, to, &name)?;
        }
    }
    Ok(())
}

pub(super) fn copy_file(from: &Dir, to: &Dir, name: &OsStr) -> io::Result<()> {
    let source = open_file(from, name.as_ref())?;
    let metadata = source.metadata()?;
    let mut target = create(to, name, metadata.mode() & 0o777)?.into_std();
    io::copy(&mut source.into_std().take(metadata.len()), &mut target)?;
    // Bytecode is valid only for its source's time.
    target.set_modified(metadata.modified()?.into_std())
}

/// The bytes that the files below a folder hold.
pub(super) fn size(folder: &Dir, depth: usize) -> io::Result<u64> {
    folder.entries()?.try_fold(0u64, |sum, entry| {
        let entry = entry?;
        let metadata = entry.metadata()?;
        Ok(sum.saturating_add(if metadata.is_dir() {
            size(&folder.open_dir_nofollow(entry.file_name())?, deeper(depth)?)?
        } else {
            metadata.len()
        }))
    })
}
