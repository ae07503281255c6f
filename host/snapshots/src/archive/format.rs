//! What an archive holds: a manifest, then two folders.

use serde::{Deserialize, Serialize};

use crate::record::Packages;

pub(super) const VERSION: u32 = 1;

pub(super) const MANIFEST: &str = "runyard-snapshot.json";
pub(super) const WORKSPACE: &str = "workspace";
pub(super) const VENV: &str = "venv";

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub version: u32,
    pub label: Option<String>,
    pub packages: Packages,
}
