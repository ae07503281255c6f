//! Listing and walking folders as runs see them: through handles, with mounts in their places.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
    vec,
};

use runyard_contract::call::Kind;
use rustix::fs::{Access, Stat};

use super::{Folder, Last, Opened, Place, View, ignores::Ignores, resolve::Claim};

/// How many levels of folders a walk enters. It holds a handle for each.
pub(crate) const MAX_DEPTH: usize = 128;

/// Why a walk may have missed something, least telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cut {
    Depth,
    Time,
    Results,
    Unreadable,
}

impl Cut {
    /// What a failure to read an entry means. One that has just gone is not missed.
    pub fn of(error: &io::Error) -> Option<Self> {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => None,
            io::ErrorKind::TimedOut => Some(Self::Time),
            _ => Some(Self::Unreadable),
        }
    }
}

/// A name in a folder of the view.
pub(crate) struct Item {
    pub name: OsString,
    pub kind: Kind,
    /// Whether the mount table, not the disk, says what it is.
    mounted: bool,
}

/// An open folder of the view.
pub(crate) struct Listing<'v> {
    view: &'v View,
    path: PathBuf,
    folder: Option<Folder>,
}

impl<'v> Listing<'v> {
    pub fn open(place: &Place<'v>) -> io::Result<Self> {
        Ok(Self { view: place.view, path: place.path.clone(), folder: place.folder()? })
    }

    /// The absolute sandbox path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The entries, in no order.
    pub fn items(&self) -> io::Result<Vec<Item>> {
        let entries = self.folder.as_ref().map_or(Ok(Vec::new()), Folder::entries)?;
        let mut items: Vec<_> =
            entries.into_iter().map(|(name, kind)| Item { name, kind, mounted: false }).collect();
        let reserved = self.view.reserved.iter().filter(|path| path.parent() == Some(&self.path));
        for item in
            items.iter_mut().filter(|item| reserved.clone().any(|at| at.ends_with(&item.name)))
        {
            item.mounted = true;
        }
        for mount in self.view.mounts_from(&self.path).filter(|it| !self.view.is_in_place(it)) {
            let mut below = mount.path.strip_prefix(&self.path).unwrap_or(&mount.path).iter();
            let Some(name) = below.next() else { continue };
            let is_dir = mount.is_dir || below.next().is_some();
            let kind = if is_dir { Kind::Directory } else { Kind::File };
            items.retain(|item| item.name != name);
            items.push(Item { name: name.into(), kind, mounted: true });
        }
        Ok(items)
    }

    /// Describes an entry, unless it has gone.
    pub fn stat(&self, item: &Item) -> io::Result<Option<Stat>> {
        match &self.folder {
            Some(folder) if !item.mounted || self.is_reserved(item) => folder.stat(&item.name),
            _ => self.locate(&item.name, Last::Keep)?.stat().map(Some),
        }
    }

    /// Opens a file to read.
    pub fn read(&self, item: &Item) -> io::Result<Opened> {
        match &self.folder {
            Some(folder) if !item.mounted => folder.open(&item.name, Access::READ_OK),
            _ => self.locate(&item.name, Last::Keep)?.open(Access::READ_OK),
        }
    }

    pub fn locate(&self, name: &OsStr, last: Last) -> io::Result<Place<'v>> {
        self.view.locate(&self.path.join(name), last)
    }

    fn enter(&self, item: &Item) -> io::Result<Self> {
        match &self.folder {
            Some(folder) if !item.mounted => Ok(Self {
                view: self.view,
                path: self.path.join(&item.name),
                folder: Some(folder.enter(&item.name)?),
            }),
            _ => Self::open(&self.locate(&item.name, Last::Keep)?),
        }
    }

    fn is_reserved(&self, item: &Item) -> bool {
        item.mounted && matches!(self.view.claim(&self.path.join(&item.name)), Claim::Reserved)
    }
}

