//! The operations that name a path.

use std::{ffi::OsStr, fs::File, io, os::unix::ffi::OsStrExt};

use runyard_contract::{call::Kind, name};
use rustix::{
    fs::{self, Access, AtFlags, Mode, OFlags, Timestamps},
    io::Errno,
};

use super::{
    failure::{At, Outcome},
    file::{BLOCK, check_owner},
    operation::{Entry, OpenOptions, identity},
};
use crate::{
    tools::{
        entries::items,
        relocate,
        remove::resolve_entry,
        write::{Existing, clear_set_id},
        writer::Writer,
    },
    view::{Folder, Last, Place, View},
};

/// What the disk meter counts for an entry without content.
const EMPTY_ENTRY: u64 = 512;

pub(super) enum Found {
    File(File),
    /// Its absolute path.
    Folder(String),
}

pub(super) fn last(follow: bool) -> Last {
    if follow { Last::Follow } else { Last::Keep }
}

pub(super) fn open(writer: &Writer<'_>, path: &str, options: OpenOptions) -> Outcome<Found> {
    let OpenOptions { read, write, create, truncate, directory, .. } = options;
    let (exclusive, changes) = (create && options.exclusive, write || truncate);
    if directory && (create || truncate) {
        return Err(Errno::INVAL).at(path);
    }
    let mut place = writer.view.resolve(path, last(options.follow && !exclusive))?;
    match place.kind() {
        Some(_) if exclusive => return Err(Errno::EXIST).at(path),
        Some(Kind::Link) => return Err(Errno::LOOP).at(path),
        kind if !changes && !create && (directory || kind == Some(Kind::Directory)) => {
            let folder = place.folder().at(path)?.filter(|_| read);
            folder.as_ref().map_or(Ok(()), Folder::check_readable).at(path)?;
            return Ok(Found::Folder(name::encode(place.path())));
        }
        Some(Kind::File) if directory => return Err(Errno::NOTDIR).at(path),
        None if create && path.ends_with('/') => return Err(Errno::ISDIR).at(path),
        None if create => {
            let (parent, name) = make_room(writer, &mut place, path, EMPTY_ENTRY)?;
            let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            match fs::openat(parent, name, flags, Mode::from(0o666)) {
                // A run made the file meanwhile.
                Err(Errno::EXIST) if !exclusive => {}
                made => return Ok(Found::File(made.at(path)?.into())),
            }
        }
        _ => {}
    }
    let mut access = Access::empty();
    access.set(Access::READ_OK, read || !changes);
    access.set(Access::WRITE_OK, changes);
    if changes {
        place.check_writable(path)?;
    }
    let opened = place.open(access).at(path)?;
    if truncate {
        clear_set_id(&opened.file, &opened.stat).and_then(|()| opened.file.set_len(0)).at(path)?;
    }
    Ok(Found::File(opened.file))
}

pub(super) fn list(view: &View, path: &str) -> Outcome<Vec<Entry>> {
    let (listing, items) = items(view, path, usize::MAX)?;
    let described = items.iter().filter_map(|item| {
        // One entry, such as a dead network mount, must not hide the others.
        let identity = listing.stat(item).transpose()?.map(|stat| identity(&stat));
        Some((name::encode(&item.name), item.kind, identity.unwrap_or_default()))
    });
    let mut entries: Vec<_> = described.collect();
    entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    Ok(entries)
}

pub(super) fn read_link(view: &View, path: &str) -> Outcome<String> {
    let place = view.resolve(path, Last::Keep)?;
    place.stat().at(path)?;
    let parent = place.parent().ok_or(Errno::INVAL).at(path)?;
    let target = fs::readlinkat(parent, place.name(), Vec::new()).at(path)?;
    Ok(name::encode(OsStr::from_bytes(target.as_bytes())))
}

pub(super) fn make_directory(writer: &Writer<'_>, path: &str) -> Outcome<()> {
    let mut place = writer.view.resolve(path, Last::Keep)?;
    let (parent, name) = make_room(writer, &mut place, path, BLOCK)?;
    fs::mkdirat(parent, name, Mode::from(0o777)).at(path)
}

