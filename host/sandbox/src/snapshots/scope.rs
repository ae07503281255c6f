//! What a sandbox's snapshots cover: all of the workspace and the venv that its runs can change.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use runyard_contract::{Error, Isolation, Result};
use runyard_fs::Mount;
use runyard_snapshots::{Folders, git::GIT};
use runyard_state::State;

use crate::sandbox::Core;

/// The folders of an open sandbox, by the handles that its runs have.
pub(super) fn of(core: &Core) -> Result<Folders> {
    let view = core.executor.view();
    let workspace = mount(core, &view.workdir)?;
    // Only a mount keeps runs out of `.git`, and one that did not exist at the open has none.
    let is_git_safe = !workspace.writable
        || core.executor.settings().isolation == Isolation::Namespaces
            && mount(core, &view.workdir.join(GIT)).is_ok_and(|git| !git.writable);
    let watches_git = !grants_git(core) && !is_git_safe;
    let git = (!grants_git(core) && is_git_safe).then_some(Path::new(GIT));
    let venv = core.state.venv().path().strip_prefix(core.state.workspace().path()).ok();
    let inner = view.mounts.iter().map(|mount| &mount.path).chain(&view.protected);
    let inner = inner.filter_map(|path| path.strip_prefix(&view.workdir).ok());
    let inner = inner.filter(|path| !watches_git || *path != Path::new(GIT));
    let is_below = |path: &&Path| !path.as_os_str().is_empty();
    Ok(Folders {
        workspace: Arc::clone(&workspace.handle),
        venv: Arc::clone(core.state.venv().handle()),
        unsaved: git.into_iter().chain(venv).filter(is_below).map(PathBuf::from).collect(),
        fixed: inner.filter(is_below).map(PathBuf::from).collect(),
        watches_git,
    })
}

/// The folders of a sandbox that is being opened, and has no runs yet.
pub(super) fn unmounted(state: &State, unsaved: Vec<PathBuf>, fixed: Vec<PathBuf>) -> Folders {
    let [workspace, venv] = [state.workspace(), state.venv()].map(|it| Arc::clone(it.handle()));
    Folders { workspace, venv, unsaved, fixed, watches_git: false }
}

pub(super) fn is_writable(core: &Core) -> Result<bool> {
    Ok(mount(core, &core.executor.view().workdir)?.writable)
}

/// Whether the user lets the sandbox change `.git`.
pub(super) fn grants_git(core: &Core) -> bool {
    core.options.writable_git == Some(true)
}

/// Whether the sandbox is meant to outlast a power cut. A temporary one is never opened again.
pub(super) fn is_durable(core: &Core) -> bool {
    !core.state.is_temporary()
}

fn mount<'a>(core: &'a Core, path: &Path) -> Result<&'a Mount> {
    core.executor.view().mounts.iter().find(|mount| mount.path == path).ok_or_else(Error::closed)
}
