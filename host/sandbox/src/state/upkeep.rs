//! Resetting a sandbox, and removing state that nothing needs.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{BOXES, Home, Lock, Manifest, TRASH, busy, identify, pass_gate, remove_tree};
use crate::{Result, error::About, packages, snapshots, view::name};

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
        if snapshots_too || snapshots::count(&folder) == 0 {
            return remove_state(&folder).map(|()| true);
        }
        for entry in entries(&folder)? {
            let is_kept = entry
                .file_name()
                .is_some_and(|name| name == "snapshots" || name == "manifest.json")
                || is_lock(&entry);
            if !is_kept {
                remove_tree(&entry).about(entry.display())?;
            }
        }
        Ok(true)
    }

    /// Removes the sandboxes whose workspace is gone, and what the caches no longer need. A sandbox
    /// with snapshots goes only with `snapshots_too`, and one that is open never. Blocks.
    pub fn collect_garbage(&self, snapshots_too: bool) -> Result<Collected> {
        let mut collected = Collected::default();
        for folder in entries(&self.state().join(BOXES))? {
            let Some(_alone) = claim(&folder)? else { continue };
            // State that cannot be read may be a newer release's, and is not this one's to judge.
            let Ok(manifest) = Manifest::read(&folder) else { continue };
            let has_snapshots = !snapshots_too && snapshots::count(&folder) > 0;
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
    for entry in entries(folder)?.iter().filter(|entry| **entry != gate).chain([&gate]) {
        remove_tree(entry).about(entry.display())?;
    }
    // This fails if a program has just begun the sandbox afresh.
    let _ = fs::remove_dir(folder);
    Ok(())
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
