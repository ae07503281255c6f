//! Failures, as JSON-RPC numbers them.

use runyard_contract::{Code, Error};
use serde_json::{Map, Value, json};
use tokio::task::JoinError;

pub(super) const PARSE_ERROR: i32 = -32700;
pub(super) const INVALID_REQUEST: i32 = -32600;
pub(super) const METHOD_NOT_FOUND: i32 = -32601;
pub(super) const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
const CALL_FAILED: i32 = -32000;
const CANCELLED: i32 = -32800;

/// Why a request failed.
#[derive(Debug)]
pub struct Fault {
    pub(super) number: i32,
    message: String,
    data: Map<String, Value>,
}

impl Fault {
    /// A call that failed, with a code such as `not-found`.
    pub fn new(code: &'static str, message: impl ToString) -> Self {
        Self { number: CALL_FAILED, message: message.to_string(), data: Map::new() }
            .with_data("code", code)
    }

    /// The same, with another member in the error's `data`.
    #[must_use]
    pub fn with_data(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.data.insert(name.into(), value.into());
        self
    }

    /// A request that is refused unread.
    pub(super) fn oversized(message: String) -> Self {
        Self { number: INVALID_REQUEST, ..Self::new(Code::TooLarge.as_str(), message) }
    }

    /// The `error` member of a response.
    pub(super) fn to_json(&self) -> Value {
        json!({"code": self.number, "message": self.message, "data": self.data})
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let fault = Self::new(error.code().as_str(), &error);
        match error.hint() {
            Some(hint) => fault.with_data("hint", hint),
            None => fault,
        }
    }
}

pub(super) fn malformed(number: i32, message: impl ToString) -> Fault {
    Fault { number, ..Fault::new(Code::InvalidInput.as_str(), message) }
}

pub(super) fn unfinished(error: &JoinError) -> Fault {
    if error.is_cancelled() {
        Fault { number: CANCELLED, ..Fault::new("cancelled", "the request was cancelled") }
    } else {
        Fault { number: INTERNAL_ERROR, ..Fault::new(Code::Io.as_str(), error) }
    }
}
