//! The `.git` at the top of a saved workspace.

use std::{ffi::OsStr, io, path::Path};

use super::{
    compare,
    objects::Store,
    tree::{Hash, Node},
};

/// The name of a repository at the top of a workspace.
pub const GIT: &str = ".git";

/// The `.git` of a saved workspace, if it has one.
pub fn get(store: &Store, workspace: Hash) -> io::Result<Option<Node>> {
    Ok(store.tree(workspace)?.remove(OsStr::new(GIT)))
}

/// The workspace with another `.git`, or none.
pub fn set(store: &mut Store, workspace: Hash, git: Option<Node>) -> io::Result<Hash> {
    let mut tree = store.tree(workspace)?;
    tree.remove(OsStr::new(GIT));
    tree.extend(git.map(|git| (GIT.into(), git)));
    store.put_tree(&tree)
}

/// Whether the workspace `new` has a `.git` that is not that of `old`. Git's index does not count,
/// since `git status` writes it.
pub fn is_changed(store: &Store, old: Hash, new: Hash) -> io::Result<bool> {
    Ok(match (get(store, old)?, get(store, new)?) {
        (_, None | Some(Node::Unsaved)) => false,
        (Some(Node::Folder { listing: old, .. }), Some(Node::Folder { listing: new, .. })) => {
            compare::changes(store, old, new)?.iter().any(|it| it.path != Path::new("index"))
        }
        (old, new) => !compare::alike(store, old.as_ref(), new.as_ref())?,
    })
}

/// The repository `saved` with the objects and reflogs of `present`, so that `git reflog` still
/// leads to each commit that was made since.
pub fn with_history(store: &mut Store, saved: Hash, present: Hash) -> io::Result<Hash> {
    let (mut tree, present) = (store.tree(saved)?, store.tree(present)?);
    for (name, are_logs) in [("objects", false), ("logs", true)] {
        let name = OsStr::new(name);
        let Some(&Node::Folder { mode, mut listing }) = present.get(name) else { continue };
        let saved = tree.get(name).and_then(Node::listing);
        listing = if are_logs {
            union(store, Some(listing), saved)?
        } else {
            // It holds no object, and can name other folders to take objects from.
            let mut objects = store.tree(listing)?;
            objects.remove(OsStr::new("info"));
            let objects = store.put_tree(&objects)?;
            union(store, saved, Some(objects))?
        };
        tree.insert(name.into(), Node::Folder { mode, listing });
    }
    store.put_tree(&tree)
}

/// All of `first`, and what only `second` has.
fn union(store: &mut Store, first: Option<Hash>, second: Option<Hash>) -> io::Result<Hash> {
    let mut tree = store.tree(first)?;
    for (name, other) in store.tree(second)? {
        let theirs = other.listing();
        if let Node::Folder { listing, .. } = tree.entry(name).or_insert(other)
            && theirs.is_some_and(|theirs| theirs != *listing)
        {
            *listing = union(store, Some(*listing), theirs)?;
        }
    }
    store.put_tree(&tree)
}
