//! The state folder: all that a sandbox keeps outside its workspace.
//!
//! | Entry | Holds |
//! |---|---|
//! | `manifest.json` | the format's version and the workspace's path |
//! | `venv/` | the venv, which runs can write |
//! | `fs/` | scratch space, which runs can write |
//! | `workspace/` | the workspace of a temporary sandbox |
//! | `*.lock` | locks between programs |
//!
//! Whatever else a module keeps here is out of the sandbox's reach.

mod held;
mod home;
mod lock;
mod manifest;
mod named;
mod own;
mod remove;
mod trust;
mod upkeep;

use std::{
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

pub use held::Held;
pub use home::Home;
pub(crate) use home::make_private;
pub(crate) use lock::Lock;
use manifest::Manifest;
use named::Named;
pub use own::OwnPath;
pub(crate) use remove::{remove_tree, remove_tree_at};
use trust::Identity;
pub use trust::Trust;
pub use upkeep::Collected;

use crate::{Code, Error, Options, Result, error::About, sync::lock};

/// Short, since a socket's path under the scratch space may have only 107 bytes.
pub(crate) const BOXES: &str = "box";
const TRASH: &str = "trash";
const SCRATCH: &str = "fs";

/// One opening of a state folder.
#[derive(Debug)]
pub(crate) struct State {
    home: Home,
    id: String,
    folder: OwnPath,
    workspace: Held,
    venv: Held,
    mounts: Vec<Held>,
    trust: Trust,
    temporary: bool,
    closing: AtomicBool,
    /// Shared by all who have the sandbox open.
    presence: Lock,
    /// Held until the open is complete, so that no two programs set the folder up at once.
    gate: Mutex<Option<Lock>>,
}

impl State {
    /// Finds or makes the state of the workspace that `options` name. Blocks while another program
    /// opens or restores it.
    pub fn open(options: &Options) -> Result<Self> {
        let home = Home::locate(options.home.as_deref())?;
        let mut trust = Trust::of(&home)?;
        let Named { workspace, venv, mounts } = Named::hold(options, &home, &mut trust)?;
        let id = match &workspace {
            Some(workspace) => {
                let identity = Identity::of(workspace).about(workspace.path().display())?;
                id_of(workspace.path(), identity.inode, identity.born)
            }
            None => random_id()?,
        };
        let folder = home.own_state().join(BOXES).join(&id);
        let gate = pass_gate(&folder)?;
        let presence = Lock::share(&folder.join("open.lock"))?;
        if Manifest::read(&folder)?.is_none() {
            Manifest::new(workspace.as_ref().map(Held::path)).write(&folder)?;
        }
        let make = |name| {
            let path = folder.join(name);
            path.make_ordinary_folder().and_then(|()| path.hold())
        };
        folder.join(SCRATCH).make_ordinary_folder()?;
        Ok(Self {
            temporary: workspace.is_none(),
            workspace: workspace.map_or_else(|| make("workspace"), Ok)?,
            venv: venv.map_or_else(|| make("venv"), Ok)?,
            closing: false.into(),
            gate: Mutex::new(Some(gate)),
            mounts,
            trust,
            home,
            id,
            folder,
            presence,
        })
    }

    /// Tells other sandboxes what this one can write, and lets other programs open it. This comes
    /// before the first run, and after all that could still refuse the open. Blocks.
    pub fn opened(&self) -> Result<()> {
        self.trust.record()?;
        lock(&self.gate).take();
        Ok(())
    }

    /// What this sandbox and the user's others can write.
    pub fn trust(&self) -> &Trust {
        &self.trust
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn own(&self) -> &OwnPath {
        &self.folder
    }

    /// The workspace's canonical path on the host.
    pub fn workspace(&self) -> &Path {
        self.workspace.path()
    }

    /// The venv's canonical path on the host.
    pub fn venv(&self) -> &Path {
        self.venv.path()
    }

    pub fn held_workspace(&self) -> &Held {
        &self.workspace
    }

    pub fn held_venv(&self) -> &Held {
        &self.venv
    }

    /// The sources of the mounts, in the order in which they were named.
    pub fn mounts(&self) -> &[Held] {
        &self.mounts
    }

    pub fn scratch(&self) -> OwnPath {
        self.folder.join(SCRATCH)
    }

    /// The file behind the sandbox's lock of this name, to take with [`Lock`].
    pub fn lock_path(&self, name: &str) -> OwnPath {
        self.folder.join(format!("{name}.lock"))
    }

    /// Keeps other programs from opening the sandbox while the result lives, or fails with `busy`
    /// if one has it open. Blocks, and may not be called before [`State::opened`].
    pub fn alone(&self) -> Result<Lock> {
        let gate = Lock::wait(&self.lock_path("gate"))?;
        let alone = self.presence.try_alone();
        self.presence.back_to_shared().about(self.folder.display())?;
        if alone.about(self.folder.display())? { Ok(gate) } else { Err(busy()) }
    }

    /// Whether the sandbox goes on close.
    pub fn is_temporary(&self) -> bool {
        self.temporary
    }

    /// Has [`State::check_open`] fail from now on.
    pub fn begin_closing(&self) {
        self.closing.store(true, Ordering::Relaxed);
    }

    /// Fails if the sandbox is closed, or is being closed.
    pub fn check_open(&self) -> Result<()> {
        if self.closing.load(Ordering::Relaxed) { Err(Error::closed()) } else { Ok(()) }
    }

    /// Gives the state up, and deletes it if it is temporary. No run may be left.
    pub fn close(&self) {
        if self.temporary && self.presence.is_owned() {
            discard(&self.home, &self.folder);
        }
        self.presence.release();
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.close();
    }
}

/// Deletes a state folder. Its name is gone at once, and its content soon after: on some file systems
/// removing a folder takes a third of a millisecond. What a killed host leaves, `gc` removes.
fn discard(home: &Home, folder: &OwnPath) {
    let trash = home.own_state().join(TRASH);
    let moved = trash.join(folder.file_name().unwrap_or_default());
    let folder = match trash.make_folder().map(|()| folder.rename(&moved)) {
        Ok(Ok(())) => moved,
        _ if folder.exists() => folder.clone(),
        _ => return,
    };
    runyard_jail::defer(move || _ = folder.remove_all());
}

fn busy() -> Error {
    Error::new(Code::Busy, "another program has this sandbox open. Close it there and try again")
}

/// Makes the folder and takes its gate, starting over if `reset` or `gc` removes it meanwhile.
fn pass_gate(folder: &Path) -> Result<Lock> {
    let path = folder.join("gate.lock");
    loop {
        make_private(folder)?;
        match Lock::wait(&path) {
            Ok(gate) if gate.is_at(&path) => return Ok(gate),
            Err(error) if error.code() != Code::NotFound => return Err(error),
            _ => {}
        }
    }
}

/// Names a workspace so that a folder made again at its path gets another name. File systems reuse
/// inode numbers at once, so the birth time is part of it.
fn identify(workspace: &Path) -> Result<String> {
    let identity = Identity::from(&workspace.metadata().about(workspace.display())?);
    Ok(id_of(workspace, identity.inode, identity.born))
}

fn id_of(workspace: &Path, inode: u64, born: Duration) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&inode.to_le_bytes());
    hasher.update(&born.as_nanos().to_le_bytes());
    hasher.update(workspace.as_os_str().as_bytes());
    hasher.finalize().to_hex()[..16].into()
}

/// Sixteen random hexadecimal digits.
pub(crate) fn random_id() -> Result<String> {
    let mut bytes = [0; 8];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())
        .about("random numbers")?;
    Ok(format!("{:016x}", u64::from_le_bytes(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With another id, a later release would not find the state that users have stored.
    #[test]
    fn a_workspace_keeps_its_id() {
        assert_eq!(id_of(Path::new("/srv/work"), 12, Duration::new(34, 56)), "7af615394cf7904c");
    }
}
