//! What turns the generated table of operations into Rust.

/// For each operation, a typed method on [`crate::Sandbox`], and the way to its implementation,
/// which [`crate::interfaces`] gives.
macro_rules! methods {
    ($(
        $(#[$interface_doc:meta])*
        $accessor:ident: $interface:ident {$(
            $(#[$doc:meta])*
            $variant:ident
            fn $function:ident($($param:ident: $type:ty),*) -> $output:ty;
        )*}
    )*) => {
        impl $crate::Sandbox {
            /// Carries out a call that the grants and the listeners allow.
            pub(crate) async fn perform(&self, call: Call) -> $crate::Result<Reply> {
                match call {
                    $($(Call::$variant { $($param),* } => {
                        $crate::interfaces::$accessor(self).$function($($param),*).await.map(Reply::$variant)
                    })*)*
                    newer => Err($crate::Error::new(
                        $crate::Code::Unavailable,
                        format!("`{}` needs a later runyard-sandbox. Update it", newer.method()),
                    )),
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
