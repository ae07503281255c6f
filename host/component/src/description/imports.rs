//! What a component imports, and who can serve it.

use runyard_contract::call::Interface;
use serde::Serialize;
use wit_parser::{Function, Resolve, TypeDefKind as Kind, TypeId, World, WorldItem};

use crate::Grant;

/// The name of `wasi:logging`, whatever its version.
pub const LOGGING_IMPORT: &str = "wasi:logging/logging";
/// The names that the drafts of `wasi:config` have had.
pub const CONFIG_IMPORTS: [&str; 2] = ["wasi:config/store", "wasi:config/runtime"];

/// An interface or a function that a component imports.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Import {
    /// Its name, with any version: `acme:shop/prices@1.0.0`.
    pub name: String,
    /// The names of its functions.
    pub functions: Vec<String>,
    /// The names of its resources.
    pub resources: Vec<String>,
    /// Whether Runyard serves it. Any other must come from the program that loads the plugin.
    pub built_in: bool,
    /// The grants without which its functions are refused.
    pub grants: Vec<Grant>,
    #[serde(skip)]
    #[doc(hidden)]
    pub items: Items,
}

/// What a linker must define for an import.
#[derive(Debug, Clone, Default)]
pub struct Items {
    /// Whether it is an interface, and not an item of the world itself.
    pub is_interface: bool,
    /// Its functions.
    pub functions: Vec<Function>,
    /// The resources that it declares, by their names.
    pub resources: Vec<(String, TypeId)>,
}

impl Import {
    /// Its name without the version.
    #[doc(hidden)]
    pub fn stem(&self) -> &str {
        self.name.split_once('@').map_or(&self.name, |(stem, _)| stem)
    }

    /// Whether an agent can import it. The other standard imports are for plugins alone.
    #[doc(hidden)]
    pub fn is_for_agents(&self) -> bool {
        let plugins_only = ["wasi:http/", "wasi:logging/"];
        self.built_in && !plugins_only.iter().any(|package| self.name.starts_with(package))
    }

    fn new(name: String, items: Items) -> Self {
        let grants = built_in(&name, &items);
        let functions = items.functions.iter().map(|function| function.name.clone()).collect();
        let resources = items.resources.iter().map(|(name, _)| name.clone()).collect();
        let (built_in, grants) = (grants.is_some(), grants.unwrap_or_default());
        Self { name, functions, resources, built_in, grants, items }
    }
}

/// Every import that needs a definition. An interface of plain types needs none.
pub(super) fn of(resolve: &Resolve, world: &World) -> Vec<Import> {
    let is_resource = |id: &TypeId| matches!(resolve.types[*id].kind, Kind::Resource);
    let mut found: Vec<(String, Items)> = Vec::new();
    for (key, item) in &world.imports {
        let (name, mut items) = (resolve.name_world_key(key), Items::default());
        match item {
            WorldItem::Interface { id, .. } => {
                let interface = &resolve.interfaces[*id];
                let resources = interface.types.iter().filter(|(_, id)| is_resource(id));
                items.is_interface = true;
                items.resources = resources.map(|(name, id)| (name.clone(), *id)).collect();
                items.functions = interface.functions.values().cloned().collect();
            }
            WorldItem::Type { id, .. } if is_resource(id) => {
                items.resources.push((name.clone(), *id))
            }
            WorldItem::Type { .. } => {}
            // A resource that the world itself declares is one import with its functions.
            WorldItem::Function(function) => {
                let owner = function.kind.resource().and_then(|resource| {
                    found.iter_mut().find(|(_, it)| it.resources.iter().any(|it| it.1 == resource))
                });
                owner.map_or(&mut items, |(_, items)| items).functions.push(function.clone());
            }
        }
        if !items.functions.is_empty() || !items.resources.is_empty() {
            found.push((name, items));
        }
    }
    found.into_iter().map(|(name, items)| Import::new(name, items)).collect()
}

/// The functions of `wasi:filesystem` that only a writer calls.
const WRITING: [&str; 9] = [
    "append-via-stream",
    "create-directory-at",
    "link-at",
    "remove-directory-at",
    "rename-at",
    "set-size",
    "symlink-at",
    "unlink-file-at",
    "write-via-stream",
];

/// The grants for an import that Runyard serves.
fn built_in(name: &str, items: &Items) -> Option<Vec<Grant>> {
    let (stem, version) = name.split_once('@').unwrap_or((name, ""));
    let (package, interface) = stem.split_once('/')?;
    let is_wasi = version.strip_prefix("0.2.").is_some_and(|patch| patch.parse::<u32>().is_ok());
    Some(match (package, interface) {
        _ if stem == LOGGING_IMPORT => vec![Grant::Interface(Interface::Log)],
        _ if CONFIG_IMPORTS.contains(&stem) => Vec::new(),
        ("runyard:sandbox", _) if version.starts_with("1.") => {
            vec![Grant::Interface(*Interface::ALL.iter().find(|it| it.as_str() == interface)?)]
        }
        _ if !is_wasi => return None,
        ("wasi:filesystem", "types") => {
            let writes = items.functions.iter().any(|it| WRITING.contains(&it.item_name()));
            [Grant::WasiRead].into_iter().chain(writes.then_some(Grant::WasiWrite)).collect()
        }
        ("wasi:http", "outgoing-handler") => vec![Grant::WasiHttp],
        ("wasi:http", "types") | ("wasi:filesystem", "preopens") => Vec::new(),
        ("wasi:cli" | "wasi:clocks" | "wasi:io" | "wasi:random" | "wasi:sockets", _) => Vec::new(),
        _ => return None,
    })
}
