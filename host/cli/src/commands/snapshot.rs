//! `runyard snapshot`.

use std::path::PathBuf;

use runyard_sandbox::{
    Applied, Code, Options, RestoreOptions, Sandbox,
    call::{Change, ChangeKind, Difference, Snapshot},
};

use super::{
    Context,
    files::{one_line, utc},
};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Save the workspace and the packages, and print the snapshot's id
    Take { label: Option<String> },
    /// List the snapshots, oldest first
    #[command(alias = "ls")]
    List {
        /// List those of workspaces that were moved or removed too. They can be forked by id
        #[arg(long)]
        all: bool,
    },
    /// Show what has changed since a snapshot
    Diff {
        id: String,
        /// A later snapshot [default: the present state]
        later: Option<String>,
        /// List the changes without the patch
        #[arg(long)]
        names: bool,
    },
    /// Go back to a snapshot, and print the id of a new one of the state that it replaces
    Restore {
        id: String,
        /// Delete the files that differ without saving them, when they are too much to save
        #[arg(long)]
        discard: bool,
    },
    /// Make the changes between two snapshots, and keep what else has changed
    Apply { earlier: String, later: String },
    /// Delete snapshots
    #[command(alias = "rm")]
    Delete {
        #[arg(required = true)]
        ids: Vec<String>,
    },
    /// Copy the workspace and the packages to a new sandbox
    Fork {
        /// Its workspace: a new or empty folder
        folder: PathBuf,
        /// A snapshot to copy [default: the present state]
        #[arg(long, value_name = "ID")]
        from: Option<String>,
    },
    /// Write a snapshot to a tar file
    Export { id: String, file: PathBuf },
    /// Add the snapshot in a tar file, and print its id
    Import { file: PathBuf },
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let mut options = context.options();
        // For a fork, the Python that is asked for is the fork's.
        let python = options.python.take_if(|_| matches!(self.action, Action::Fork { .. }));
        let sandbox = context.open_with(options).await?;
        let snapshots = sandbox.snapshots();
        let show_id = |snapshot: Snapshot| context.show(&snapshot, |it| format!("{}\n", it.id));
        let done = |()| context.show(&(), |()| "");
        match self.action {
            Action::Take { label } => show_id(snapshots.take(label).await?),
            Action::List { all } => list(context, &sandbox, all).await,
            Action::Diff { id, later, names } => {
                let difference = snapshots.diff(id, later).await?;
                if difference.truncated && !names {
                    terminal::note("runyard: the patch is too large to show whole");
                }
                context.show(&difference, |it| summary(it) + if names { "" } else { &it.patch })
            }
            Action::Restore { id, discard } => {
                show_id(restore(context, &sandbox, &id, discard).await?)
            }
            Action::Apply { earlier, later } => {
                let applied =
                    changing(context, &sandbox, sandbox.apply_changes(&earlier, &later)).await?;
                if applied.git_left_out {
                    note_git_left_out(&later);
                }
                context.show(&applied, |applied| format!("{}\n", applied.before.id))?;
                return Ok(u8::from(note_conflicts(&applied)));
            }
            Action::Delete { ids } => {
                for id in ids {
                    snapshots.delete(id).await?;
                }
                done(())
            }
            Action::Fork { folder, from } => {
                let mut options = Options::new().workspace(folder);
                options.python = python;
                let fork = context.adopt(match from {
                    Some(id) => sandbox.fork_snapshot(&id, options).await?,
                    None => sandbox.fork(options).await?,
                });
                context.show(&fork.info(), |info| format!("{}\n", info.workspace))
            }
            Action::Export { id, file } => done(sandbox.export_snapshot(&id, file).await?),
            Action::Import { file } => show_id(sandbox.import_snapshot(file).await?),
        }?;
        Ok(0)
    }
}

