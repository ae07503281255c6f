//! Reads the WIT, and refuses what some target could not express.

use std::{collections::HashSet, path::Path, rc::Rc};

use anyhow::{Context, Result, bail, ensure};
use wit_parser::{
    self as parsed, Docs, FunctionKind, Handle, InterfaceId, Resolve, Stability, TypeDefKind,
    TypeId, TypeOwner, WorldItem,
};

use super::{
    contract::{Contract, Function, Interface, Kind, Member, Named, Type, Version},
    rust,
};

const PYTHON_KEYWORDS: &str = "and as assert async await break class continue def del elif else \
    except finally for from global if import in is lambda nonlocal not or pass raise return try \
    while with yield";

pub fn read(folder: &Path) -> Result<Contract> {
    let mut resolve = Resolve::new();
    let (package, _) = resolve.push_dir(folder)?;
    let package = &resolve.packages[package];
    let version = package.name.version.as_ref().context("the package needs a version")?;
    let shared = *package.interfaces.get("types").context("there is no interface `types`")?;
    let world = *package.worlds.get("agent").context("there is no world `agent`")?;

    let reader = Reader(&resolve);
    let imports = resolve.worlds[world].imports.values().filter_map(|item| match item {
        WorldItem::Interface { id, .. } if *id != shared => Some(reader.interface(*id)),
        _ => None,
    });
    let (error_cases, other_codes) = reader.codes(shared)?;
    let contract = Contract {
        version: (version.major, version.minor, version.patch),
        interfaces: imports.collect::<Result<_>>()?,
        error_cases,
        other_codes,
    };
    let mut names: HashSet<_> = contract.interfaces.iter().map(|one| &one.name).collect();
    for named in contract.types() {
        ensure!(names.insert(&named.name), "`{}` names two things. Rename one", named.name);
    }
    Ok(contract)
}

struct Reader<'a>(&'a Resolve);

