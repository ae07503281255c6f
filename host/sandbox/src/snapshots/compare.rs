//! What differs between two saved states.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
};

use super::{
    patch,
    record::{Content, Packages},
    store::Store,
    tree::{self, Hash, Node},
};
use crate::{
    Result,
    call::{Change, ChangeKind, Difference},
    error::About,
    view::name,
};

/// A path that differs, with what it was and is.
pub(super) struct Changed {
    pub path: PathBuf,
    pub old: Option<Node>,
    pub new: Option<Node>,
}

pub(super) fn difference(store: &Store, earlier: &Content, later: &Content) -> Result<Difference> {
    let mut changed = changes(store, earlier.workspace, later.workspace).about("the snapshots")?;
    changed.sort_by_cached_key(|change| name::encode(&change.path));
    let (patch, truncated) = patch::write(store, &changed).about("the snapshots")?;
    let files = changed.iter().map(|it| change(name::encode(&it.path), &it.old, &it.new)).collect();
    Ok(Difference {
        files,
        packages: packages(&earlier.packages, &later.packages),
        patch,
        truncated,
    })
}

/// The paths that differ in more than their times. A folder that came or went is told by what is in
/// it, or by itself if it is empty.
pub(super) fn changes(store: &Store, old: Hash, new: Hash) -> io::Result<Vec<Changed>> {
    let mut found = Vec::new();
    descend(store, Path::new(""), Some(old), Some(new), &mut found).map(|()| found)
}

/// Whether two entries are the same, apart from times and from what is in folders.
pub(super) fn alike(one: Option<&Node>, other: Option<&Node>) -> bool {
    match (one, other) {
        (
            Some(Node::File { mode, content, .. }),
            Some(Node::File { mode: its, content: too, .. }),
        ) => (mode, content) == (its, too),
        (Some(Node::Folder { mode, .. }), Some(Node::Folder { mode: its, .. })) => mode == its,
        _ => one == other,
    }
}

fn descend(
    store: &Store,
    folder: &Path,
    old: Option<Hash>,
    new: Option<Hash>,
    found: &mut Vec<Changed>,
) -> io::Result<()> {
    if old == new {
        return Ok(());
    }
    let (old, new) = (store.tree(old)?, store.tree(new)?);
    for name in tree::names([&old, &new]) {
        let (old, new) = (old.get(name), new.get(name));
        if old == new || [old, new].contains(&Some(&Node::Unsaved)) {
            continue;
        }
        let (path, before) = (folder.join(name), found.len());
        descend(store, &path, old.and_then(Node::listing), new.and_then(Node::listing), found)?;
        let is_told = found.len() > before && (old.is_none() || new.is_none());
        if !alike(old, new) && !is_told {
            found.push(Changed { path, old: old.cloned(), new: new.cloned() });
        }
    }
    Ok(())
}

fn packages(old: &Packages, new: &Packages) -> Vec<Change> {
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let differing = names.into_iter().filter(|&name| old.get(name) != new.get(name));
    differing.map(|name| change(name.clone(), &old.get(name), &new.get(name))).collect()
}

fn change<T>(name: String, old: &Option<T>, new: &Option<T>) -> Change {
    let kind = match (old, new) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ => ChangeKind::Modified,
    };
    Change { name, kind }
}
