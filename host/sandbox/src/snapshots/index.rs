//! Knowing a file's hash without reading it again.

use std::{
    collections::HashMap,
    fs, io,
    path::PathBuf,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use rustix::fs::Stat;

use super::{record, tree::Hash};
use crate::state::State;

/// Goes into the checksum, so that an index of another layout counts as none.
const LAYOUT: &str = "runyard snapshot index 1";

const STAMP: usize = 40;
const ENTRY: usize = STAMP + blake3::OUT_LEN;

/// A file's device, number, size and times. Any write changes it: no run can set the change time.
type Stamp = [u8; STAMP];

/// The hashes of files whose content is in the store.
#[derive(Default)]
pub(super) struct Index(HashMap<Stamp, Hash>);

impl Index {
    /// The saved index, or an empty one if that is missing or damaged.
    pub fn load(state: &State) -> Self {
        let bytes = fs::read(path(state)).unwrap_or_default();
        let checked = bytes.split_last_chunk().filter(|(entries, sum)| checksum(entries) == **sum);
        let (entries, _) = checked.map_or(&[][..], |(entries, _)| entries).as_chunks::<ENTRY>();
        let mut index = HashMap::with_capacity(entries.len());
        index.extend(entries.iter().filter_map(|entry| {
            Some((*entry.first_chunk::<STAMP>()?, Hash::from_bytes(*entry.last_chunk()?)))
        }));
        Self(index)
    }

    pub fn save(&self, state: &State) -> io::Result<()> {
        let mut bytes = Vec::with_capacity((self.0.len() + 1) * ENTRY);
        for (stamp, hash) in &self.0 {
            bytes.extend(stamp);
            bytes.extend(hash.as_bytes());
        }
        bytes.extend(checksum(&bytes));
        record::write_whole(&path(state), &bytes)
    }

    pub fn get(&self, stat: &Stat) -> Option<Hash> {
        self.0.get(&stamp(stat)).copied()
    }

    /// Notes the hash of a file that was read no earlier than `read`. File times advance in ticks,
    /// so one that changed just before could change again and keep its stamp. That one is left out.
    pub fn insert(&mut self, stat: &Stat, hash: Hash, read: SystemTime) {
        let tick = Duration::from_millis(if stat.st_ctime_nsec == 0 { 2100 } else { 50 });
        let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
        if read.duration_since(UNIX_EPOCH).is_ok_and(|read| changed + tick < read) {
            self.0.insert(stamp(stat), hash);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Hash) -> bool) {
        self.0.retain(|_, hash| keep(hash));
    }
}

fn path(state: &State) -> PathBuf {
    record::home(state.folder()).join("index")
}

fn checksum(entries: &[u8]) -> [u8; blake3::OUT_LEN] {
    blake3::derive_key(LAYOUT, entries)
}

fn stamp(stat: &Stat) -> Stamp {
    let time = |seconds: i64, nanoseconds: u32| {
        seconds.cast_unsigned().wrapping_mul(1_000_000_000).wrapping_add(nanoseconds.into())
    };
    let fields = [
        stat.st_dev,
        stat.st_ino,
        stat.st_size.cast_unsigned(),
        time(stat.st_mtime, stat.st_mtime_nsec as u32),
        time(stat.st_ctime, stat.st_ctime_nsec as u32),
    ];
    let mut stamp = [0; STAMP];
    stamp.copy_from_slice(fields.map(u64::to_le_bytes).as_flattened());
    stamp
}
