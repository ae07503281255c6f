//! Errors on their way to Python.

use pyo3::prelude::*;
use runyard_wasm::Value;

/// An error of any of Runyard's crates. The package chooses its exception class by the code.
pub struct Failure {
    code: &'static str,
    message: String,
    hint: Option<String>,
    /// The `err` side of a plugin's result.
    pub value: Option<Value>,
}

impl Failure {
    pub fn new(code: runyard_sandbox::Code, message: impl Into<String>) -> Self {
        Self { code: code.as_str(), message: message.into(), hint: None, value: None }
    }
}

impl From<runyard_sandbox::Error> for Failure {
    fn from(error: runyard_sandbox::Error) -> Self {
        Self { hint: error.hint().map(Into::into), ..Self::new(error.code(), error.message()) }
    }
}

impl From<runyard_wasm::Error> for Failure {
    fn from(error: runyard_wasm::Error) -> Self {
        let (code, message) = (error.code(), error.to_string());
        let value = match error {
            runyard_wasm::Error::Failed { value, .. } => Some(value),
            _ => None,
        };
        Self { code, message, hint: None, value }
    }
}

impl From<Failure> for PyErr {
    fn from(Failure { code, message, hint, .. }: Failure) -> Self {
        Python::attach(|py| {
            let errors = py.import("runyard._errors");
            let made =
                errors.and_then(|errors| errors.call_method1("error", (code, message, hint)));
            made.map_or_else(|error| error, PyErr::from_value)
        })
    }
}
