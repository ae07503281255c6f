//! What turns the tables of operations and types into Rust.

use std::path::{Path, PathBuf};

use super::Bytes;

/// A value that serves as an argument of type `T`, as `&str` does for `String`.
pub trait Argument<T> {
    /// The argument itself.
    fn into_argument(self) -> T;
}

impl<T> Argument<T> for T {
    fn into_argument(self) -> T {
        self
    }
}

macro_rules! arguments {
    ($($from:ty => $to:ty, |$value:ident| $convert:expr;)*) => {$(
        impl Argument<$to> for $from {
            fn into_argument(self) -> $to {
                let $value = self;
                $convert
            }
        }
    )*};
}

arguments! {
    &str => String, |text| text.into();
    &String => String, |text| text.clone();
    &str => Option<String>, |text| Some(text.into());
    &str => PathBuf, |text| text.into();
    &Path => PathBuf, |path| path.into();
    &PathBuf => PathBuf, |path| path.clone();
    &str => Bytes, |text| Bytes(text.into());
    &[u8] => Bytes, |bytes| Bytes(bytes.into());
    Vec<u8> => Bytes, |bytes| Bytes(bytes);
}

impl<T, A: Argument<T>, const N: usize> Argument<Vec<T>> for [A; N] {
    fn into_argument(self) -> Vec<T> {
        self.into_iter().map(A::into_argument).collect()
    }
}

/// WIT records, which are final, and with `#[non_exhaustive]`, resources with getters.
macro_rules! records {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }
    )*};
}

/// Options that may grow: each is unset by default, and has a setter of its own name.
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

/// The operations: `Call`, `Reply`, and a typed method on [`crate::Sandbox`] for each.
macro_rules! operations {
    ($(
        $(#[$interface_doc:meta])*
        $accessor:ident: $interface:ident {$(
            $(#[$doc:meta])*
            $method:literal $variant:ident
            fn $function:ident($($(#[$param_meta:meta])* $param:ident: $type:ty),*) -> $output:ty;
        )*}
    )*) => {
        /// An interface of the WIT, which is the unit of granting.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum Interface {
            $($(#[$interface_doc])* $interface,)*
        }

        impl Interface {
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

            /// Carries the call out, in the module and function of its own name.
            pub(crate) async fn perform(self, sandbox: &$crate::Sandbox) -> $crate::Result<Reply> {
                match self {
                    $($(Self::$variant { $($param),* } => {
                        $crate::$accessor::$function(sandbox, $($param),*).await.map(Reply::$variant)
                    })*)*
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

        $(
            $(#[$interface_doc])*
            #[derive(Clone, Copy)]
            pub struct $interface<'a>(&'a $crate::Sandbox);

            impl $crate::Sandbox {
                $(#[$interface_doc])*
                pub fn $accessor(&self) -> $interface<'_> {
                    $interface(self)
                }
            }

            impl $interface<'_> {$(
                $(#[$doc])*
                pub async fn $function(
                    self,
                    $($param: impl $crate::call::Argument<$type>),*
                ) -> $crate::Result<$output> {
                    let call = Call::$variant { $($param: $param.into_argument()),* };
                    match self.0.call(call).await? {
                        Reply::$variant(output) => Ok(output),
                        _ => unreachable!("the dispatcher answers each call with its own reply"),
                    }
                }
            )*}
        )*
    };
}
