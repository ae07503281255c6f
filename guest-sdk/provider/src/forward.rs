//! What turns the generated tables of functions and resources into calls in their encoding.

use std::cell::RefCell;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::encoding::base64::{self, Binary};

/// The encoding of a value, through `base64` where its type is marked so.
macro_rules! encode {
    ($value:ident) => {
        serde_json::json!($value)
    };
    ($value:ident $codec:ident) => {
        serde_json::json!($crate::encoding::$codec::Binary::encode(&$value))
    };
}

macro_rules! call {
    ($method:expr, $params:expr) => {
        $crate::backend::call($method, $params)
    };
    ($method:expr, $params:expr, $codec:ident) => {
        $crate::backend::call($method, $params).map(|$crate::forward::Bytes(bytes)| bytes)
    };
}

#[derive(Deserialize)]
#[serde(bound = "")]
pub struct Bytes<T: Binary>(#[serde(with = "base64")] pub T);

macro_rules! operations {
    ($($interface:ident $([$($resource:ident = $state:ty),*])? {$(
        $function:ident($($param:ident: $type:ty $(as $codec:ident)?),*)
            -> $output:ty $(as $output_codec:ident)?;
    )*})*) => {$(
        impl $interface::Guest for $crate::Provider {
            $($(type $resource = $state;)*)?

            $(fn $function($($param: $type),*) -> Result<$output, Error> {
                // The bindings put an underscore after a name that is a keyword.
                let method = concat!(stringify!($interface), ".", stringify!($function));
                let params = [$((stringify!($param), encode!($param $($codec)?))),*];
                let params = $crate::forward::params(params);
                call!(method.trim_end_matches('_'), params $(, $output_codec)?)
            })*
        }
    )*};
}

/// No options at all are encoded like options of which none is set.
pub fn params<const N: usize>(params: [(&str, Value); N]) -> Value {
    let filled = |(name, value)| match (name, value) {
        ("options", Value::Null) => (name, json!({})),
        param => param,
    };
    params.into_iter().map(filled).collect()
}

/// The options that have been set, encoded.
#[derive(Default)]
pub struct Options(pub RefCell<Map<String, Value>>);

macro_rules! options {
    ($($interface:ident::$guest:ident, $borrow:ident {
        $($setter:ident($type:ty $(as $codec:ident)?);)*
    })*) => {$(
        impl $interface::$guest for Options {
            fn new() -> Self {
                Self::default()
            }

            $(fn $setter(&self, value: $type) {
                let name = stringify!($setter).trim_start_matches("set_");
                self.0.borrow_mut().insert(name.into(), encode!(value $($codec)?));
            })*
        }

        impl serde::Serialize for $interface::$borrow<'_> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&self.get::<Options>().0, serializer)
            }
        }
    )*};
}

macro_rules! results {
    ($($interface:ident::$guest:ident, $handle:ident, $fields:ident {
        $($(#[$serde:meta])* $field:ident: $type:ty,)*
    })*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default)]
        pub struct $fields {
            $($(#[$serde])* $field: $type,)*
        }

        impl $interface::$guest for $fields {
            $(fn $field(&self) -> $type {
                Clone::clone(&self.$field)
            })*
        }

        impl<'de> serde::Deserialize<'de> for $interface::$handle {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$fields as serde::Deserialize>::deserialize(deserializer).map(Self::new)
            }
        }
    )*};
}
