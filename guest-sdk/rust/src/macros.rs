//! What turns the generated tables of resources into plain structs.

/// Numbers are taken as they are, so that a literal needs no suffix.
macro_rules! argument {
    ($type:ty) => { $type };
    ($type:ty, &) => { impl Into<$type> };
}

/// A plain struct for a resource with setters. `[&]` marks a setter that borrows its value.
macro_rules! options {
    ($(#[$doc:meta])* $name:ident {$(
        $(#[doc = $field_doc:literal])* $(#[serde($($serde:tt)*)])?
        $field:ident: $type:ty => $setter:ident $([$borrow:tt])?,
    )*}) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {$(
            $(#[doc = $field_doc])*
            #[serde(skip_serializing_if = "Option::is_none" $(, $($serde)*)?)]
            pub $field: Option<$type>,
        )*}

        impl $name {
            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[doc = $field_doc])*
                #[must_use]
                pub fn $field(mut self, value: argument!($type $(, $borrow)?)) -> Self {
                    self.$field = Some(Into::into(value));
                    self
                }
            )*

            fn resource(self) -> Option<raw::$name> {
                (self != Self::default()).then(|| {
                    let resource = raw::$name::new();
                    $(if let Some(value) = self.$field {
                        resource.$setter($($borrow)? value);
                    })*
                    resource
                })
            }
        }
    };
}

/// A plain struct for a resource with getters.
macro_rules! result {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$meta])* pub $field: $type,)*
        }

        impl $name {
            pub(crate) fn read(resource: raw::$name) -> Self {
                Self { $($field: resource.$field()),* }
            }
        }
    };
}
