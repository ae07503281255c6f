//! Values of any WIT type, as callers in every language give and get them.

mod handles;
mod json;
mod lift;
mod lower;

pub use handles::Handles;
pub use lift::{Lifter, OverBudget};
pub use lower::{Lowerer, Mismatch, Spelling};
use wasmtime::component::Val;

/// An argument or a result of a plugin's function. Its WIT type says what each shape means:
///
/// | WIT | Value |
/// |---|---|
/// | `char`, `string`, `enum` | `Text` |
/// | `list<u8>` | `Bytes` |
/// | any other `list`, a `tuple`, the pairs of a `map`, the names of `flags` | `List` |
/// | `record` | `Record`, with `_` for `-` in its keys |
/// | a `map` with text keys, as an argument | also a `Record` |
/// | `variant`, `result` | a `Record` with one key: the case, `ok` or `err` |
/// | `option` | `Null` or the value, which is a `Record` with the key `some` if it is an option too |
///
/// It is serialised without loss, so what JSON lacks becomes an object with one key: `$int`,
/// `$float`, `$bytes`, `$handle` or `$object`. A record with such a key of its own is put in
/// `$record`. [`Value::to_json`] gives plain JSON.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// A `bool`.
    Bool(bool),
    /// An integer of up to 32 bits. As an argument, it serves for any type that it fits.
    Int(i64),
    /// An integer of 64 bits. As an argument, it serves for any type that it fits.
    BigInt(i128),
    /// An `f32` or `f64`.
    Float(f64),
    /// Text.
    Text(String),
    /// Bytes.
    Bytes(Vec<u8>),
    /// Items in order.
    List(Vec<Value>),
    /// Named members in order.
    Record(Vec<(String, Value)>),
    /// A resource of the plugin, which lives until it is dropped or passed on as owned.
    Handle(u64),
    /// A resource of the host, by a number of the host's choosing.
    Object(u32),
}

impl Value {
    /// A record, or the named arguments of a call.
    pub fn record<K: Into<String>>(members: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Record(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// Text as it is, and anything else as JSON.
    pub fn to_text(&self) -> String {
        if let Self::Text(text) = self { text.clone() } else { self.to_json().to_string() }
    }
}

macro_rules! from {
    ($($type:ty => $case:ident),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$case(value.into())
            }
        }
    )*};
}

from!(bool => Bool, i32 => Int, u32 => Int, i64 => BigInt, u64 => BigInt, f64 => Float);
from!(&str => Text, String => Text, Vec<u8> => Bytes, Vec<Value> => List);

/// The bytes of a value's own copies of the names in its type.
fn size_of_names(val: &Val) -> usize {
    let size = |name: &String| size_of::<String>() + name.len();
    match val {
        Val::Enum(name) | Val::Variant(name, _) => size(name),
        Val::Flags(names) => names.iter().map(size).sum(),
        Val::Record(members) => members.iter().map(|(name, _)| size(name)).sum(),
        _ => 0,
    }
}

/// A WIT name as a key of a record.
pub(crate) fn key(name: &str) -> String {
    name.replace('-', "_")
}

/// Finds the WIT name that `given` spells, be it in kebab, snake or camel case.
pub fn position<'a>(
    mut names: impl Iterator<Item = &'a str> + Clone,
    given: &str,
) -> Option<usize> {
    let dashed = given.bytes().map(|byte| if byte == b'_' { b'-' } else { byte });
    names.clone().position(|name| name.bytes().eq(dashed.clone())).or_else(|| {
        names.position(|name| {
            let mut is_capital = false;
            let camel = name.bytes().filter_map(|byte| {
                let was_capital = std::mem::replace(&mut is_capital, byte == b'-');
                (!is_capital).then(|| if was_capital { byte.to_ascii_uppercase() } else { byte })
            });
            camel.eq(given.bytes())
        })
    })
}
