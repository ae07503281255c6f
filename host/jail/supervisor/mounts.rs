//! Making mounts in a tree that runs may be changing.
//!
//! Mount points are reached one name at a time without following links, and mounts attach by
//! descriptor.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, File},
    io,
    os::unix::{ffi::OsStringExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use crate::sys::{self, *};

pub fn identity(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

pub fn check_identity(file: File, expected: (u64, u64)) -> io::Result<File> {
    if identity(&file)? == expected { Ok(file) } else { Err(errno(ESTALE)) }
}

/// Opens an absolute path below `root`, following no link.
pub fn reach(root: &File, path: &Path) -> io::Result<File> {
    let mut reached = None;
    for name in path.iter().skip(1) {
        reached = Some(open_at(reached.as_ref().unwrap_or(root), name, O_PATH | O_NOFOLLOW)?);
    }
    reached.ok_or_else(|| errno(EINVAL))
}

/// The flags of a mount from the table.
pub fn flags_for(writable: bool) -> u64 {
    MS_NOSUID | MS_NODEV | if writable { 0 } else { MS_RDONLY }
}

pub fn bind_at(root: &File, path: &Path, source: &File, flags: u64) -> io::Result<()> {
    attach(source, &reach(root, path)?, || reach(root, path), flags).map(drop)
}

/// Binds `source` on `target`, and adds `flags` to the new mount, which `reopen` finds.
pub fn attach(
    source: &File,
    target: &File,
    reopen: impl Fn() -> io::Result<File>,
    flags: u64,
) -> io::Result<File> {
    sys::mount(path_of(source), path_of(target), "", MS_BIND | MS_REC, "")?;
    let mount = check_identity(reopen()?, identity(source)?)?;
    restrict(&mount, flags)?;
    Ok(mount)
}

pub fn mount_new(root: &File, path: &str, kind: &str, flags: u64, data: &str) -> io::Result<File> {
    let target = reach(root, path.as_ref())?;
    sys::mount(kind, path_of(&target), kind, flags, data)?;
    reach(root, path.as_ref())
}

/// Adds flags to a mount and to all below it.
fn restrict(mount: &File, flags: u64) -> io::Result<()> {
    match restrict_mount(mount, flags) {
        Err(error) if matches!(error.raw_os_error(), Some(ENOSYS | EPERM)) => {}
        result => return result,
    }
    // Before Linux 5.12 each is remounted in turn, and must keep the flags that it has.
    let top = fs::read_link(path_of(mount))?;
    let mut found = BTreeMap::new();
    for line in fs::read("/proc/self/mountinfo")?.split(|&byte| byte == b'\n') {
        if let [_, _, _, _, point, options, ..] =
            line.split(|&byte| byte == b' ').collect::<Vec<_>>()[..]
        {
            let kept = options.split(|&byte| byte == b',').map(|option| match option {
                b"ro" => MS_RDONLY,
                b"nosuid" => MS_NOSUID,
                b"nodev" => MS_NODEV,
                b"noexec" => MS_NOEXEC,
                _ => 0,
            });
            found.insert(unescape(point), kept.sum::<u64>());
        }
    }
    let remount =
        |path: &Path, kept: &u64| sys::mount("", path, "", MS_REMOUNT | MS_BIND | flags | kept, "");
    remount(&path_of(mount), &found.remove(&top).ok_or_else(|| errno(ESTALE))?)?;
    found
        .iter()
        .filter(|(point, _)| point.starts_with(&top))
        .try_for_each(|(point, kept)| remount(point, kept))
}

/// Undoes the octal escapes of `mountinfo`.
fn unescape(mut text: &[u8]) -> PathBuf {
    let mut bytes = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        match (byte == b'\\').then(|| text.split_off(..3)).flatten() {
            Some(digits) => {
                bytes.push(digits.iter().fold(0, |value, digit| value << 3 | digit & 7))
            }
            None => bytes.push(byte),
        }
    }
    OsString::from_vec(bytes).into()
}
