//! Moving a snapshot out of a sandbox or into one.

use std::{
    cmp::Ordering,
    ffi::OsStr,
    fs::File,
    os::fd::{AsFd, OwnedFd},
    path::Path,
    sync::Arc,
};

use rustix::fs::Mode;

use super::{
    present::with_store,
    scope::open_ambient,
    store::{
        Store, archive,
        capture::Capture,
        git,
        record::{GitOwner, Record},
    },
    venv::with_own_base,
};
use crate::{
    Code, Error, Result, Sandbox, call::Snapshot, dispatch::blocking, error::About,
    files::draft::Draft, packages::base,
};

impl Sandbox {
    /// Writes a snapshot to a tar file on the host, with the shared base that its venv uses.
    pub async fn export_snapshot(&self, id: &str, path: impl AsRef<Path>) -> Result<()> {
        let (id, path) = (id.to_owned(), path.as_ref().to_owned());
        with_store(self, move |core, store| {
            let mut record = store.records().read(&id)?;
            let (folder, name) = open_destination(&path)?;
            let (content, shared) = (&mut record.content, base::packages_of(&core.state));
            content.venv =
                with_own_base(&mut Capture::new(store), content.venv, shared.as_deref())?;
            if content.git.is_some() {
                // It was saved only to be put back, and may hold logins and private history.
                content.workspace =
                    git::set(store, content.workspace, None).about("the snapshots")?;
            }
            let write = || {
                // It holds files that may have been private.
                let draft = Draft::new(folder.as_fd(), Mode::RUSR | Mode::WUSR)?;
                archive::write(store, record, &draft.file)?;
                // It may replace the only other copy.
                draft.file.sync_all()?;
                draft.replace(name)
            };
            write().about(path.display())
        })
        .await
    }

    /// Adds the snapshot in a tar file on the host to this sandbox's, to restore or to fork. The
    /// file need not be trusted, and nothing else changes.
    pub async fn import_snapshot(&self, path: impl AsRef<Path>) -> Result<Snapshot> {
        let path = path.as_ref().to_owned();
        with_store(self, move |_, store| {
            let file = File::open(&path).about(path.display())?;
            Ok(archive::read(store, file, &path.display().to_string())?.describe())
        })
        .await
    }

    /// Copies a snapshot of another sandbox, such as a fork, into this one's snapshots.
    pub async fn copy_snapshot(&self, from: &Sandbox, id: &str) -> Result<Snapshot> {
        let (ours, theirs, id) = (Arc::clone(&self.core), Arc::clone(&from.core), id.to_owned());
        blocking(move || {
            ours.check_open().and(theirs.check_open())?;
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
            let shared = base::packages_of(&theirs.state);
            if shared != base::packages_of(&ours.state) {
                let mut capture = Capture::new(&mut source);
                content.venv = with_own_base(&mut capture, content.venv, shared.as_deref())?;
            }
            content.git = content.git.and(Some(GitOwner::Other));
            for listing in content.roots() {
                store.copy_from(&source, listing).about("copying the snapshot")?;
            }
            Ok(store.commit(label, content)?.describe())
        })
        .await
    }
}

/// The folder that an archive is to be written in, and its name there.
fn open_destination(path: &Path) -> Result<(OwnedFd, &OsStr)> {
    let is_free = path.symlink_metadata().ok().is_none_or(|found| found.is_file());
    let Some(name) = path.file_name().filter(|_| is_free) else {
        let message = format!("{} is not a regular file. Name the archive itself", path.display());
        return Err(Error::new(Code::NotAFile, message));
    };
    Ok((open_ambient(&Path::new(".").join(path.parent().unwrap_or(path)))?, name))
}
