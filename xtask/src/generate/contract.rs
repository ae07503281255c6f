//! The WIT in the few shapes that every target can express. Names are as the WIT spells them.

use std::rc::Rc;

pub type Version = (u64, u64, u64);

pub struct Contract {
    pub version: Version,
    /// The interfaces that the world imports, without `types`.
    pub interfaces: Vec<Interface>,
    /// The cases of `error`, without `other`.
    pub error_cases: Vec<Member>,
    /// The codes that travel in the case `other`.
    pub other_codes: Vec<Member>,
}

pub struct Interface {
    pub name: String,
    pub doc: String,
    pub since: Version,
    pub types: Vec<Rc<Named>>,
    pub functions: Vec<Function>,
}

pub struct Function {
    pub interface: String,
    pub name: String,
    pub doc: String,
    pub params: Vec<Member>,
    /// What it returns if it succeeds.
    pub output: Type,
}

/// A type with a name.
pub struct Named {
    pub interface: String,
    pub name: String,
    pub doc: String,
    pub since: Version,
    pub kind: Kind,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Enum,
    Variant,
    Record,
    /// A resource with setters.
    Options,
    /// A resource with getters.
    Getters,
}

/// A parameter, field, case, setter or getter.
pub struct Member {
    pub name: String,
    pub doc: String,
    pub since: Version,
    pub ty: Type,
}

#[derive(Clone)]
pub enum Type {
    Unit,
    Bool,
    U32,
    U64,
    S32,
    S64,
    F64,
    String,
    /// `list<u8>`.
    Bytes,
    /// `tuple<string, string>`.
    Pair,
    Error,
    List(Box<Type>),
    Option(Box<Type>),
    /// For a resource, this is also a handle to it.
    Named(Rc<Named>),
}

impl Contract {
    pub fn types(&self) -> impl Iterator<Item = &Named> {
        self.interfaces.iter().flat_map(|interface| &interface.types).map(Rc::as_ref)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Named> {
        self.types().filter(move |named| named.kind == kind)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.interfaces.iter().flat_map(|interface| &interface.functions)
    }

    /// The name by which a component imports an interface.
    pub fn import_name(&self, interface: &str) -> String {
        let (major, minor, patch) = self.version;
        format!("runyard:sandbox/{interface}@{major}.{minor}.{patch}")
    }

    /// The names of functions, parameters and fields, but for those that are also error codes.
    pub fn member_names(&self) -> impl Iterator<Item = &String> {
        let with_fields =
            self.types().filter(|named| !matches!(named.kind, Kind::Enum | Kind::Variant));
        let fields = with_fields.flat_map(|named| &named.members);
        let members = self.functions().flat_map(|function| &function.params).chain(fields);
        let names = members.map(|member| &member.name).chain(self.functions().map(|it| &it.name));
        let codes = || self.error_cases.iter().chain(&self.other_codes);
        names.filter(move |name| codes().all(|code| code.name != **name))
    }

    /// Whether callers pass values of this type.
    pub fn is_input(&self, named: &Named) -> bool {
        self.functions().flat_map(|function| &function.params).any(|param| param.ty.holds(named))
    }

    /// Whether callers get values of this type.
    pub fn is_output(&self, named: &Named) -> bool {
        self.functions().any(|function| function.output.holds(named))
    }

    /// Whether a caller may leave out this field of a record, though it is no `option`.
    pub fn may_omit(&self, record: &Named, field: &Member) -> bool {
        record.kind == Kind::Record
            && self.is_input(record)
            && (matches!(field.ty, Type::List(_)) || field.ty.is(Kind::Enum))
    }
}

impl Function {
    /// The name in the call encoding, such as `files.read_text`.
    pub fn method(&self) -> String {
        format!("{}.{}", self.interface, self.name.replace('-', "_"))
    }

    pub fn options(&self) -> Option<&Named> {
        self.params.last()?.options()
    }

    /// The index of the first of the trailing parameters that a caller may leave out.
    pub fn first_optional(&self) -> usize {
        let is_required = |param: &Member| !matches!(param.ty, Type::Option(_) | Type::Bool);
        self.params.iter().rposition(is_required).map_or(0, |last| last + 1)
    }
}

impl Named {
    pub fn is_resource(&self) -> bool {
        matches!(self.kind, Kind::Options | Kind::Getters)
    }

    pub fn has_default(&self) -> bool {
        self.kind != Kind::Variant && self.members.iter().all(|member| member.ty.has_default())
    }
}

impl Member {
    /// The resource with setters, if this is the parameter that takes one.
    pub fn options(&self) -> Option<&Named> {
        self.ty.named().filter(|named| named.kind == Kind::Options)
    }
}

impl Type {
    /// The type without the lists and options around it.
    pub fn innermost(&self) -> &Type {
        match self {
            Self::List(inner) | Self::Option(inner) => inner.innermost(),
            _ => self,
        }
    }

    /// The innermost type, if it has a name.
    pub fn named(&self) -> Option<&Named> {
        match self.innermost() {
            Self::Named(named) => Some(named),
            _ => None,
        }
    }

    /// Whether this is itself a named type of that kind.
    pub fn is(&self, kind: Kind) -> bool {
        matches!(self, Self::Named(named) if named.kind == kind)
    }

    /// Whether the innermost type is of that kind.
    pub fn wraps(&self, kind: Kind) -> bool {
        self.innermost().is(kind)
    }

    pub fn wraps_bytes(&self) -> bool {
        matches!(self.innermost(), Self::Bytes)
    }

    /// Whether `wanted` is in it at any depth.
    pub fn holds(&self, wanted: &Named) -> bool {
        self.named().is_some_and(|named| {
            named.name == wanted.name || named.members.iter().any(|member| member.ty.holds(wanted))
        })
    }

    pub fn has_default(&self) -> bool {
        match self {
            Self::Error => false,
            Self::Named(named) => named.has_default(),
            _ => true,
        }
    }
}