impl Reader<'_> {
    fn codes(&self, shared: InterfaceId) -> Result<(Vec<Member>, Vec<Member>)> {
        let types = &self.0.interfaces[shared].types;
        let kind = |name| types.get(name).map(|id| &self.0.types[*id].kind);
        let (Some(TypeDefKind::Variant(error)), Some(TypeDefKind::Record(other))) =
            (kind("error"), kind("other-error"))
        else {
            bail!("`error` and `other-error` are final. Put them back")
        };
        let code = |name: &str, doc| Member {
            name: name.into(),
            doc,
            since: Version::default(),
            ty: Type::String,
        };
        let cases = error.cases.iter().filter(|case| case.name != "other");
        let list = doc(&other.fields[0].docs);
        let others = list.lines().filter_map(|line| line.strip_prefix("- `")?.split_once("`: "));
        Ok((
            cases.map(|case| code(&case.name, doc(&case.docs))).collect(),
            others.map(|(name, doc)| code(name, doc.into())).collect(),
        ))
    }

    fn interface(&self, id: InterfaceId) -> Result<Interface> {
        let interface = &self.0.interfaces[id];
        let name = interface.name.clone().context("an interface needs a name")?;
        ensure!(!name.contains('-'), "the name of the interface `{name}` must be one word");
        let is_own = |id: &&TypeId| !matches!(self.0.types[**id].kind, TypeDefKind::Type(_));
        let types = interface.types.values().filter(is_own).map(|id| self.named(*id));
        let functions = interface.functions.values();
        let functions = functions.filter(|function| function.kind == FunctionKind::Freestanding);
        let functions = functions.map(|function| {
            self.function(&name, function).with_context(|| format!("in {name}.{}", function.name))
        });
        Ok(Interface {
            doc: doc(&interface.docs),
            since: since(&name, &interface.stability)?,
            types: types.collect::<Result<_>>()?,
            functions: functions.collect::<Result<_>>()?,
            name,
        })
    }

    fn function(&self, interface: &str, function: &parsed::Function) -> Result<Function> {
        let since = since(&function.name, &function.stability)?;
        ensure!(!is_python_keyword(&function.name), "the name is a keyword of Python");
        let result = match function.result {
            Some(parsed::Type::Id(id)) => Some(&self.0.types[id].kind),
            _ => None,
        };
        let output = match result {
            Some(TypeDefKind::Result(result))
                if matches!(self.or_unit(result.err)?, Type::Error) =>
            {
                self.or_unit(result.ok)?
            }
            _ => bail!("it must return `result<…, error>`, so that it can answer `denied`"),
        };
        ensure!(
            !output.wraps(Kind::Options) && !output.wraps(Kind::Variant),
            "a variant or a resource with setters can only be a parameter"
        );
        let params = function.params.iter();
        let params = params.map(|param| self.field(&param.name, &Docs::default(), since, param.ty));
        let params = params.collect::<Result<Vec<_>>>()?;
        for (param, number) in params.iter().zip(1..) {
            ensure!(!param.ty.wraps(Kind::Getters), "a resource with getters can only be a result");
            let is_optional = matches!(&param.ty, Type::Option(inner) if inner.is(Kind::Options));
            let is_in_place = is_optional && param.name == "options" && number == params.len();
            ensure!(
                param.options().is_none_or(|own| is_in_place && own.interface == interface),
                "options come last, as `options: option<borrow<…>>` of the interface's own resource"
            );
        }
        // Python takes parameters and options side by side, and times without their `-ms`.
        let options = params.iter().filter_map(Member::options).flat_map(|own| &own.members);
        let mut keywords = HashSet::new();
        for Member { name, .. } in params.iter().chain(options) {
            let is_new = keywords.insert(name.trim_end_matches("-ms"));
            ensure!(is_new, "`{name}` is the name of two parameters or options. Rename one");
        }
        let (name, doc) = (function.name.clone(), doc(&function.docs));
        Ok(Function { interface: interface.into(), name, doc, params, output })
    }

    fn named(&self, id: TypeId) -> Result<Rc<Named>> {
        let definition = &self.0.types[id];
        let (Some(name), TypeOwner::Interface(owner)) = (&definition.name, definition.owner) else {
            bail!("a `{}` has no encoding. Use a record or a list", definition.kind.as_str())
        };
        let since = since(name, &definition.stability)?;
        let (kind, members) =
            self.members(id, owner, since).with_context(|| format!("in `{name}`"))?;
        ensure!(!members.is_empty(), "`{name}` needs a member");
        for Member { name: member, ty, .. } in &members {
            let inner = ty.named();
            ensure!(
                inner.is_none_or(|inner| matches!(inner.kind, Kind::Record | Kind::Enum)),
                "`{name}.{member}` may hold records and enums, but no variant or resource"
            );
            ensure!(
                kind != Kind::Variant || matches!(ty, Type::String),
                "the case `{name}.{member}` must hold a string"
            );
        }
        let interface = self.0.interfaces[owner].name.clone().unwrap_or_default();
        let doc = doc(&definition.docs);
        Ok(Rc::new(Named { interface, name: name.clone(), doc, since, kind, members }))
    }

    fn members(
        &self,
        id: TypeId,
        owner: InterfaceId,
        since: Version,
    ) -> Result<(Kind, Vec<Member>)> {
        let case = |name: &str, docs, ty| {
            Ok(Member { name: name.into(), doc: doc(docs), since, ty: self.or_unit(ty)? })
        };
        let (kind, members): (_, Result<_>) = match &self.0.types[id].kind {
            TypeDefKind::Enum(it) => {
                (Kind::Enum, it.cases.iter().map(|one| case(&one.name, &one.docs, None)).collect())
            }
            TypeDefKind::Variant(it) => {
                let cases = it.cases.iter().map(|one| case(&one.name, &one.docs, one.ty));
                (Kind::Variant, cases.collect())
            }
            TypeDefKind::Record(it) => {
                let fields = it.fields.iter();
                let fields = fields.map(|one| self.field(&one.name, &one.docs, since, one.ty));
                (Kind::Record, fields.collect())
            }
            TypeDefKind::Resource => return self.resource(id, owner, since),
            other => bail!("a named `{}` has no encoding", other.as_str()),
        };
        Ok((kind, members?))
    }

    fn resource(
        &self,
        id: TypeId,
        owner: InterfaceId,
        own: Version,
    ) -> Result<(Kind, Vec<Member>)> {
        let functions = || self.0.interfaces[owner].functions.values();
        let has_setters = functions().any(|one| one.kind == FunctionKind::Constructor(id));
        let mut members = Vec::new();
        for method in functions().filter(|one| one.kind == FunctionKind::Method(id)) {
            let name = method.item_name();
            let (field, ty) = match (name.strip_prefix("set-"), &method.params[1..], method.result)
            {
                (Some(option), [value], None) if has_setters => (option, value.ty),
                (None, [], Some(result)) if !has_setters => (name, result),
                _ => bail!("`{name}`: a resource has a constructor and setters, or only getters"),
            };
            let member = self.field(field, &method.docs, since(name, &method.stability)?, ty)?;
            // Old traces lack a later getter's value, and old programs do not pass it.
            let is_later_record = member.since > own && member.ty.is(Kind::Record);
            ensure!(
                has_setters || member.ty.has_default() && !is_later_record,
                "`{name}` needs a default. Make it an `option`"
            );
            members.push(member);
        }
        // Programs build results by position, so later members must follow the earlier.
        members.sort_by_key(|member| member.since);
        Ok((if has_setters { Kind::Options } else { Kind::Getters }, members))
    }

    fn field(&self, name: &str, docs: &Docs, since: Version, ty: parsed::Type) -> Result<Member> {
        let is_keyword = rust::is_keyword(name) || is_python_keyword(name);
        ensure!(!is_keyword, "`{name}` is a keyword of Rust or Python. Rename it");
        Ok(Member { name: name.into(), doc: doc(docs), since, ty: self.ty(ty)? })
    }

    fn or_unit(&self, ty: Option<parsed::Type>) -> Result<Type> {
        ty.map_or(Ok(Type::Unit), |ty| self.ty(ty))
    }

    fn ty(&self, ty: parsed::Type) -> Result<Type> {
        let id = match ty {
            parsed::Type::Bool => return Ok(Type::Bool),
            parsed::Type::U32 => return Ok(Type::U32),
            parsed::Type::U64 => return Ok(Type::U64),
            parsed::Type::S32 => return Ok(Type::S32),
            parsed::Type::S64 => return Ok(Type::S64),
            parsed::Type::F64 => return Ok(Type::F64),
            parsed::Type::String => return Ok(Type::String),
            parsed::Type::Id(id) => id,
            other => bail!("{other:?} has no encoding. Use u32, u64, s32, s64, f64 or string"),
        };
        let definition = &self.0.types[id];
        Ok(match &definition.kind {
            _ if definition.name.as_deref() == Some("error") => Type::Error,
            TypeDefKind::Type(inner) => self.ty(*inner)?,
            TypeDefKind::Handle(Handle::Own(id) | Handle::Borrow(id)) => {
                self.ty(parsed::Type::Id(*id))?
            }
            TypeDefKind::List(parsed::Type::U8) => Type::Bytes,
            TypeDefKind::List(item) => Type::List(self.ty(*item)?.into()),
            TypeDefKind::Option(inner) => Type::Option(self.ty(*inner)?.into()),
            TypeDefKind::Tuple(tuple) if tuple.types == [parsed::Type::String; 2] => Type::Pair,
            _ => Type::Named(self.named(id)?),
        })
    }
}

