//! Knowing a file's hash without reading it again.

use std::{
    collections::HashMap,
    io,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use runyard_state::OwnPath;
use rustix::fs::Stat;

use super::{record, tree::Hash};

/// Goes into the checksum, so that an index of another layout counts as none.
const LAYOUT: &str = "runyard snapshot index 1";

const FILE: &str = "index";

const STAMP: usize = 40;
const ENTRY: usize = STAMP + blake3::OUT_LEN;

/// A file's device, number, size and times. Any write changes it: no run can set the change time.
type Stamp = [u8; STAMP];

/// The hashes of files whose content is in the store, in the order in which they were met.
#[derive(Default)]
pub struct Index {
    /// For each file, its stamp and its hash.
    bytes: Vec<u8>,
    /// The entry after the last one found. Files mostly come in the same order as before.
    next: usize,
    /// Each file's entry by its number, made when a file first comes out of order.
    places: Option<HashMap<u64, usize>>,
}

impl Index {
    /// The saved index, or an empty one if that is missing or damaged.
    pub fn load(home: &OwnPath) -> Self {
        let mut bytes = home.join(FILE).read().unwrap_or_default();
        let checked = bytes.split_last_chunk().filter(|(entries, sum)| checksum(entries) == **sum);
        bytes.truncate(checked.map_or(0, |(entries, _)| entries.len()));
        Self { bytes, ..Self::default() }
    }

    pub fn save(mut self, home: &OwnPath) -> io::Result<()> {
        self.bytes.extend(checksum(&self.bytes));
        record::write_whole(&home.join(FILE), &self.bytes, false)
    }

    pub fn get(&mut self, stat: &Stat) -> Option<Hash> {
        let (stamp, (entries, _)) = (stamp(stat), self.bytes.as_chunks::<ENTRY>());
        let is_at = |&place: &usize| entries.get(place).is_some_and(|it| it.starts_with(&stamp));
        let place = Some(self.next).filter(is_at).or_else(|| {
            let numbered = || entries.iter().map(|entry| number(entry)).zip(0..).collect();
            self.places.get_or_insert_with(numbered).get(&number(&stamp)).copied().filter(is_at)
        })?;
        self.next = place + 1;
        hash(&entries[place])
    }

    /// Notes the hash of a file that was read no earlier than `read`. File times advance in ticks,
    /// so one that changed just before could change again and keep its stamp. That one is left out.
    pub fn insert(&mut self, stat: &Stat, hash: Hash, read: SystemTime) {
        let tick = Duration::from_millis(if stat.st_ctime_nsec == 0 { 2100 } else { 50 });
        let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
        if read.duration_since(UNIX_EPOCH).is_ok_and(|read| changed + tick < read) {
            self.bytes.extend(stamp(stat));
            self.bytes.extend(hash.as_bytes());
        }
    }

    /// Takes the files whose content is about to go out of the saved index.
    pub fn forget(home: &OwnPath, is_going: impl Fn(&Hash) -> bool) -> io::Result<()> {
        let saved = Self::load(home);
        let (entries, _) = saved.bytes.as_chunks::<ENTRY>();
        let kept: Vec<_> =
            entries.iter().filter(|entry| !hash(entry).is_some_and(|it| is_going(&it))).collect();
        if kept.len() == entries.len() {
            return Ok(());
        }
        let kept = Self { bytes: kept.into_iter().flatten().copied().collect(), ..Self::default() };
        // On a full disk, doing without an index only makes the next capture slower.
        kept.save(home).or_else(|_| home.join(FILE).remove_file())
    }
}

fn hash(entry: &[u8; ENTRY]) -> Option<Hash> {
    entry.last_chunk().copied().map(Hash::from_bytes)
}

/// The device and inode of a stamp, mixed. Two files that share the result are only read again.
fn number(stamp: &[u8]) -> u64 {
    let (fields, _) = stamp.as_chunks();
    fields
        .iter()
        .take(2)
        .fold(0, |mixed: u64, field| mixed.rotate_left(32) ^ u64::from_le_bytes(*field))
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
