//! Writing the values and failures of components as JSON.

use runyard_sandbox::Fault;
use runyard_wasm::{Error, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

/// How the values of a call are written.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// As a tool's JSON Schemas have them.
    #[default]
    Plain,
    /// Such that they can be read without their types.
    Tagged,
}

impl Encoding {
    pub fn write(self, value: &Value) -> Json {
        match self {
            Self::Plain => value.to_json(),
            Self::Tagged => json!(value),
        }
    }

    pub fn fault(self, error: Error) -> Fault {
        match error {
            Error::Sandbox(error) => error.into(),
            Error::Failed { ref value, .. } => {
                Fault::new(error.code(), &error).with_data("value", self.write(value))
            }
            error => Fault::new(error.code(), error),
        }
    }
}

pub fn fault(error: Error) -> Fault {
    Encoding::Plain.fault(error)
}
