//! The operations of the `snapshots` interface. They reach this sandbox's snapshots and no others.

use std::sync::{Arc, Mutex, Weak};

use super::{
    present::{Present, Source, check_room, with_store},
    restore::{RestoreOptions, restore_with},
    scope,
    store::{
        capture::Capture,
        patch,
        record::{Records, check_label},
        sweep::{self, Usage},
    },
};
use crate::{
    Result, Sandbox,
    call::{Difference, Snapshot},
    dispatch::blocking,
    state::State,
};

/// What the last delete in each open sandbox counted, so that the next need not read every snapshot.
/// It is only ever tried: in a fork of this program, a lock that another thread held stays held.
static USAGES: Mutex<Vec<(Weak<State>, Usage)>> = Mutex::new(Vec::new());

pub(crate) async fn take(sandbox: &Sandbox, label: Option<String>) -> Result<Snapshot> {
    check_label(label.as_deref())?;
    let present = Present::hold(sandbox).await?;
    with_store(sandbox, move |core, store| {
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

pub(crate) async fn list(sandbox: &Sandbox) -> Result<Vec<Snapshot>> {
    let records = Records::of(sandbox.core.state.folder());
    blocking(move || records.list()).await
}

pub(crate) async fn diff(
    sandbox: &Sandbox,
    id: String,
    later: Option<String>,
) -> Result<Difference> {
    let later = Source::new(sandbox, later).await?;
    with_store(sandbox, move |core, store| {
        let earlier = store.records().read(&id)?.content;
        let later = later.content(core, &mut Capture::new(store))?;
        patch::difference(store, &earlier, &later)
    })
    .await
}

pub(crate) async fn restore(sandbox: &Sandbox, id: String) -> Result<Snapshot> {
    Ok(restore_with(sandbox, id, RestoreOptions::default()).await?.before)
}

pub(crate) async fn delete(sandbox: &Sandbox, id: String) -> Result<()> {
    with_store(sandbox, move |core, store| {
        let state = Arc::downgrade(&core.state);
        let usage = USAGES.try_lock().ok().and_then(|mut usages| {
            usages.retain(|(state, _)| state.strong_count() > 0);
            let place = usages.iter().position(|(other, _)| other.ptr_eq(&state))?;
            Some(usages.swap_remove(place).1)
        });
        if let (Some(usage), Ok(mut usages)) =
            (sweep::delete(store, &id, usage)?, USAGES.try_lock())
        {
            usages.push((state, usage));
        }
        Ok(())
    })
    .await
}
