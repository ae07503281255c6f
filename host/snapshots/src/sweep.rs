//! Freeing the objects that no snapshot needs.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    io,
};

use runyard_contract::{Context, Result};

use super::{
    index::Index,
    journal::Journal,
    objects::Store,
    record::Content,
    tree::{Hash, Node, Tree},
};

const ABOUT: &str = "freeing the space of snapshots";

/// How often each object is referred to. With it, a delete reads only what it frees.
#[derive(Default)]
pub struct Usage {
    /// The top listings of each snapshot that is counted, by its id.
    roots: HashMap<String, Vec<Hash>>,
    // Apart, since a file may hold the very bytes of a listing.
    listings: HashMap<Hash, usize>,
    contents: HashMap<Hash, usize>,
    /// A later snapshot may mend a listing that could not be read, and the counts are then too low.
    met_damage: bool,
}

/// Removes the objects that nothing needs: no snapshot, no unfinished restore, nor `spared`.
pub fn sweep(store: &Store, spared: Option<&Content>) -> Result<()> {
    let journal = Journal::read(store.records())?;
    let pending = journal.iter().flat_map(|journal| [&journal.before, &journal.target]);
    sweep_but(store, pending.chain(spared).flat_map(Content::roots).collect()).map(drop)
}

/// Deletes a snapshot and frees what it alone used. It needs no free space. `usage` is what the last
/// delete from this store returned, if the caller kept it.
pub fn delete(store: &Store, id: &str, usage: Option<Usage>) -> Result<Option<Usage>> {
    let records = store.records();
    if let Some(journal) = Journal::read(records)? {
        let is_target = records.read(id).is_ok_and(|it| it.content == journal.target);
        // Without either of its ends, the restore could not be finished and undone.
        if is_target || journal.undo.as_deref() == Some(id) {
            Journal::remove(records)?;
        }
        return records.delete(id).and_then(|()| sweep(store, None)).map(|()| None);
    }
    let usage = usage.and_then(|mut usage| usage.update(store).ok()?.then_some(usage));
    records.delete(id)?;
    if let Some(mut usage) = usage {
        let unused = usage.release(store, id).context(ABOUT)?;
        if !usage.met_damage {
            Index::forget(records.home(), |hash| unused.contains(hash)).context(ABOUT)?;
            unused.into_iter().try_for_each(|hash| store.remove(hash)).context(ABOUT)?;
            return Ok(Some(usage));
        }
    }
    Ok(Some(sweep_but(store, Vec::new())?).filter(|usage| !usage.met_damage))
}

fn sweep_but(store: &Store, spared: Vec<Hash>) -> Result<Usage> {
    let mut usage = Usage::default();
    usage.update(store)?;
    usage.add(store, spared).context(ABOUT)?;
    // First, so that the index never names what is gone.
    Index::forget(store.records().home(), |hash| !usage.has(hash)).context(ABOUT)?;
    store.retain(|hash| usage.has(hash)).context(ABOUT)?;
    Ok(usage)
}

impl Usage {
    /// Counts the snapshots that are new. Says whether the counts hold, which they do not if another
    /// program has deleted a snapshot.
    fn update(&mut self, store: &Store) -> Result<bool> {
        let ids = store.records().ids()?;
        let present = ids.len();
        for id in ids {
            if !self.roots.contains_key(&id) {
                let roots = store.records().roots(&id)?;
                self.add(store, roots.clone()).context(ABOUT)?;
                self.roots.insert(id, roots);
            }
        }
        Ok(self.roots.len() == present)
    }

    fn add(&mut self, store: &Store, mut pending: Vec<Hash>) -> io::Result<()> {
        while let Some(listing) = pending.pop() {
            let count = self.listings.entry(listing).or_default();
            *count += 1;
            if *count > 1 {
                continue;
            }
            for node in self.tree(store, listing)?.into_values() {
                pending.extend(node.listing());
                if let Node::File { content, .. } = node {
                    *self.contents.entry(content).or_default() += 1;
                }
            }
        }
        Ok(())
    }

    /// Stops counting a snapshot, and returns the objects that it alone used.
    fn release(&mut self, store: &Store, id: &str) -> io::Result<HashSet<Hash>> {
        let (mut pending, mut unused) = (self.roots.remove(id).unwrap_or_default(), HashSet::new());
        while let Some(listing) = pending.pop() {
            if !count_down(&mut self.listings, listing) {
                continue;
            }
            unused.insert(listing);
            for node in self.tree(store, listing)?.into_values() {
                pending.extend(node.listing());
                if let Node::File { content, .. } = node
                    && count_down(&mut self.contents, content)
                {
                    unused.insert(content);
                }
            }
        }
        unused.retain(|hash| !self.has(hash));
        Ok(unused)
    }

    fn has(&self, hash: &Hash) -> bool {
        self.listings.contains_key(hash) || self.contents.contains_key(hash)
    }

    /// A damaged listing leads to nothing, and must not keep the other snapshots from being deleted.
    fn tree(&mut self, store: &Store, listing: Hash) -> io::Result<Tree> {
        match store.tree(listing) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                self.met_damage = true;
                Ok(Tree::new())
            }
            tree => tree,
        }
    }
}

/// Takes one from a count, and says whether that was the last.
fn count_down(counts: &mut HashMap<Hash, usize>, hash: Hash) -> bool {
    let Entry::Occupied(mut count) = counts.entry(hash) else { return false };
    *count.get_mut() -= 1;
    *count.get() == 0 && count.remove() == 0
}
