//! The record of a restore that has begun to change the folders.

use std::io;

use runyard_contract::{Context, Result};
use runyard_state::OwnPath;
use serde::{Deserialize, Serialize};

use super::record::{self, Content, Records};

/// All that the next open needs to finish a restore. Paths are spelled as in the call types.
#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// The format's version.
    pub version: u32,
    /// The state that is being replaced.
    pub before: Content,
    /// The state that is wanted.
    pub target: Content,
    /// The venv's path on the host.
    pub venv: String,
    /// As in [`Folders`](crate::Folders).
    pub unsaved: Vec<String>,
    /// As in [`Folders`](crate::Folders).
    pub fixed: Vec<String>,
    /// The id of the snapshot of `before`. The first release did not write it.
    #[serde(default)]
    pub undo: Option<String>,
    /// What the sandbox that began the restore was to keep read-only.
    #[serde(default)]
    pub read_only: Vec<String>,
}

impl Journal {
    /// The journal of a restore that has not ended, if there is one.
    pub fn read(records: &Records) -> Result<Option<Self>> {
        record::read_json(&path(records))
    }

    /// With `is_durable`, it is on disk on return.
    pub fn write(&self, records: &Records, is_durable: bool) -> Result<()> {
        let path = path(records);
        let bytes = serde_json::to_vec(self).context(path.display())?;
        record::write_whole(&path, &bytes, is_durable).context(path.display())
    }

    /// Marks the restore as ended.
    pub fn remove(records: &Records) -> Result<()> {
        let path = path(records);
        match path.remove_file() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.context(path.display()),
        }
    }
}

fn path(records: &Records) -> OwnPath {
    records.home().join("restoring.json")
}
