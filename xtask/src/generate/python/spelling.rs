//! How the Python package names, types and converts one value.
//!
//! Three rules go by a member's name. One that ends in `-ms` loses that and is in seconds. Text
//! named `path` or `paths`, or ending in `-path`, `-paths` or `-files`, is a path. A list of pairs
//! is a mapping.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::released;
use crate::generate::contract::{Function, Kind, Member, Named, Type};

/// A parameter, a field, an option or a function's result.
#[derive(Clone)]
pub struct Value<'a> {
    /// The name in the call encoding.
    pub key: String,
    pub ty: &'a Type,
    is_path: bool,
    own: Option<(&'static str, &'static str)>,
}

impl<'a> Value<'a> {
    /// `owner` is a method, or the name of a type.
    pub fn of(owner: &str, member: &'a Member) -> Self {
        let full = format!("{owner}.{}", member.name);
        let is_path = released::PATHS.contains(&full.as_str())
            || member.name.ends_with("-files")
            || matches!(member.name.rsplit('-').next(), Some("path" | "paths"));
        let own = released::OWN_MEMBERS.iter().find(|own| own.0 == full);
        let own = own.map(|&(_, annotation, encoder)| (annotation, encoder));
        Self { key: member.name.to_snake_case(), ty: &member.ty, is_path, own }
    }

    pub fn result(function: &'a Function) -> Self {
        let is_path = released::PATHS.contains(&function.method().as_str());
        Self { key: String::new(), ty: &function.output, is_path, own: None }
    }

    pub fn name(&self) -> &str {
        self.key.strip_suffix("_ms").unwrap_or(&self.key)
    }

    fn is_time(&self) -> bool {
        self.key.ends_with("_ms")
    }

    /// The same member, as far as it is a `ty`.
    pub fn part(&self, ty: &'a Type) -> Self {
        Self { ty, ..self.clone() }
    }

    /// The type of what a caller gives.
    pub fn given(&self) -> String {
        match (self.ty, self.own) {
            (Type::Option(inner), _) => format!("{} | None", self.part(inner).given()),
            (_, Some((annotation, _))) => annotation.into(),
            (Type::List(item), _) if matches!(**item, Type::Pair) => "Mapping[str, str]".into(),
            (Type::List(item), _) => format!("Iterable[{}]", self.part(item).given()),
            (Type::String, _) if self.is_path && !self.is_pattern() => "AnyPath".into(),
            (Type::Bytes, _) => "Data".into(),
            (Type::Named(named), _) if named.kind == Kind::Variant => "Mapping[str, str]".into(),
            _ => self.got("list"),
        }
    }

    /// A glob is spelled like a path, but is no path object.
    fn is_pattern(&self) -> bool {
        matches!(self.key.as_str(), "glob" | "pattern")
    }

    /// The type of what a caller gets, where `list` is the type of a list.
    pub fn got(&self, list: &str) -> String {
        match (self.ty, self.own) {
            (Type::Option(inner), _) => format!("{} | None", self.part(inner).got(list)),
            (_, Some((annotation, _))) => annotation.into(),
            (Type::List(item), _) => format!("{list}[{}]", self.part(item).got(list)),
            (Type::Unit, _) => "None".into(),
            (Type::Bool, _) => "bool".into(),
            (Type::U32 | Type::U64 | Type::S32 | Type::S64, _) if !self.is_time() => "int".into(),
            (Type::U32 | Type::U64 | Type::S32 | Type::S64 | Type::F64, _) => "float".into(),
            (Type::String, _) => "str".into(),
            (Type::Bytes, _) => "bytes".into(),
            (Type::Pair, _) => "tuple[str, str]".into(),
            (Type::Error, _) => "Error".into(),
            (Type::Named(named), _) => {
                own_type(named).map_or_else(|| named.name.to_upper_camel_case(), |own| own.0.into())
            }
        }
    }

    /// An expression for `value` in the call encoding.
    pub fn encode(&self, value: &str) -> String {
        match (self.ty, self.own) {
            (Type::Option(inner), _) => unless_none(value, self.part(inner).encode(value)),
            (_, Some((_, encoder))) if !encoder.is_empty() => format!("{encoder}({value})"),
            (Type::List(item), _) => match **item {
                Type::Pair => format!("variables({value}).items()"),
                Type::String if self.is_path => format!("spell_all({:?}, {value})", self.name()),
                _ => for_each(value, self.part(item).encode("item")),
            },
            (Type::String, _) if self.is_path => format!("spell({value})"),
            (Type::Bytes, _) => format!("data({value})"),
            (Type::Named(named), _) if named.kind == Kind::Record => {
                format!("write_{}({value})", named.name.to_snake_case())
            }
            _ if self.is_time() => format!("milliseconds({value})"),
            _ => value.into(),
        }
    }

    /// An expression for `value`, which is in the call encoding, as Python has it.
    pub fn decode(&self, value: &str) -> String {
        match self.ty {
            Type::Option(inner) => unless_none(value, self.part(inner).decode(value)),
            Type::List(item) => for_each(value, self.part(item).decode("item")),
            Type::String if self.is_path => format!("unspell({value})"),
            Type::Pair => format!("tuple({value})"),
            Type::Error => format!("error(**{value})"),
            Type::Named(named) if named.kind != Kind::Enum => match own_type(named) {
                Some((_, reader)) => format!("{reader}({value})"),
                None => format!("read_{}({value})", named.name.to_snake_case()),
            },
            _ if self.is_time() => format!("{value} / 1000"),
            _ => value.into(),
        }
    }
}

/// The hand-written type of a record, and the function that reads it.
pub fn own_type(named: &Named) -> Option<(&'static str, &'static str)> {
    let own = released::OWN_TYPES.iter().find(|own| own.0 == named.name);
    own.map(|&(_, annotation, reader)| (annotation, reader))
}

pub fn unless_none(value: &str, converted: String) -> String {
    if converted == value { converted } else { format!("None if {value} is None else {converted}") }
}

fn for_each(items: &str, converted: String) -> String {
    if converted == "item" { items.into() } else { format!("[{converted} for item in {items}]") }
}
