//! What the readers of both APIs share.

use runyard_contract::{JsonBudget, call::ModelReply};
use serde_json::{Map, Value};

use crate::failure::Failure;

/// The most that a whole reply, or one piece of a stream, may be.
pub(crate) const MAX_REPLY: usize = 16 << 20;

/// Joins a reply from the pieces of a stream. A reply that is not streamed is its only piece.
pub(crate) trait Reader: Send {
    /// Takes the next piece, and returns the text that it adds.
    fn add(&mut self, piece: Value) -> Result<String, Failure>;

    /// Whether the model has said that it is done. Only the usage may still come.
    fn is_complete(&self) -> bool;

    fn finish(self: Box<Self>) -> Result<ModelReply, Failure>;
}

/// Bounds what a reader keeps of a stream, which may go on for ever.
pub(crate) struct Allowance {
    bytes: usize,
    json: JsonBudget,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { bytes: MAX_REPLY, json: JsonBudget::MESSAGE }
    }
}

impl Allowance {
    pub fn keep_text(&mut self, text: &str) -> Result<(), Failure> {
        self.bytes = self.bytes.checked_sub(text.len()).ok_or_else(too_large)?;
        Ok(())
    }

    pub fn keep(&mut self, value: &Value) -> Result<(), Failure> {
        let json = value.to_string();
        self.keep_text(&json)?;
        self.json.spend(json.as_bytes()).map_err(too_dense)
    }
}

pub(crate) fn too_large() -> Failure {
    Failure::lasting("the reply is larger than 16 MiB")
}

pub(crate) fn too_dense(excess: String) -> Failure {
    Failure::lasting(format!("the reply has {excess}"))
}

/// Those of `names` that `object` has.
pub(crate) fn pick(object: &Value, names: &[&str]) -> Map<String, Value> {
    let found = names.iter().filter(|name| !object[**name].is_null());
    found.map(|name| (name.to_string(), object[*name].clone())).collect()
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Some servers give a number for an id, or an object for arguments.
pub(crate) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
