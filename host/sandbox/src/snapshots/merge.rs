//! Bringing the work of a fork back.

use std::io;

use runyard_contract::{Context, Result, call::Snapshot};
use runyard_snapshots::{Store, git, merge, record::Content};

use super::{
    restore::{self, RestoreOptions},
    scope,
};
use crate::{Sandbox, dispatch::Action, sandbox::Core};

/// What [`Sandbox::apply_changes`] did.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Applied {
    /// The state that it replaced.
    pub before: Snapshot,
    /// The paths that were left as they are, since they had changed in another way here too.
    pub conflicts: Vec<String>,
    /// Whether the packages were left as they are, for the same reason.
    pub packages_conflict: bool,
    /// Whether changes to `.git` were left out, since the sandbox lacks `writable_git`. A fork of the
    /// later snapshot has them.
    pub git_left_out: bool,
}

impl Sandbox {
    /// Makes here the changes that lead from the snapshot `earlier` to `later`, and keeps whatever
    /// else has changed here since `earlier`. In all other ways it is like a restore.
    pub async fn apply_changes(&self, earlier: &str, later: &str) -> Result<Applied> {
        let action = Action::Apply { earlier: earlier.into(), later: later.into() };
        self.act(action, self.merge(earlier, later)).await
    }

    async fn merge(&self, earlier: &str, later: &str) -> Result<Applied> {
        let label = format!("before applying {later}");
        let ids = [earlier, later].map(String::from);
        let plan = move |core: &Core, store: &mut Store, ours: &Content| {
            let [base, theirs] = ids.each_ref().map(|id| store.records().read(id));
            let (base, mut theirs) = (base?.content, theirs?.content);
            let git_left_out =
                leave_out_git(core, store, &base, &mut theirs).context("the snapshots")?;
            let trees = [&base, ours, &theirs].map(|content| content.workspace);
            let (workspace, conflicts) = merge::merge(store, trees).context("the snapshots")?;
            // A venv is taken whole or not at all, and only for a change that a diff shows.
            let is_wanted = theirs.packages != base.packages && theirs.packages != ours.packages;
            let is_free = ours.packages == base.packages;
            let venv_of = if is_wanted && is_free { theirs } else { ours.clone() };
            let merged = Content { workspace, git: None, ..venv_of };
            Ok((merged, (conflicts, is_wanted && !is_free, git_left_out)))
        };
        let (restored, (conflicts, packages_conflict, git_left_out)) =
            restore::replace(self, label, RestoreOptions::default(), plan).await?;
        Ok(Applied { before: restored.before, conflicts, packages_conflict, git_left_out })
    }
}

/// Takes the changes to `.git` out of `later`, unless the sandbox may make them: git runs what hooks
/// and settings it finds there. Says whether there were any.
pub(super) fn leave_out_git(
    core: &Core,
    store: &mut Store,
    earlier: &Content,
    later: &mut Content,
) -> io::Result<bool> {
    if scope::grants_git(core) {
        return Ok(false);
    }
    let is_changed = git::is_changed(store, earlier.workspace, later.workspace)?;
    let as_it_was = git::get(store, earlier.workspace)?;
    later.workspace = git::set(store, later.workspace, as_it_was)?;
    Ok(is_changed)
}
