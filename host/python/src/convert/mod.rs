//! The call encoding, between serde and Python's own types.
//!
//! The `pythonize` crate does not serve here: it counts as human-readable, so bytes would cross
//! as base64.

mod de;
mod error;
mod ser;

use pyo3::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

pub fn from_python<T: DeserializeOwned>(object: &Bound<'_, PyAny>) -> PyResult<T> {
    Ok(T::deserialize(de::Reader(object.clone()))?)
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(value.serialize(ser::Writer(py))?)
}
