//! The folders that a snapshot covers, and the parts of them that it leaves alone.

use std::{
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::fs::{self, Mode, OFlags};

use crate::{Error, Result, error::About, sandbox::Core, state::State};

pub(super) const GIT: &str = ".git";

pub(super) struct Site {
    pub workspace: Arc<OwnedFd>,
    pub venv: Arc<OwnedFd>,
    pub is_writable: bool,
    /// Paths in the workspace that are not saved: a protected `.git`, and the venv if it is there.
    pub unsaved: Vec<PathBuf>,
    /// Paths in the workspace that are saved but never changed: read-only ones and mount points.
    pub fixed: Vec<PathBuf>,
}

impl Site {
    /// That of an open sandbox, by the handles that its runs have.
    pub fn of(core: &Core) -> Result<Self> {
        let view = &core.enclosure.view;
        let mount =
            |path: &Path| view.mounts.iter().find(|it| it.path == path).ok_or_else(Error::closed);
        let workspace = mount(&view.workdir)?;
        let git = (core.options.writable_git != Some(true)).then_some(Path::new(GIT));
        let venv = core.state.venv().strip_prefix(core.state.workspace()).ok();
        let inner = view.mounts.iter().map(|mount| &mount.path).chain(&view.protected);
        let inner = inner.filter_map(|path| path.strip_prefix(&view.workdir).ok());
        let is_below = |path: &&Path| !path.as_os_str().is_empty();
        Ok(Self {
            workspace: Arc::clone(&workspace.handle),
            venv: Arc::clone(&mount(&core.venv)?.handle),
            is_writable: workspace.writable,
            unsaved: git.into_iter().chain(venv).filter(is_below).map(PathBuf::from).collect(),
            fixed: inner.filter(is_below).map(PathBuf::from).collect(),
        })
    }

    /// That of a sandbox that is being opened, and has no runs yet.
    pub fn unmounted(state: &State, unsaved: Vec<PathBuf>, fixed: Vec<PathBuf>) -> Result<Self> {
        let (workspace, venv) = (open_ambient(state.workspace())?, open_ambient(state.venv())?);
        Ok(Self {
            workspace: workspace.into(),
            venv: venv.into(),
            is_writable: true,
            unsaved,
            fixed,
        })
    }
}

/// Opens a folder whose path no run can redirect.
pub(super) fn open_ambient(path: &Path) -> Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    fs::open(path, flags, Mode::empty()).about(path.display())
}
