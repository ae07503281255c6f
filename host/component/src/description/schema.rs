//! JSON Schemas for WIT types. They have no `$ref` and no `oneOf`, which some MCP clients refuse.

use serde_json::{Map, Value as Json, json};
use wit_parser::{Docs, Handle, Type, TypeDefKind as Kind};

use super::Types;
use crate::value::key;

/// Schemas repeat a type wherever it is used, so a small component could ask for gigabytes.
const MAX_BYTES: usize = 16 << 20;
const BYTES_PER_TYPE: usize = 100;

/// Which way a value goes. An argument's schema shows the plainest spelling, though others are
/// taken. A result's has every form that can come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Argument,
    Result,
}

/// Why a type has no schema.
pub(super) type Refusal = &'static str;

pub(super) struct Schemas<'a> {
    types: &'a Types,
    bytes: usize,
}

impl<'a> Schemas<'a> {
    pub fn new(types: &'a Types) -> Self {
        Self { types, bytes: 0 }
    }

    /// An object with these members.
    pub fn object<'n>(
        &mut self,
        members: impl Iterator<Item = (&'n str, Type, Option<&'n Docs>)>,
        way: Way,
    ) -> Result<Json, Refusal> {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (name, ty, docs) in members {
            let schema = match self.types.kind(ty) {
                Some(&Kind::Option(inner)) if way == Way::Argument => self.some(inner, way)?,
                _ => {
                    required.push(key(name));
                    self.of(Some(ty), way)?
                }
            };
            properties.insert(self.count(key(name))?, self.described(schema, docs)?);
        }
        let mut schema = closed_object(properties);
        schema["required"] = required.into();
        Ok(schema)
    }

    pub fn of(&mut self, ty: Option<Type>, way: Way) -> Result<Json, Refusal> {
        self.bytes += BYTES_PER_TYPE;
        self.count(String::new())?;
        let Some(ty) = ty else { return Ok(json!({"type": "null"})) };
        let types = self.types;
        let schema = match types.kind(ty) {
            None => primitive(types.unalias(ty), way)?,
            Some(Kind::List(item) | Kind::FixedLengthList(item, _)) if types.is_byte(*item) => {
                json!({"type": "string", "contentEncoding": "base64", "description": "base64"})
            }
            Some(&Kind::List(item)) => json!({"type": "array", "items": self.of(Some(item), way)?}),
            Some(&Kind::FixedLengthList(item, length)) => {
                let items = self.of(Some(item), way)?;
                json!({"type": "array", "items": items, "minItems": length, "maxItems": length})
            }
            Some(Kind::Tuple(tuple)) => self.tuple(&tuple.types, way)?,
            Some(&Kind::Map(keys, values)) => {
                json!({"type": "array", "items": self.tuple(&[keys, values], way)?})
            }
            Some(Kind::Record(record)) => {
                let fields = record.fields.iter();
                self.object(fields.map(|it| (it.name.as_str(), it.ty, Some(&it.docs))), way)?
            }
            Some(Kind::Variant(variant)) => {
                let cases = variant.cases.iter();
                self.cases(cases.map(|it| (it.name.as_str(), it.ty, Some(&it.docs))), way)?
            }
            Some(Kind::Result(result)) => {
                self.cases([("ok", result.ok, None), ("err", result.err, None)], way)?
            }
            Some(&Kind::Option(inner)) => {
                json!({"anyOf": [self.some(inner, way)?, {"type": "null"}]})
            }
            Some(Kind::Enum(cases)) => self.names(cases.cases.iter().map(|case| &case.name))?,
            Some(Kind::Flags(flags)) => {
                let names = self.names(flags.flags.iter().map(|flag| &flag.name))?;
                json!({"type": "array", "items": names})
            }
            Some(Kind::Handle(handle)) => {
                let resource = self.count(types.spell(Type::Id(types.resource(handle))))?;
                let description = format!("The handle of a {resource}");
                let is_lent = matches!(handle, Handle::Borrow(_));
                let title = if is_lent { format!("borrow<{resource}>") } else { resource };
                json!({"type": "integer", "title": title, "description": description})
            }
            Some(_) => return Err(ASYNC),
        };
        let docs = if let Type::Id(id) = types.unalias(ty) { Some(id) } else { None };
        self.described(schema, docs.map(|id| &types.0.types[id].docs))
    }

    /// What an option holds when it is not null.
    fn some(&mut self, inner: Type, way: Way) -> Result<Json, Refusal> {
        if self.types.is_option(inner) {
            self.cases([("some", Some(inner), None)], way)
        } else {
            self.of(Some(inner), way)
        }
    }

    fn cases<'n>(
        &mut self,
        cases: impl IntoIterator<Item = (&'n str, Option<Type>, Option<&'n Docs>)>,
        way: Way,
    ) -> Result<Json, Refusal> {
        let mut properties = Map::new();
        for (name, ty, docs) in cases {
            let schema = self.of(ty, way)?;
            properties.insert(self.count(key(name))?, self.described(schema, docs)?);
        }
        let mut schema = closed_object(properties);
        (schema["minProperties"], schema["maxProperties"]) = (1.into(), 1.into());
        Ok(schema)
    }

    /// Models' APIs want `items` on every array, so it stands beside `prefixItems`.
    fn tuple(&mut self, types: &[Type], way: Way) -> Result<Json, Refusal> {
        let mut each = || types.iter().map(|ty| self.of(Some(*ty), way)).collect();
        let (in_order, mut any): (Result<Vec<_>, _>, Result<Vec<_>, _>) = (each(), each());
        any.iter_mut().for_each(Vec::dedup);
        let (length, items) = (types.len(), json!({"anyOf": any?}));
        Ok(json!({
            "type": "array", "prefixItems": in_order?, "items": items,
            "minItems": length, "maxItems": length,
        }))
    }

    fn names<'n>(&mut self, names: impl Iterator<Item = &'n String>) -> Result<Json, Refusal> {
        let names: Result<Vec<_>, _> = names.map(|name| self.count(name.clone())).collect();
        Ok(json!({"type": "string", "enum": names?}))
    }

    fn described(&mut self, mut schema: Json, docs: Option<&Docs>) -> Result<Json, Refusal> {
        if let Some(text) = docs.and_then(|docs| docs.contents.as_deref()) {
            let text = match schema["description"].as_str() {
                Some(own) => format!("{text} ({own})"),
                None => text.into(),
            };
            schema["description"] = self.count(text)?.into();
        }
        Ok(schema)
    }

    fn count(&mut self, text: String) -> Result<String, Refusal> {
        self.bytes += text.len() + size_of::<Json>();
        if self.bytes > MAX_BYTES {
            Err("its types take over 16 MiB to describe")
        } else {
            Ok(text)
        }
    }
}

