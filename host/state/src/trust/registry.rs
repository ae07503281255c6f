//! The record of every tree that one of the user's sandboxes could write.
//!
//! `writable/INODE` in the state folder describes the trees whose top has that inode number. So
//! asking about a folder is one look-up however many sandboxes there are, and a tree is still known
//! after it is renamed, and after its sandbox is reset.

use std::{io, path::Path, time::Duration};

use runyard_contract::{Context, Result, name};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::{HomeFolders, Lock, OwnPath, identity::Identity, manifest::Manifest};

const VERSION: u32 = 1;

#[derive(Debug, Clone)]
pub(super) struct Registry(OwnPath);

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// One for each file system.
    trees: Vec<Entry>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Entry {
    device: u64,
    born: Duration,
    path: String,
}

impl Entry {
    fn new(path: &Path, identity: Identity) -> Self {
        Self { device: identity.device, born: identity.born, path: name::encode(path) }
    }

    /// Some file systems keep no birth time, and an overlay changes it at a folder's first write.
    fn is_same_tree(&self, other: &Self) -> bool {
        self.path == other.path || self.born == other.born && !self.born.is_zero()
    }
}

impl Registry {
    /// Opens the registry. State from before there was one names its workspaces in manifests alone.
    pub fn open(home: &HomeFolders) -> Result<Self> {
        let registry = Self(home.state().join("writable"));
        if registry.0.exists() {
            return Ok(registry);
        }
        let (draft, _guard) = home.state().draft_folder().context(registry.0.display())?;
        let draft = Self(draft);
        for folder in home.sandboxes()? {
            let workspace = Manifest::read(&folder).ok().flatten().and_then(|it| it.workspace);
            let Some(workspace) = workspace.map(|path| name::decode(&path)) else { continue };
            if let Ok(found) = Path::new(&workspace).metadata() {
                draft.add(workspace.as_ref(), Identity::from(&found))?;
            }
        }
        match draft.0.rename(&registry.0) {
            // Another program was first.
            Err(_) if registry.0.exists() => Ok(registry),
            renamed => renamed.context(registry.0.display()).map(|()| registry),
        }
    }

    /// The file that records the tree at `path`, if one does. One that cannot be understood counts.
    pub fn find(&self, path: &Path, identity: Identity) -> io::Result<Option<OwnPath>> {
        let (file, wanted) = (self.file(identity), Entry::new(path, identity));
        let has = |trees: Vec<Entry>| trees.iter().any(|tree| tree.is_same_tree(&wanted));
        Ok(read(&file)?.is_none_or(has).then_some(file))
    }

    /// Records a tree. This writes nothing if it is recorded already.
    pub fn add(&self, path: &Path, identity: Identity) -> Result<()> {
        let (file, new) = (self.file(identity), Entry::new(path, identity));
        if read(&file).context(file.display())?.is_some_and(|trees| trees.contains(&new)) {
            return Ok(());
        }
        let _alone = self.lock()?;
        let mut trees = read(&file).context(file.display())?.unwrap_or_default();
        trees.retain(|tree| tree.device != new.device && !tree.is_same_tree(&new));
        trees.push(new);
        file.publish(
            serde_json::to_vec(&Record { version: VERSION, trees }).context(file.display())?,
        )
    }

    /// Forgets the trees that can never be recognised again: those without a birth time that have
    /// left their paths. Any other may only have been renamed, which nothing tells from its removal.
    pub fn collect_garbage(&self) -> Result<()> {
        let _alone = self.lock()?;
        for file in self.0.entries()?.iter().filter(|file| file.extension().is_none()) {
            let may_remain = |tree: &Entry| match Path::new(&name::decode(&tree.path)).metadata() {
                Ok(found) => self.file(Identity::from(&found)) == *file,
                Err(error) => error.kind() != io::ErrorKind::NotFound,
            };
            let is_kept = |tree: &Entry| !tree.born.is_zero() || may_remain(tree);
            if read(file).context(file.display())?.is_some_and(|it| !it.iter().any(is_kept)) {
                file.remove_all()?;
            }
        }
        Ok(())
    }

    fn file(&self, identity: Identity) -> OwnPath {
        self.0.join(identity.inode.to_string())
    }

    fn lock(&self) -> Result<Lock> {
        Lock::wait(&self.0.join("change.lock"))
    }
}

/// The trees that a file describes, unless it is unreadable, damaged or from a later release.
fn read(file: &OwnPath) -> io::Result<Option<Vec<Entry>>> {
    match file.read() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Some(Vec::new())),
        // That says nothing of the file, nor even that there is one.
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::MFILE | Errno::NFILE)) => {
            Err(error)
        }
        bytes => {
            let record = bytes.ok().and_then(|it| serde_json::from_slice::<Record>(&it).ok());
            Ok(record.filter(|record| record.version <= VERSION).map(|record| record.trees))
        }
    }
}
