//! Values as JSON: plain, for people and models, and tagged, which needs no types to read back.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error, ser::SerializeMap};
use serde_json::{Map, Value as Json};

use super::Value;

/// Past this, JavaScript and most tools read a number inexactly.
pub(super) const MAX_EXACT: i128 = (1 << 53) - 1;

/// The tag around a record whose own keys could be taken for tags.
const RECORD: &str = "$record";

impl Value {
    /// Plain JSON, as a tool's schemas describe it. Bytes are base64, a resource is its number, and
    /// a number that JSON cannot carry exactly is a string: `"9007199254740993"`, `"NaN"`, `"-inf"`.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Int(number) => (*number).into(),
            Self::BigInt(number @ ..=MAX_EXACT) if *number >= -MAX_EXACT => (*number as i64).into(),
            Self::BigInt(number) => number.to_string().into(),
            Self::Float(number) if number.is_finite() => (*number).into(),
            Self::Float(number) => number.to_string().into(),
            Self::Text(text) => text.as_str().into(),
            Self::Bytes(bytes) => STANDARD.encode(bytes).into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Record(members) => {
                members.iter().map(|(key, value)| (key.as_str(), value.to_json())).collect()
            }
            Self::Handle(number) => (*number).into(),
            Self::Object(number) => (*number).into(),
        }
    }

    /// JSON as it stands, with no string taken for anything else.
    pub fn from_json(json: Json) -> Self {
        Self::read(json, false).unwrap_or_default()
    }

    fn read(json: Json, has_tags: bool) -> Result<Self, String> {
        Ok(match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => (number.as_i64().map(Self::Int))
                .or(number.as_i128().map(Self::BigInt))
                .unwrap_or_else(|| Self::Float(number.as_f64().unwrap_or(f64::NAN))),
            Json::String(text) => Self::Text(text),
            Json::Array(items) => {
                let items = items.into_iter().map(|item| Self::read(item, has_tags));
                Self::List(items.collect::<Result<_, _>>()?)
            }
            Json::Object(mut members) => match members.iter().next() {
                Some((tag, Json::Object(_))) if has_tags && tag == RECORD && members.len() == 1 => {
                    let inner = members[RECORD].as_object_mut().map(std::mem::take);
                    Self::read_record(inner.unwrap_or_default(), has_tags)?
                }
                Some((tag, content)) if has_tags && tag.starts_with('$') => {
                    let value = Self::untag(tag, content).filter(|_| members.len() == 1);
                    value
                        .ok_or_else(|| format!("`{tag:.40}` does not hold a value of that kind"))?
                }
                _ => Self::read_record(members, has_tags)?,
            },
        })
    }

    fn read_record(members: Map<String, Json>, has_tags: bool) -> Result<Self, String> {
        let read = |(key, value)| Ok((key, Self::read(value, has_tags)?));
        members.into_iter().map(read).collect::<Result<_, _>>().map(Self::Record)
    }

    fn untag(tag: &str, content: &Json) -> Option<Self> {
        Some(match tag {
            "$int" => Self::BigInt(content.as_str()?.parse().ok()?),
            "$float" => Self::Float(content.as_str()?.parse().ok()?),
            "$bytes" => Self::Bytes(STANDARD.decode(content.as_str()?).ok()?),
            "$handle" => Self::Handle(content.as_u64()?),
            "$object" => Self::Object(content.as_u64()?.try_into().ok()?),
            _ => return None,
        })
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (tag, content) = match self {
            Self::Null => return serializer.serialize_unit(),
            Self::Bool(flag) => return flag.serialize(serializer),
            Self::Int(number) => return number.serialize(serializer),
            Self::Float(number) if number.is_finite() => return number.serialize(serializer),
            Self::Text(text) => return text.serialize(serializer),
            Self::List(items) => return items.serialize(serializer),
            Self::Record(members) if members.iter().any(|(key, _)| key.starts_with('$')) => {
                let members: BTreeMap<_, _> = members.iter().map(|it| (&it.0, &it.1)).collect();
                return serializer.collect_map([(RECORD, members)]);
            }
            Self::Record(members) => {
                return serializer.collect_map(members.iter().map(|(key, value)| (key, value)));
            }
            Self::BigInt(number) => ("$int", number.to_string().into()),
            Self::Float(_) => ("$float", self.to_json()),
            Self::Bytes(_) => ("$bytes", self.to_json()),
            Self::Handle(_) => ("$handle", self.to_json()),
            Self::Object(_) => ("$object", self.to_json()),
        };
        let mut map = serializer.serialize_map(Some(1))?;
        map.serialize_entry(tag, &content)?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(Json::deserialize(deserializer)?, true).map_err(D::Error::custom)
    }
}
