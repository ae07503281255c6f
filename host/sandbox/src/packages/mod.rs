//! An installer never touches the sandbox's venv. It fills a [`stage`], in an enclosure that
//! [`job`] sets up, and a [`change`] then moves the result in, all of it or none.

pub(crate) mod base;
mod cache;
mod change;
mod commit;
mod digest;
mod dist;
mod frame;
mod interface;
mod job;
mod provide;
pub(crate) mod python;
mod request;
mod scripts;
mod stage;
mod tools;
mod tree;
pub(crate) mod venv;

pub(crate) use interface::Packages;

use crate::{
    Result, Sandbox,
    call::{InstallOptions, Package},
    state::Home,
};

pub(crate) async fn add(
    sandbox: &Sandbox,
    requirements: Vec<String>,
    options: InstallOptions,
) -> Result<Vec<Package>> {
    sandbox.serve_packages().add(requirements, options).await
}

pub(crate) async fn remove(sandbox: &Sandbox, names: Vec<String>) -> Result<Vec<Package>> {
    sandbox.serve_packages().remove(names).await
}

pub(crate) async fn list(sandbox: &Sandbox) -> Result<Vec<Package>> {
    sandbox.serve_packages().list().await
}

/// Frees the installers' cache and the bases that no sandbox uses, and returns the bytes freed.
/// What is in use stays. Blocks.
pub(crate) fn collect_garbage(home: &Home) -> Result<u64> {
    Ok(cache::Cache::clear(home)? + base::collect_garbage(home)?)
}
