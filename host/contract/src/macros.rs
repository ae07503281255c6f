//! What turns the generated tables of codes, types and operations into Rust.

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident = $text:literal,)*) => {
        /// The kind of an [`Error`](crate::Error).
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $text)] $name,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$name,)*];

            /// The code as the WIT and JSON spell it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Code::$name => $text,)*
                }
            }
        }
    };
}

/// WIT records, which are final, and with `#[non_exhaustive]`, resources with getters.
macro_rules! records {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }
    )*};
}

/// Options that may grow: each is unset by default, and has a setter of its own name.
#[doc(hidden)]
#[macro_export]
macro_rules! options {
    ($($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $(
                $(#[$doc])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
        }

        impl $name {
            /// Each option's name and Rust type, in order.
            #[doc(hidden)]
            pub const FIELDS: &[(&str, &str)] = &[$((stringify!($field), stringify!($type))),*];

            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[$doc])*
                #[must_use]
                pub fn $field(mut self, value: impl $crate::call::Argument<$type>) -> Self {
                    self.$field = Some(value.into_argument());
                    self
                }
            )*
        }
    )*};
}

/// The operations: `Interface`, `Call` and `Reply`.
macro_rules! operations {
    ($(
        $(#[$interface_doc:meta])*
        $accessor:ident: $interface:ident since $since:tt {$(
            $(#[$doc:meta])*
            $method:literal $variant:ident
            fn $function:ident($($(#[$param_meta:meta])* $param:ident: $type:ty),*) -> $output:ty;
        )*}
    )*) => {
        /// An interface of the WIT, which is the unit of granting.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(schemars::JsonSchema)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum Interface {
            $($(#[$interface_doc])* $interface,)*
        }

        impl Interface {
            /// Every interface.
            pub const ALL: &[Interface] = &[$(Self::$interface,)*];

            /// The version of the WIT that brought the interface, such as `(1, 0, 0)`.
            pub fn since(self) -> (u64, u64, u64) {
                match self {
                    $(Self::$interface => $since,)*
                }
            }

            /// The interface's name in the WIT.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$interface => stringify!($accessor),)*
                }
            }
        }

        /// One operation with its arguments.
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(tag = "method", content = "params", deny_unknown_fields)]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "an operation's description covers its parameters")]
        pub enum Call {
            $($(
                $(#[$doc])*
                #[serde(rename = $method)]
                $variant { $($(#[$param_meta])* $param: $type),* },
            )*)*
        }

        /// The result of the [`Call`] of the same name.
        #[derive(Debug, Clone, PartialEq, serde::Serialize)]
        #[serde(untagged)]
        #[non_exhaustive]
        pub enum Reply {
            $($($(#[$doc])* $variant($output),)*)*
        }

        impl Call {
            /// The name of every operation.
            pub const METHODS: &[&str] = &[$($($method,)*)*];

            /// The operation's name, such as `files.read_text`.
            pub fn method(&self) -> &'static str {
                match self {
                    $($(Self::$variant { .. } => $method,)*)*
                }
            }

            /// The interface that the operation belongs to.
            pub fn interface(&self) -> Interface {
                match self {
                    $($(Self::$variant { .. } => Interface::$interface,)*)*
                }
            }

            /// Reads the reply to this call from its encoding.
            pub fn decode_reply<'de, D: serde::Deserializer<'de>>(
                &self,
                encoded: D,
            ) -> Result<Reply, D::Error> {
                use serde::Deserialize;
                match self {
                    $($(Self::$variant { .. } => <$output>::deserialize(encoded).map(Reply::$variant),)*)*
                }
            }
        }
    };
}

/// Parsing and printing an enum by the names that the encoding uses.
#[doc(hidden)]
#[macro_export]
macro_rules! named {
    ($($type:ty),*) => {$(
        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                use serde::de::{Deserialize, IntoDeserializer, value};
                Self::deserialize(name.into_deserializer()).map_err(|error: value::Error| {
                    $crate::Error::invalid(error.to_string().replace("variant", "name"))
                })
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )*};
}
