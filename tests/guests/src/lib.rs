//! Makes the typed WIT call that a method and its JSON parameters stand for.

#[path = "../../../guest-sdk/rust/src/encoding/base64.rs"]
mod base64;
mod calls;

use runyard_guest::Error;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Bytes<T: base64::Binary>(#[serde(with = "base64")] T);

struct Params(Value);

impl Params {
    fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T, Error> {
        T::deserialize(&self.0[name])
            .map_err(|error| Error::InvalidInput(format!("{name}: {error}")))
    }

    fn or_default<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Error> {
        self.get::<Option<T>>(name).map(Option::unwrap_or_default)
    }
}

fn reply(result: Result<impl Serialize, Error>) -> Result<Value, Error> {
    result.map(|output| json!(output))
}

pub fn call(method: &str, params: Value) -> Result<Value, Error> {
    calls::call(method, &Params(params))
}
