//! The `.git` at the top of a saved workspace.

use std::{ffi::OsStr, io, path::Path};

use super::{
    compare,
    objects::Store,
    tree::{Hash, Node},
};

mod history;

pub use history::with_history;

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
