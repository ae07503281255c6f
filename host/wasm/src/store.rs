//! The linker and store in which [`crate::Agent`] runs a guest.

use wasmtime::{
    Engine, Store,
    component::{Linker, ResourceTable},
};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::{
    AgentOptions, RunyardCtx, RunyardCtxView, RunyardView, backend::Backend, limits::Budget,
    printed::Printed, trace::readings,
};

/// What the host keeps for one run of a guest.
pub(crate) struct Guest {
    runyard: RunyardCtx,
    wasi: WasiCtx,
    table: ResourceTable,
    memory: Budget,
}

impl Guest {
    pub fn backend(&mut self) -> &mut Backend {
        &mut self.runyard.backend
    }

    fn readings(&mut self) -> readings::View<'_> {
        let (backend, wasi) = (&mut self.runyard.backend, &mut self.wasi);
        readings::View { backend, wasi, table: &mut self.table }
    }
}

impl RunyardView for Guest {
    fn runyard(&mut self) -> RunyardCtxView<'_> {
        RunyardCtxView { ctx: &mut self.runyard, table: &mut self.table }
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

/// All of WASI links, because Python and JavaScript guests import all of it, used or not.
pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    crate::add_to_linker(&mut linker)?;
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    readings::add_to_linker(linker.allow_shadowing(true), Guest::readings)?;
    Ok(linker)
}

/// A store whose WASI has clocks, random numbers and captured output, and nothing else.
pub(crate) fn new(
    engine: &Engine,
    backend: Backend,
    printed: &Printed,
    options: &AgentOptions,
) -> Store<Guest> {
    let mut wasi = WasiCtx::builder();
    wasi.stdout(printed.clone()).stderr(printed.clone());
    wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    let mut table = ResourceTable::new();
    table.set_max_capacity(options.handle_limit());
    let guest = Guest {
        runyard: RunyardCtx::with_backend(backend, options),
        wasi: wasi.build(),
        table,
        memory: Budget::new("of memory", options.memory_limit()),
    };
    let mut store = Store::new(engine, guest);
    store.limiter(|guest| &mut guest.memory);
    // A guest can also make handles to resources of its own, which are in no table of the host.
    store.set_max_component_handles(options.handle_limit().saturating_mul(2));
    store.set_hostcall_fuel(options.memory_limit());
    store.set_epoch_deadline(1);
    store.epoch_deadline_async_yield_and_update(1);
    store
}
