//! The WIT's values and their twins in the call encoding.

use runyard_sandbox::call::Bytes;
use wasmtime::Result;

use crate::RunyardCtxView;

/// Turns a value into its twin. Resources need the guest's table for that, and may fail.
pub(super) trait Convert<Twin> {
    fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<Twin>;
}

macro_rules! plain {
    ($($from:ty => $to:ty),*) => {$(
        impl Convert<$to> for $from {
            fn convert(self, _: &mut RunyardCtxView<'_>) -> Result<$to> {
                Ok(self.into())
            }
        }
    )*};
    ($($type:ty),*) => {
        plain!($($type => $type),*);
    };
}

plain!((), bool, u32, u64, i32, i64, f64, String, (String, String));
plain!(Vec<u8> => Bytes, Bytes => Vec<u8>);

impl<T: Convert<Twin>, Twin> Convert<Vec<Twin>> for Vec<T> {
    fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<Vec<Twin>> {
        self.into_iter().map(|item| item.convert(view)).collect()
    }
}

impl<T: Convert<Twin>, Twin> Convert<Option<Twin>> for Option<T> {
    fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<Option<Twin>> {
        self.map(|item| item.convert(view)).transpose()
    }
}

/// `lift` is from the guest, and `lower` is to it.
macro_rules! twins {
    ($($($way:ident)+: $interface:ident::$name:ident $members:tt)*) => {
        $($(twins!(@$way $interface $name $members);)+)*
    };
    (@lift $interface:ident $name:ident $members:tt) => {
        twins!(@convert $interface call $name $members);
    };
    (@lower $interface:ident $name:ident $members:tt) => {
        twins!(@convert call $interface $name $members);
    };
    (@convert $from:ident $to:ident $name:ident { $($field:ident),* }) => {
        impl Convert<$to::$name> for $from::$name {
            fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<$to::$name> {
                Ok($to::$name { $($field: self.$field.convert(view)?),* })
            }
        }
    };
    (@convert $from:ident $to:ident $name:ident [$($case:ident $(($payload:ident))?),*]) => {
        impl Convert<$to::$name> for $from::$name {
            fn convert(self, _: &mut RunyardCtxView<'_>) -> Result<$to::$name> {
                Ok(match self {
                    $(Self::$case $(($payload))? => $to::$name::$case $(($payload))?),*
                })
            }
        }
    };
}

/// The codes that have a case of their own in the WIT's `error`.
macro_rules! error_cases {
    ($($case:ident)*) => {
        impl Convert<Error> for runyard_sandbox::Error {
            fn convert(self, _: &mut RunyardCtxView<'_>) -> Result<Error> {
                let message = self.message().to_owned();
                Ok(match self.code() {
                    $(runyard_sandbox::Code::$case => Error::$case(message),)*
                    code => Error::Other(types::OtherError { code: code.as_str().into(), message }),
                })
            }
        }
    };
}
