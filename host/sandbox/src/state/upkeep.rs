//! Resetting a sandbox, and removing state that nothing needs.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{BOXES, Home, Lock, Manifest, TRASH, busy, identify, pass_gate, remove_tree};
use crate::{Result, error::About, packages, snapshots, view::name};

/// What `reset` keeps along with snapshots. `base` names the shared packages that their venvs link to.
const KEPT_WITH_SNAPSHOTS: [&str; 3] = ["snapshots", "manifest.json", "base"];

/// The name that an entry of a state folder has while it is being removed.
const DISCARDED: &str = "discarded";

/// What [`Home::collect_garbage`] did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Collected {
    /// How many sandboxes were removed.
    pub sandboxes: u64,
    /// The bytes freed in the caches.
    pub cache_bytes: u64,
    /// The workspaces that are gone but whose sandboxes were kept for their snapshots.
    pub kept_for_snapshots: Vec<String>,
}

impl Home {
    /// Forgets a workspace's venv and scratch space, and with `snapshots_too` its snapshots. The
    /// workspace itself is not touched. Returns whether it had a sandbox. Blocks.
    pub fn reset(&self, workspace: &Path, snapshots_too: bool) -> Result<bool> {
        let workspace = workspace.canonicalize().about(workspace.display())?;
        let folder = self.state().join(BOXES).join(identify(&workspace)?);
        if !folder.exists() {
            return Ok(false);
        }
        let _alone = claim(&folder)?.ok_or_else(busy)?;
        if snapshots_too || !snapshots::exist(&folder) {
            return remove_state(&folder).map(|()| true);
        }
        for entry in entries(&folder)? {
            let is_kept = entry
                .file_name()
                .is_some_and(|name| KEPT_WITH_SNAPSHOTS.iter().any(|kept| name == *kept))
                || is_lock(&entry);
            if !is_kept {
                discard(&entry)?;
            }
        }
        Ok(true)
    }

    /// Removes the sandboxes whose workspace is gone, saved content that no snapshot has, and what
    /// the caches no longer need. A sandbox with snapshots goes only with `snapshots_too`, and one
    /// that is open never. Blocks.
    pub fn collect_garbage(&self, snapshots_too: bool) -> Result<Collected> {
        let mut collected = Collected::default();
        for folder in entries(&self.state().join(BOXES))? {
            snapshots::collect_garbage(&folder);
            let Some(_alone) = claim(&folder)? else { continue };
            if snapshots::keep_if_under_review(&folder) {
                continue;
            }
            // State that cannot be read may be a newer release's, and is not this one's to judge.
            let Ok(manifest) = Manifest::read(&folder) else { continue };
            remove_tree(&folder.join(DISCARDED)).about(folder.display())?;
            let has_snapshots = !snapshots_too && snapshots::exist(&folder);
            match manifest.map(|manifest| manifest.workspace) {
                Some(Some(workspace))
                    if may_belong_to(&folder, name::decode(&workspace).as_ref()) =>
                {
                    continue;
                }
                Some(Some(workspace)) if has_snapshots => {
                    collected.kept_for_snapshots.push(workspace)
                }
                None if has_snapshots => {}
                _ => {
                    remove_state(&folder)?;
                    collected.sandboxes += 1;
                }
            }
        }
        for folder in entries(&self.state().join(TRASH))? {
            // The program that put it there may be removing it too.
            let _ = remove_tree(&folder);
        }
        collected.cache_bytes = packages::collect_garbage(self)?;
        Ok(collected)
    }

    /// The state folders whose workspace was moved, removed or made again, each with the path that
    /// the workspace had. Blocks.
    pub(crate) fn orphaned_states(&self) -> Result<Vec<(PathBuf, String)>> {
        let orphaned = |folder: PathBuf| {
            let workspace = Manifest::read(&folder).ok()??.workspace?;
            (!may_belong_to(&folder, name::decode(&workspace).as_ref()))
                .then_some((folder, workspace))
        };
        Ok(entries(&self.state().join(BOXES))?.into_iter().filter_map(orphaned).collect())
    }
}

fn may_belong_to(folder: &Path, workspace: &Path) -> bool {
    match identify(workspace) {
        Ok(id) => folder.ends_with(id),
        Err(error) => !matches!(error.code(), crate::Code::NotFound | crate::Code::NotDirectory),
    }
}

/// The locks of a state folder, unless a program has it open.
fn claim(folder: &Path) -> Result<Option<(Lock, Lock)>> {
    let gate = pass_gate(folder)?;
    Ok(Lock::attempt(&folder.join("open.lock"))?.map(|presence| (gate, presence)))
}

/// Removes a claimed folder. Its gate goes last, so that nobody opens what is half gone.
fn remove_state(folder: &Path) -> Result<()> {
    let gate = folder.join("gate.lock");
    let mut entries = entries(folder)?;
    // Snapshots go before what they need.
    entries.sort_by_key(|entry| (*entry == gate, !entry.ends_with("snapshots")));
    entries.iter().try_for_each(|entry| discard(entry))?;
    // This fails if a program has just begun the sandbox afresh.
    let _ = fs::remove_dir(folder);
    Ok(())
}

/// Removes an entry of a claimed folder. A tree loses its name first, so that a kill leaves no half
/// of a venv or a store to be taken for the whole.
fn discard(entry: &Path) -> Result<()> {
    let discarded = entry.with_file_name(DISCARDED);
    // A rename can fail on a full disk, which is when the space is wanted most.
    let is_renamed =
        entry.is_dir() && remove_tree(&discarded).is_ok() && fs::rename(entry, &discarded).is_ok();
    remove_tree(if is_renamed { &discarded } else { entry }).about(entry.display())
}

fn is_lock(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "lock")
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .about(folder.display()),
    }
}
