//! Doc comments, which a component has only in its `package-docs` section.

use std::{borrow::Cow, ops::Range};

use serde_json::Value as Json;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};
use wit_parser::{
    Docs, Function, PackageMetadata, Resolve, TypeDefKind as Kind, TypeId, WorldId, WorldItem,
};

const SECTION: &str = PackageMetadata::SECTION_NAME;

/// A component with these docs in place of any that it had.
pub fn with_docs(mut component: Vec<u8>, docs: &PackageMetadata) -> Result<Vec<u8>, String> {
    let data = docs.encode().map_err(|fault| fault.to_string())?;
    let earlier = sections(&component)?;
    disown(&mut component, &earlier);
    CustomSection { name: SECTION.into(), data: data.into() }.append_to_component(&mut component);
    Ok(component)
}

/// The docs, and the component without them: wit-parser refuses a section that names the world,
/// since a built component has lost that name.
pub(super) fn split(bytes: &[u8]) -> Result<(Json, Cow<'_, [u8]>), String> {
    let found = sections(bytes)?;
    let Some(last) = found.last() else { return Ok((Json::Null, bytes.into())) };
    // The first byte is the version. Docs that cannot be read do not keep a plugin from running.
    let docs = bytes[last.clone()].get(1..).and_then(|json| serde_json::from_slice(json).ok());
    let mut rest = bytes.to_vec();
    disown(&mut rest, &found);
    Ok((docs.unwrap_or_default(), rest.into()))
}

/// Where the content of each such section is.
fn sections(bytes: &[u8]) -> Result<Vec<Range<usize>>, String> {
    let mut found = Vec::new();
    for payload in Parser::new(0).parse_all(bytes) {
        if let Payload::CustomSection(section) = payload.map_err(|fault| fault.to_string())?
            && section.name() == SECTION
        {
            found.push(section.data_offset()..section.range().end);
        }
    }
    Ok(found)
}

/// Renames sections in place, which moves nothing else.
fn disown(bytes: &mut [u8], sections: &[Range<usize>]) {
    sections.iter().for_each(|content| bytes[content.start - 1] = b'_');
}

/// Puts the docs of exported functions, and of all types, where they belong.
pub(super) fn attach(docs: &Json, resolve: &mut Resolve, world: WorldId) {
    let worlds: Vec<_> =
        docs["worlds"].as_object().into_iter().flat_map(|it| it.values()).collect();
    let in_worlds = |tables: &[&str], name: &str| {
        let places =
            worlds.iter().flat_map(|world| tables.iter().map(|table| &world[*table][name]));
        places.into_iter().find(|found| !found.is_null()).unwrap_or(&Json::Null)
    };
    let Resolve { worlds: all_worlds, interfaces, types, .. } = resolve;
    let mut attach_type = |id: TypeId, found: &Json| {
        let item = |name: &str| text(&found["items"][name]);
        types[id].docs = text(found);
        match &mut types[id].kind {
            Kind::Record(record) => {
                record.fields.iter_mut().for_each(|it| it.docs = item(&it.name))
            }
            Kind::Variant(variant) => {
                variant.cases.iter_mut().for_each(|it| it.docs = item(&it.name))
            }
            _ => {}
        }
    };
    let world = &mut all_worlds[world];
    for (key, item) in world.imports.iter_mut().chain(&mut world.exports) {
        let key = String::from(key.clone());
        match item {
            WorldItem::Function(Function { docs, .. }) => {
                *docs = text(in_worlds(&["func_exports", "funcs"], &key));
            }
            WorldItem::Type { id, .. } => attach_type(*id, in_worlds(&["types"], &key)),
            WorldItem::Interface { id, .. } => {
                let interface = &mut interfaces[*id];
                let found = match &interface.name {
                    Some(name) => &docs["interfaces"][name],
                    None => in_worlds(&["interface_exports", "interfaces"], &key),
                };
                interface
                    .types
                    .iter()
                    .for_each(|(name, id)| attach_type(*id, &found["types"][name]));
                for (name, function) in &mut interface.functions {
                    function.docs = text(&found["funcs"][name]);
                }
            }
        }
    }
}

/// An entry is the text itself, or an object that has it beside other facts.
fn text(entry: &Json) -> Docs {
    Docs { contents: entry.as_str().or(entry["docs"].as_str()).map(Into::into) }
}
