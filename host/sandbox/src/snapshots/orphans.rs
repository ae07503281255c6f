//! The snapshots of workspaces that were moved, removed or made again. Only the host reaches them.

use runyard_contract::{Result, call::Snapshot};
use runyard_snapshots::record::Records;
use runyard_state::{HomeFolders, OwnPath, Owner};

use super::unfinished::kept_work;
use crate::home::Home;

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
        for (folder, workspace) in states(&self.0)? {
            let snapshots = Records::of(&folder).list()?.into_iter();
            all.extend(
                snapshots
                    .map(|snapshot| OrphanedSnapshot { snapshot, workspace: workspace.clone() }),
            );
        }
        all.sort_by_key(|orphan| orphan.snapshot.created_ms);
        Ok(all)
    }

    /// The folders with the work of unfinished reviews of those workspaces, which no open names any
    /// longer. Blocks.
    pub fn orphaned_reviews(&self) -> Result<Vec<String>> {
        Ok(states(&self.0)?.flat_map(|(folder, _)| kept_work(&self.0, &folder)).collect())
    }
}

/// The state folder of such a workspace that has this snapshot. Blocks.
pub(super) fn holding(home: &HomeFolders, id: &str) -> Result<Option<OwnPath>> {
    Ok(states(home)?.map(|(folder, _)| folder).find(|folder| Records::of(folder).has(id)))
}

/// The state folders of all such workspaces, each with the path that its workspace had.
fn states(home: &HomeFolders) -> Result<impl Iterator<Item = (OwnPath, String)>> {
    Ok(home.sandboxes()?.into_iter().filter_map(|folder| match Owner::of(&folder) {
        Ok(Owner::Gone(workspace)) => Some((folder, workspace)),
        _ => None,
    }))
}
