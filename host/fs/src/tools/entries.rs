//! Describing a path, and listing a folder.

use std::ffi::OsStr;

use runyard_contract::{
    Context, Result,
    call::{self, Entry},
    name,
};
use rustix::fs::Stat;

use super::limits::too_large;
use crate::view::{
    Last, View,
    folder::{kind_of, length_of},
    walk::{Item, Listing},
};

const MAX_ENTRIES: usize = 200_000;

pub(super) fn stat(view: &View, path: &str) -> Result<Entry> {
    let place = view.resolve(path, Last::Follow)?;
    let given = std::path::PathBuf::from(name::decode(path));
    Ok(describe(given.file_name().unwrap_or(place.name()), &place.stat().context(path)?))
}

/// Opens a folder and reads its entries, unless too many of them are wanted.
pub(super) fn items<'v>(
    view: &'v View,
    path: &str,
    wanted: usize,
) -> Result<(Listing<'v>, Vec<Item>)> {
    let listing = Listing::open(&view.resolve(path, Last::Follow)?).context(path)?;
    let items = listing.items().context(path)?;
    if items.len().min(wanted) > MAX_ENTRIES {
        return Err(too_large(format!(
            "{path}: {} entries is past the limit of {MAX_ENTRIES}. Use a glob, or ask for fewer",
            items.len()
        )));
    }
    Ok((listing, items))
}

/// Lists a folder by name, and examines only the entries that it returns.
pub(super) fn list(view: &View, path: &str, max_results: Option<u64>) -> Result<call::Listing> {
    let wanted = max_results.and_then(|most| most.try_into().ok()).unwrap_or(usize::MAX);
    let (listing, mut items) = items(view, path, wanted)?;
    let most = items.len().min(wanted);
    items.sort_by_cached_key(|item| name::encode(&item.name));
    let (mut rest, mut entries) = (items.iter(), Vec::with_capacity(most));
    while entries.len() < most
        && let Some(item) = rest.next()
    {
        match listing.stat(item) {
            Ok(stat) => entries.extend(stat.map(|stat| describe(&item.name, &stat))),
            // One entry, such as a dead network mount, must not hide the others.
            Err(_) => entries.push(Entry {
                name: name::encode(&item.name),
                kind: item.kind,
                ..Entry::default()
            }),
        }
    }
    let mut found = call::Listing::default();
    (found.entries, found.cut) = (entries, rest.next().map(|_| "results".into()));
    Ok(found)
}

fn describe(name: &OsStr, stat: &Stat) -> Entry {
    let milliseconds = (stat.st_mtime_nsec / 1_000_000) as i64;
    Entry {
        name: name::encode(name),
        kind: kind_of(stat),
        size: length_of(stat),
        modified_ms: stat.st_mtime.saturating_mul(1000).saturating_add(milliseconds),
    }
}
