//! Where lines lie in the large files that were paged lately, so that a page need not be reached
//! by counting from the start.

use std::{
    collections::VecDeque,
    fs::File,
    io,
    os::unix::fs::MetadataExt,
    sync::Mutex,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

const MAX_FILES: usize = 32;
const MAX_MARKS: u64 = 16_384;

/// A smaller file is read faster than it is looked up.
const MIN_SIZE: u64 = 256 << 10;

/// The marks of this process, least lately used first. They hold no content, and are found only
/// through an open file, so sandboxes can share them. Nothing waits for the lock, which a fork of
/// the process may have inherited while it was held.
static RECENT: Mutex<VecDeque<(Version, Vec<Mark>)>> = Mutex::new(VecDeque::new());

/// A place in a file from which it can be decoded.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub offset: u64,
    /// How many line ends come before it.
    pub ends: u64,
}

/// One state of one file. No program can set the time of the last change.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Version {
    device: u64,
    inode: u64,
    size: u64,
    changed: Duration,
}

impl Version {
    /// Whether a further change would show. One within the same tick of the clock would not, and
    /// file systems that keep whole seconds have ticks of up to two.
    fn is_settled(&self) -> bool {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2000 } else { 20 });
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        now.is_ok_and(|now| now.saturating_sub(self.changed) > tick)
    }
}

/// The ascending marks of one open file, which are remembered when this is dropped.
#[derive(Default)]
pub(super) struct Bookmarks {
    version: Option<Version>,
    marks: Vec<Mark>,
}

impl Bookmarks {
    pub fn of(file: &File) -> io::Result<Self> {
        let stat = file.metadata()?;
        let changed = Duration::new(stat.ctime() as u64, stat.ctime_nsec() as u32);
        let version = Version { device: stat.dev(), inode: stat.ino(), size: stat.size(), changed };
        if version.size < MIN_SIZE || !version.is_settled() {
            return Ok(Self::default());
        }
        let known = RECENT.try_lock().ok().and_then(|recent| {
            recent.iter().find(|(other, _)| *other == version).map(|(_, marks)| marks.clone())
        });
        Ok(Self { version: Some(version), marks: known.unwrap_or_default() })
    }

    /// The last mark that has fewer than `ends` line ends before it.
    pub fn before(&self, ends: u64) -> Option<Mark> {
        self.marks[..self.marks.partition_point(|mark| mark.ends < ends)].last().copied()
    }

    /// Keeps a mark, if it is well past the last.
    pub fn add(&mut self, mark: Mark) {
        let last = self.marks.last().map_or(0, |last| last.offset);
        if self.version.is_some_and(|version| mark.offset > last + version.size / MAX_MARKS) {
            self.marks.push(mark);
        }
    }
}

impl Drop for Bookmarks {
    fn drop(&mut self) {
        let Some(version) = self.version else { return };
        let Ok(mut recent) = RECENT.try_lock() else { return };
        recent.retain(|(other, _)| (other.device, other.inode) != (version.device, version.inode));
        if recent.len() == MAX_FILES {
            recent.pop_front();
        }
        recent.push_back((version, std::mem::take(&mut self.marks)));
    }
}
