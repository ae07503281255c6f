//! The WIT's functions: each makes one call and returns its reply.

macro_rules! operations {
    ($($interface:ident {
        $($variant:ident: $function:ident($($param:ident: $type:ty),*) -> $output:ty;)*
    })*) => {$(
        impl $interface::Host for RunyardCtxView<'_> {$(
            async fn $function(
                &mut self,
                $($param: $type),*
            ) -> Result<Result<$output, Error>> {
                let call = call::Call::$variant { $($param: $param.convert(self)?),* };
                match self.ctx.call(call).await? {
                    Ok(call::Reply::$variant(output)) => output.convert(self).map(Ok),
                    Ok(_) => unreachable!("each call is answered with its own reply"),
                    Err(error) => error.convert(self).map(Err),
                }
            }
        )*}
    )*};
}
