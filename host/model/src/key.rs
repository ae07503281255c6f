//! The API key. Servers quote it in their errors, and a reply goes on to the guest and the trace.

use reqwest::header::HeaderValue;
use runyard_contract::{Error, Result, call::Turn};
use serde_json::Value;

/// Local servers take any key, and one like `none` or `x` would be blotted out of every reply.
const SHORTEST_SECRET: usize = 8;

const STAND_IN: &str = "[key]";

/// A key, or none. It cannot be printed.
pub(crate) struct Key(Option<String>);

impl Key {
    pub fn new(given: Option<String>) -> Result<Self> {
        let key = given.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        if key.as_deref().is_some_and(|key| HeaderValue::from_str(key).is_err()) {
            return Err(Error::invalid("the model's API key has a control character in it"));
        }
        Ok(Self(key))
    }

    pub fn sign(&self, request: reqwest::RequestBuilder) -> reqwest::RequestBuilder {
        self.0.iter().fold(request, reqwest::RequestBuilder::bearer_auth)
    }

    pub fn blot_out_of_json(&self, reply: &mut Value) {
        match reply {
            Value::String(text) => self.blot_out(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.blot_out_of_json(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.blot_out_of_json(it)),
            _ => {}
        }
    }

    /// For a turn that was joined from pieces, none of which held the whole key.
    pub fn blot_out_of_turn(&self, turn: &mut Turn) {
        let calls = turn.tool_calls.iter_mut().flat_map(|it| [&mut it.name, &mut it.arguments]);
        let texts = calls.chain([&mut turn.content]).chain(&mut turn.provider_state);
        texts.for_each(|text| self.blot_out(text));
    }

    /// Takes what can be shown from `unshown`, and leaves an end that may be the key's start.
    pub fn release(&self, unshown: &mut String) -> String {
        self.blot_out(unshown);
        let key = self.secret().unwrap_or_default();
        let mut starts = (unshown.len().saturating_sub(key.len())..unshown.len())
            .filter(|&start| unshown.get(start..).is_some_and(|end| key.starts_with(end)));
        let held = starts.next().unwrap_or(unshown.len());
        unshown.drain(..held).collect()
    }

    fn blot_out(&self, text: &mut String) {
        if let Some(key) = self.secret().filter(|key| text.contains(key)) {
            *text = text.replace(key, STAND_IN);
        }
    }

    fn secret(&self) -> Option<&str> {
        self.0.as_deref().filter(|key| key.len() >= SHORTEST_SECRET)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_blotted_out_however_a_stream_cuts_it() {
        let key = Key::new(Some("sk-sk-0123456".into())).unwrap();
        let text: Vec<_> = "é sk-sk-sk-0123456 and sk-s".chars().collect();
        for size in 1..text.len() {
            let (mut shown, mut unshown) = (String::new(), String::new());
            for piece in text.chunks(size) {
                unshown.extend(piece);
                shown += &key.release(&mut unshown);
            }
            assert_eq!((&*shown, &*unshown), ("é sk-[key] and ", "sk-s"));
        }
    }
}