/// Chooses what a walk enters and yields. Each folder has one, made by its parent's.
pub(crate) trait Filter: Sized {
    /// The filter for a subfolder, or `None` to pass it over.
    fn enter(&self, name: &OsStr) -> Option<Self>;

    /// Whether to yield an entry that is not a folder.
    fn accepts(&self, item: &Item) -> bool;
}

/// All but the folders of a tree, in the order of their paths' bytes. No link is followed.
pub(crate) struct Walk<'v, F> {
    levels: Vec<Level<'v, F>>,
    deadline: Instant,
    cut: Option<Cut>,
}

struct Level<'v, F> {
    listing: Arc<Listing<'v>>,
    items: vec::IntoIter<Item>,
    filter: F,
    ignores: Option<Ignores>,
}

impl<'v, F: Filter> Walk<'v, F> {
    pub fn new(root: &Place<'v>, filter: F, deadline: Instant) -> io::Result<Self> {
        Ok(Self { levels: vec![Level::new(Listing::open(root)?, filter)?], deadline, cut: None })
    }

    /// The same walk, which has not begun, without what ignore files name.
    pub fn skipping_ignored(mut self) -> Self {
        if let Some(root) = self.levels.first() {
            let above = Ignores::above(root.listing.view, &root.listing.path);
            self.apply(above);
        }
        self
    }

    /// Drops from the deepest level what its own ignore files, and those `above`, name.
    fn apply(&mut self, above: Ignores) {
        let Some(level) = self.levels.last_mut() else { return };
        let Listing { view, path, .. } = &*level.listing;
        let ignores = above.and_those_in(view, path);
        let is_kept = |it: &Item| !ignores.name(&path.join(&it.name), it.kind == Kind::Directory);
        level.items = level.items.by_ref().filter(is_kept).collect::<Vec<_>>().into_iter();
        level.ignores = Some(ignores);
    }

    /// The most telling reason, so far, why something may be missing.
    pub fn cut(&self) -> Option<Cut> {
        self.cut
    }

    pub fn note(&mut self, cut: Cut) {
        self.cut = self.cut.max(Some(cut));
    }
}

impl<'v, F: Filter> Iterator for Walk<'v, F> {
    type Item = (Arc<Listing<'v>>, Item);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let depth = self.levels.len();
            let level = self.levels.last_mut()?;
            let Some(item) = level.items.next() else {
                self.levels.pop();
                continue;
            };
            if Instant::now() > self.deadline {
                self.levels.clear();
                self.note(Cut::Time);
            } else if item.kind != Kind::Directory {
                if level.filter.accepts(&item) {
                    return Some((Arc::clone(&level.listing), item));
                }
            } else if !level.listing.is_reserved(&item)
                && let Some(filter) = level.filter.enter(&item.name)
            {
                if depth > MAX_DEPTH {
                    self.note(Cut::Depth);
                    continue;
                }
                match level.listing.enter(&item).and_then(|listing| Level::new(listing, filter)) {
                    Ok(below) => {
                        let ignores = level.ignores.clone();
                        self.levels.push(below);
                        ignores.into_iter().for_each(|above| self.apply(above));
                    }
                    Err(error) => self.cut = self.cut.max(Cut::of(&error)),
                }
            }
        }
    }
}

impl<'v, F> Level<'v, F> {
    fn new(listing: Listing<'v>, filter: F) -> io::Result<Self> {
        // A folder sorts as if its name ended in a slash, as the paths in it do.
        fn key(item: &Item) -> impl Iterator<Item = &u8> {
            item.name.as_bytes().iter().chain((item.kind == Kind::Directory).then_some(&b'/'))
        }
        let mut items = listing.items()?;
        items.sort_unstable_by(|one, other| key(one).cmp(key(other)));
        Ok(Self { listing: Arc::new(listing), items: items.into_iter(), filter, ignores: None })
    }
}
