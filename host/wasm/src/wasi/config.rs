//! `wasi:config`, from the guest's own settings. Its drafts have had two names and several
//! versions with the same functions, so it is linked by whichever name a component imports.

use serde_json::json;
use wasmtime::{
    StoreContextMut,
    component::{ComponentType, Linker, Lower},
};

use crate::store::Guest;

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "settings in memory cannot fail, but the type must match")]
enum Failure {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub(crate) fn add_to_linker(linker: &mut Linker<Guest>, import: &str) -> wasmtime::Result<()> {
    let mut instance = linker.instance(import)?;
    instance.func_wrap_async("get", move |store: StoreContextMut<Guest>, (key,): (String,)| {
        let (value, params) = (store.data().config.get(&key).cloned(), json!({"key": key}));
        Box::new(async move {
            let backend = store.data().backend().clone();
            let value = backend.exchange("config.get", &params, async { value }).await?;
            Ok((Ok::<_, Failure>(value),))
        })
    })?;
    instance.func_wrap_async("get-all", move |store: StoreContextMut<Guest>, (): ()| {
        let pairs = Vec::from_iter(store.data().config.as_ref().clone());
        let backend = store.data().backend().clone();
        Box::new(async move {
            let pairs = backend.exchange("config.get_all", &json!({}), async { pairs }).await?;
            Ok((Ok::<_, Failure>(pairs),))
        })
    })
}
