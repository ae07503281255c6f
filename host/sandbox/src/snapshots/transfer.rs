//! Moving a snapshot out of a sandbox or into one.

use std::{cmp::Ordering, ffi::OsString, os::fd::AsFd, path::Path, sync::Arc};

use runyard_contract::{Code, Context, Error, Result, call::Snapshot};
use runyard_fs::Draft;
use runyard_snapshots::{
    Store, archive,
    capture::Capture,
    git,
    record::{GitOwner, Record},
};
use runyard_state::{Held, Trust, blocking};
use rustix::fs::Mode;

use super::{
    present::with_store,
    venv::{shared_base, with_own_base},
};
use crate::{Sandbox, dispatch::Action};

impl Sandbox {
    /// Writes a snapshot to a tar file on the host, with the shared base that its venv uses.
    pub async fn export_snapshot(&self, id: &str, path: impl AsRef<Path>) -> Result<()> {
        let (id, path) = (id.to_owned(), path.as_ref().to_owned());
        let action = Action::Export { snapshot: id.clone(), path: path.clone() };
        let export = with_store(self, move |core, store| {
            let mut record = store.records().read(&id)?;
            let (folder, name) = open_destination(core.state.trust(), &path)?;
            let (content, shared) = (&mut record.content, shared_base(&core.state));
            content.venv = with_own_base(&mut Capture::new(store), content.venv, shared.as_ref())?;
            if content.git.is_some() {
                // It was saved only to be put back, and may hold logins and private history.
                content.workspace =
                    git::set(store, content.workspace, None).context("the snapshots")?;
            }
            let write = || {
                // It holds files that may have been private.
                let draft = Draft::new(folder.as_fd(), Mode::RUSR | Mode::WUSR)?;
                archive::write(store, record, &draft.file)?;
                // It may replace the only other copy.
                draft.file.sync_all()?;
                draft.replace(&name)
            };
            write().context(path.display())
        });
        self.act(action, export).await
    }

    /// Adds the snapshot in a tar file on the host to this sandbox's, to restore or to fork. The
    /// file need not be trusted, and nothing else changes.
    pub async fn import_snapshot(&self, path: impl AsRef<Path>) -> Result<Snapshot> {
        let path = path.as_ref().to_owned();
        let action = Action::Import { path: path.clone() };
        let import = with_store(self, move |core, store| {
            let file = core.state.trust().open(&path).context(path.display())?;
            Ok(archive::read(store, file, &path.display().to_string())?.describe())
        });
        self.act(action, import).await
    }

    /// Copies a snapshot of another sandbox, such as a fork, into this one's snapshots.
    pub async fn copy_snapshot(&self, from: &Sandbox, id: &str) -> Result<Snapshot> {
        let (ours, theirs, id) = (Arc::clone(&self.core), Arc::clone(&from.core), id.to_owned());
        let action = Action::CopySnapshot { from: theirs.state.id().into(), snapshot: id.clone() };
        let copy = blocking(move || {
            theirs.state.check_open()?;
            let (here, there) = (ours.state.folder(), theirs.state.folder());
            // One order for all, so that copies in both directions do not wait for each other.
            let (mut source, mut store) = match here.cmp(there) {
                Ordering::Equal => {
                    return Err(Error::invalid("the snapshot is in this sandbox already"));
                }
                Ordering::Less => {
                    let store = Store::open(here)?;
                    (Store::open(there)?, store)
                }
                Ordering::Greater => (Store::open(there)?, Store::open(here)?),
            };
            let Record { label, mut content, .. } = source.records().read(&id)?;
            let shared = shared_base(&theirs.state);
            if shared != shared_base(&ours.state) {
                let mut capture = Capture::new(&mut source);
                content.venv = with_own_base(&mut capture, content.venv, shared.as_ref())?;
            }
            content.git = content.git.and(Some(GitOwner::Other));
            for listing in content.roots() {
                store.copy_from(&source, listing).context("copying the snapshot")?;
            }
            Ok(store.commit(label, content)?.describe())
        });
        self.act(action, copy).await
    }
}

/// The folder that an archive is to be written in, and its name there.
fn open_destination(trust: &Trust, path: &Path) -> Result<(Held, OsString)> {
    let is_free = path.symlink_metadata().ok().is_none_or(|found| found.is_file());
    if !is_free || path.file_name().is_none() {
        let message = format!("{} is not a regular file. Name the archive itself", path.display());
        return Err(Error::new(Code::NotAFile, message));
    }
    trust.parent(path)
}
