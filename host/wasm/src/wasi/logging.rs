//! `wasi:logging`, as calls of `log.info`. Without that grant the lines are dropped.

use runyard_sandbox::call::Call;
use wasmtime::{
    StoreContextMut,
    component::{ComponentType, Lift, Linker},
};

use crate::store::Guest;

#[derive(Debug, Clone, Copy, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[expect(dead_code, reason = "wasmtime makes the cases from their numbers")]
enum Level {
    #[component(name = "trace")]
    Trace,
    #[component(name = "debug")]
    Debug,
    #[component(name = "info")]
    Info,
    #[component(name = "warn")]
    Warn,
    #[component(name = "error")]
    Error,
    #[component(name = "critical")]
    Critical,
}

pub(crate) fn add_to_linker(linker: &mut Linker<Guest>, import: &str) -> wasmtime::Result<()> {
    linker.instance(import)?.func_wrap_async(
        "log",
        |store: StoreContextMut<Guest>, (level, context, text): (Level, String, String)| {
            let level = format!("{level:?}").to_lowercase();
            let gap = if context.is_empty() { "" } else { " " };
            let call = Call::LogInfo { message: format!("{level}{gap}{context}: {text}") };
            let backend = store.data().backend().clone();
            Box::new(async move { Ok(backend.call(call).await.map(drop)?) })
        },
    )
}
