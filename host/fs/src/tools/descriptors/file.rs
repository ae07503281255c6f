//! Reading and changing an open file.

use std::{
    fs::File,
    io,
    os::{fd::AsFd, unix::fs::FileExt},
    path::PathBuf,
    sync::Arc,
};

use runyard_contract::{Code, Error};
use rustix::{
    fs::{self, OFlags, Stat, Timestamps},
    io::Errno,
};

use super::{
    failure::{At, Outcome},
    operation::{OpenOptions, Operation},
};
use crate::{
    tools::{write::clear_set_id, writer::Writer},
    view::{
        Last, View,
        folder::{handle_path, length_of},
    },
};

/// The unit in which a disk gives out space.
pub(super) const BLOCK: u64 = 4096;

pub(super) struct OpenFile {
    pub file: Arc<File>,
    /// The path by which it was opened.
    pub path: String,
    options: OpenOptions,
    /// Where the host had it then, if it was found writable there.
    checked_at: Option<PathBuf>,
    /// How many restores there had been then, if it was opened to be changed.
    restores: Option<u64>,
}

impl OpenFile {
    pub fn new(
        file: File,
        path: &str,
        options: OpenOptions,
        restores: Option<u64>,
    ) -> Outcome<Self> {
        let checked_at = options.write.then(|| host_path(&file)).transpose().at(path)?;
        Ok(Self { file: Arc::new(file), path: path.into(), options, checked_at, restores })
    }

    /// Refuses a file that a restore may have replaced, since what is written to it would be lost.
    pub fn check_not_replaced(&self, restores: u64) -> Outcome<()> {
        if self.restores.is_some_and(|then| then != restores) && self.stat()?.st_nlink == 0 {
            let message = format!("{}: a restore has replaced the file. Open it again", self.path);
            return Err(Error::new(Code::NotFound, message).into());
        }
        Ok(())
    }

    pub fn stat(&self) -> Outcome<Stat> {
        fs::fstat(&self.file).at(&self.path)
    }

    pub fn read(&self, offset: u64, length: u64) -> Outcome<Vec<u8>> {
        self.require(self.options.read)?;
        let mut data = vec![0; length.min(Operation::MAX_TRANSFER as u64) as usize];
        let count = self.file.read_at(&mut data, offset).at(&self.path)?;
        data.truncate(count);
        Ok(data)
    }

    /// Writes at `offset`, or else at the end.
    pub fn write(&self, writer: &Writer<'_>, offset: Option<u64>, data: &[u8]) -> Outcome<()> {
        let stat = self.check_writable(writer.view)?;
        if data.is_empty() {
            return Ok(());
        }
        let start = offset.unwrap_or(length_of(&stat));
        let end = start.checked_add(data.len() as u64).filter(|&end| i64::try_from(end).is_ok());
        if let growth @ 1.. = growth(&stat, start, end.ok_or(Errno::FBIG).at(&self.path)?) {
            (writer.reserve_disk)(growth)?;
        }
        clear_set_id(&self.file, &stat).at(&self.path)?;
        // With this flag Linux ignores the offset, so what a run appends meanwhile is not lost.
        let flags = if offset.is_none() { OFlags::APPEND } else { OFlags::empty() };
        fs::fcntl_setfl(&self.file, flags).at(&self.path)?;
        self.file.write_all_at(data, start).at(&self.path)
    }

    pub fn set_size(&self, writer: &Writer<'_>, size: u64) -> Outcome<()> {
        let stat = self.check_writable(writer.view)?;
        if let Some(growth @ 1..) = size.checked_sub(length_of(&stat)) {
            (writer.reserve_disk)(growth)?;
        }
        clear_set_id(&self.file, &stat).at(&self.path)?;
        fs::ftruncate(&self.file, size).at(&self.path)
    }

    /// As on Linux, it need not be open to write.
    pub fn set_times(&self, view: &View, times: &Timestamps) -> Outcome<()> {
        self.check_place(view)?;
        check_owner(&self.stat()?).and_then(|()| fs::futimens(&self.file, times)).at(&self.path)
    }

    fn require(&self, is_open_for_it: bool) -> Outcome<()> {
        if is_open_for_it { Ok(()) } else { Err(Errno::BADF).at(&self.path) }
    }

    fn check_writable(&self, view: &View) -> Outcome<Stat> {
        self.require(self.options.write)?;
        self.check_place(view)?;
        self.stat()
    }

    /// Refuses a file that is in no writable place now. The host may have renamed it over a
    /// read-only path since it was opened.
    fn check_place(&self, view: &View) -> Outcome<()> {
        let now = host_path(&self.file).at(&self.path)?;
        if self.checked_at.as_ref() == Some(&now) || self.stat()?.st_nlink == 0 {
            return Ok(());
        }
        let mut places = view.mounts.iter().filter(|mount| mount.writable).filter_map(|mount| {
            let below = now.strip_prefix(host_path(&mount.handle).ok()?).ok()?;
            view.locate(&mount.path.iter().chain(below).collect::<PathBuf>(), Last::Keep).ok()
        });
        if places.any(|place| place.check_writable(&self.path).is_ok()) {
            return Ok(());
        }
        let message = format!("{}: the file is read-only in this sandbox", self.path);
        Err(Error::new(Code::PermissionDenied, message).into())
    }
}

/// Runs have no capabilities, so a host that is root must refuse them another user's file itself.
pub(super) fn check_owner(stat: &Stat) -> Result<(), Errno> {
    if rustix::process::geteuid().is_root() && stat.st_uid != 0 { Err(Errno::PERM) } else { Ok(()) }
}

/// The most space that a write from `start` to `end` can take. In a file with holes, any block may
/// be a new one.
fn growth(stat: &Stat, start: u64, end: u64) -> u64 {
    let has_holes = (stat.st_blocks as u64) * 512 < length_of(stat);
    let held = if has_holes { 0 } else { length_of(stat).div_ceil(BLOCK) };
    end.div_ceil(BLOCK).saturating_sub(held.max(start / BLOCK)) * BLOCK
}

fn host_path(handle: impl AsFd) -> io::Result<PathBuf> {
    std::fs::read_link(handle_path(handle))
}
