//! Choosing the base Python, and remembering it.

mod probe;
mod search;

use std::path::PathBuf;

use cap_std::fs::Dir;
pub(super) use probe::command;
use search::Search;
use serde::{Deserialize, Serialize};

use super::{tree, venv};
use crate::{
    Code, Error, Options, Result,
    error::About,
    state::{OwnPath, State},
};

const OLDEST: [u32; 2] = [3, 10];
const RECORD: &str = "python.json";
const RECORD_VERSION: u32 = 1;

/// The interpreter that a venv is made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BasePython {
    pub executable: PathBuf,
    /// Such as `3.12.1`.
    pub version: String,
    /// The files and folders that it needs, which runs see at the same paths.
    pub roots: Vec<PathBuf>,
    /// The name of its folder in `lib`, such as `python3.12`. Packages work across one series.
    pub(super) series: String,
    /// Whether it keeps native packages in `lib64`.
    pub(super) lib64: bool,
    /// Where a pip that came with it may be: folders, then wheels.
    pub(super) pips: Vec<PathBuf>,
}

impl BasePython {
    /// The path of `site-packages` in a venv.
    pub fn site(&self) -> PathBuf {
        venv::site(&self.series)
    }

    /// A name for what is cached for this Python alone.
    pub(super) fn id(&self) -> String {
        super::digest([self.executable.as_os_str().as_encoded_bytes(), self.version.as_bytes()])
    }
}

/// The Python that a sandbox was last opened with.
#[derive(PartialEq, Serialize, Deserialize)]
struct Record {
    version: u32,
    executable: PathBuf,
}

/// Finds the Python that `options` name, else the one that the sandbox had, else a default. Blocks.
pub(crate) fn find(state: &State, options: &Options) -> Result<BasePython> {
    let path = state.own().join(RECORD);
    let had = read_record(&path)?;
    let search = Search::new(state, had.as_ref().map(|had| had.executable.clone()));
    let venv = tree::open(state.held_venv())?;
    let python = match &options.python {
        Some(wanted) => search.wanted(wanted)?,
        None => match had.as_ref().and_then(|had| search.at(&had.executable).ok()) {
            Some(python) => python,
            None => suited_to(&venv, &search)?,
        },
    };
    let record = Record { version: RECORD_VERSION, executable: python.executable.clone() };
    if options.workspace.is_some() && had.as_ref() != Some(&record) {
        // A choice that the packages rule out must not be remembered.
        venv::check_series(&venv, &python)?;
        path.publish(serde_json::to_vec(&record).about(path.display())?)?;
    }
    Ok(python)
}

/// A Python that can use the packages of a venv, or the default for one that has none.
fn suited_to(venv: &Dir, search: &Search<'_>) -> Result<BasePython> {
    let Some(series) = venv::series_in_use(venv).pop() else {
        return search.default();
    };
    search.wanted(&series).map_err(|_| {
        let message = format!(
            "this sandbox's packages need {series}, which is not installed here. Install it or \
             name it with --python, or start afresh with `runyard reset`"
        );
        Error::new(Code::Unavailable, message)
    })
}

/// A damaged record counts as none: the venv still tells which series it needs.
fn read_record(path: &OwnPath) -> Result<Option<Record>> {
    let record = path.read().ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    match record {
        Some(Record { version, .. }) if version > RECORD_VERSION => {
            let message = format!("{} is from a newer Runyard. Upgrade to open it", path.display());
            Err(Error::new(Code::Unavailable, message))
        }
        record => Ok(record),
    }
}

/// The numbers of a version such as `3.12.1`, or nothing if it has any other part.
pub(super) fn release(version: &str) -> Option<Vec<u32>> {
    version.split('.').map(|part| part.parse().ok()).collect()
}
