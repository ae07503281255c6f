//! Letting work happen on a fork, for the user to look at before it reaches the workspace.

use std::{path::PathBuf, sync::Arc};

use runyard_contract::{Context, Error, Result, call::Difference};
use runyard_snapshots::{capture::Capture, git, patch, record::GitOwner};
use tokio::sync::OnceCell;

use super::{
    calls::SnapshotCalls,
    merge::{Applied, leave_out_git},
    present::{Present, with_store},
    scope,
    unfinished::ReviewSlot,
    venv::{shared_base, with_own_base},
};
use crate::{Options, Sandbox};

/// Work in progress on a fork.
///
/// The work is never lost. If the review is dropped before [`Review::propose`], or the program is
/// killed, the fork's workspace is kept, and a notice names it at each later open of the sandbox.
///
/// ```no_run
/// # use runyard_sandbox::{Options, Sandbox};
/// # async fn example(sandbox: Sandbox) -> Result<(), Box<dyn std::error::Error>> {
/// let review = sandbox.review(Options::new()).await?;
/// review.fork().files().write_text("notes.md", "hello").await?;
/// let proposal = review.propose().await?;
/// println!("{}", proposal.difference().await?.patch);
/// proposal.apply().await?;
/// # Ok(())
/// # }
/// ```
pub struct Review {
    sandbox: Sandbox,
    fork: Sandbox,
    earlier: String,
    slot: ReviewSlot,
    outcome: OnceCell<Result<Proposal, UnsavedWork>>,
}

/// The finished work of a [`Review`], as two snapshots of the sandbox. They stay until it is applied
/// in full or discarded, so [`Sandbox::apply_changes`] can apply it later.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Proposal {
    /// The id of the snapshot that the work began from.
    pub earlier: String,
    /// The id of the snapshot that holds the work.
    pub later: String,
    /// Whether the work changed `.git` though the sandbox lacks `writable_git`. Those changes are
    /// neither shown nor applied. A fork of `later` has them.
    pub git_left_out: bool,
    sandbox: Sandbox,
}

/// The work of a [`Review`] could not be saved as a snapshot, so its files were kept as they are.
#[derive(Debug, Clone, thiserror::Error)]
#[error("the work could not be saved as a snapshot, and is kept in {}", folder.display())]
#[non_exhaustive]
pub struct UnsavedWork {
    /// Why it could not be saved.
    #[source]
    pub cause: Error,
    /// The folder on the host that holds the fork's workspace.
    pub folder: PathBuf,
}

impl Sandbox {
    /// Begins a review. `options` are the fork's, as for [`Sandbox::fork`], but it is always temporary.
    pub async fn review(&self, options: Options) -> Result<Review> {
        if options.workspace.is_some() || options.venv.is_some() || options.home.is_some() {
            let message = "a review's fork is temporary. Leave out `workspace`, `venv` and `home`";
            return Err(Error::invalid(message));
        }
        let earlier = SnapshotCalls(self).take(Some("before a review".into())).await?.id;
        let fork = self.fork_snapshot(&earlier, options).await?;
        let slot = ReviewSlot::reserve(&self.core.state, &fork.core.state)?;
        Ok(Review { sandbox: self.clone(), fork, earlier, slot, outcome: OnceCell::new() })
    }
}

impl Review {
    /// The sandbox to work in. Closing it gives the work up.
    pub fn fork(&self) -> &Sandbox {
        &self.fork
    }

    /// Saves the work and closes the fork. It may be cancelled, and called again for the same result.
    pub async fn propose(&self) -> Result<Proposal, UnsavedWork> {
        let save = async || {
            let saved = self.save().await.inspect(|_| self.slot.release());
            saved.map_err(|cause| UnsavedWork { cause, folder: self.keep() })
        };
        let outcome = self.outcome.get_or_init(save).await;
        if !outcome
            .as_ref()
            .is_err_and(|kept| kept.folder == self.fork.core.state.workspace().path())
        {
            self.fork.close().await;
        }
        outcome.clone()
    }

    async fn save(&self) -> Result<Proposal> {
        let (fork, earlier) = (Arc::clone(&self.fork.core), self.earlier.clone());
        fork.state.check_open()?;
        fork.executor.end_runs().await;
        let present = Present::hold(&self.fork).await?;
        let (later, git_left_out) = with_store(&self.sandbox, move |core, store| {
            let mut capture = Capture::new(store);
            let mut content = capture.folders(&scope::of(&fork)?, present.packages.clone())?;
            let shared = shared_base(&fork.state);
            if shared != shared_base(&core.state) {
                content.venv = with_own_base(&mut capture, content.venv, shared.as_ref())?;
            }
            drop(present);
            content.git = (!scope::grants_git(core)).then_some(GitOwner::Other);
            let began = store.records().read(&earlier)?.content.workspace;
            let git_left_out = content.git.is_some()
                && git::is_changed(store, began, content.workspace).context("the snapshots")?;
            let later = store.commit(Some("proposed in a review".into()), content)?.id;
            // The fork is about to be deleted.
            if scope::is_durable(core) {
                store.sync()?;
            }
            Ok((later, git_left_out))
        })
        .await?;
        let (earlier, sandbox) = (self.earlier.clone(), self.sandbox.clone());
        Ok(Proposal { earlier, later, git_left_out, sandbox })
    }

    /// Keeps the fork's workspace from being deleted with the fork, and returns where it is.
    fn keep(&self) -> PathBuf {
        self.slot.keep().unwrap_or_else(|_| {
            // A temporary sandbox that is never closed is never deleted.
            std::mem::forget(self.fork.clone());
            self.fork.core.state.workspace().path().into()
        })
    }
}

impl Drop for Review {
    fn drop(&mut self) {
        if !self.outcome.initialized() && self.fork.core.state.check_open().is_ok() {
            self.keep();
        }
    }
}

impl Proposal {
    /// What applying it would change.
    pub async fn difference(&self) -> Result<Difference> {
        let ids = [self.earlier.clone(), self.later.clone()];
        with_store(&self.sandbox, move |core, store| {
            let [earlier, later] = ids.map(|id| store.records().read(&id));
            let (earlier, mut later) = (earlier?.content, later?.content);
            leave_out_git(core, store, &earlier, &mut later).context("the snapshots")?;
            patch::difference(store, &earlier, &later)
        })
        .await
    }

    /// Applies the work. The two snapshots are deleted, unless some of it was left out.
    pub async fn apply(&self) -> Result<Applied> {
        let applied = self.sandbox.apply_changes(&self.earlier, &self.later).await?;
        if applied.conflicts.is_empty() && !applied.packages_conflict && !applied.git_left_out {
            // The caller must learn what was applied, whatever becomes of the tidying.
            let _ = self.discard().await;
        }
        Ok(applied)
    }

    /// Deletes the two snapshots, and with them the work.
    pub async fn discard(&self) -> Result<()> {
        SnapshotCalls(&self.sandbox).delete(self.later.clone()).await?;
        SnapshotCalls(&self.sandbox).delete(self.earlier.clone()).await
    }
}
