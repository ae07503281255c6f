//! The few links and files by which a venv uses a base.
//!
//! A `.pth` file would not do: uv does not see packages through one, and pip cannot uninstall them.
//! So each package gets metadata of its own, whose `RECORD` claims just the links.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    path::{Path, PathBuf},
};

use cap_std::fs::Dir;
use runyard_state::State;

use super::pin::{LINK, packages_of};
use crate::{
    dist::{self, Dist, MAX_METADATA},
    scripts, tree,
};

/// Metadata that nothing needs. Each entry of a layer costs every new sandbox time.
const IDLE: [&str; 2] = ["INSTALLER", "REQUESTED"];

/// Fills `layer` with what a venv needs to use the packages of `env`.
pub(super) fn write(env: &Dir, layer: &Dir, site: &Path) -> io::Result<()> {
    let dists = dist::installed(env, site)?;
    let files: Vec<_> = dists.iter().map(|dist| dist.files(env)).collect();
    // The one distribution with files below each folder, or none where there are several.
    let mut owners = HashMap::new();
    for (owner, files) in files.iter().enumerate() {
        for folder in files.iter().flat_map(|file| file.ancestors().skip(1)) {
            let known = owners.entry(folder).or_insert(Some(owner));
            *known = known.filter(|&known| known == owner);
        }
    }
    for (dist, files) in dists.iter().zip(&files) {
        // Other packages may add to a namespace package, so it needs a real folder.
        let is_closed = |folder: &Path| {
            let is_importable = folder.extension().is_none() && !folder.starts_with(&dist.info);
            owners.get(folder).is_some_and(Option::is_some)
                && folder != dist.info
                && (!is_importable || tree::has(env, folder.join("__init__.py")))
        };
        let idle = IDLE.map(|name| dist.info.join(name));
        let entries =
            files.iter().filter(|it| tree::has(env, it) && !idle.contains(it)).map(|file| {
                let folders = file.ancestors().take_while(|it| it.starts_with(site) && *it != site);
                folders.filter(|folder| is_closed(folder)).last().unwrap_or(file)
            });
        write_dist(env, layer, dist, &entries.collect(), site)?;
    }
    Ok(())
}

fn write_dist(
    env: &Dir,
    layer: &Dir,
    dist: &Dist,
    entries: &BTreeSet<&Path>,
    site: &Path,
) -> io::Result<()> {
    let mut record = String::new();
    for &entry in entries {
        let (Some(parent), Some(name)) = (entry.parent(), entry.file_name()) else { continue };
        let folder = tree::make_folder(layer, parent)?;
        if entry == dist.info.join("METADATA") {
            // The host lists packages without following a link out of the venv.
            tree::write(&folder, name, tree::read(env, entry, MAX_METADATA)?, 0o644)?;
        } else if let Some(script) =
            entry.starts_with("bin").then(|| scripts::read(env, entry)).flatten()
        {
            tree::write(&folder, name, script, 0o755)?;
        } else {
            tree::link(&folder, name, way_up(parent).join(LINK).join(entry))?;
        }
        let claim = entry.strip_prefix(site).map_or_else(|_| way_up(site).join(entry), Into::into);
        record += &dist::record_row(&claim);
    }
    tree::write(&tree::make_folder(layer, &dist.info)?, "RECORD", record, 0o644)
}

/// The relative path from `folder` back to the top of the venv.
fn way_up(folder: &Path) -> PathBuf {
    folder.iter().map(|_| "..").collect()
}

/// Where an incoming package adds files to a folder that is a link into the base, brings a private
/// copy of that folder's owner along. Returns those owners.
pub(crate) fn unshare_overlaid(
    state: &State,
    venv: &Dir,
    incoming: &Dir,
    staying: Vec<Dist>,
) -> io::Result<Vec<Dist>> {
    if staying.is_empty() {
        return Ok(staying);
    }
    let env = match packages_of(state.home(), state.folder()) {
        Some(shared) => shared.open().map(Dir::from_std_file),
        None => venv.open_dir(LINK),
    };
    let Ok(env) = env else { return Ok(Vec::new()) };
    let is_overlaid = |path: &PathBuf| {
        incoming.is_dir(path) && venv.symlink_metadata(path).is_ok_and(|it| it.is_symlink())
    };
    let mut overlaid = staying;
    overlaid.retain(|dist| tree::has(&env, &dist.info) && dist.files(venv).iter().any(is_overlaid));
    for file in overlaid.iter().flat_map(|dist| dist.files(&env)) {
        if let (Some(parent), Some(name)) = (file.parent(), file.file_name())
            && tree::has(&env, &file)
            && !tree::has(incoming, &file)
        {
            tree::copy_file(
                &env.open_dir(Path::new(".").join(parent))?,
                &tree::make_folder(incoming, parent)?,
                name,
            )?;
        }
    }
    Ok(overlaid)
}
