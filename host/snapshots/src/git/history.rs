//! What a restore keeps of a repository: the later work, but nothing that could make git run a program.

use std::{collections::BTreeSet, ffi::OsStr, io, path::Path};

use crate::{
    objects::Store,
    tree::{Hash, Node, Tree},
};

const PACKED: &str = "packed-refs";
/// Other refs, such as `refs/replace`, can change what a commit means.
const KEPT_REFS: [&str; 2] = ["refs/heads", "refs/tags"];
/// A larger file of git's own is not read.
const MAX_TEXT: u64 = 64 << 20;

/// The repository `saved` with the objects, reflogs, new branches and tags, and linked worktrees of
/// `present`, so that each commit that was made since can still be found.
pub fn with_history(store: &mut Store, saved: Hash, present: Hash) -> io::Result<Hash> {
    let (mut tree, later) = (store.tree(saved)?, store.tree(present)?);
    let packed = text(store, tree.get(OsStr::new(PACKED)))?;
    let packed_names = packed.lines().filter_map(|line| Some(Path::new(line.split_once(' ')?.1)));
    let packed_names: BTreeSet<_> = packed_names.collect();
    for (name, node) in &later {
        let &Node::Folder { mode, listing } = node else { continue };
        let old = tree.get(name).and_then(Node::listing);
        let listing = match name.to_str() {
            Some("logs") => union(store, Some(listing), old)?,
            Some("objects" | "lfs") => {
                // It holds no object, and can name other folders to take objects from.
                let objects = without(store, listing, &["info"])?;
                union(store, old, Some(objects))?
            }
            Some("refs") => {
                let new = unpacked_refs(store, listing, Path::new("refs"), &packed_names)?;
                union(store, old, Some(new))?
            }
            Some("worktrees") => worktrees(store, old, listing)?,
            Some("modules") => match old {
                Some(old) => modules(store, old, listing)?,
                None => continue,
            },
            _ => continue,
        };
        tree.insert(name.clone(), Node::Folder { mode, listing });
    }

    let later_packed = text(store, later.get(OsStr::new(PACKED)))?;
    let mut new = Vec::new();
    for line in later_packed.lines() {
        let Some(name) = line.split_once(' ').map(|(_, name)| Path::new(name)) else { continue };
        if is_kept(name) && !packed_names.contains(name) && !has(store, saved, name)? {
            new.push(line);
        }
    }
    if let Some(&Node::File { mode, modified, .. }) = later.get(OsStr::new(PACKED))
        && !new.is_empty()
    {
        // The header would promise that the lines are sorted.
        let old = packed.lines().filter(|line| !line.starts_with('#'));
        let all: String = old.chain(new).flat_map(|line| [line, "\n"]).collect();
        let (content, size) = store.put_stream(all.as_bytes(), all.len() as u64)?;
        tree.insert(PACKED.into(), Node::File { mode, size, modified, content });
    }
    store.put_tree(&tree)
}

fn is_kept(name: &Path) -> bool {
    KEPT_REFS.iter().any(|kept| name.starts_with(kept))
}

/// The branches and tags below `path` that would not override one of the `packed` ones.
fn unpacked_refs(
    store: &mut Store,
    listing: Hash,
    path: &Path,
    packed: &BTreeSet<&Path>,
) -> io::Result<Hash> {
    let mut kept = Tree::new();
    for (name, mut node) in store.tree(listing)? {
        let path = path.join(&name);
        match &mut node {
            _ if !is_kept(&path) || packed.contains(path.as_path()) => continue,
            Node::Folder { listing, .. } => {
                *listing = unpacked_refs(store, *listing, &path, packed)?
            }
            Node::File { .. } => {}
            _ => continue,
        }
        kept.insert(name, node);
    }
    store.put_tree(&kept)
}

/// Linked worktrees as they are now, since a restore does not reach their files. What can give one
/// other settings or hooks is put back.
fn worktrees(store: &mut Store, saved: Option<Hash>, present: Hash) -> io::Result<Hash> {
    let mut tree = store.tree(saved)?;
    for (name, node) in store.tree(present)? {
        let Node::Folder { mode, listing } = node else { continue };
        if text(store, store.tree(listing)?.get(OsStr::new("commondir")))?.trim_end() == "../.." {
            let kept = without(store, listing, &["config.worktree", "modules"])?;
            let listing = union(store, Some(kept), tree.get(&name).and_then(Node::listing))?;
            tree.insert(name, Node::Folder { mode, listing });
        }
    }
    store.put_tree(&tree)
}

/// The saved repositories of submodules, each with its later history. A name may have slashes.
fn modules(store: &mut Store, saved: Hash, present: Hash) -> io::Result<Hash> {
    let (mut tree, later) = (store.tree(saved)?, store.tree(present)?);
    if matches!(tree.get(OsStr::new("HEAD")), Some(Node::File { .. })) {
        return with_history(store, saved, present);
    }
    for (name, node) in &mut tree {
        if let (Node::Folder { listing, .. }, Some(new)) =
            (node, later.get(name).and_then(Node::listing))
        {
            *listing = modules(store, *listing, new)?;
        }
    }
    store.put_tree(&tree)
}

/// The content of a file, or nothing for any other entry.
fn text(store: &Store, node: Option<&Node>) -> io::Result<String> {
    let Some(&Node::File { size: ..=MAX_TEXT, content, .. }) = node else {
        return Ok(String::new());
    };
    // A run's file with large holes has another kind of hash, and must not stop the restore.
    Ok(store.read(content).map(|it| String::from_utf8_lossy(&it).into()).unwrap_or_default())
}

fn has(store: &Store, top: Hash, path: &Path) -> io::Result<bool> {
    let mut listing = Some(top);
    for name in path {
        let Some(node) = store.tree(listing)?.remove(name) else { return Ok(false) };
        listing = node.listing();
    }
    Ok(true)
}

fn without(store: &mut Store, listing: Hash, names: &[&str]) -> io::Result<Hash> {
    let mut tree = store.tree(listing)?;
    tree.retain(|name, _| !names.iter().any(|left_out| name == left_out));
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
