//! Choosing the base Python, and remembering it.

use std::path::PathBuf;

use cap_std::fs::Dir;
use runyard_contract::{Code, Context, Error, Hint, Result};
use runyard_state::{OwnPath, State};
use serde::{Deserialize, Serialize};

use super::{description::BasePython, search::Search, series};
use crate::tree;

const RECORD: &str = "python.json";
const RECORD_VERSION: u32 = 1;

/// The Python that a sandbox was last opened with.
#[derive(PartialEq, Serialize, Deserialize)]
struct Record {
    version: u32,
    executable: PathBuf,
}

/// Finds the `wanted` Python, else the one that the sandbox had, else a default. Blocks.
pub(crate) fn find(state: &State, wanted: Option<&str>) -> Result<BasePython> {
    let path = state.folder().join(RECORD);
    let had = read_record(&path)?;
    let search = Search::new(state, had.as_ref().map(|had| had.executable.clone()));
    let venv = tree::open(state.venv())?;
    let found = match wanted {
        Some(wanted) => search.wanted(wanted),
        None => match had.as_ref().and_then(|had| search.usable(search.at(&had.executable))) {
            Some(python) => Ok(python),
            None => suited_to(&venv, &search),
        },
    };
    let python = search.conclude(found)?;
    let record = Record { version: RECORD_VERSION, executable: python.executable.clone() };
    if !state.is_temporary() && had.as_ref() != Some(&record) {
        // A choice that the packages rule out must not be remembered.
        series::check_series(&venv, &python)?;
        path.publish(serde_json::to_vec(&record).context(path.display())?)?;
    }
    Ok(python)
}

/// A Python that can use the packages of a venv, or the default for one that has none.
fn suited_to(venv: &Dir, search: &Search<'_>) -> Result<BasePython> {
    let Some(series) = series::series_in_use(venv).pop() else {
        return search.default();
    };
    search.usable(search.wanted(&series)).ok_or_else(|| {
        let message = format!(
            "this sandbox's packages need {series}, which is not installed here. Install it or \
             name it with {}, or start afresh with `runyard reset`",
            Hint::sandbox("python")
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
