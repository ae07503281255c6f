//! The downloads and bytecode that sandboxes share. Only steps that run no package's code see them.

use runyard_contract::{Context, Result};
use runyard_state::{HomeFolders, Lock, OwnPath};

/// The cache, which is not cleared while this lives.
pub(super) struct Cache {
    pub folder: OwnPath,
    _in_use: Lock,
}

fn paths(home: &HomeFolders) -> (OwnPath, OwnPath) {
    (home.cache().join("installs"), home.cache().join("installs.lock"))
}

impl Cache {
    /// Blocks while it is being cleared.
    pub fn open(home: &HomeFolders) -> Result<Self> {
        let (folder, lock) = paths(home);
        let in_use = Lock::share(&lock)?;
        folder.make_folder()?;
        Ok(Self { folder, _in_use: in_use })
    }

    /// Empties it unless an install is under way, and returns the bytes freed.
    pub fn clear(home: &HomeFolders) -> Result<u64> {
        let (folder, lock) = paths(home);
        Lock::attempt(&lock)?.map_or(Ok(0), |_alone| discard(&folder))
    }
}

/// Deletes one of Runyard's own trees so that no part is ever found without the rest, and returns
/// the bytes freed.
pub(super) fn discard(folder: &OwnPath) -> Result<u64> {
    let trash = folder.with_extension("trash");
    trash.remove_all()?;
    if !folder.exists() {
        return Ok(0);
    }
    folder.rename(&trash).context(folder.display())?;
    let bytes = trash.size();
    trash.remove_all().map(|()| bytes)
}
