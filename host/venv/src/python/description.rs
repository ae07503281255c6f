//! What is known of a base Python.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::digest::digest;

/// The interpreter that a venv is made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BasePython {
    /// The program's real path.
    pub executable: PathBuf,
    /// Such as `3.12.1`.
    pub version: String,
    /// The files and folders that it needs, which runs see at the same paths.
    pub roots: Vec<PathBuf>,
    /// The name of its folder in `lib`, such as `python3.12`. Packages work across one series.
    pub(crate) series: String,
    /// Whether it keeps native packages in `lib64`.
    pub(crate) lib64: bool,
    /// Where a pip that came with it may be: folders, then wheels.
    pub(crate) pips: Vec<PathBuf>,
}

impl BasePython {
    /// The path of `site-packages` in a venv.
    pub fn site(&self) -> PathBuf {
        site(&self.series)
    }

    /// A name for what is cached for this Python alone.
    pub(crate) fn id(&self) -> String {
        digest([self.executable.as_os_str().as_encoded_bytes(), self.version.as_bytes()])
    }
}

/// The path of `site-packages` in a venv of this series.
pub(crate) fn site(series: &str) -> PathBuf {
    ["lib", series, "site-packages"].iter().collect()
}

/// The numbers of a version such as `3.12.1`, or nothing if it has any other part.
pub(crate) fn release(version: &str) -> Option<Vec<u32>> {
    version.split('.').map(|part| part.parse().ok()).collect()
}
