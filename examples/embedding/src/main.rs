//! A host with its own linker, store and interface, to which Runyard is added.
//!
//! `cargo run --package embedding` runs the agent in `guest/`, which gets a customer's orders from
//! this program and has Python in the sandbox work out their median.

use std::collections::HashMap;

use runyard_sandbox::{Network, Options, Sandbox};
use runyard_wasm::{RunyardCtx, RunyardCtxView, RunyardView};
use wasmtime::{
    Engine, Store, StoreLimits, StoreLimitsBuilder,
    component::{Component, HasSelf, Linker, ResourceTable},
};

mod bindings {
    wasmtime::component::bindgen!("shop" in "orders.wit");
}

struct App {
    orders: HashMap<&'static str, Vec<u32>>,
    runyard: RunyardCtx,
    table: ResourceTable,
    limits: StoreLimits,
}

impl bindings::example::shop::orders::Host for App {
    fn amounts(&mut self, customer: String) -> Vec<u32> {
        self.orders.get(customer.as_str()).cloned().unwrap_or_default()
    }
}

impl RunyardView for App {
    fn runyard(&mut self) -> RunyardCtxView<'_> {
        RunyardCtxView { ctx: &mut self.runyard, table: &mut self.table }
    }
}

#[tokio::main]
async fn main() -> wasmtime::Result<()> {
    let engine = Engine::default();
    let mut linker = Linker::new(&engine);
    runyard_wasm::add_to_linker(&mut linker)?;
    bindings::Shop::add_to_linker::<_, HasSelf<App>>(&mut linker, |app| app)?;

    let sandbox = Sandbox::open(Options::new().network(Network::None)).await?;
    let app = App {
        orders: HashMap::from([("acme", vec![120, 45, 300, 80])]),
        runyard: RunyardCtx::new(sandbox.clone()),
        table: ResourceTable::new(),
        limits: StoreLimitsBuilder::new().memory_size(64 << 20).memories(1).build(),
    };
    let mut store = Store::new(&engine, app);
    store.limiter(|app| &mut app.limits);

    let component = Component::new(&engine, include_bytes!("../agent.wasm"))?;
    let instance = linker.instantiate_async(&mut store, &component).await?;
    let run = instance.get_typed_func::<(&str,), (Result<String, String>,)>(&mut store, "run")?;
    let (result,) = run.call_async(&mut store, ("acme",)).await?;
    sandbox.close().await;

    println!("{}", result.map_err(wasmtime::Error::msg)?);
    Ok(())
}
