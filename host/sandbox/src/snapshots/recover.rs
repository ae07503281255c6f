//! Dealing, at each open, with what an interrupted program left.

use runyard_contract::{Code, Context, Result, name};
use runyard_snapshots::{
    Store, apply,
    capture::Capture,
    journal::Journal,
    merge,
    record::{Content, Records},
};
use runyard_state::State;

use super::{
    scope,
    unfinished::{self, Marker},
};
use crate::Options;

/// Finishes a restore that was interrupted, and returns what the user must be told. Runs before
/// anything is mounted. Only state from a newer release keeps the sandbox from opening.
pub(crate) fn recover(state: &State, options: &Options) -> Result<Vec<String>> {
    let mut notices = Marker::notices(state);
    notices.extend(unfinished::review_notices(state));
    let records = Records::of(state.folder());
    match Journal::read(&records) {
        Ok(journal) => notices.extend(journal.map(|it| resume(state, options, &records, &it))),
        Err(newer) if newer.code() == Code::Unavailable => return Err(newer),
        Err(error) => {
            Journal::remove(&records)?;
            notices.push(format!("{PARTWAY}, and cannot be finished: {error}. Restore a snapshot"));
        }
    }
    Ok(notices)
}

const PARTWAY: &str = "a restore or apply was interrupted partway";

/// Finishes the restore if this open may and can, and returns the notice.
fn resume(state: &State, options: &Options, records: &Records, journal: &Journal) -> String {
    let undo = journal.undo.clone().or_else(|| {
        let is_before = |id: &String| records.read(id).is_ok_and(|it| it.content == journal.before);
        records.ids().ok()?.into_iter().find(is_before)
    });
    let undo = undo.map(|id| format!(". Snapshot {id} has the state before")).unwrap_or_default();
    if options.read_only.iter().flatten().any(|path| !journal.read_only.contains(path)) {
        return format!("{PARTWAY}. The next open that has nothing read-only finishes it{undo}");
    }
    let ready = state.check_alone().and_then(|()| state.before_write());
    let finished = ready.and_then(|()| Store::open(state.folder())).and_then(|mut store| {
        let paths = |paths: &[String]| paths.iter().map(|it| name::decode(it).into()).collect();
        let folders = scope::unmounted(state, paths(&journal.unsaved), paths(&journal.fixed));
        let present = Capture::new(&mut store).folders(&folders, Default::default())?;
        let target = remaining(state, &mut store, journal, &present)?;
        store.sync()?;
        match apply::apply(&store, &folders, &present, &target) {
            Err(full) if full.code() == Code::NoSpace => Err(full),
            // Any other failure would come again, so it is told once.
            applied => {
                folders.sync().context("the workspace")?;
                Journal::remove(records).map(|()| applied)
            }
        }
    });
    match finished {
        Ok(Ok(())) => {
            format!("{PARTWAY}, and is now finished. Files changed since were kept{undo}")
        }
        Ok(Err(error)) => format!("{PARTWAY}, and is now finished but for {error}{undo}"),
        Err(error) => {
            format!("{PARTWAY}, and the next open tries again to finish it ({error}){undo}")
        }
    }
}

/// The state in which the restore ends, with the work that was done since it stopped.
fn remaining(
    state: &State,
    store: &mut Store,
    journal: &Journal,
    present: &Content,
) -> Result<Content> {
    let states = [&journal.before, present, &journal.target];
    let mut target = present.clone();
    target.workspace =
        merge::resume(store, states.map(|it| it.workspace)).context("the snapshots")?;
    // This open may name another venv, which the restore was not meant for.
    if name::decode(&journal.venv) == state.venv().path() {
        target.venv = merge::resume(store, states.map(|it| it.venv)).context("the snapshots")?;
    }
    Ok(target)
}
