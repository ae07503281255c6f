//! The `snapshots` interface, and the host's own uses of snapshots: forks, archives and merges.
//!
//! A [`capture`] turns the workspace and the venv into [`tree`]s in the [`store`], and a [`record`]
//! names them. Every change to the disk is an [`apply`] of the difference between two trees.
//!
//! | Entry of `snapshots/` in the state folder | Holds |
//! |---|---|
//! | `records/ID.json` | a snapshot, with the format's version |
//! | `objects/HASH` | a file's bytes or a folder's listing, under their BLAKE3 hash |
//! | `index` | the hashes of files that have not changed. It may be deleted |
//! | `restoring.json` | a restore that is under way |

mod apply;
mod archive;
mod capture;
mod compare;
mod fork;
mod index;
mod merge;
mod patch;
mod record;
mod restore;
mod site;
mod store;
mod tree;
mod unlock;

use std::sync::Arc;

pub(crate) use fork::Seed;
pub(crate) use record::count;
pub(crate) use restore::recover;

use self::{
    record::{Content, Packages, Record},
    site::Site,
    store::Store,
};
use crate::{
    Code, Error, Result, Sandbox,
    call::{Difference, Snapshot},
    dispatch::blocking,
    packages,
    sandbox::Core,
    state::Lock,
};

/// What the crate exports of this module.
pub(crate) mod public {
    pub use super::merge::Applied;
}

const MAX_LABEL: usize = 1000;

pub(crate) async fn take(sandbox: &Sandbox, label: Option<String>) -> Result<Snapshot> {
    check_label(label.as_deref())?;
    let present = Present::hold(sandbox).await?;
    with_store(sandbox, move |core, store| Ok(present.save(core, store, label)?.describe())).await
}

pub(crate) async fn list(sandbox: &Sandbox) -> Result<Vec<Snapshot>> {
    let state = Arc::clone(&sandbox.core.state);
    blocking(move || Ok(Record::all(&state)?.iter().map(Record::describe).collect())).await
}

pub(crate) async fn diff(
    sandbox: &Sandbox,
    id: String,
    later: Option<String>,
) -> Result<Difference> {
    let later = Source::new(sandbox, later).await?;
    with_store(sandbox, move |core, store| {
        let earlier = Record::read(&core.state, &id)?.content;
        let later = later.content(core, &mut capture::Capture::new(&core.state, store))?;
        compare::difference(store, &earlier, &later)
    })
    .await
}

pub(crate) async fn restore(sandbox: &Sandbox, id: String) -> Result<Snapshot> {
    let label = format!("before restoring {id}");
    let plan = move |core: &Core, _: &mut Store, _: &Content| {
        Ok((Record::read(&core.state, &id)?.content, ()))
    };
    Ok(restore::replace(sandbox, label, plan).await?.0)
}

pub(crate) async fn delete(sandbox: &Sandbox, id: String) -> Result<()> {
    with_store(sandbox, move |core, store| {
        Record::delete(&core.state, &id)?;
        store.sweep(&core.state, None)
    })
    .await
}

/// The present state, with installs held off.
struct Present {
    packages: Packages,
    _installs: Lock,
}

impl Present {
    async fn hold(sandbox: &Sandbox) -> Result<Self> {
        let installs = Lock::acquire(&sandbox.core.state.lock_path("packages")).await?;
        // A venv that is too broken to list must still be saved, so that it can be replaced.
        let packages = packages::list(sandbox).await.unwrap_or_default();
        let packages = packages.into_iter().map(|it| (it.name, it.version)).collect();
        Ok(Self { packages, _installs: installs })
    }

    fn save(&self, core: &Core, store: &mut Store, label: Option<String>) -> Result<Record> {
        check_room(core, store)?;
        let mut capture = capture::Capture::new(&core.state, store);
        let content = capture.site(&Site::of(core)?, self.packages.clone())?;
        capture.keep();
        Record::create(&core.state, label, content)
    }
}

/// A snapshot by its id, or the present state.
enum Source {
    Saved(String),
    Present(Present),
}

impl Source {
    async fn new(sandbox: &Sandbox, id: Option<String>) -> Result<Self> {
        match id {
            Some(id) => Ok(Self::Saved(id)),
            None => Present::hold(sandbox).await.map(Self::Present),
        }
    }

    fn content(self, core: &Core, capture: &mut capture::Capture<'_>) -> Result<Content> {
        match self {
            Self::Saved(id) => Ok(Record::read(&core.state, &id)?.content),
            Self::Present(present) => capture.site(&Site::of(core)?, present.packages),
        }
    }
}

/// Does blocking work with the sandbox's store, which no one else uses meanwhile.
async fn with_store<T: Send + 'static>(
    sandbox: &Sandbox,
    work: impl FnOnce(&Core, &mut Store) -> Result<T> + Send + 'static,
) -> Result<T> {
    let core = Arc::clone(&sandbox.core);
    core.check_open()?;
    let mut store = Store::acquire(&core.state).await?;
    blocking(move || work(&core, &mut store)).await
}

fn check_label(label: Option<&str>) -> Result<()> {
    if label.is_some_and(|label| label.len() > MAX_LABEL) {
        return Err(Error::new(
            Code::TooLarge,
            format!("a label may have {MAX_LABEL} bytes at most"),
        ));
    }
    Ok(())
}

/// Snapshots must not be a way round the disk limit. Twice the limit leaves room to save a full
/// sandbox and then to go back.
fn check_room(core: &Core, store: &Store) -> Result<()> {
    match core.options.disk_limit() {
        Some(limit) if store.size()? > limit.saturating_mul(2) => Err(Error::new(
            Code::NoSpace,
            "snapshots take over twice the sandbox's disk limit. Delete some, or raise --max-disk",
        )),
        _ => Ok(()),
    }
}
