//! The snapshots of workspaces that were moved, removed or made again. Only the host reaches them.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::store::record::Records;
use crate::{Home, Result, call::Snapshot, error::About};

/// The file of a state folder that names its shared base.
const BASE_PIN: &str = "base";

/// A snapshot whose workspace is no longer where it was.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct OrphanedSnapshot {
    /// The snapshot.
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The path that its workspace had.
    pub workspace: String,
}

impl Home {
    /// The snapshots of all workspaces that were moved, removed or made again, oldest first. Any
    /// sandbox's [`fork_snapshot`](crate::Sandbox::fork_snapshot) takes their ids. Blocks.
    pub fn orphaned_snapshots(&self) -> Result<Vec<OrphanedSnapshot>> {
        let mut all = Vec::new();
        for (folder, workspace) in self.orphaned_states()? {
            let snapshots = Records::of(&folder).list()?.into_iter();
            all.extend(
                snapshots
                    .map(|snapshot| OrphanedSnapshot { snapshot, workspace: workspace.clone() }),
            );
        }
        all.sort_by_key(|orphan| orphan.snapshot.created_ms);
        Ok(all)
    }
}

/// The state folder of such a workspace.
pub(super) struct Orphan(PathBuf);

impl Orphan {
    /// The one that has this snapshot. Blocks.
    pub fn holding(home: &Home, id: &str) -> Result<Option<Self>> {
        let mut folders = home.orphaned_states()?.into_iter().map(|(folder, _)| folder);
        Ok(folders.find(|folder| Records::of(folder).has(id)).map(Self))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The folder of the shared packages that its snapshots may link to.
    pub fn base_packages(&self, home: &Home) -> Option<PathBuf> {
        let key = fs::read_to_string(self.0.join(BASE_PIN)).ok()?;
        Some(home.state().join("bases").join(key).join("env")).filter(|env| env.exists())
    }

    /// Gives the state folder at `copy` the same shared base.
    pub fn share_base(&self, copy: &Path) -> Result<()> {
        match fs::copy(self.0.join(BASE_PIN), copy.join(BASE_PIN)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            copied => copied.map(drop).about(copy.display()),
        }
    }
}
