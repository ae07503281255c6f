//! The names that the parsers' files take from the rest of their crate. None of it parses anything.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    Namespaces,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Network {
    None,
    Packages,
    Public,
    Host,
}

pub mod state {
    use std::{
        fs,
        path::{Path, PathBuf},
    };

    use crate::{Result, error::About};

    /// A new, empty folder, which goes when this is dropped.
    pub struct State(PathBuf);

    impl State {
        pub fn new() -> Self {
            let folder = std::env::temp_dir().join(format!("runyard-fuzz-{}", std::process::id()));
            fs::create_dir(&folder).unwrap();
            Self(folder)
        }

        pub fn folder(&self) -> &Path {
            &self.0
        }
    }

    impl Drop for State {
        fn drop(&mut self) {
            fs::remove_dir_all(&self.0).unwrap();
        }
    }

    pub fn make_private(folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).about(folder.display())
    }

    /// The same each time, so that a failing input fails again.
    pub fn random_id() -> Result<String> {
        Ok("0123456789abcdef".into())
    }
}
