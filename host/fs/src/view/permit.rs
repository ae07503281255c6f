//! What a run may do to a file. Runs have the host's user and groups but no capabilities, so a host
//! that is root must apply the mode bits itself. For any other host the kernel does.

use std::os::fd::AsFd;

use rustix::{
    fs::{self, Access, Mode, Stat},
    io::{Errno, Result},
    process::{getegid, geteuid, getgroups},
};

/// Refuses what the mode in `stat` would refuse a run, where the kernel would let the host pass.
pub(super) fn check(stat: &Stat, access: Access) -> Result<()> {
    if !geteuid().is_root() {
        return Ok(());
    }
    let shift = if stat.st_uid == 0 {
        6
    } else if in_group(stat.st_gid)? {
        3
    } else {
        0
    };
    let granted = Access::from_bits_truncate((stat.st_mode >> shift) & 0o7);
    if granted.contains(access) { Ok(()) } else { Err(Errno::ACCESS) }
}

/// The same for an open file, which is only examined if need be.
pub(super) fn check_handle(handle: impl AsFd, access: Access) -> Result<()> {
    if geteuid().is_root() { check(&fs::fstat(handle)?, access) } else { Ok(()) }
}

/// In a sticky folder, only the owner of an entry or of the folder may remove or replace it.
pub(super) fn check_sticky(folder: &Stat, entry: &Stat) -> Result<()> {
    let user = geteuid().as_raw();
    let sticky = Mode::from_raw_mode(folder.st_mode).contains(Mode::SVTX);
    if sticky && folder.st_uid != user && entry.st_uid != user { Err(Errno::PERM) } else { Ok(()) }
}

fn in_group(group: u32) -> Result<bool> {
    Ok(getegid().as_raw() == group || getgroups()?.iter().any(|own| own.as_raw() == group))
}
