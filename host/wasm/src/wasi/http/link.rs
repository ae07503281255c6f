//! Adding `wasi:http` to a linker.

use wasmtime::{
    Result,
    component::{HasData, Linker, Resource},
};
use wasmtime_wasi::p2::bindings::io::poll;
use wasmtime_wasi_http::{
    WasiHttpView,
    p2::{
        add_only_http_to_linker_async,
        bindings::http::types::{HostOutgoingRequest, Method, OutgoingRequest},
    },
};

use super::waits::Waits;

/// The version that wasmtime defines, which also serves the older ones.
const TYPES: &str = "wasi:http/types@0.2.12";
/// The longest method or authority. wasmtime would hold one of any size behind each handle.
const MAX_NAME: usize = 1024;

/// The linker must have the rest of WASI, and allow shadowing.
pub(crate) fn add_to_linker<T: WasiHttpView + 'static>(
    linker: &mut Linker<T>,
    waits: fn(&mut T) -> Waits<'_>,
) -> Result<()> {
    struct Traced;

    impl HasData for Traced {
        type Data<'a> = Waits<'a>;
    }

    add_only_http_to_linker_async(linker)?;
    poll::add_to_linker::<T, Traced>(linker, waits)?;
    let mut types = linker.instance(TYPES)?;
    types.func_wrap(
        "[method]outgoing-request.set-method",
        |mut store, (request, method): (Resource<OutgoingRequest>, Method)| match &method {
            Method::Other(name) if name.len() > MAX_NAME => Ok((Err(()),)),
            _ => Ok((store.data_mut().http().set_method(request, method)?,)),
        },
    )?;
    types.func_wrap(
        "[method]outgoing-request.set-authority",
        |mut store, (request, authority): (Resource<OutgoingRequest>, Option<String>)| {
            match &authority {
                Some(name) if name.len() > MAX_NAME => Ok((Err(()),)),
                _ => Ok((store.data_mut().http().set_authority(request, authority)?,)),
            }
        },
    )
}
