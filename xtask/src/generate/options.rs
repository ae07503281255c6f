//! Reads the sandbox's `Options`, from the JSON Schema that an example of its crate prints.

use std::{collections::BTreeMap, process::Command};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::tools::Tools;

/// An option, or a field of one.
pub struct Setting {
    /// The name in Rust and JSON.
    pub name: String,
    pub doc: String,
    pub is_required: bool,
    pub shape: Shape,
}

pub enum Shape {
    Bool,
    Integer,
    Number,
    Text,
    /// A path of the host.
    Path,
    List(Box<Shape>),
    /// From text to this.
    Map(Box<Shape>),
    Choice(Choice),
    Object {
        name: String,
        doc: String,
        fields: Vec<Setting>,
    },
}

/// An enum without payloads.
pub struct Choice {
    pub name: String,
    pub doc: String,
    pub cases: Vec<String>,
}

impl Setting {
    /// The named shapes in these settings, each once, and after those that it holds.
    pub fn named(settings: &[Setting]) -> Vec<&Shape> {
        fn visit<'a>(shape: &'a Shape, found: &mut Vec<(&'a str, &'a Shape)>) {
            let name = match shape {
                Shape::List(inner) | Shape::Map(inner) => return visit(inner, found),
                Shape::Choice(choice) => &choice.name,
                Shape::Object { name, fields, .. } => {
                    fields.iter().for_each(|field| visit(&field.shape, found));
                    name
                }
                _ => return,
            };
            if found.iter().all(|(seen, _)| seen != name) {
                found.push((name, shape));
            }
        }
        let mut found = Vec::new();
        settings.iter().for_each(|setting| visit(&setting.shape, &mut found));
        found.into_iter().map(|(_, shape)| shape).collect()
    }

    pub fn choices(settings: &[Setting]) -> Vec<&Choice> {
        let choices = Self::named(settings).into_iter().filter_map(|shape| match shape {
            Shape::Choice(choice) => Some(choice),
            _ => None,
        });
        choices.collect()
    }
}

/// The options in the order of their declaration. This builds `runyard-sandbox`, but not wasmtime.
pub fn read(tools: &Tools) -> Result<Vec<Setting>> {
    tools.run("cargo build --quiet --workspace --example options_schema").context(
        "what follows from the WIT is fresh. `Options` can be read once the sandbox builds",
    )?;
    let printed = Command::new(tools.target.join("debug/examples/options_schema")).output()?;
    ensure!(printed.status.success(), "the example options_schema failed");
    let described: Value = serde_json::from_slice(&printed.stdout)?;
    let fields: Vec<(String, String)> = serde_json::from_value(described["fields"].clone())?;
    let root = &described["schema"];
    let settings = fields.into_iter().map(|(name, rust_type)| {
        // The schema does not tell a path from other text.
        let reader = Reader { root, text_is_path: rust_type.contains("PathBuf") };
        reader.setting(root, &name)
    });
    settings.collect()
}

struct Reader<'a> {
    root: &'a Value,
    text_is_path: bool,
}

impl Reader<'_> {
    fn setting(&self, object: &Value, name: &str) -> Result<Setting> {
        let schema = &object["properties"][name];
        Ok(Setting {
            name: name.into(),
            doc: description(schema),
            is_required: items(&object["required"]).any(|required| required == name),
            shape: self.shape(schema).with_context(|| format!("in the option `{name}`"))?,
        })
    }

    fn shape(&self, schema: &Value) -> Result<Shape> {
        if let Some(given) = items(&schema["anyOf"]).find(|case| case["type"] != "null") {
            return self.shape(given);
        }
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.strip_prefix("#/$defs/")) {
            return self.definition(name);
        }
        let kind = items(&schema["type"]).next().unwrap_or(&schema["type"]);
        Ok(match kind.as_str() {
            Some("boolean") => Shape::Bool,
            Some("integer") => Shape::Integer,
            Some("number") => Shape::Number,
            Some("string") if self.text_is_path => Shape::Path,
            Some("string") => Shape::Text,
            Some("array") => Shape::List(self.shape(&schema["items"])?.into()),
            Some("object") => Shape::Map(self.shape(&schema["additionalProperties"])?.into()),
            _ => bail!("Python and Node have no type for the schema {schema}"),
        })
    }

    fn definition(&self, name: &str) -> Result<Shape> {
        let schema = &self.root["$defs"][name];
        let doc = description(schema);
        if let Some(properties) = schema["properties"].as_object() {
            // Sorted here, since a feature of serde_json decides the order of a map.
            let names: BTreeMap<_, _> = properties.iter().collect();
            let fields = names.keys().map(|field| self.setting(schema, field));
            let mut fields = fields.collect::<Result<Vec<_>>>()?;
            fields.sort_by_key(|field| !field.is_required);
            return Ok(Shape::Object { name: name.into(), doc, fields });
        }
        if !schema["oneOf"].is_array() {
            return self.shape(schema);
        }
        let cases = items(&schema["oneOf"]).map(|case| case["const"].as_str().map(Into::into));
        let cases = cases.collect::<Option<_>>();
        let cases = cases.with_context(|| format!("each case of `{name}` must be a plain name"))?;
        Ok(Shape::Choice(Choice { name: name.into(), doc, cases }))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().into()
}