/// Removes an empty folder with `AtFlags::REMOVEDIR`, and else anything but a folder.
pub(super) fn remove(view: &View, path: &str, flags: AtFlags) -> Outcome<()> {
    let place = resolve_entry(view, path)?;
    let stat = place.stat().at(path)?;
    let parent = place.check_movable(path)?.ok_or(Errno::NOENT).at(path)?;
    parent.check_removable(&stat).at(path)?;
    fs::unlinkat(parent, place.name(), flags).at(path)
}

pub(super) fn rename(writer: &Writer<'_>, path: &str, destination: &str) -> Outcome<()> {
    // The file tools would make the missing folders.
    let place = resolve_entry(writer.view, destination)?;
    place.check_writable(destination)?;
    check_parent_exists(writer.view, &place).at(destination)?;
    Ok(relocate::path(writer, path, destination, Existing::Replace)?)
}

pub(super) fn link(writer: &Writer<'_>, path: &str, last: Last, destination: &str) -> Outcome<()> {
    let old = writer.view.resolve(path, last)?;
    check_owner(&old.stat().at(path)?).at(path)?;
    // A read-only file would be writable by its new name.
    let old_parent = old.check_movable(path)?.ok_or(Errno::NOENT).at(path)?;
    let mut new = writer.view.resolve(destination, Last::Keep)?;
    new.check_writable(destination)?;
    if !old.shares_mount(&new) {
        return Err(Errno::XDEV).at(destination);
    }
    let (parent, name) = make_room(writer, &mut new, destination, EMPTY_ENTRY)?;
    fs::linkat(old_parent, old.name(), parent, name, AtFlags::empty()).at(destination)
}

pub(super) fn symlink(writer: &Writer<'_>, path: &str, target: &str) -> Outcome<()> {
    let mut place = writer.view.resolve(path, Last::Keep)?;
    let (parent, name) = make_room(writer, &mut place, path, BLOCK)?;
    fs::symlinkat(name::decode(target), parent, name).at(path)
}

pub(super) fn set_times(view: &View, path: &str, last: Last, times: &Timestamps) -> Outcome<()> {
    let place = view.resolve(path, last)?;
    let stat = place.stat().at(path)?;
    place.check_writable(path)?;
    check_owner(&stat).at(path)?;
    match (place.parent(), place.kind()) {
        (Some(parent), _) => fs::utimensat(parent, place.name(), times, AtFlags::SYMLINK_NOFOLLOW),
        (None, Some(Kind::Directory)) => {
            let folder = place.folder().at(path)?.ok_or(Errno::ACCESS).at(path)?;
            fs::utimensat(folder, c".", times, AtFlags::empty())
        }
        (None, _) => fs::futimens(place.open(Access::READ_OK).at(path)?.file, times),
    }
    .at(path)
}

pub(super) fn sync_folder(view: &View, path: &str) -> Outcome<()> {
    let Some(folder) = view.resolve(path, Last::Follow)?.folder().at(path)? else { return Ok(()) };
    let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
    fs::openat(folder, c".", flags, Mode::empty()).and_then(fs::fsync).at(path)
}

/// Checks that a new entry of `size` bytes may be made at `place`, and returns its folder and name.
fn make_room<'p>(
    writer: &Writer<'_>,
    place: &'p mut Place<'_>,
    path: &str,
    size: u64,
) -> Outcome<(&'p Folder, &'p OsStr)> {
    if place.kind().is_some() {
        return Err(Errno::EXIST).at(path);
    }
    place.check_writable(path)?;
    check_parent_exists(writer.view, place).and_then(|()| place.make_parents()).at(path)?;
    let parent = place.parent().ok_or(Errno::NOENT).at(path)?;
    parent.check_writable().at(path)?;
    (writer.reserve_disk)(size)?;
    Ok((parent, place.name()))
}

/// A folder on the way to a mount exists, though the disk may not have it yet.
fn check_parent_exists(view: &View, place: &Place<'_>) -> io::Result<()> {
    match place.path().parent().filter(|_| place.parent().is_none()) {
        Some(above) => view.locate(above, Last::Keep)?.folder().map(drop),
        None => Ok(()),
    }
}
