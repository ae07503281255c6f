//! How Rust spells the WIT.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::{
    contract::{Function, Named, Type},
    text::{each, when},
};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

pub fn doc(text: &str) -> String {
    each(text.lines(), |line| format!("///{}{line}\n", when(!line.is_empty(), " ")))
}

/// A function's name in our own crates.
pub fn own_name(function: &Function) -> String {
    format!("{}{}", when(is_keyword(&function.name), "r#"), function.name.to_snake_case())
}

/// A function's name in what wasmtime and wit-bindgen generate.
pub fn bound_name(function: &Function) -> String {
    format!("{}{}", function.name.to_snake_case(), when(is_keyword(&function.name), "_"))
}

/// A function's case of `Call` and of `Reply`.
pub fn variant(function: &Function) -> String {
    function.method().to_upper_camel_case()
}

/// A type's path from the module that holds the interfaces.
pub fn path(named: &Named) -> String {
    format!("{}::{}", named.interface, named.name.to_upper_camel_case())
}

/// An owned type. Targets differ in their type for bytes, and in how they name the WIT's own.
pub fn spell(ty: &Type, bytes: &str, name: &dyn Fn(&Named) -> String) -> String {
    match ty {
        Type::Unit => "()".into(),
        Type::Bool => "bool".into(),
        Type::U32 => "u32".into(),
        Type::U64 => "u64".into(),
        Type::S32 => "i32".into(),
        Type::S64 => "i64".into(),
        Type::F64 => "f64".into(),
        Type::String => "String".into(),
        Type::Bytes => bytes.into(),
        Type::Pair => "(String, String)".into(),
        Type::Error => "Error".into(),
        Type::List(item) => format!("Vec<{}>", spell(item, bytes, name)),
        Type::Option(inner) => format!("Option<{}>", spell(inner, bytes, name)),
        Type::Named(named) => name(named),
    }
}
