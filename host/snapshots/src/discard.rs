//! Deleting, unsaved, what differs from a saved state: the way back when it cannot be saved.

use std::{
    io,
    os::fd::AsFd,
    path::{Path, PathBuf},
};

use runyard_contract::{Context, Result, name};
use runyard_fs::{Folder, length_of};
use runyard_state::remove_tree_at;
use rustix::fs::{FileType, Mode};

use super::{
    capture::modified,
    folders::Folders,
    git::GIT,
    objects::Store,
    record::Content,
    tree::{Hash, Node},
    unlock::Unlocked,
};

/// Deletes each path that `target` lacks, and each file whose size or time is not the saved one.
/// `.git` and the paths that a restore leaves alone stay. It needs no free space.
pub fn changes(store: &Store, folders: &Folders, target: &Content) -> Result<()> {
    let kept = folders.unsaved.iter().chain(&folders.fixed).map(PathBuf::as_path);
    let tops = [
        (&folders.workspace, target.workspace, kept.chain([Path::new(GIT)]).collect()),
        (&folders.venv, target.venv, Vec::new()),
    ];
    for (handle, listing, kept) in tops {
        let mut discard = Discard { store, kept, path: PathBuf::new() };
        Unlocked::new(handle, Mode::RWXU)
            .and_then(|top| discard.folder(&top.folder, Some(listing)))
            .context(format_args!("cannot discard {}", name::encode(&discard.path)))?;
    }
    Ok(())
}

struct Discard<'a> {
    store: &'a Store,
    kept: Vec<&'a Path>,
    /// The entry at hand. After a failure it is still the one that failed.
    path: PathBuf,
}

impl Discard<'_> {
    fn folder(&mut self, folder: &Folder, listing: Option<Hash>) -> io::Result<()> {
        let tree = self.store.tree(listing)?;
        for (name, _) in folder.entries()? {
            let Some(stat) = folder.stat(&name)? else { continue };
            let (kind, saved) = (FileType::from_raw_mode(stat.st_mode), tree.get(&name));
            self.path.push(&name);
            let (below, holds_kept) = (
                saved.and_then(Node::listing),
                self.kept.iter().any(|it| it.starts_with(&self.path)),
            );
            match saved {
                Some(Node::Unsaved) => {}
                _ if self.kept.contains(&self.path.as_path()) => {}
                _ if kind.is_dir() && (below.is_some() || holds_kept) => {
                    self.folder(&Unlocked::enter(folder, &name, Mode::RWXU)?.folder, below)?;
                }
                Some(&Node::File { size, modified: time, .. })
                    if kind.is_file() && (length_of(&stat), modified(&stat)) == (size, time) => {}
                // Links and the like cost nothing to save.
                _ if !kind.is_dir() && !kind.is_file() => {}
                _ => {
                    folder.check_removable(&stat)?;
                    remove_tree_at(folder.as_fd(), &name)?;
                }
            }
            self.path.pop();
        }
        Ok(())
    }
}
