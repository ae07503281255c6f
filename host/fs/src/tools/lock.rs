//! Taking turns at a file, among all threads and programs that have the sandbox open.
//!
//! The file's own lock would not do: a write replaces the file, and a run could hold it for ever.
//! Paths share a fixed set of lock files by their hash, so unrelated files seldom wait.

use std::os::unix::ffi::OsStrExt;

use runyard_contract::{Result, call::Kind};
use runyard_state::Lock;

use super::writer::Writer;
use crate::view::Place;

const STRIPES: u8 = 64;

/// Waits until no other call is changing any of `places`.
pub(super) fn hold(writer: &Writer<'_>, places: &[&Place<'_>]) -> Result<Vec<Lock>> {
    let mut stripes: Vec<_> = places.iter().map(|place| stripe(place)).collect();
    // One order for all, so that no two calls wait for each other.
    stripes.sort_unstable();
    stripes.dedup();
    stripes.iter().map(|stripe| (writer.lock)(&format!("edit-{stripe}"))).collect()
}

fn stripe(place: &Place<'_>) -> u8 {
    let hash = match place.stat() {
        // A file with several names is written in place, so its number lasts and its path misleads.
        Ok(stat) if stat.st_nlink > 1 && place.kind() == Some(Kind::File) => {
            blake3::hash(&stat.st_ino.to_le_bytes())
        }
        _ => blake3::hash(place.identity().as_os_str().as_bytes()),
    };
    hash.as_bytes()[0] % STRIPES
}
