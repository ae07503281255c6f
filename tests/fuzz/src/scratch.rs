//! A folder for one input.

use std::fs;

use runyard_state::{HomeFolders, OwnPath};

/// A new, empty state folder, which goes when this is dropped.
pub struct Scratch(HomeFolders);

impl Scratch {
    pub fn new() -> Self {
        let home = std::env::temp_dir().join(format!("runyard-fuzz-{}", std::process::id()));
        Self(HomeFolders::locate(Some(&home)).unwrap())
    }

    pub fn folder(&self) -> &OwnPath {
        self.0.state()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(self.folder().parent().unwrap()).unwrap();
    }
}
