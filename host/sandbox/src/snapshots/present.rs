//! Getting hold of a sandbox's present state and of its store.

use std::sync::Arc;

use runyard_contract::{Code, Error, Hint, Result};
use runyard_snapshots::{
    Store,
    capture::Capture,
    record::{Content, Packages},
};
use runyard_state::{Lock, blocking};

use super::scope;
use crate::{Sandbox, sandbox::Core};

/// The present state, with installs held off.
pub(super) struct Present {
    pub packages: Packages,
    _installs: Lock,
}

impl Present {
    pub async fn hold(sandbox: &Sandbox) -> Result<Self> {
        let installs = Lock::acquire(&sandbox.core.venv.lock_path()).await?;
        // A venv that is too broken to list must still be saved, so that it can be replaced.
        let venv = Arc::clone(&sandbox.core.venv);
        let packages = blocking(move || venv.installed()).await.unwrap_or_default();
        let packages = packages.into_iter().map(|it| (it.name, it.version)).collect();
        Ok(Self { packages, _installs: installs })
    }
}

/// A snapshot by its id, or the present state.
pub(super) enum Source {
    Saved(String),
    Present(Present),
}

impl Source {
    pub async fn new(sandbox: &Sandbox, id: Option<String>) -> Result<Self> {
        match id {
            Some(id) => Ok(Self::Saved(id)),
            None => Present::hold(sandbox).await.map(Self::Present),
        }
    }

    pub fn content(self, core: &Core, capture: &mut Capture<'_>) -> Result<Content> {
        match self {
            Self::Saved(id) => Ok(capture.store.records().read(&id)?.content),
            Self::Present(present) => capture.folders(&scope::of(core)?, present.packages),
        }
    }
}

/// Does blocking work with the sandbox's store, which no one else uses meanwhile.
pub(super) async fn with_store<T: Send + 'static>(
    sandbox: &Sandbox,
    work: impl FnOnce(&Core, &mut Store) -> Result<T> + Send + 'static,
) -> Result<T> {
    let core = Arc::clone(&sandbox.core);
    core.state.check_open()?;
    let mut store = Store::acquire(core.state.folder()).await?;
    blocking(move || work(&core, &mut store)).await
}

/// Snapshots must not be a way round the disk limit. Twice the limit leaves room to save a full
/// sandbox and then to go back.
pub(super) fn check_room(core: &Core, store: &Store) -> Result<()> {
    match core.options.max_disk.filter(|&limit| limit > 0) {
        Some(limit) if store.size()? > limit.saturating_mul(2) => Err(Error::new(
            Code::NoSpace,
            format!(
                "snapshots take over twice the sandbox's disk limit. Delete some, or raise {}",
                Hint::sandbox("max_disk")
            ),
        )),
        _ => Ok(()),
    }
}
