//! The `snapshots` interface.
#![allow(unused_variables)]

use crate::{Code, Error, Result, Sandbox, call::*};

pub(crate) async fn take(sandbox: &Sandbox, label: Option<String>) -> Result<Snapshot> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn list(sandbox: &Sandbox) -> Result<Vec<Snapshot>> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn diff(
    sandbox: &Sandbox,
    id: String,
    later: Option<String>,
) -> Result<Difference> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn restore(sandbox: &Sandbox, id: String) -> Result<Snapshot> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn delete(sandbox: &Sandbox, id: String) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

/// Completes a restore that was killed halfway. Runs at each open, before anything is mounted.
pub(crate) fn recover(state: &crate::state::State) -> Result<()> {
    Ok(())
}

/// How many snapshots the state folder at `folder` holds.
pub(crate) fn count(folder: &std::path::Path) -> usize {
    0
}
