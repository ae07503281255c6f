//! Bounding the memory that parsing JSON would take, before any is spent.
//!
//! The length of the text says little: the 8 bytes of `{"a":0},` become 700.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

/// The longest id with which a request that is too large is answered.
const MAX_ID: usize = 1024;

/// How many more values may be parsed, and how many of them may be objects.
pub struct JsonBudget {
    /// Values of any kind.
    pub values: usize,
    /// Objects, which take the most memory.
    pub objects: usize,
}

impl JsonBudget {
    /// For one request or reply. Beside its text, it then takes some 60 MiB at most.
    pub const MESSAGE: Self = Self { values: 500_000, objects: 50_000 };

    /// Counts `json`, which need not be valid. If it does not fit, returns what it has too much of.
    pub fn spend(&mut self, json: &[u8]) -> Result<(), String> {
        let (mut values, mut objects) = (0, 0);
        let mut bytes = json.iter();
        while let Some(byte) = bytes.next() {
            match byte {
                b',' | b'[' => values += 1,
                b'{' => (values, objects) = (values + 1, objects + 1),
                b'"' => {
                    while bytes.find(|&&byte| byte == b'"' || byte == b'\\') == Some(&b'\\') {
                        bytes.next();
                    }
                }
                _ => {}
            }
            if objects > self.objects {
                return Err(format!("over {} JSON objects", self.objects));
            }
            if values > self.values {
                return Err(format!("over {} JSON values", self.values));
            }
        }
        (self.values, self.objects) = (self.values - values, self.objects - objects);
        Ok(())
    }
}

/// A JSON-RPC request's id, found without building any other part of it.
pub fn request_id<Id: DeserializeOwned>(line: &[u8]) -> Option<Id> {
    #[derive(Deserialize)]
    struct Head<'a> {
        #[serde(borrow)]
        id: &'a RawValue,
    }
    let id = serde_json::from_slice::<Head<'_>>(line).ok()?.id.get();
    (id.len() <= MAX_ID).then(|| serde_json::from_str(id).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structure_is_counted_and_text_is_not() {
        let fits = |values, objects, json: &str| {
            JsonBudget { values, objects }.spend(json.as_bytes()).is_ok()
        };
        let json = r#"[{"a": "{,[\",{", "b\\": 0}, {"c": 1}]"#;
        assert!(fits(5, 2, json) && !fits(4, 2, json) && !fits(5, 1, json));
        assert!(fits(0, 0, r#""cut short \"#));

        let mut shared = JsonBudget { values: 9, objects: 9 };
        assert!(shared.spend(json.as_bytes()).is_ok() && shared.spend(json.as_bytes()).is_err());
    }
}
