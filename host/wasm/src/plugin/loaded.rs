//! A compiled and linked component, from which instances are made.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use runyard_sandbox::{Home, Sandbox};
use runyard_state::Trust;
use runyard_trace::{Player, Recorder};
use wasmtime::{
    Store,
    component::{Component, ComponentExportIndex, InstancePre},
};
use wasmtime_wasi::WasiCtx;
use wit_parser::TypeId;

use super::{PluginOptions, imports::Plan};
use crate::{
    Description, Error, Guest, Result, Tool,
    backend::Backend,
    blocking,
    compile::Slot,
    engine::{self, Ticker},
    inspect,
    limits::{Limits, Role},
    printed::Printed,
    source, store,
    wasi::Reach,
};

/// wasmtime counts a value as it is in the host, where each byte of a list is a whole `Val`.
const VALUES_PER_MEMORY: usize = 8;

/// Where a component comes from.
pub(super) enum Source {
    File(PathBuf),
    Bytes(Vec<u8>),
}

/// What answers it.
pub(super) enum World<'a> {
    Live(Option<&'a Sandbox>),
    Trace(Box<Player>),
}

pub(super) struct Loaded {
    pub name: String,
    pub description: Description,
    pub hosted: Arc<HashSet<TypeId>>,
    pub linked: InstancePre<Guest>,
    pub backend: Backend,
    pub limits: Limits,
    pub ticker: Ticker,
    pub options: PluginOptions,
    reach: Reach,
}

impl Loaded {
    pub async fn new(
        source: Source,
        home: &Home,
        world: World<'_>,
        options: PluginOptions,
    ) -> Result<Self> {
        let (sandbox, reach) = match world {
            World::Live(sandbox) => options.confine(sandbox)?,
            World::Trace(_) => (None, Reach::default()),
        };
        let (shown, stem) = match &source {
            Source::File(path) => {
                (path.display().to_string(), path.file_stem().map(|stem| stem.to_string_lossy()))
            }
            Source::Bytes(_) => ("the plugin".into(), None),
        };
        let name = options.name.clone().unwrap_or_else(|| stem.unwrap_or("plugin".into()).into());
        let (engine, limits) = (engine::new()?, Limits::new(Role::Plugin, &options.limits));
        let read = {
            let (shown, home, engine) = (shown.clone(), home.clone(), engine.clone());
            move || {
                let bytes = match source {
                    Source::File(path) => source::read(&path, || Trust::of(home.folders()))?,
                    Source::Bytes(bytes) => source::check(&shown, &bytes).map(|()| bytes.into())?,
                };
                let slot = Slot::new(&home, &engine, &bytes);
                let cached = slot.load();
                let describe =
                    if cached.is_some() { inspect::describe_again } else { inspect::describe };
                Ok((describe(&shown, &bytes)?, cached, slot, bytes))
            }
        };
        // These two are most of a cached plugin's start, so they overlap.
        let (read, basic) =
            tokio::join!(biased; blocking(read), async { store::basic_linker(&engine) });
        let (description, cached, slot, bytes) = read?;
        let plan = Plan::new(&shown, &description, &options, matches!(world, World::Trace(_)))?;
        let component = match cached {
            Some(component) => component,
            None => {
                let _progress = options.on_compile.as_ref().map(|compiling| compiling());
                slot.fill(shown.clone(), bytes, limits).await?
            }
        };
        let linker = plan.complete(basic.map_err(Error::unavailable)?);
        let linked = linker.and_then(|linker| linker.instantiate_pre(&component));
        let linked = linked.map_err(|error| {
            Error::InvalidAgent(format!("{shown} has an import that does not fit: {error:#}"))
        })?;
        let backend = match world {
            World::Trace(player) => Backend::replay(*player),
            World::Live(_) => {
                let recorder = options.limits.record.as_deref().map(|path| {
                    let trust = match &sandbox {
                        Some(sandbox) => sandbox.trust().clone(),
                        None => Trust::of(home.folders())?,
                    };
                    Ok::<_, Error>(Recorder::of_plugin(&trust, path, &name)?)
                });
                let recorder = recorder.transpose()?;
                Backend::live(sandbox, recorder)
            }
        };
        let (hosted, ticker) = (plan.hosted, Ticker::new(&engine));
        Ok(Self { name, description, hosted, linked, backend, limits, ticker, options, reach })
    }

    pub fn store(&self, wasi: WasiCtx, printed: &Printed) -> Store<Guest> {
        let (engine, backend) = (self.linked.engine(), self.backend.clone());
        let mut store = store::new(engine, backend, wasi, printed, self.reach, &self.limits);
        store.set_hostcall_fuel(self.limits.memory.saturating_mul(VALUES_PER_MEMORY));
        store.data_mut().config = self.options.config.clone().into();
        store
    }

    /// Where the component has a tool.
    pub fn export(&self, tool: &Tool) -> Result<ComponentExportIndex> {
        let component: &Component = self.linked.component();
        let interface = tool.interface.as_deref();
        let interface = interface.and_then(|name| component.get_export_index(None, name));
        let found = component.get_export_index(interface.as_ref(), &tool.function.name);
        found.ok_or_else(|| Error::InvalidAgent(format!("{} lacks `{}`", self.name, tool.name)))
    }

    /// Does `work`, as a call that the sandbox's listeners hear of and can refuse.
    pub async fn announced<T>(
        &self,
        function: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        match self.backend.sandbox() {
            Some(sandbox) => sandbox.as_plugin_call(&self.name, function, work).await?,
            None => work.await,
        }
    }
}
