//! What one instance keeps for `wasi:http`, and the hook by which wasmtime hands it a request.

use std::{future::ready, pin::Pin, sync::Arc};

use http_body_util::BodyExt;
use runyard_sandbox::http::Timeouts;
use wasmtime::component::ResourceTable;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
};

use super::{
    sender::{self, Sender},
    tape::Tape,
    waits::Waits,
};
use crate::{backend::Backend, printed::Printed, wasi::Reach};

/// The most that one write adds to a request's body. wasmtime queues two.
const WRITE_SIZE: usize = 64 << 10;

type Later<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub(crate) struct State {
    ctx: WasiHttpCtx,
    hooks: Hooks,
}

struct Hooks {
    sender: Sender,
    tape: Option<Tape>,
}

impl State {
    pub fn new(backend: &Backend, reach: Reach, printed: &Printed) -> Self {
        let sandbox = backend.sandbox().filter(|_| reach.http);
        let sender = Sender::new(sandbox.map(|it| Arc::clone(it.http())), printed.clone());
        let tape = backend.is_traced().then(|| Tape::new(backend.clone()));
        Self { ctx: WasiHttpCtx::new(), hooks: Hooks { sender, tape } }
    }

    pub fn view<'a>(&'a mut self, table: &'a mut ResourceTable) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView { ctx: &mut self.ctx, hooks: &mut self.hooks, table }
    }

    pub fn waits<'a>(&'a mut self, table: &'a mut ResourceTable) -> Waits<'a> {
        Waits { tape: self.hooks.tape.as_mut().filter(|tape| tape.has_begun()), table }
    }
}

impl WasiHttpHooks for Hooks {
    // The future and the response's body live in the store's table, so they end with the instance.
    fn send_request(
        &mut self,
        request: hyper::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Later<()>,
    ) -> Later<(hyper::Response<WasiBody>, Later<()>)> {
        let timeouts = options.map_or_else(Timeouts::default, |options| Timeouts {
            connect: options.connect_timeout,
            first_byte: options.first_byte_timeout,
            between_bytes: options.between_bytes_timeout,
        });
        let request = request.map(|body| body.map_err(sender::abandoned).boxed_unsync());
        let sender = self.sender.clone();
        let response: Pin<Box<dyn Future<Output = _> + Send>> = match &mut self.tape {
            Some(tape) => Box::pin(tape.send(sender, request, timeouts)),
            None => Box::pin(async move { sender.send(request, timeouts).await }),
        };
        Box::new(async move {
            let response = response.await.map_err(sender::to_wasi)?;
            let response = response.map(|body| body.map_err(sender::to_wasi).boxed_unsync());
            Ok((response, Box::new(ready(Ok(()))) as Later<()>))
        })
    }

    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        WRITE_SIZE
    }
}
