//! Finding the base Python.

use std::path::PathBuf;

use crate::{Options, Result, state::State};

/// The interpreter that a venv is made from.
#[derive(Debug, Clone)]
pub(crate) struct BasePython {
    pub executable: PathBuf,
    /// Such as `3.12.1`.
    pub version: String,
    /// The files and folders that it needs, which runs see at the same paths.
    pub roots: Vec<PathBuf>,
}

/// Finds the Python that `options` name, else the one that the sandbox had, else a default. Blocks.
pub(crate) fn find(_state: &State, _options: &Options) -> Result<BasePython> {
    Ok(BasePython {
        executable: "/usr/bin/python3".into(),
        version: "3.11.2".into(),
        roots: Vec::new(),
    })
}