const ASYNC: Refusal = "it uses streams or futures, which need WASI 0.3. Build it for WASI 0.2";

fn closed_object(properties: Map<String, Json>) -> Json {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn primitive(ty: Type, way: Way) -> Result<Json, Refusal> {
    let within =
        |least: i64, most: i64| json!({"type": "integer", "minimum": least, "maximum": most});
    let or_text = |number: Json, pattern| match way {
        Way::Argument => number,
        Way::Result => json!({"anyOf": [number, {"type": "string", "pattern": pattern}]}),
    };
    Ok(match ty {
        Type::Bool => json!({"type": "boolean"}),
        Type::U8 => within(0, u8::MAX.into()),
        Type::U16 => within(0, u16::MAX.into()),
        Type::U32 => within(0, u32::MAX.into()),
        Type::S8 => within(i8::MIN.into(), i8::MAX.into()),
        Type::S16 => within(i16::MIN.into(), i16::MAX.into()),
        Type::S32 => within(i32::MIN.into(), i32::MAX.into()),
        Type::U64 => or_text(json!({"type": "integer", "minimum": 0}), "^[0-9]+$"),
        Type::S64 => or_text(json!({"type": "integer"}), "^-?[0-9]+$"),
        Type::F32 | Type::F64 => or_text(json!({"type": "number"}), "^(NaN|-?inf)$"),
        Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
        Type::String => json!({"type": "string"}),
        Type::ErrorContext | Type::Id(_) => return Err(ASYNC),
    })
}
