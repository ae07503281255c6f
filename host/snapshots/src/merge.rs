//! Making one tree of three.

use std::{io, path::PathBuf};

use runyard_contract::name;
use runyard_fs::is_temporary_name;

use super::{
    compare::{alike, changes},
    objects::Store,
    tree::{self, Hash, Node, Tree},
};

/// `ours` with the changes from `base` to `theirs`, and the paths that stay as they are in `ours`
/// since both changed them.
pub fn merge(
    store: &mut Store,
    [base, ours, theirs]: [Hash; 3],
) -> io::Result<(Hash, Vec<String>)> {
    let mut merge = Merge { store, path: PathBuf::new(), conflicts: Vec::new() };
    let tree = merge.folder([base, ours, theirs].map(Some))?;
    Ok((merge.store.put_tree(&tree)?, merge.conflicts))
}

/// Where a change from `before` to `target` that was interrupted should end, now that the folder is
/// as in `present`. Whatever is in neither state is later work, and stays.
pub fn resume(store: &mut Store, [before, present, target]: [Hash; 3]) -> io::Result<Hash> {
    let tree = resume_folder(store, [before, present, target].map(Some))?;
    store.put_tree(&tree)
}

fn resume_folder(store: &mut Store, listings: [Option<Hash>; 3]) -> io::Result<Tree> {
    let [before, present, target] = listings.map(|listing| store.tree(listing));
    let (trees, mut resumed) = ([before?, present?, target?], Tree::new());
    for name in tree::names(trees.each_ref()) {
        let nodes @ [before, present, target] = trees.each_ref().map(|tree| tree.get(name));
        let node = match (present, target) {
            (_, None) if before.is_none() && is_temporary_name(name) => None,
            _ if before == target || nodes.contains(&Some(&Node::Unsaved)) => present.cloned(),
            (Some(&Node::Folder { mode, .. }), _) => {
                let tree = resume_folder(store, nodes.map(|node| node?.listing()))?;
                match target {
                    Some(&Node::Folder { mode, .. }) => {
                        Some(Node::Folder { mode, listing: store.put_tree(&tree)? })
                    }
                    _ if tree.is_empty() => target.cloned(),
                    _ => Some(Node::Folder { mode, listing: store.put_tree(&tree)? }),
                }
            }
            // The change passes through these: an entry goes before its successor comes, and a FIFO
            // is made before it gets its mode.
            (None, _) | (Some(Node::Special { .. }), Some(Node::Special { .. })) => target.cloned(),
            _ if alike(store, present, before)? || alike(store, present, target)? => {
                target.cloned()
            }
            _ => present.cloned(),
        };
        resumed.extend(node.map(|node| (name.into(), node)));
    }
    Ok(resumed)
}

struct Merge<'a> {
    store: &'a mut Store,
    path: PathBuf,
    conflicts: Vec<String>,
}

impl Merge<'_> {
    fn folder(&mut self, listings: [Option<Hash>; 3]) -> io::Result<Tree> {
        let [base, ours, theirs] = listings.map(|listing| self.store.tree(listing));
        let (trees, mut merged) = ([base?, ours?, theirs?], Tree::new());
        for name in tree::names(trees.each_ref()) {
            self.path.push(name);
            let node = self.entry(trees.each_ref().map(|tree| tree.get(name)))?;
            merged.extend(node.map(|node| (name.into(), node)));
            self.path.pop();
        }
        Ok(merged)
    }

    fn entry(&mut self, nodes: [Option<&Node>; 3]) -> io::Result<Option<Node>> {
        let [base, ours, theirs] = nodes;
        if base == theirs || nodes.contains(&Some(&Node::Unsaved)) {
            return Ok(ours.cloned());
        }
        if nodes.iter().flatten().all(|node| node.listing().is_some()) {
            let tree = self.folder(nodes.map(|node| node?.listing()))?;
            let chosen = if alike(self.store, base, ours)? { theirs } else { ours };
            // A folder that one side removed stays for what the other put in it.
            return match chosen.or(ours.or(theirs).filter(|_| !tree.is_empty())) {
                Some(&Node::Folder { mode, .. }) => {
                    Ok(Some(Node::Folder { mode, listing: self.store.put_tree(&tree)? }))
                }
                _ => Ok(None),
            };
        }
        if !self.same(base, theirs)? && !self.same(ours, theirs)? {
            if self.same(base, ours)? {
                return Ok(theirs.cloned());
            }
            self.conflicts.push(name::encode(&self.path));
        }
        Ok(ours.cloned())
    }

    fn same(&self, one: Option<&Node>, other: Option<&Node>) -> io::Result<bool> {
        match (one.and_then(Node::listing), other.and_then(Node::listing)) {
            _ if !alike(self.store, one, other)? => Ok(false),
            (Some(one), Some(other)) => Ok(changes(self.store, one, other)?.is_empty()),
            _ => Ok(true),
        }
    }
}
