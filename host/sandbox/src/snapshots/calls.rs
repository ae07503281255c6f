//! The operations of the `snapshots` interface. They reach this sandbox's snapshots and no others.

use runyard_contract::{
    Result,
    call::{Difference, Snapshot},
};
use runyard_snapshots::{
    capture::Capture,
    patch,
    record::{Records, check_label},
    sweep,
};
use runyard_state::{blocking, lock};

use super::{
    present::{Present, Source, check_room, with_store},
    restore::{RestoreOptions, restore_with},
    scope,
};
use crate::Sandbox;

pub(crate) struct SnapshotCalls<'a>(pub &'a Sandbox);

impl SnapshotCalls<'_> {
    pub async fn take(&self, label: Option<String>) -> Result<Snapshot> {
        check_label(label.as_deref())?;
        let present = Present::hold(self.0).await?;
        with_store(self.0, move |core, store| {
            check_room(core, store)?;
            let mut capture = Capture::new(store);
            let content = capture.folders(&scope::of(core)?, present.packages.clone())?;
            let record = capture.store.commit(label, content)?;
            capture.keep();
            drop(present);
            Ok(record.describe())
        })
        .await
    }

    pub async fn list(&self) -> Result<Vec<Snapshot>> {
        let records = Records::of(self.0.core.state.folder());
        blocking(move || records.list()).await
    }

    pub async fn diff(&self, id: String, later: Option<String>) -> Result<Difference> {
        let later = Source::new(self.0, later).await?;
        with_store(self.0, move |core, store| {
            let earlier = store.records().read(&id)?.content;
            let later = later.content(core, &mut Capture::new(store))?;
            patch::difference(store, &earlier, &later)
        })
        .await
    }

    pub async fn restore(&self, id: String) -> Result<Snapshot> {
        Ok(restore_with(self.0, id, RestoreOptions::default()).await?.before)
    }

    pub async fn delete(&self, id: String) -> Result<()> {
        with_store(self.0, move |core, store| {
            let counted = lock(&core.snapshot_usage).take();
            let counted = sweep::delete(store, &id, counted)?;
            *lock(&core.snapshot_usage) = counted;
            Ok(())
        })
        .await
    }
}
