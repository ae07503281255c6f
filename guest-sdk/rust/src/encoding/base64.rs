//! `#[serde(with = …)]` for bytes, which the call encoding spells in base64.

use base64::{DecodeError, Engine, engine::general_purpose::STANDARD};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error},
};

/// Bytes, or an option or list of them.
pub trait Binary: Sized {
    type Text: Serialize + DeserializeOwned;

    fn encode(&self) -> Self::Text;
    fn decode(text: Self::Text) -> Result<Self, DecodeError>;
}

impl Binary for Vec<u8> {
    type Text = String;

    fn encode(&self) -> String {
        STANDARD.encode(self)
    }

    fn decode(text: String) -> Result<Self, DecodeError> {
        STANDARD.decode(text)
    }
}

impl<T: Binary> Binary for Option<T> {
    type Text = Option<T::Text>;

    fn encode(&self) -> Self::Text {
        self.as_ref().map(T::encode)
    }

    fn decode(text: Self::Text) -> Result<Self, DecodeError> {
        text.map(T::decode).transpose()
    }
}

impl<T: Binary> Binary for Vec<T> {
    type Text = Vec<T::Text>;

    fn encode(&self) -> Self::Text {
        self.iter().map(T::encode).collect()
    }

    fn decode(text: Self::Text) -> Result<Self, DecodeError> {
        text.into_iter().map(T::decode).collect()
    }
}

pub fn serialize<S: Serializer>(value: &impl Binary, serializer: S) -> Result<S::Ok, S::Error> {
    value.encode().serialize(serializer)
}

pub fn deserialize<'de, T: Binary, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::decode(T::Text::deserialize(deserializer)?).map_err(D::Error::custom)
}
