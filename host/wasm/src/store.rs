//! The linker and store in which agents and plugins run.

use std::{collections::BTreeMap, sync::Arc};

use runyard_component::Handles;
use wasmtime::{
    Engine, Store,
    component::{Linker, ResourceTable},
};
use wasmtime_wasi::{
    WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView,
    cli::{WasiCli, WasiCliView},
    p2::bindings::cli,
};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use crate::{
    RunyardCtx, RunyardCtxView, RunyardView,
    backend::Backend,
    limits::{Budget, Limits},
    printed::Printed,
    wasi::{self, Reach, readings},
};

/// What the host keeps for one instance of a component: the data of a linker hook's store.
pub struct Guest {
    pub(crate) runyard: RunyardCtx,
    pub(crate) table: ResourceTable,
    pub(crate) handles: Handles,
    pub(crate) filesystem: wasi::filesystem::State,
    pub(crate) http: wasi::http::State,
    /// What it reads through `wasi:config`.
    pub(crate) config: Arc<BTreeMap<String, String>>,
    monotonic_offset: u64,
    wasi: WasiCtx,
    memory: Budget,
}

impl Guest {
    pub(crate) fn backend(&self) -> &Backend {
        &self.runyard.backend
    }

    pub(crate) fn memory_limit(&self) -> usize {
        self.memory.limit
    }

    pub(crate) fn waits(&mut self) -> wasi::http::Waits<'_> {
        self.http.waits(&mut self.table)
    }

    fn readings(&mut self) -> readings::View<'_> {
        let (backend, wasi) = (&self.runyard.backend, &mut self.wasi);
        let (table, monotonic_offset) = (&mut self.table, &mut self.monotonic_offset);
        readings::View { backend, wasi, table, monotonic_offset }
    }
}

#[doc(hidden)]
impl AsMut<Handles> for Guest {
    fn as_mut(&mut self) -> &mut Handles {
        &mut self.handles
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

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.http.view(&mut self.table)
    }
}

/// All of WASI links, because Python and JavaScript guests import all of it, used or not. Later
/// definitions replace earlier ones.
pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    crate::add_to_linker(&mut linker)?;
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    readings::add_to_linker(linker.allow_shadowing(true), Guest::readings)?;
    Ok(linker)
}

/// The packages of WASI that [`basic_linker`] has.
pub(crate) const BASIC_PACKAGES: [&str; 4] =
    ["wasi:cli/", "wasi:clocks/", "wasi:io/", "wasi:random/"];

/// A part of [`linker`], which is enough for most plugins and several times quicker to make.
pub(crate) fn basic_linker(engine: &Engine) -> wasmtime::Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_proxy_interfaces_async(&mut linker)?;
    let rest_of_cli = [
        cli::environment::add_to_linker::<Guest, WasiCli>,
        cli::exit::add_to_linker::<Guest, WasiCli>,
        cli::terminal_input::add_to_linker::<Guest, WasiCli>,
        cli::terminal_output::add_to_linker::<Guest, WasiCli>,
        cli::terminal_stderr::add_to_linker::<Guest, WasiCli>,
        cli::terminal_stdin::add_to_linker::<Guest, WasiCli>,
        cli::terminal_stdout::add_to_linker::<Guest, WasiCli>,
    ];
    rest_of_cli.iter().try_for_each(|add| add(&mut linker, Guest::cli))?;
    readings::add_to_linker(linker.allow_shadowing(true), Guest::readings)?;
    Ok(linker)
}

/// WASI with clocks, random numbers and captured output, and nothing else.
pub(crate) fn bare_wasi(printed: &Printed) -> WasiCtxBuilder {
    let mut wasi = WasiCtx::builder();
    wasi.stdout(printed.clone()).stderr(printed.clone());
    wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    wasi
}

pub(crate) fn new(
    engine: &Engine,
    backend: Backend,
    wasi: WasiCtx,
    printed: &Printed,
    reach: Reach,
    limits: &Limits,
) -> Store<Guest> {
    let mut table = ResourceTable::new();
    table.set_max_capacity(limits.handles);
    let guest = Guest {
        filesystem: wasi::filesystem::State::new(&backend, reach, limits, printed),
        http: wasi::http::State::new(&backend, reach, printed),
        runyard: RunyardCtx::with_backend(backend, limits),
        handles: Handles::new(limits.handles),
        memory: Budget::new("of memory", limits),
        config: Arc::default(),
        monotonic_offset: 0,
        table,
        wasi,
    };
    let mut store = Store::new(engine, guest);
    store.limiter(|guest| &mut guest.memory);
    // A guest can also make handles to resources of its own, which are in no table of the host.
    store.set_max_component_handles(limits.handles.saturating_mul(2));
    store.set_hostcall_fuel(limits.memory);
    store.set_epoch_deadline(1);
    store.epoch_deadline_async_yield_and_update(1);
    store
}
