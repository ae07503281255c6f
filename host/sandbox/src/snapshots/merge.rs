//! Bringing the work of a fork back.

use std::{io, path::PathBuf, sync::Arc};

use super::{
    capture::Capture,
    compare::{alike, changes},
    record::{Content, Record},
    restore,
    store::Store,
    tree::{self, Hash, Node, Tree},
};
use crate::{
    Error, Result, Sandbox, call::Snapshot, dispatch::blocking, error::About, packages::base,
    sandbox::Core, view::name,
};

/// What [`Sandbox::apply_changes`] did.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Applied {
    /// The state that it replaced.
    pub before: Snapshot,
    /// The paths that were left as they are, since they had changed in another way here too.
    pub conflicts: Vec<String>,
    /// Whether the packages were left as they are, for the same reason.
    pub packages_conflict: bool,
}

impl Sandbox {
    /// Copies a snapshot of another sandbox, such as a fork, into this one's snapshots.
    pub async fn copy_snapshot(&self, from: &Sandbox, id: &str) -> Result<Snapshot> {
        let (ours, theirs, id) = (Arc::clone(&self.core), Arc::clone(&from.core), id.to_owned());
        blocking(move || {
            ours.check_open().and(theirs.check_open())?;
            // One order for all, so that copies in both directions do not wait for each other.
            let (mut source, mut store) = match ours.state.folder().cmp(theirs.state.folder()) {
                std::cmp::Ordering::Equal => {
                    return Err(Error::invalid("the snapshot is in this sandbox already"));
                }
                std::cmp::Ordering::Less => {
                    let store = Store::open(&ours.state)?;
                    (Store::open(&theirs.state)?, store)
                }
                std::cmp::Ordering::Greater => {
                    (Store::open(&theirs.state)?, Store::open(&ours.state)?)
                }
            };
            let Record { label, mut content, .. } = Record::read(&theirs.state, &id)?;
            if base::packages_of(&ours.state) != base::packages_of(&theirs.state) {
                content.venv =
                    Capture::new(&theirs.state, &mut source).with_own_base(content.venv)?;
            }
            for listing in [content.workspace, content.venv] {
                copy(&source, &mut store, listing).about("copying the snapshot")?;
            }
            store.keep();
            Ok(Record::create(&ours.state, label, content)?.describe())
        })
        .await
    }

    /// Makes here the changes that lead from the snapshot `earlier` to `later`, and keeps whatever
    /// else has changed here since `earlier`. In all other ways it is like a restore.
    pub async fn apply_changes(&self, earlier: &str, later: &str) -> Result<Applied> {
        let label = format!("before applying {later}");
        let ids = [earlier, later].map(String::from);
        let plan = move |core: &Core, store: &mut Store, ours: &Content| {
            let [base, theirs] = ids.each_ref().map(|id| Record::read(&core.state, id));
            merge(store, &base?.content, ours, &theirs?.content).about("the snapshots")
        };
        let (before, (conflicts, packages_conflict)) = restore::replace(self, label, plan).await?;
        Ok(Applied { before, conflicts, packages_conflict })
    }
}

fn copy(source: &Store, store: &mut Store, listing: Hash) -> io::Result<()> {
    let tree = source.tree(listing)?;
    for node in tree.values() {
        match *node {
            Node::File { content, size, .. } if !store.has(content, size) => {
                source.check(content, store.put(source.object(content)?)?.0)?;
            }
            Node::Folder { listing, .. } => copy(source, store, listing)?,
            _ => {}
        }
    }
    store.put_tree(&tree).map(drop)
}

/// The merged state, the paths in conflict, and whether the packages are.
fn merge(
    store: &mut Store,
    base: &Content,
    ours: &Content,
    theirs: &Content,
) -> io::Result<(Content, (Vec<String>, bool))> {
    let mut merge = Merge { store, path: PathBuf::new(), conflicts: Vec::new() };
    let tree = merge.folder([base, ours, theirs].map(|content| Some(content.workspace)))?;
    let workspace = merge.store.put_tree(&tree)?;
    // A venv is taken whole or not at all, and only for a change that a diff shows.
    let is_wanted = theirs.packages != base.packages && theirs.packages != ours.packages;
    let is_free = ours.packages == base.packages;
    let venv_of = if is_wanted && is_free { theirs } else { ours };
    Ok((Content { workspace, ..venv_of.clone() }, (merge.conflicts, is_wanted && !is_free)))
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
            let chosen = if alike(base, ours) { theirs } else { ours };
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
            _ if !alike(one, other) => Ok(false),
            (Some(one), Some(other)) => Ok(changes(self.store, one, other)?.is_empty()),
            _ => Ok(true),
        }
    }
}
