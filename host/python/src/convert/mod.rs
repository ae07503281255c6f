//! The call encoding, between serde and Python's own types.
//!
//! The `pythonize` crate does not serve here: it counts as human-readable, so bytes would cross
//! as base64.

mod de;
mod ser;

use std::fmt;

use pyo3::{exceptions::PyTypeError, prelude::*};
use runyard_sandbox::Code;
use serde::{
    Serialize,
    de::{DeserializeOwned, Expected, Unexpected},
};

use crate::failure::Failure;

pub fn from_python<T: DeserializeOwned>(object: &Bound<'_, PyAny>) -> PyResult<T> {
    Ok(T::deserialize(de::Reader(object.clone()))?)
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(value.serialize(ser::Writer(py))?)
}

/// Why a value could not be converted.
#[derive(Debug)]
enum Error {
    Type(String),
    Value(String),
    Python(PyErr),
}

impl Error {
    /// The same error, naming the argument. The encoding's own wrappers mean nothing to a user.
    fn within(self, key: &str) -> Self {
        match self {
            _ if matches!(key, "params" | "options") => self,
            Self::Type(message) => Self::Type(format!("{key}: {message}")),
            Self::Value(message) => Self::Value(format!("{key}: {message}")),
            Self::Python(_) => self,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(message) | Self::Value(message) => message.fmt(f),
            Self::Python(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Value(message.to_string().replace("unknown variant", "unknown name"))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::Type(format!("expected {expected}, not {found}"))
    }
}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Value(message.to_string())
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Type(message) => PyTypeError::new_err(message),
            Error::Value(message) => Failure::new(Code::InvalidInput, message).into(),
            Error::Python(error) => error,
        }
    }
}
