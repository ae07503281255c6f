//! A component as Python names it, and what can be read from it without compiling.

use std::path::PathBuf;

use pyo3::{prelude::*, types::PyBytes};
use runyard_sandbox::Code;
use runyard_wasm::Description;

use crate::{failure::Failure, work::Work};

/// A component's bytes, or else its path or a built-in's name.
pub enum Source {
    Bytes(Vec<u8>),
    Path(PathBuf),
}

impl FromPyObject<'_, '_> for Source {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match given.cast::<PyBytes>() {
            Ok(bytes) => Self::Bytes(bytes.as_bytes().into()),
            Err(_) => Self::Path(given.extract()?),
        })
    }
}

/// What a component exports and imports, as JSON.
#[pyfunction]
pub fn describe_plugin(source: Source) -> Work {
    let describe = move || match source {
        Source::Bytes(bytes) => as_json(&runyard_wasm::inspect_bytes(&bytes)?),
        Source::Path(path) => as_json(&runyard_wasm::inspect(path)?),
    };
    Work::encoded(async move {
        let described = tokio::task::spawn_blocking(describe).await;
        described.map_err(|error| Failure::new(Code::Unavailable, error.to_string()))?
    })
}

pub(super) fn as_json(description: &Description) -> Result<String, Failure> {
    serde_json::to_string(description)
        .map_err(|error| Failure::new(Code::Unavailable, error.to_string()))
}
