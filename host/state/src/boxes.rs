//! The state folders of all sandboxes: naming, claiming and removing them.

use std::{os::unix::ffi::OsStrExt, path::Path};

use runyard_contract::{Code, Context, Error, Result, name};

use crate::{
    held::Held, home::HomeFolders, identity::Identity, lock::Lock, manifest::Manifest, own::OwnPath,
};

/// Short, since a socket's path under the scratch space may have only 107 bytes.
const BOXES: &str = "box";
const TRASH: &str = "trash";
/// The name that an entry of a state folder has while it is being removed.
const DISCARDED: &str = "discarded";

/// Whose a state folder is.
#[derive(Debug, PartialEq, Eq)]
pub enum Owner {
    /// A workspace that is still where it was.
    Present,
    /// A workspace that had this path, and was moved, removed or made again.
    Gone(String),
    /// A temporary sandbox.
    Temporary,
    /// The folder has no manifest to tell.
    Unknown,
}

impl Owner {
    /// Reads the manifest of a state folder. It fails if that is damaged, or a newer release's.
    pub fn of(folder: &OwnPath) -> Result<Self> {
        let Some(manifest) = Manifest::read(folder)? else { return Ok(Self::Unknown) };
        let Some(workspace) = manifest.workspace else { return Ok(Self::Temporary) };
        let path = name::decode(&workspace);
        let is_present = match Path::new(&path).metadata().context(&workspace) {
            Ok(found) => folder.ends_with(id_of(path.as_ref(), Identity::from(&found))),
            Err(error) => !matches!(error.code(), Code::NotFound | Code::NotDirectory),
        };
        Ok(if is_present { Self::Present } else { Self::Gone(workspace) })
    }
}

impl HomeFolders {
    /// The state folder of the sandbox with this id.
    pub fn sandbox(&self, id: impl AsRef<Path>) -> OwnPath {
        self.state().join(BOXES).join(id)
    }

    /// The state folders of all sandboxes.
    pub fn sandboxes(&self) -> Result<Vec<OwnPath>> {
        self.state().join(BOXES).entries()
    }

    /// Deletes the state of temporary sandboxes whose host was killed as it closed them.
    pub fn empty_trash(&self) -> Result<()> {
        // The program that put one there may be removing it too.
        self.state().join(TRASH).entries().map(|all| all.iter().for_each(|it| _ = it.remove_all()))
    }

    /// Deletes a state folder. Its name is gone at once, and its content soon after: on some file
    /// systems removing a folder takes a third of a millisecond.
    pub(crate) fn discard(&self, folder: &OwnPath) {
        let trash = self.state().join(TRASH);
        let moved = trash.join(folder.file_name().unwrap_or_default());
        let folder = match trash.make_folder().map(|()| folder.rename(&moved)) {
            Ok(Ok(())) => moved,
            _ if folder.exists() => folder.clone(),
            _ => return,
        };
        runyard_jail::defer(move || _ = folder.remove_all());
    }
}

/// A state folder that no program has open, nor can open while this lives.
pub struct Claim {
    folder: OwnPath,
    _locks: [Lock; 2],
}

impl Claim {
    /// Claims a state folder, or fails with `busy` if a program has it open. Blocks.
    pub fn new(folder: &OwnPath) -> Result<Self> {
        let gate = pass_gate(folder)?;
        let presence = Lock::attempt(&presence_lock(folder))?.ok_or_else(busy)?;
        Ok(Self { folder: folder.clone(), _locks: [gate, presence] })
    }

    /// Removes all but the manifest, the locks and the entries of these names.
    pub fn clear(&self, kept: &[&str]) -> Result<()> {
        let is_kept = |entry: &&OwnPath| {
            kept.iter().chain([&Manifest::FILE]).any(|name| entry.ends_with(name))
                || entry.extension().is_some_and(|extension| extension == "lock")
        };
        self.folder.entries()?.iter().filter(|it| !is_kept(it)).try_for_each(|it| self.discard(it))
    }

    /// Removes the folder, beginning with the entry `first`. The gate goes last, so that nobody
    /// opens what is half gone.
    pub fn remove(self, first: &str) -> Result<()> {
        let (gate, mut entries) = (gate_lock(&self.folder), self.folder.entries()?);
        entries.sort_by_key(|entry| (*entry == gate, !entry.ends_with(first)));
        entries.iter().try_for_each(|entry| self.discard(entry))?;
        // This fails if a program has just begun the sandbox afresh.
        let _ = self.folder.remove_empty_folder();
        Ok(())
    }

    /// Removes what a program that was killed in [`Claim::clear`] left.
    pub fn tidy(&self) -> Result<()> {
        self.folder.join(DISCARDED).remove_all()
    }

    /// A tree loses its name first, so that a kill leaves no half of one to be taken for the whole.
    fn discard(&self, entry: &OwnPath) -> Result<()> {
        let discarded = self.folder.join(DISCARDED);
        // A rename can fail on a full disk, which is when the space is wanted most.
        let is_renamed = entry.is_dir() && self.tidy().is_ok() && entry.rename(&discarded).is_ok();
        if is_renamed { &discarded } else { entry }.remove_all()
    }
}

/// The lock that all share who have a sandbox open.
pub fn presence_lock(folder: &OwnPath) -> OwnPath {
    folder.join("open.lock")
}

/// The lock that a program holds while it opens, restores or removes a sandbox.
pub(crate) fn gate_lock(folder: &OwnPath) -> OwnPath {
    folder.join("gate.lock")
}

pub(crate) fn busy() -> Error {
    Error::new(Code::Busy, "another program has this sandbox open. Close it there and try again")
}

/// Makes the folder and takes its gate, starting over if `reset` or `gc` removes it meanwhile.
pub(crate) fn pass_gate(folder: &OwnPath) -> Result<Lock> {
    let path = gate_lock(folder);
    loop {
        folder.make_folder()?;
        match Lock::wait(&path) {
            Ok(gate) if gate.is_at(&path) => return Ok(gate),
            Err(error) if error.code() != Code::NotFound => return Err(error),
            _ => {}
        }
    }
}

/// The id of a workspace's sandbox. A folder that is made again at the same path gets another.
pub fn sandbox_id(workspace: &Held) -> Result<String> {
    Ok(id_of(workspace.path(), Identity::of(workspace).context(workspace.path().display())?))
}

fn id_of(workspace: &Path, Identity { inode, born, .. }: Identity) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&inode.to_le_bytes());
    hasher.update(&born.as_nanos().to_le_bytes());
    hasher.update(workspace.as_os_str().as_bytes());
    hasher.finalize().to_hex()[..16].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With another id, a later release would not find the state that users have stored.
    #[test]
    fn a_workspace_keeps_its_id() {
        let born = std::time::Duration::new(34, 56);
        assert_eq!(
            id_of(Path::new("/srv/work"), Identity { device: 0, inode: 12, born }),
            "7af615394cf7904c"
        );
    }
}
