//! The downloads and bytecode that sandboxes share. Only steps that run no package's code see them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    Result,
    error::About,
    state::{Home, Lock, make_private, remove_tree},
};

/// The cache, which is not cleared while this lives.
pub(super) struct Cache {
    pub folder: PathBuf,
    _in_use: Lock,
}

fn paths(home: &Home) -> (PathBuf, PathBuf) {
    (home.cache().join("installs"), home.cache().join("installs.lock"))
}

impl Cache {
    /// Blocks while it is being cleared.
    pub fn open(home: &Home) -> Result<Self> {
        let (folder, lock) = paths(home);
        let in_use = Lock::share(&lock)?;
        make_private(&folder)?;
        Ok(Self { folder, _in_use: in_use })
    }

    /// Empties it unless an install is under way, and returns the bytes freed.
    pub fn clear(home: &Home) -> Result<u64> {
        let (folder, lock) = paths(home);
        Lock::attempt(&lock)?.map_or(Ok(0), |_alone| discard(&folder))
    }
}

/// Deletes one of Runyard's own trees so that no part is ever found without the rest, and returns
/// the bytes freed.
pub(super) fn discard(folder: &Path) -> Result<u64> {
    let trash = folder.with_extension("trash");
    remove_tree(&trash).about(trash.display())?;
    if !folder.exists() {
        return Ok(0);
    }
    fs::rename(folder, &trash).about(folder.display())?;
    let files = walkdir::WalkDir::new(&trash).into_iter().flatten();
    let bytes = files.filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum();
    remove_tree(&trash).about(trash.display()).map(|()| bytes)
}
