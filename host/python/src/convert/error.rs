//! Conversion errors, as serde and Python each want them.

use std::fmt;

use pyo3::{exceptions::PyTypeError, prelude::*};
use runyard_sandbox::Code;
use serde::de::{Expected, Unexpected};

use crate::failure::Failure;

/// Why a value could not be converted.
#[derive(Debug)]
pub(super) enum Error {
    Type(String),
    Value(String),
    Python(PyErr),
}

impl Error {
    /// The same error, naming the argument. The encoding's own wrappers mean nothing to a user.
    pub fn within(self, key: &str) -> Self {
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
