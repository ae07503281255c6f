//! What differs between two saved states.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{
    objects::Store,
    tree::{self, Hash, Node},
};

/// A path that differs, with what it was and is.
pub struct Changed {
    /// The path, from the top.
    pub path: PathBuf,
    /// What was there, if anything.
    pub old: Option<Node>,
    /// What is there, if anything.
    pub new: Option<Node>,
}

/// The paths that differ in more than their times. A folder that came or went is told by what is in
/// it, or by itself if it is empty.
pub fn changes(store: &Store, old: Hash, new: Hash) -> io::Result<Vec<Changed>> {
    let mut found = Vec::new();
    descend(store, Path::new(""), Some(old), Some(new), &mut found).map(|()| found)
}

/// Whether two entries are the same, apart from times and from what is in folders.
pub fn alike(store: &Store, one: Option<&Node>, other: Option<&Node>) -> io::Result<bool> {
    Ok(match (one, other) {
        (
            Some(&Node::File { mode, size, content, .. }),
            Some(&Node::File { mode: its_mode, size: its_size, content: its_content, .. }),
        ) => (mode, size) == (its_mode, its_size) && store.is_same(content, its_content, size)?,
        (Some(Node::Folder { mode, .. }), Some(Node::Folder { mode: its, .. })) => mode == its,
        _ => one == other,
    })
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
        if !is_told && !alike(store, old, new)? {
            found.push(Changed { path, old: old.cloned(), new: new.cloned() });
        }
    }
    Ok(())
}
