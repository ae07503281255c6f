//! What a component exports and imports, read from its bytes without compiling it.

mod docs;
mod imports;
mod schema;
mod types;

use std::{collections::HashMap, fmt, sync::Arc};

pub use docs::with_docs;
pub use imports::{CONFIG_IMPORTS, Import, Items, LOGGING_IMPORT};
use schema::{Schemas, Way};
use serde::Serialize;
use serde_json::Value as Json;
pub use types::Types;
use wit_parser::{Function, FunctionKind, Type, World, WorldItem, decoding::DecodedWasm};

use crate::Grant;

/// What a component offers and needs.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// Each function that it exports.
    pub tools: Vec<Tool>,
    /// Each interface or function that it imports.
    pub imports: Vec<Import>,
    /// The grants that its imports can use. Toolchains import more than most programs call.
    pub grants: Vec<Grant>,
    /// Whether it is a `wasi:cli` command.
    pub is_command: bool,
    #[serde(skip)]
    #[doc(hidden)]
    pub types: Arc<Types>,
}

/// A function that a plugin exports.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// Its name in WIT: `count`. A resource's constructor is `counter`, and its methods are like
    /// `counter.add`. If two interfaces share a name, the interface comes first: `words.count`.
    pub name: String,
    /// Its doc comment, if the component has kept that.
    pub description: String,
    /// Its type in WIT: `func(text: string) -> u32`.
    pub signature: String,
    /// The JSON Schema of an object of its named arguments.
    pub parameters: Json,
    /// The JSON Schema of its result. For a `result`, that is of the `ok` side.
    pub result: Json,
    /// The JSON Schema of the `err` side, if it returns a `result`.
    pub error: Option<Json>,
    /// The exported interface that has it, if any.
    pub interface: Option<String>,
    #[serde(skip)]
    #[doc(hidden)]
    pub function: Function,
}

impl Description {
    /// Describes a component, or says why it cannot be used.
    #[doc(hidden)]
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        // wit-parser asserts things of a component that validation does not promise.
        let described = std::panic::catch_unwind(|| describe(bytes));
        described.unwrap_or_else(|_| Err("WIT cannot express its types".into()))
    }

    /// The function that a `wasi:cli` command starts with.
    #[doc(hidden)]
    pub fn entry_point(&self) -> Option<&Tool> {
        self.tools.iter().find(|tool| {
            let interface = tool.interface.as_deref().unwrap_or_default();
            interface.starts_with("wasi:cli/run@0.2.") && tool.function.name == "run"
        })
    }
}

impl fmt::Debug for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Description");
        fields.field("tools", &self.tools).field("imports", &self.imports).finish_non_exhaustive()
    }
}

fn describe(bytes: &[u8]) -> Result<Description, String> {
    let (docs, bytes) = docs::split(bytes)?;
    let decoded = wit_parser::decoding::decode(&bytes).map_err(|fault| format!("{fault:#}"))?;
    let DecodedWasm::Component(mut resolve, world) = decoded else {
        return Err("it is a WIT package, which has types but no code".into());
    };
    docs::attach(&docs, &mut resolve, world);
    let types = Types(resolve);
    let world = &types.0.worlds[world];
    let (tools, imports) = (tools(&types, world)?, imports::of(&types.0, world));
    let mut grants: Vec<_> = imports.iter().flat_map(|import| import.grants.clone()).collect();
    grants.sort_by_key(|grant| grant.as_str());
    grants.dedup();
    let mut description =
        Description { tools, imports, grants, is_command: false, types: types.into() };
    description.is_command = description.entry_point().is_some();
    Ok(description)
}

fn tools(types: &Types, world: &World) -> Result<Vec<Tool>, String> {
    let mut schemas = Schemas::new(types);
    let mut tools = Vec::new();
    for (key, item) in &world.exports {
        let (interface, functions): (_, Vec<_>) = match item {
            WorldItem::Function(function) => (None, vec![function]),
            WorldItem::Interface { id, .. } => {
                let functions = types.0.interfaces[*id].functions.values();
                (Some(types.0.name_world_key(key)), functions.collect())
            }
            WorldItem::Type { .. } => continue,
        };
        for function in functions.into_iter().filter(|it| !is_build_hook(interface.as_deref(), it))
        {
            tools.push(tool(types, &mut schemas, interface.clone(), function)?);
        }
    }
    // `count`, or else `words.count`, or else `acme:text/words@1.0.0.count`.
    let prefixes: [fn(&str) -> &str; 2] = [short_name, |interface| interface];
    for prefix in prefixes {
        let mut uses = HashMap::<_, usize>::new();
        tools.iter().for_each(|tool| *uses.entry(tool.name.clone()).or_default() += 1);
        for tool in tools.iter_mut().filter(|tool| uses[&tool.name] > 1) {
            if let Some(interface) = &tool.interface {
                tool.name = format!("{}.{}", prefix(interface), own_name(&tool.function));
            }
        }
    }
    Ok(tools)
}

/// componentize-py leaves in every component the function by which its build started Python.
fn is_build_hook(interface: Option<&str>, function: &Function) -> bool {
    let first = function.params.first().map(|param| param.name.as_str());
    (interface, function.name.as_str(), first) == (Some("exports"), "init", Some("app-name"))
}

fn tool(
    types: &Types,
    schemas: &mut Schemas<'_>,
    interface: Option<String>,
    function: &Function,
) -> Result<Tool, String> {
    let params = function.params.iter().map(|param| (param.name.as_str(), param.ty, None));
    let sides = types.sides(function.result);
    Ok(Tool {
        name: own_name(function).into(),
        description: function.docs.contents.clone().unwrap_or_default(),
        parameters: schemas.object(params, Way::Argument)?,
        result: schemas.of(sides.map_or(function.result, |(ok, _)| ok), Way::Result)?,
        error: sides.map(|(_, err)| schemas.of(err, Way::Result)).transpose()?,
        signature: signature(types, function),
        function: function.clone(),
        interface,
    })
}

/// `counter.add` for `[method]counter.add`.
fn own_name(function: &Function) -> &str {
    function.name.split_once(']').map_or(&function.name, |(_, name)| name)
}

/// `words` for `acme:text/words@1.0.0`.
fn short_name(interface: &str) -> &str {
    let last = interface.rsplit('/').next().unwrap_or(interface);
    last.split('@').next().unwrap_or(last)
}

fn signature(types: &Types, function: &Function) -> String {
    let param = |param: &wit_parser::Param| format!("{}: {}", param.name, types.spell(param.ty));
    let params: Vec<_> = function.params.iter().map(param).collect();
    let result = |ty: Type| format!(" -> {}", types.spell(ty));
    let is_async = matches!(
        function.kind,
        FunctionKind::AsyncFreestanding
            | FunctionKind::AsyncMethod(_)
            | FunctionKind::AsyncStatic(_)
    );
    let (word, result) =
        (if is_async { "async func" } else { "func" }, function.result.map(result));
    format!("{word}({}){}", params.join(", "), result.unwrap_or_default())
}