async fn list(context: &Context, sandbox: &Sandbox, all: bool) -> anyhow::Result<()> {
    #[derive(serde::Serialize)]
    #[serde(untagged)]
    enum Row {
        Own(Snapshot),
        Orphaned(runyard_sandbox::OrphanedSnapshot),
    }

    let mut rows: Vec<_> = sandbox.snapshots().list().await?.into_iter().map(Row::Own).collect();
    if all {
        rows.extend(sandbox.home().orphaned_snapshots()?.into_iter().map(Row::Orphaned));
        for folder in sandbox.home().orphaned_reviews()? {
            terminal::note(&super::upkeep::kept_review(&folder));
        }
    } else if rows.is_empty() && sandbox.home().orphaned_snapshots().is_ok_and(|it| !it.is_empty())
    {
        terminal::note(
            "runyard: `runyard snapshot list --all` has those of workspaces that were moved or removed",
        );
    }
    let text = |row: &Row| match row {
        Row::Own(snapshot) => line(snapshot) + "\n",
        Row::Orphaned(it) => format!("{}  (was {})\n", line(&it.snapshot), one_line(&it.workspace)),
    };
    context.show(&rows, |rows| rows.iter().map(text).collect::<String>())
}

async fn restore(
    context: &Context,
    sandbox: &Sandbox,
    id: &str,
    discard: bool,
) -> anyhow::Result<Snapshot> {
    let mut options = RestoreOptions::default();
    options.discard = discard;
    let restored = changing(context, sandbox, sandbox.restore_snapshot(id, options))
        .await
        .map_err(|error| {
            if discard || !matches!(error.code(), Code::TooLarge | Code::NoSpace) {
                return error;
            }
            let way_out = format!(
                "If the changes are too much to save, `runyard snapshot restore {id} --discard` \
             deletes them unsaved"
            );
            runyard_sandbox::Error::new(error.code(), format!("{error}. {way_out}"))
        })?;
    if restored.git_changed {
        terminal::note(&format!(
            "runyard: .git was restored too, so branches may have moved back. \
             `runyard snapshot restore {}` undoes it",
            restored.before.id
        ));
    }
    Ok(restored.before)
}

/// Awaits a restore or an apply. If that is interrupted, names the snapshot that undoes it.
pub async fn changing<T>(
    context: &Context,
    sandbox: &Sandbox,
    change: impl Future<Output = T>,
) -> T {
    let newest = async |sandbox: &Sandbox| Some(sandbox.snapshots().list().await.ok()?.pop()?.id);
    let (earlier, sandbox) = (newest(sandbox).await, sandbox.clone());
    let tell = async move {
        if let Some(before) = newest(&sandbox).await.filter(|id| Some(id) != earlier.as_ref()) {
            terminal::note(&format!(
                "runyard: interrupted. Snapshot {before} has the state before. If the workspace \
                 has begun to change, the next command finishes that"
            ));
        }
    };
    context.interruptible(change, tell).await
}

/// Tells the user where the changes to `.git` are that the snapshot `later` holds.
pub fn note_git_left_out(later: &str) {
    terminal::note(&format!(
        "runyard: changes to .git are not applied. `runyard snapshot fork FOLDER --from {later}` \
         has that repository; read its hooks and config before you run git there"
    ));
}

fn line(snapshot: &Snapshot) -> String {
    let label = one_line(snapshot.label.as_deref().unwrap_or_default());
    format!("{}  {}  {label}", snapshot.id, utc(snapshot.created_ms)).trim_end().to_owned()
}

/// A line for each path and package that differs.
pub fn summary(difference: &Difference) -> String {
    let line = |change: &Change, what| {
        let kind = match change.kind {
            ChangeKind::Added => "added",
            ChangeKind::Removed => "removed",
            ChangeKind::Modified => "modified",
        };
        format!("{kind:<8} {what} {}\n", one_line(&change.name))
    };
    let files = difference.files.iter().map(|change| line(change, "path   "));
    files.chain(difference.packages.iter().map(|change| line(change, "package"))).collect()
}

/// Tells the user what was left as they have it, and says whether anything was.
pub fn note_conflicts(applied: &Applied) -> bool {
    let paths = applied.conflicts.iter().map(|path| one_line(path));
    let kept: Vec<_> =
        paths.chain(applied.packages_conflict.then(|| "the packages".into())).collect();
    for what in &kept {
        terminal::note(&format!("runyard: kept your version of {what}, which both sides changed"));
    }
    !kept.is_empty()
}
