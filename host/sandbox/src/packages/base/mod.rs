//! Shared base environments: the `packages` option, installed once for many sandboxes.
//!
//! A base is a folder in `bases/`, named for the Python, the index and the requirements. It lives
//! with the state, not the cache, since venvs depend on it. It is empty until it is built, and then
//! holds the packages in `env/`, and in `layer/` what a venv copies in order to use them.
//!
//! A sandbox has at most one base, named by the file `base` in its state folder, and sees no other.
//! Once that base is built the sandbox keeps it for good, so every snapshot finds it again. All the
//! venv's links into it lead through the one link [`LINK`].

mod layer;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

pub(super) use layer::unshare_overlaid;

use super::{
    cache::discard,
    commit, digest, installed,
    job::Job,
    python::BasePython,
    request::{Needs, Request},
    stage::{self, Stage},
    tools, tree,
};
use crate::{
    Code, Options, Result, Sandbox,
    dispatch::blocking,
    error::About,
    net::Policy,
    sandbox::Core,
    state::{Home, Lock, OwnPath, State},
    view::{Access, Layout},
};

/// The entry at the top of a venv that leads to its base's packages. It is a link, or in a venv that
/// owns a private copy of them, a folder.
pub(crate) const LINK: &str = ".base";
/// Part of each base's name, so that another layout gets other folders.
const FORMAT: &str = "1";
const PIN: &str = "base";
const ENV: &str = "env";
const LAYER: &str = "layer";

fn bases(home: &Home) -> OwnPath {
    home.own_state().join("bases")
}

/// Shared while a base is being pinned, and held alone while unpinned ones are removed.
fn pin_lock(home: &Home) -> OwnPath {
    home.own_state().join("bases.lock")
}

/// The base that the state folder at `folder` names.
fn pinned(home: &Home, folder: &OwnPath) -> Option<OwnPath> {
    let key = String::from_utf8(folder.join(PIN).read().ok()?).ok()?;
    let is_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_key.then(|| bases(home).join(key))
}

fn pin(home: &Home, folder: &OwnPath, base: &OwnPath) -> Result<()> {
    let _pinning = Lock::share(&pin_lock(home))?;
    base.make_folder()?;
    folder.join(PIN).publish(base.file_name().unwrap_or_default().as_encoded_bytes())
}

fn is_built(base: &Path) -> bool {
    base.join(LAYER).exists()
}

/// The base that would serve the `packages` option, if one could.
fn wanted(home: &Home, python: &BasePython, policy: &Policy, options: &Options) -> Option<OwnPath> {
    let mut request = Request::of(options.packages.as_ref()?).ok()?;
    // A venv of the user's own outlives the state folder, and with it the pin.
    if request.is_empty() || request.needs != Needs::Index || options.venv.is_some() {
        return None;
    }
    request.direct.sort();
    let scope = [FORMAT.into(), python.id(), policy.index_fingerprint()];
    Some(bases(home).join(digest(scope.iter().chain(&request.direct))))
}

/// Chooses the sandbox's base and mounts it, built or not.
pub(super) fn lay_out(
    layout: &mut Layout,
    state: &State,
    python: &BasePython,
    policy: &Policy,
    options: &Options,
) -> Result<()> {
    let home = state.home();
    let base = match pinned(home, state.own()).filter(|base| is_built(base)) {
        Some(base) => base,
        None => {
            let Some(base) = wanted(home, python, policy, options) else { return Ok(()) };
            pin(home, state.own(), &base)?;
            base
        }
    };
    layout.mount(&base.hold()?, "/.runyard/base", Access::Read).map(drop)
}

/// Where the runs of an open sandbox see the packages of its base.
pub(super) fn place(core: &Core) -> Option<PathBuf> {
    let base = pinned(core.state.home(), core.state.own())?;
    let mount = core.enclosure.view.mounts.iter().find(|mount| mount.source == *base)?;
    Some(mount.path.join(ENV))
}

/// Serves the `packages` option from a base, building it if need be. Says whether that could be done.
pub(super) async fn layer(sandbox: &Sandbox, request: &Request, lock: &Arc<Lock>) -> Result<bool> {
    let (core, home) = (&sandbox.core, sandbox.home());
    let base = wanted(home, &core.python, &core.policy, &core.options)
        .filter(|base| pinned(home, core.state.own()).as_ref() == Some(base));
    let (Some(base), Some(place)) = (base, place(core)) else { return Ok(false) };
    if !installed(core)?.is_empty() {
        return Ok(false);
    }
    if !is_built(&base) {
        let building = Lock::acquire(&base.with_extension("lock")).await?;
        if !is_built(&base) {
            let installer = tools::installer(sandbox).await?;
            let stage =
                match (Job { sandbox, request, installer, lock: Arc::clone(lock) }).apart().await {
                    Err(error) if error.code() == Code::InstallFailed => return Ok(false),
                    stage => stage?,
                };
            let (core, base) = (Arc::clone(core), base.clone());
            blocking(move || publish(&stage, &core, &base, building)).await?;
        }
    }
    commit(sandbox, Arc::clone(lock), HashSet::new(), move |_, change| {
        let template = tree::open(&base.join(LAYER).hold()?)?;
        let copy = change.incoming().and_then(|incoming| {
            tree::copy(&template, &incoming, tree::MAX_DEPTH)?;
            tree::link(&incoming, LINK, place)
        });
        copy.about("the venv")
    })
    .await
    .map(|_| true)
}

fn publish(stage: &Stage, core: &Core, base: &OwnPath, _building: Lock) -> Result<()> {
    base.join(ENV).remove_all()?;
    let write = || {
        stage.finish(core)?;
        let template = tree::make_folder(&stage.folder, LAYER)?;
        layer::write(&stage.venv()?, &template, &core.python.site())?;
        stage.path.join(stage::VENV).rename(&base.join(ENV))?;
        // Last, since it says that the base is built.
        stage.path.join(LAYER).rename(&base.join(LAYER))
    };
    write().about(base.display())
}

/// The host's folder of the packages that the sandbox's venv and snapshots may link to. An export
/// stores it as the folder [`LINK`] of the venv, in place of the link. The imported venv then works
/// as it is, with a private copy that enters no shared folder.
pub(crate) fn packages_of(state: &State) -> Option<OwnPath> {
    pinned(state.home(), state.own()).filter(|base| is_built(base)).map(|base| base.join(ENV))
}

/// Gives the state folder at `copy`, which holds a copy of this sandbox's venv and is yet to be
/// laid out, the same base. Blocks.
pub(crate) fn share_with(state: &State, copy: &OwnPath) -> Result<()> {
    pinned(state.home(), state.own()).map_or(Ok(()), |base| pin(state.home(), copy, &base))
}

/// Removes the bases that no state folder names, and returns the bytes freed.
pub(super) fn collect_garbage(home: &Home) -> Result<u64> {
    let _alone = Lock::wait(&pin_lock(home))?;
    let folders = home.own_state().join(crate::state::BOXES).entries()?;
    let used: HashSet<_> = folders.iter().filter_map(|folder| pinned(home, folder)).collect();
    let stems: HashSet<_> = bases(home).entries()?.iter().map(|it| it.with_extension("")).collect();
    stems.difference(&used).try_fold(0, |freed, base| {
        base.with_extension("lock").remove_all()?;
        Ok(freed + discard(base)?)
    })
}
