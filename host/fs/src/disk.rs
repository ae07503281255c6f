//! Measuring what a sandbox's writable mounts hold. No quota can be had without privileges.

use std::{
    collections::HashSet,
    fs::File,
    os::fd::OwnedFd,
    sync::{Arc, Mutex, Weak},
};

use runyard_contract::{Code, Error, Hint, Result};
use runyard_state::lock;
use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags};

use crate::view::View;

/// A tree this deep counts as past any limit, since measuring it would take a descriptor a level.
const MAX_DEPTH: usize = 256;

/// Holds a view's writable mounts to a limit.
pub struct DiskMeter {
    limit: u64,
    roots: Vec<Arc<OwnedFd>>,
    /// Files that plugins have open, which may have no name left.
    open: Mutex<Vec<Weak<File>>>,
    /// The last measurement, plus what was reserved since.
    used: Mutex<Option<u64>>,
}

impl DiskMeter {
    /// A meter that has not measured yet.
    pub fn new(limit: u64, view: &View) -> Self {
        // By source, since a folder may be mounted twice.
        let writable = view.mounts.iter().filter(|mount| mount.writable);
        let roots: std::collections::BTreeMap<_, _> =
            writable.map(|mount| (&mount.source, Arc::clone(&mount.handle))).collect();
        Self {
            limit,
            roots: roots.into_values().collect(),
            open: Mutex::default(),
            used: Mutex::new(None),
        }
    }

    /// Goes on counting a file after it is deleted, until it is closed.
    pub(crate) fn count_while_open(&self, file: &Arc<File>) {
        let mut open = lock(&self.open);
        open.retain(|file| file.strong_count() > 0);
        open.push(Arc::downgrade(file));
    }

    /// Counts `bytes` more as used, or refuses them after measuring afresh. Blocks.
    pub fn reserve(&self, bytes: u64) -> Result<()> {
        let mut used = lock(&self.used);
        let fits = |used: &u64| used.saturating_add(bytes) <= self.limit;
        let before = used.filter(fits).unwrap_or_else(|| self.measure());
        *used = Some(if fits(&before) { before + bytes } else { before });
        if fits(&before) { Ok(()) } else { Err(Error::new(Code::NoSpace, self.explain())) }
    }

    /// What to tell a caller who met the limit.
    pub fn explain(&self) -> String {
        format!(
            "out of disk space: the sandbox's limit is {}. Delete files with the file tools, or raise {}",
            describe_size(self.limit),
            Hint::sandbox("max_disk")
        )
    }

    /// Measures afresh, and says whether the limit is passed.
    pub fn is_passed(&self) -> bool {
        let used = self.measure();
        *lock(&self.used) = Some(used);
        used > self.limit
    }

    fn measure(&self) -> u64 {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let (mut total, mut seen) = (0, HashSet::new());
        let mut count = |stat: &fs::Stat| {
            let is_new = seen.insert((stat.st_dev, stat.st_ino));
            // Even an empty file takes an inode.
            total += if is_new { (stat.st_blocks as u64).max(1) * 512 } else { 0 };
            is_new && FileType::from_raw_mode(stat.st_mode).is_dir()
        };
        for stat in lock(&self.open).iter().filter_map(|file| fs::fstat(file.upgrade()?).ok()) {
            if stat.st_nlink == 0 {
                count(&stat);
            }
        }
        for root in self
            .roots
            .iter()
            .filter(|root| fs::fstat(root).is_ok_and(|stat| count(&stat)))
            .collect::<Vec<_>>()
        {
            let mut open: Vec<Dir> = fs::openat(root, c".", flags, Mode::empty())
                .and_then(Dir::new)
                .into_iter()
                .collect();
            while let Some(folder) = open.last_mut() {
                let (Some(Ok(entry)), Ok(folder)) = (folder.next(), folder.fd()) else {
                    open.pop();
                    continue;
                };
                let name = entry.file_name();
                if name != c".."
                    && fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)
                        .is_ok_and(|stat| count(&stat))
                {
                    let below = fs::openat(folder, name, flags, Mode::empty()).and_then(Dir::new);
                    open.extend(below);
                }
                if open.len() > MAX_DEPTH {
                    return u64::MAX;
                }
            }
        }
        total
    }
}

/// A size in the largest unit of which it is a whole number.
pub fn describe_size(bytes: u64) -> String {
    let unit = [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes.trailing_zeros() >= *shift);
    unit.map_or_else(
        || format!("{bytes} bytes"),
        |(shift, unit)| format!("{} {unit}", bytes >> shift),
    )
}
