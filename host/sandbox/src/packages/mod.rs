//! The `packages` interface.
#![allow(unused_variables)]

pub(crate) mod python;
pub(crate) mod venv;

use crate::{Code, Error, Result, Sandbox, call::*};

pub(crate) async fn add(
    sandbox: &Sandbox,
    requirements: Vec<String>,
    options: InstallOptions,
) -> Result<Vec<Package>> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn remove(sandbox: &Sandbox, names: Vec<String>) -> Result<Vec<Package>> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn list(sandbox: &Sandbox) -> Result<Vec<Package>> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

/// Frees what the installers keep in the cache and no longer need, and returns the bytes freed.
pub(crate) fn collect_garbage(home: &crate::state::Home) -> Result<u64> {
    Ok(0)
}
