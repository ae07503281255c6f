//! Writing files and making folders.

use std::{
    fs::File,
    io::{self, Write},
    os::{fd::AsFd, unix::fs::FileExt},
};

use runyard_contract::{Context, Result, call::Kind};
use rustix::{
    fs::{self, Access, FallocateFlags, Gid, Mode, Stat, Uid, XattrFlags},
    io::Errno,
};

use super::{draft::Draft, limits::check_whole, lock, writer::Writer};
use crate::view::{Last, Opened, Place};

/// What to do if the path is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Existing {
    Replace,
    Refuse,
}

pub(super) fn file(
    writer: &Writer<'_>,
    path: &str,
    content: &[u8],
    existing: Existing,
) -> Result<()> {
    check_whole(path, content.len() as u64, "Write it from a script")?;
    // As with `O_EXCL`, even a link that leads nowhere takes the path.
    let last = if existing == Existing::Refuse { Last::Keep } else { Last::Follow };
    let mut place = writer.view.resolve(path, last)?;
    if existing == Existing::Refuse && place.kind().is_some() {
        return Err(Errno::EXIST).context(path);
    }
    place.check_writable(path)?;
    let _turn = lock::hold(writer, &[&place])?;
    match place.open(Access::WRITE_OK) {
        Ok(_) if existing == Existing::Refuse => Err(Errno::EXIST).context(path),
        Ok(old) => overwrite(writer, path, &place, &old, content),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            (writer.reserve_disk)(content.len() as u64)?;
            write_new(&mut place, content, existing).context(path)
        }
        Err(error) => Err(error).context(path),
    }
}

pub(super) fn folder(writer: &Writer<'_>, path: &str) -> Result<()> {
    let mut place = writer.view.resolve(path, Last::Follow)?;
    match place.kind() {
        Some(Kind::Directory) => return Ok(()),
        Some(_) => return Err(Errno::EXIST).context(path),
        None => place.check_writable(path)?,
    }
    (writer.reserve_disk)(0)?;
    place.make_parents().context(path)?;
    let parent = place.parent().ok_or(Errno::NOENT).context(path)?;
    parent.enter_or_make(place.name()).map(drop).context(path)
}

/// Gives `old`, the file at `place` opened for writing, a new content. The caller holds its lock.
pub(super) fn overwrite(
    writer: &Writer<'_>,
    path: &str,
    place: &Place<'_>,
    old: &Opened,
    content: &[u8],
) -> Result<()> {
    // A sandbox that is over its limit must still be able to make a file smaller.
    if let Some(growth @ 1..) = (content.len() as u64).checked_sub(old.size()) {
        (writer.reserve_disk)(growth)?;
    }
    match stand_in(place, old, content).context(path)? {
        Some(draft) => draft.replace(place.name()),
        None => write_in_place(old, content),
    }
    .context(path)
}

fn write_new(place: &mut Place<'_>, content: &[u8], existing: Existing) -> io::Result<()> {
    place.make_parents()?;
    let parent = place.parent().ok_or(Errno::NOENT)?;
    parent.check_writable()?;
    let mut draft = Draft::new(parent.as_fd(), Mode::from(0o666))?;
    draft.file.write_all(content)?;
    match draft.create(place.name()) {
        // A run made the file meanwhile.
        Err(error)
            if error.kind() == io::ErrorKind::AlreadyExists && existing == Existing::Replace =>
        {
            parent.check_removable(&parent.open(place.name(), Access::WRITE_OK)?.stat)?;
            draft.replace(place.name())
        }
        created => created,
    }
}

/// A new file with `content` that can take the place of `old`. There is none if `old` has other
/// names, is a mount, has an owner that the host cannot give, or is in a folder that is closed.
fn stand_in<'p>(
    place: &'p Place<'_>,
    old: &Opened,
    content: &[u8],
) -> io::Result<Option<Draft<'p>>> {
    let parent = place.parent().filter(|parent| parent.check_removable(&old.stat).is_ok());
    let Some(parent) = parent.filter(|_| old.stat.st_nlink <= 1) else { return Ok(None) };
    let mut draft = Draft::new(parent.as_fd(), Mode::from(0o600))?;
    let new = fs::fstat(&draft.file)?;
    let (user, group) = (Uid::from_raw(old.stat.st_uid), Gid::from_raw(old.stat.st_gid));
    if (new.st_uid, new.st_gid) != (old.stat.st_uid, old.stat.st_gid)
        && fs::fchown(&draft.file, Some(user), Some(group)).is_err()
    {
        return Ok(None);
    }
    draft.file.write_all(content)?;
    copy_attributes(&old.file, &draft.file);
    fs::fchmod(&draft.file, mode_after_write(&old.stat))?;
    Ok(Some(draft))
}

fn write_in_place(old: &Opened, content: &[u8]) -> io::Result<()> {
    let length = content.len() as u64;
    // With the space set aside first, a full disk leaves the old content whole.
    match fs::fallocate(&old.file, FallocateFlags::KEEP_SIZE, 0, length.max(1)) {
        Ok(()) | Err(Errno::OPNOTSUPP | Errno::NOSYS) => {}
        Err(error) => return Err(error.into()),
    }
    clear_set_id(&old.file, &old.stat)?;
    old.file.write_all_at(content, 0)?;
    old.file.set_len(length)
}

/// Comes before a change to a file in place.
pub(super) fn clear_set_id(file: &File, stat: &Stat) -> io::Result<()> {
    let mode = mode_after_write(stat);
    if mode != Mode::from_raw_mode(stat.st_mode) && rustix::process::geteuid().is_root() {
        fs::fchmod(file, mode)?;
    }
    Ok(())
}

/// The kernel clears the set-id bits when a run writes, but would leave them for root.
fn mode_after_write(stat: &Stat) -> Mode {
    Mode::from_raw_mode(stat.st_mode) - Mode::SUID - Mode::SGID
}

/// Carries the user's extended attributes and the access list over, where there are any.
fn copy_attributes(old: &File, new: &File) {
    let mut names = [0; 2048];
    let Ok(length @ 1..) = fs::flistxattr(old, &mut names[..]) else { return };
    let is_kept = |name: &&[u8]| name.starts_with(b"user.") || *name == b"system.posix_acl_access";
    for name in names[..length].split(|&byte| byte == 0).filter(is_kept) {
        let mut value = vec![0; 64 << 10];
        if let Ok(length) = fs::fgetxattr(old, name, &mut value[..]) {
            let _ = fs::fsetxattr(new, name, &value[..length], XattrFlags::empty());
        }
    }
}
