//! Guests that were built against a released WIT must link against today's.

use std::{collections::BTreeSet, env, fs, path::PathBuf};

use wit_parser::{
    Function, Handle, PackageId, Resolve, Type, TypeDefKind, TypeOwner, WorldItem, WorldKey,
};

/// A line for each item. What can never grow, such as a record or a world's exports, is one line.
struct Facts {
    resolve: Resolve,
    package: PackageId,
}

impl Facts {
    fn of_folder(folder: PathBuf) -> BTreeSet<String> {
        let mut resolve = Resolve::new();
        let (package, _) = resolve.push_dir(folder).unwrap();
        Self { resolve, package }.lines()
    }

    fn of_text(text: &str) -> BTreeSet<String> {
        let mut resolve = Resolve::new();
        let package = resolve.push_str("test.wit", text).unwrap();
        Self { resolve, package }.lines()
    }

    fn lines(&self) -> BTreeSet<String> {
        let package = &self.resolve.packages[self.package];
        let (name, major) = (&package.name, package.name.version.as_ref().unwrap().major);
        let mut lines = BTreeSet::from([format!("{}:{}@{major}", name.namespace, name.name)]);
        for (name, &id) in &package.interfaces {
            let interface = &self.resolve.interfaces[id];
            let types = interface.types.iter().map(|(name, &id)| {
                format!("{name} = {}", self.definition(&self.resolve.types[id].kind))
            });
            let functions = interface.functions.values().map(|function| self.function(function));
            lines.extend(types.chain(functions).map(|item| format!("{name}.{item}")));
        }
        for (name, &id) in &package.worlds {
            let world = &self.resolve.worlds[id];
            let imports = world.imports.iter().map(|item| self.world_item(item));
            lines.extend(imports.map(|item| format!("world {name} imports {item}")));
            let exports = join(world.exports.iter().map(|item| self.world_item(item)));
            lines.insert(format!("world {name} exports exactly {exports}"));
        }
        lines
    }

    fn world_item(&self, (key, item): (&WorldKey, &WorldItem)) -> String {
        match (key, item) {
            (_, WorldItem::Function(function)) => self.function(function),
            (WorldKey::Name(name), _) => name.clone(),
            (WorldKey::Interface(id), _) => self.resolve.interfaces[*id].name.clone().unwrap(),
        }
    }

    fn function(&self, function: &Function) -> String {
        let parameters =
            function.params.iter().map(|it| format!("{}: {}", it.name, self.name(it.ty)));
        let color = if function.kind.is_async() { "async " } else { "" };
        format!("{color}{}({}) -> {}", function.name, join(parameters), self.maybe(function.result))
    }

    fn definition(&self, kind: &TypeDefKind) -> String {
        let content = match kind {
            TypeDefKind::Record(record) => {
                join(record.fields.iter().map(|it| format!("{}: {}", it.name, self.name(it.ty))))
            }
            TypeDefKind::Variant(variant) => {
                join(variant.cases.iter().map(|it| format!("{}({})", it.name, self.maybe(it.ty))))
            }
            TypeDefKind::Enum(cases) => join(cases.cases.iter().map(|it| it.name.clone())),
            TypeDefKind::Flags(flags) => join(flags.flags.iter().map(|it| it.name.clone())),
            TypeDefKind::Tuple(tuple) => join(tuple.types.iter().map(|&it| self.name(it))),
            TypeDefKind::Result(result) => join([result.ok, result.err].map(|it| self.maybe(it))),
            TypeDefKind::Option(it) | TypeDefKind::List(it) | TypeDefKind::Type(it) => {
                self.name(*it)
            }
            TypeDefKind::Handle(Handle::Own(id) | Handle::Borrow(id)) => self.name(Type::Id(*id)),
            TypeDefKind::Resource => String::new(),
            other => panic!("teach this test the WIT's `{}`", other.as_str()),
        };
        format!("{}<{content}>", kind.as_str())
    }

    fn name(&self, of: Type) -> String {
        let Type::Id(id) = of else { return format!("{of:?}") };
        let definition = &self.resolve.types[id];
        match (&definition.name, definition.owner) {
            (Some(name), TypeOwner::Interface(owner)) => {
                format!("{}.{name}", self.resolve.interfaces[owner].name.as_ref().unwrap())
            }
            _ => self.definition(&definition.kind),
        }
    }

    fn maybe(&self, of: Option<Type>) -> String {
        of.map_or("_".into(), |of| self.name(of))
    }
}

fn join(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}

#[test]
fn the_wit_only_adds_to_each_released_one() {
    // Not `env!`: a build that is cached outside the checkout serves other checkouts too.
    let here = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap());
    let present = Facts::of_folder(here.join("../../../wit"));
    let releases: Vec<_> = fs::read_dir(here.join("../recorded")).unwrap().collect();
    assert!(!releases.is_empty());
    for release in releases {
        let folder = release.unwrap().path();
        let released = Facts::of_folder(folder.join("wit"));
        let gone: Vec<_> = released.difference(&present).collect();
        assert!(gone.is_empty(), "gone or changed since {}: {gone:#?}", folder.display());
    }
}

#[test]
fn only_additions_that_old_guests_link_against_pass() {
    let released = "package a:b@1.0.0;
        interface i {
            record r { x: u32 }
            variant v { one(string) }
            enum e { first }
            resource o { get: func() -> u32; }
            f: func(p: borrow<o>) -> list<r>;
        }
        world w { import i; export run: func(); }";
    for (old, new, passes) in [
        ("@1.0.0", "@1.1.0", true),
        ("f: func", "g: func(); f: func", true),
        ("get: func", "more: func(); get: func", true),
        ("import i;", "import i; import extra: func();", true),
        ("@1.0.0", "@2.0.0", false),
        ("f: func(p: borrow<o>) -> list<r>;", "", false),
        ("x: u32", "x: u32, y: u32", false),
        ("x: u32", "x: u64", false),
        ("one(string)", "one(string), two", false),
        ("first", "first, second", false),
        ("p: borrow<o>", "p: borrow<o>, q: option<u32>", false),
        ("borrow<o>", "o", false),
        ("list<r>", "option<r>", false),
        ("import i;", "", false),
        ("export run", "export stop: func(); export run", false),
    ] {
        let changed = Facts::of_text(&released.replace(old, new));
        assert_eq!(Facts::of_text(released).is_subset(&changed), passes, "{old} to {new}");
    }
}
