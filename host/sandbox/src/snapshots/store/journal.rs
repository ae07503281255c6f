//! The record of a restore that has begun to change the folders.

use std::{fs, io, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::record::{self, Content, Records};
use crate::{Result, error::About};

/// All that the next open needs to finish a restore. Paths are spelled as in the call types.
#[derive(Serialize, Deserialize)]
pub(crate) struct Journal {
    pub version: u32,
    pub before: Content,
    pub target: Content,
    pub venv: String,
    pub unsaved: Vec<String>,
    pub fixed: Vec<String>,
    /// The id of the snapshot of `before`. The first release did not write it.
    #[serde(default)]
    pub undo: Option<String>,
    /// What the sandbox that began the restore was to keep read-only.
    #[serde(default)]
    pub read_only: Vec<String>,
}

impl Journal {
    pub fn read(records: &Records) -> Result<Option<Self>> {
        record::read_json(&path(records))
    }

    /// With `is_durable`, it is on disk on return.
    pub fn write(&self, records: &Records, is_durable: bool) -> Result<()> {
        let path = path(records);
        let bytes = serde_json::to_vec(self).about(path.display())?;
        record::write_whole(&path, &bytes, is_durable).about(path.display())
    }

    pub fn remove(records: &Records) -> Result<()> {
        let path = path(records);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.about(path.display()),
        }
    }
}

fn path(records: &Records) -> PathBuf {
    records.home().join("restoring.json")
}
