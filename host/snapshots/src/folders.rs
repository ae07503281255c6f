//! The folders that a snapshot covers, and the parts of them that it leaves alone.

use std::{io, os::fd::OwnedFd, path::PathBuf, sync::Arc};

use rustix::fs::{self, Mode, OFlags};

/// The two folders that a snapshot covers, by their handles.
pub struct Folders {
    /// The workspace.
    pub workspace: Arc<OwnedFd>,
    /// The venv.
    pub venv: Arc<OwnedFd>,
    /// Paths in the workspace that are not saved: a protected `.git`, and the venv if it is there.
    pub unsaved: Vec<PathBuf>,
    /// Paths in the workspace that are saved but never changed: read-only ones and mount points.
    pub fixed: Vec<PathBuf>,
    /// Whether `.git` is saved only because runs can change it.
    pub watches_git: bool,
}

impl Folders {
    /// Waits until all that was written to the folders is on disk.
    pub fn sync(&self) -> io::Result<()> {
        let mut synced = None;
        for handle in [&self.workspace, &self.venv] {
            let folder = fs::openat(handle, c".", OFlags::CLOEXEC, Mode::empty())?;
            let device = fs::fstat(&folder)?.st_dev;
            if synced.replace(device) != Some(device) {
                fs::syncfs(folder)?;
            }
        }
        Ok(())
    }
}
