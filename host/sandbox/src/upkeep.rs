//! Resetting a sandbox, and removing state that nothing needs.

use std::path::Path;

use runyard_contract::{Code, Result};
use runyard_snapshots::record::Records;
use runyard_state::{Claim, Owner, Trust, sandbox_id};
use runyard_venv::base;
use serde::Serialize;

use crate::{home::Home, snapshots};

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
    /// The folders with the work of unfinished reviews, whose workspaces are gone. They were kept.
    pub kept_reviews: Vec<String>,
}

impl Home {
    /// Forgets a workspace's venv and scratch space, and with `snapshots_too` its snapshots. The
    /// workspace itself is not touched. Returns whether it had a sandbox. Blocks.
    pub fn reset(&self, workspace: &Path, snapshots_too: bool) -> Result<bool> {
        let folder = self.0.sandbox(sandbox_id(&Trust::of(&self.0)?.hold(workspace)?)?);
        if !folder.exists() {
            return Ok(false);
        }
        let claim = Claim::new(&folder)?;
        if snapshots_too || !snapshots::exist(&folder) {
            // Snapshots go before what they need.
            claim.remove(Records::FOLDER)?;
        } else {
            // Their venvs link to the shared base.
            claim.clear(&[Records::FOLDER, base::PIN])?;
        }
        Ok(true)
    }

    /// Removes the sandboxes whose workspace is gone, saved content that no snapshot has, and what
    /// the caches no longer need. A sandbox with snapshots goes only with `snapshots_too`, and one
    /// that is open, or has the work of a review, never. Blocks.
    pub fn collect_garbage(&self, snapshots_too: bool) -> Result<Collected> {
        let mut collected = Collected::default();
        // First, since state from the first release names its workspace in the manifest alone.
        let trust = Trust::of(&self.0);
        collected.kept_reviews = self.orphaned_reviews()?;
        for folder in self.0.sandboxes()? {
            snapshots::collect_garbage(&folder);
            let claim = match Claim::new(&folder) {
                Err(error) if error.code() == Code::Busy => continue,
                claim => claim?,
            };
            if snapshots::keep_if_under_review(&folder) {
                continue;
            }
            // State that cannot be read may be a newer release's, and is not this one's to judge.
            let Ok(owner) = Owner::of(&folder) else { continue };
            claim.tidy()?;
            let has_snapshots = !snapshots_too && snapshots::exist(&folder);
            match owner {
                Owner::Present => {}
                Owner::Gone(workspace) if has_snapshots => {
                    collected.kept_for_snapshots.push(workspace)
                }
                Owner::Unknown if has_snapshots => {}
                Owner::Gone(_) if snapshots::has_reviews(&folder) => {}
                _ => {
                    claim.remove(Records::FOLDER)?;
                    collected.sandboxes += 1;
                }
            }
        }
        self.0.empty_trash()?;
        collected.cache_bytes = runyard_venv::collect_garbage(&self.0)?;
        // On a full disk it can be opened only now.
        trust.or_else(|_| Trust::of(&self.0))?.collect_garbage()?;
        Ok(collected)
    }
}
