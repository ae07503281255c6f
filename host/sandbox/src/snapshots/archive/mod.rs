//! Snapshots as plain tar files: a manifest, then the folders `workspace` and `venv`.

mod export;
mod import;

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{record::Packages, with_store};
use crate::{Result, Sandbox, call::Snapshot};

const MANIFEST: &str = "runyard-snapshot.json";
const WORKSPACE: &str = "workspace";
const VENV: &str = "venv";

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    label: Option<String>,
    packages: Packages,
}

impl Sandbox {
    /// Writes a snapshot to a tar file on the host, with the shared base that its venv uses.
    pub async fn export_snapshot(&self, id: &str, path: impl AsRef<Path>) -> Result<()> {
        let (id, path) = (id.to_owned(), path.as_ref().to_owned());
        with_store(self, move |core, store| export::write(&core.state, store, &id, &path)).await
    }

    /// Adds the snapshot in a tar file on the host to this sandbox's, to restore or to fork. The
    /// file need not be trusted, and nothing else changes.
    pub async fn import_snapshot(&self, path: impl AsRef<Path>) -> Result<Snapshot> {
        let path = path.as_ref().to_owned();
        with_store(self, move |core, store| Ok(import::read(&core.state, store, &path)?.describe()))
            .await
    }
}