fn doc(docs: &Docs) -> String {
    docs.contents.clone().unwrap_or_default()
}

fn since(name: &str, stability: &Stability) -> Result<Version> {
    match stability {
        Stability::Stable { since, .. } => Ok((since.major, since.minor, since.patch)),
        _ => bail!("`{name}` needs `@since(version = …)`"),
    }
}

fn is_python_keyword(name: &str) -> bool {
    PYTHON_KEYWORDS.split(' ').any(|keyword| keyword == name)
}

#[cfg(test)]
mod tests {
    use std::fs;

    const SINCE: &str = "@since(version = 1.0.0)";

    /// Reads a package whose one interface has these items, where `@@` stands for a `@since`.
    fn read(items: &str) -> anyhow::Result<()> {
        let folder = tempfile::tempdir()?;
        let shared = concat!(env!("CARGO_MANIFEST_DIR"), "/../wit/types.wit");
        fs::copy(shared, folder.path().join("types.wit"))?;
        let text = format!(
            "package runyard:sandbox@1.0.0; @@ world agent {{ import one; }}
            @@ interface one {{ @@ use types.{{error}}; {items} }}"
        );
        fs::write(folder.path().join("one.wit"), text.replace("@@", SINCE))?;
        super::read(folder.path()).map(drop)
    }

    #[test]
    fn what_a_target_cannot_express_is_refused_with_the_reason() {
        let options = "@@ resource how { @@ constructor(); @@ set-wait-ms: func(value: u64); }";
        let taking = |params| format!("{options} @@ go: func({params}) -> result<_, error>;");
        read(&taking("size: u64, options: option<borrow<how>>")).unwrap();
        for (items, reason) in [
            ("go: func() -> result<_, error>;".into(), "needs `@since"),
            ("@@ go: func() -> u64;".into(), "must return `result"),
            ("@@ resource it { @@ get: func(at: u64) -> u64; }".into(), "or only getters"),
            ("@@ record one { size: u64 }".into(), "names two things"),
            (taking("size: u8"), "has no encoding"),
            (taking("lambda: u64"), "is a keyword"),
            (taking("options: option<borrow<how>>, size: u64"), "options come last"),
            (taking("wait: u64, options: option<borrow<how>>"), "two parameters or options"),
        ] {
            let refusal = format!("{:#}", read(&items).unwrap_err());
            assert!(refusal.contains(reason), "{refusal}");
        }
    }
}
