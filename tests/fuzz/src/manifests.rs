//! The manifest of a state folder.

#[path = "../../../host/state/src/manifest.rs"]
mod manifest;

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use manifest::Manifest;
use runyard_contract::{Code, name};
use serde_json::Value;

use crate::scratch::Scratch;

/// Reads the input as a manifest, and stores it in one as the workspace's path.
pub fn check(input: &[u8]) {
    let state = Scratch::new();
    fs::write(state.folder().join("manifest.json"), input).unwrap();
    let json: Value = serde_json::from_slice(input).unwrap_or_default();
    match Manifest::read(state.folder()) {
        Ok(None) => assert!(input.is_empty()),
        Ok(Some(_)) => assert!(json["version"].as_u64() <= Some(1), "a newer format is refused"),
        Err(error) if error.code() == Code::Unavailable => {
            assert!(error.message().contains("newer"))
        }
        Err(error) => assert!(error.message().contains("manifest.json is damaged"), "{error}"),
    }

    let workspace = OsStr::from_bytes(input);
    Manifest::new(Some(workspace.as_ref())).write(state.folder()).unwrap();
    let stored = Manifest::read(state.folder()).unwrap().unwrap().workspace.unwrap();
    assert_eq!(name::decode(&stored), workspace);
}
