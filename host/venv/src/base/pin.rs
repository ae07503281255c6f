//! Which base a sandbox has, and which bases none has.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use runyard_contract::Result;
use runyard_fs::{Access, Layout, View};
use runyard_state::{HomeFolders, Lock, OwnPath, State};

use crate::{cache::discard, digest::digest};

/// The entry at the top of a venv that leads to its base's packages. It is a link, or in a venv that
/// owns a private copy of them, a folder.
pub const LINK: &str = ".base";
/// Part of each base's name, so that another layout gets other folders.
const FORMAT: &str = "1";
/// The file in a state folder that names its base.
pub const PIN: &str = "base";
pub(crate) const ENV: &str = "env";
pub(crate) const LAYER: &str = "layer";

fn bases(home: &HomeFolders) -> OwnPath {
    home.state().join("bases")
}

/// Shared while a base is being pinned, and held alone while unpinned ones are removed.
fn pin_lock(home: &HomeFolders) -> OwnPath {
    home.state().join("bases.lock")
}

/// The base that the state folder at `folder` names.
pub(crate) fn pinned(home: &HomeFolders, folder: &OwnPath) -> Option<OwnPath> {
    let key = String::from_utf8(folder.join(PIN).read().ok()?).ok()?;
    let is_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_key.then(|| bases(home).join(key))
}

fn pin(home: &HomeFolders, folder: &OwnPath, base: &OwnPath) -> Result<()> {
    let _pinning = Lock::share(&pin_lock(home))?;
    base.make_folder()?;
    folder.join(PIN).publish(base.file_name().unwrap_or_default().as_encoded_bytes())
}

pub(crate) fn is_built(base: &Path) -> bool {
    base.join(LAYER).exists()
}

/// The base for a Python, an index and some requirements, which `parts` name.
pub(crate) fn named_for<'a>(
    home: &HomeFolders,
    parts: impl Iterator<Item = &'a String>,
) -> OwnPath {
    bases(home).join(digest([FORMAT].into_iter().chain(parts.map(String::as_str))))
}

/// Chooses the sandbox's base and mounts it, built or not.
pub(crate) fn lay_out(
    layout: &mut Layout,
    state: &State,
    wanted: impl FnOnce() -> Option<OwnPath>,
) -> Result<()> {
    let home = state.home();
    let base = match pinned(home, state.folder()).filter(|base| is_built(base)) {
        Some(base) => base,
        None => {
            let Some(base) = wanted() else { return Ok(()) };
            pin(home, state.folder(), &base)?;
            base
        }
    };
    layout.mount(&base.hold()?, "/.runyard/base", Access::Read).map(drop)
}

/// Where the runs of an open sandbox see the packages of its base.
pub(crate) fn place(state: &State, view: &View) -> Option<PathBuf> {
    let base = pinned(state.home(), state.folder())?;
    let mount = view.mounts.iter().find(|mount| mount.source == *base)?;
    Some(mount.path.join(ENV))
}

/// The host's folder of the packages that a state folder's venv and snapshots may link to. An export
/// stores it as the folder [`LINK`] of the venv, in place of the link. The imported venv then works
/// as it is, with a private copy that enters no shared folder.
pub fn packages_of(home: &HomeFolders, folder: &OwnPath) -> Option<OwnPath> {
    pinned(home, folder).filter(|base| is_built(base)).map(|base| base.join(ENV))
}

/// Gives the state folder at `copy`, which holds a copy of the venv of `folder` and is yet to be
/// laid out, the same base. Blocks.
pub fn share_with(home: &HomeFolders, folder: &OwnPath, copy: &OwnPath) -> Result<()> {
    pinned(home, folder).map_or(Ok(()), |base| pin(home, copy, &base))
}

/// Removes the bases that no state folder names, and returns the bytes freed.
pub(crate) fn collect_garbage(home: &HomeFolders) -> Result<u64> {
    let _alone = Lock::wait(&pin_lock(home))?;
    let folders = home.sandboxes()?;
    let used: HashSet<_> = folders.iter().filter_map(|folder| pinned(home, folder)).collect();
    let stems: HashSet<_> = bases(home).entries()?.iter().map(|it| it.with_extension("")).collect();
    stems.difference(&used).try_fold(0, |freed, base| {
        base.with_extension("lock").remove_all()?;
        Ok(freed + discard(base)?)
    })
}
