//! Putting another state in place of the present one, so that nothing is lost at any moment.
//!
//! The present state is saved and synced, then the journal is, and only then do the folders change.
//! They are synced in turn before the journal goes.

use std::{io, path::Path, sync::Arc};

use runyard_contract::{
    Code, Context, Error, Result,
    call::{Call, Snapshot},
    name,
};
use runyard_snapshots::{
    Folders, Store, apply,
    capture::Capture,
    discard,
    git::{self, GIT},
    journal::Journal,
    record::{Content, GitOwner},
    tree::Node,
};
use runyard_state::blocking;

use super::{
    present::{Present, check_room, with_store},
    scope,
    unfinished::Marker,
    venv::check_python,
};
use crate::{Sandbox, dispatch::Action, sandbox::Core};

/// How [`Sandbox::restore_snapshot`] goes about it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RestoreOptions {
    /// First deletes the files and folders that differ from the snapshot, without saving them. This
    /// is for a state that is too large or too deep to save. `.git` is never discarded.
    pub discard: bool,
}

/// What [`Sandbox::restore_snapshot`] did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Restored {
    /// The state that it replaced.
    pub before: Snapshot,
    /// Whether it changed `.git`, so that branches may have moved back.
    pub git_changed: bool,
}

impl Sandbox {
    /// Like `snapshots().restore`, with choices and a report that are for the host alone.
    pub async fn restore_snapshot(&self, id: &str, options: RestoreOptions) -> Result<Restored> {
        self.caller.grants.check(&Call::SnapshotsRestore { id: id.into() })?;
        let action = Action::Restore { snapshot: id.into(), discard: options.discard };
        self.act(action, restore_with(self, id.into(), options)).await
    }
}

pub(super) async fn restore_with(
    sandbox: &Sandbox,
    id: String,
    options: RestoreOptions,
) -> Result<Restored> {
    let label = format!("before restoring {id}");
    let plan = move |_: &Core, store: &mut Store, _: &Content| {
        Ok((store.records().read(&id)?.content, ()))
    };
    Ok(replace(sandbox, label, options, plan).await?.0)
}

/// Saves the present state under `label`, and replaces it with what `plan` makes of it. Returns
/// whatever else `plan` had to say too.
pub(super) async fn replace<T: Send + 'static>(
    sandbox: &Sandbox,
    mut label: String,
    options: RestoreOptions,
    plan: impl Fn(&Core, &mut Store, &Content) -> Result<(Content, T)> + Clone + Send + 'static,
) -> Result<(Restored, T)> {
    sandbox.core.state.check_open()?;
    if !scope::is_writable(&sandbox.core)? {
        let message = "the workspace is read-only, so it cannot be restored. Fork it instead";
        return Err(Error::new(Code::PermissionDenied, message));
    }
    let keeps_venv = match sandbox.core.venv.check_writable() {
        Err(error) if options.discard => return Err(error.cannot("discard", "changes")),
        checked => checked.is_err(),
    };
    let present = Present::hold(sandbox).await?;
    // A trial, so that a restore that cannot be done ends no run.
    let (trial, packages) = (plan.clone(), present.packages.clone());
    let wanted = with_store(sandbox, move |core, store| {
        check_room(core, store)?;
        let nothing = store.put_tree(&Default::default()).context("the snapshots")?;
        let (target, _) = trial(
            core,
            store,
            &Content { workspace: nothing, venv: nothing, packages, git: None },
        )?;
        check_python(core, store, target.venv).map(|()| target)
    })
    .await?;
    let state = Arc::clone(&sandbox.core.state);
    let alone = blocking(move || state.before_write().and_then(|()| state.alone())).await?;
    sandbox.core.executor.end_runs().await;

    let waiting = Arc::new(());
    let caller = Arc::downgrade(&waiting);
    with_store(sandbox, move |core, store| {
        let _undisturbed = core.state.begin_restore();
        let (folders, is_durable) = (scope::of(core)?, scope::is_durable(core));
        if options.discard {
            // The disk may have no room even for this, and then the discarding matters more.
            let _ = Marker::Discard.set(&core.state);
            discard::changes(store, &folders, &wanted)?;
        }
        let mut capture = Capture::new(store);
        capture.distrusts_index = true;
        let before = capture.folders(&folders, present.packages.clone()).map_err(unsavable)?;
        let (mut target, more) = plan(core, capture.store, &before)?;
        if keeps_venv {
            (target.venv, target.packages) = (before.venv, before.packages.clone());
        }
        let git_changed = settle_git(core, capture.store, &folders, &before, &mut target)
            .context("the snapshots")?;
        if git_changed && folders.watches_git {
            label += ", which changed .git";
        }
        let undo = capture.store.commit(Some(label), before.clone())?;
        capture.keep();
        if is_durable {
            store.sync()?;
        }
        // The last moment to be cancelled. From here on, the snapshot that undoes it is listed.
        if caller.strong_count() == 0 && !options.discard {
            return Err(Error::closed());
        }
        let journal = Journal {
            version: undo.version,
            before,
            target,
            venv: name::encode(core.state.venv().path()),
            unsaved: folders.unsaved.iter().map(name::encode).collect(),
            fixed: folders.fixed.iter().map(name::encode).collect(),
            undo: Some(undo.id.clone()),
            read_only: core.options.read_only.clone().unwrap_or_default(),
        };
        journal.write(store.records(), is_durable)?;
        let applied = apply::apply(store, &folders, &journal.before, &journal.target)
            .map_err(|error| Error::new(error.code(), format!("restored all but {error}")));
        let repaired = core.venv.repair();
        let synced = if is_durable { folders.sync().context("the workspace") } else { Ok(()) };
        // The journal goes after a failure too: the caller is told, and chooses what comes next.
        let closed = Journal::remove(store.records()).and(Marker::Discard.clear(&core.state));
        drop((alone, present));
        applied.and(repaired).and(synced).and(closed).map_err(|error| {
            Error::new(error.code(), format!("{error}. Snapshot {} has the state before", undo.id))
        })?;
        Ok((Restored { before: undo.describe(), git_changed }, more))
    })
    .await
}

fn unsavable(error: Error) -> Error {
    let way_out = match error.code() {
        Code::NoSpace => ": delete large files that are not wanted, or old snapshots",
        _ => "",
    };
    let message = format!(
        "nothing was restored, since the present state must be saved first: {error}{way_out}"
    );
    Error::new(error.code(), message)
}

/// Gives `target` the `.git` that the workspace is to have, and says whether that is a change.
fn settle_git(
    core: &Core,
    store: &mut Store,
    folders: &Folders,
    present: &Content,
    target: &mut Content,
) -> io::Result<bool> {
    let (ours, saved) = (git::get(store, present.workspace)?, git::get(store, target.workspace)?);
    let is_fixed = folders.fixed.iter().any(|path| path == Path::new(GIT));
    let settled = match (&ours, &saved) {
        _ if ours == saved => return Ok(false),
        // That a snapshot has no repository is no reason to delete one.
        (Some(Node::Unsaved), _) | (_, None | Some(Node::Unsaved)) => ours,
        _ if is_fixed => ours,
        _ if scope::grants_git(core) => saved,
        _ if target.git != Some(GitOwner::Own) => ours,
        // The sandbox was not meant to commit, so later commits may well be the user's.
        (&Some(Node::Folder { listing: later, .. }), &Some(Node::Folder { mode, listing })) => {
            Some(Node::Folder { mode, listing: git::with_history(store, listing, later)? })
        }
        _ => saved,
    };
    target.workspace = git::set(store, target.workspace, settled)?;
    git::is_changed(store, present.workspace, target.workspace)
}
