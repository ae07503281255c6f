//! The `plugin.*` methods.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use runyard_sandbox::{Code, Error, Fault, Sandbox, Server};
use runyard_state::lock;
use runyard_wasm::{Description, Plugin, PluginOptions, Value};
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use tokio::sync::watch;

use super::{
    callbacks::{Origin, Topic},
    encoding::{Encoding, fault},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Inspect {
    file: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Load {
    file: PathBuf,
    #[serde(default)]
    options: PluginOptions,
    #[serde(default)]
    imports: Vec<String>,
    #[serde(default)]
    notify: Vec<Topic>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    plugin: u64,
    function: String,
    #[serde(default)]
    arguments: Map<String, Json>,
    #[serde(default)]
    encoding: Encoding,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DropHandle {
    plugin: u64,
    handle: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Close {
    plugin: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Replay {
    file: PathBuf,
    trace: PathBuf,
    #[serde(default)]
    options: PluginOptions,
}

/// The plugins that a client has loaded, by their ids.
#[derive(Clone, Default)]
pub struct Plugins {
    loaded: Arc<Mutex<HashMap<u64, Entry>>>,
    last_id: Arc<AtomicU64>,
}

struct Entry {
    plugin: Plugin,
    sandbox: String,
    /// Dropping it ends the plugin's calls.
    open: watch::Sender<()>,
}

impl Plugins {
    pub fn add_methods(&self, server: Server) -> Server {
        let [loading, calling, dropping, closing, orphaned] = [(); 5].map(|()| self.clone());
        server
            .method("plugin.inspect", inspect)
            .method("plugin.load", move |sandbox, params| loading.clone().load(sandbox, params))
            .method("plugin.call", move |_, params| calling.clone().call(params))
            .method("plugin.drop", move |_, params| dropping.clone().drop_handle(params))
            .method("plugin.close", move |_, params| closing.clone().close(params))
            .method("plugin.replay", replay)
            .on_close(move |id| lock(&orphaned.loaded).retain(|_, entry| entry.sandbox != id))
    }

    pub fn get(&self, id: u64) -> Result<Plugin, Fault> {
        Ok(self.watch(id)?.0)
    }

    async fn load(self, sandbox: Sandbox, params: Load) -> Result<Json, Fault> {
        let Load { file, mut options, imports, notify } = params;
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let origin = Origin { plugin: Some(id) };
        let (sandbox, limits) = origin.forward(&notify, sandbox, options.limits);
        options.limits = limits;
        let options = imports.into_iter().fold(options, |all, name| all.import(name, origin));
        let plugin = Plugin::load(file, &sandbox, options).await.map_err(fault)?;
        let mut loaded = json!(plugin.description());
        (loaded["plugin"], loaded["name"]) = (id.into(), plugin.name().into());
        let entry = Entry { plugin, sandbox: sandbox.info().id, open: watch::Sender::default() };
        lock(&self.loaded).insert(id, entry);
        Ok(loaded)
    }

    async fn call(self, params: Call) -> Result<Json, Fault> {
        let Call { plugin: id, function, arguments, encoding } = params;
        let (plugin, open) = self.watch(id)?;
        let called = async {
            if let Encoding::Plain = encoding {
                return plugin.call_json(&function, arguments.into()).await;
            }
            let mut values = Vec::new();
            for (name, json) in arguments {
                let value = serde_json::from_value::<Value>(json).map_err(|error| {
                    runyard_wasm::Error::InvalidArgument(format!("{function}: `{name}`: {error}"))
                })?;
                values.push((name, value));
            }
            Ok(encoding.write(&plugin.call(&function, values).await?))
        };
        until_closed(open, called).await?.map_err(|error| encoding.fault(error))
    }

    async fn drop_handle(self, DropHandle { plugin, handle }: DropHandle) -> Result<(), Fault> {
        let (plugin, open) = self.watch(plugin)?;
        until_closed(open, plugin.drop_handle(handle)).await?.map_err(fault)
    }

    async fn close(self, Close { plugin }: Close) -> Result<(), Fault> {
        let removed = lock(&self.loaded).remove(&plugin);
        removed.map(drop).ok_or_else(|| self.missing(plugin))
    }

    fn watch(&self, id: u64) -> Result<(Plugin, watch::Receiver<()>), Fault> {
        let found = lock(&self.loaded).get(&id).map(|it| (it.plugin.clone(), it.open.subscribe()));
        found.ok_or_else(|| self.missing(id))
    }

    fn missing(&self, id: u64) -> Fault {
        if (1..=self.last_id.load(Ordering::Relaxed)).contains(&id) {
            closed()
        } else {
            Error::new(Code::NotFound, format!("no plugin with the id {id} was loaded")).into()
        }
    }
}

async fn until_closed<T>(
    mut open: watch::Receiver<()>,
    work: impl Future<Output = T>,
) -> Result<T, Fault> {
    tokio::select! {
        biased;
        _ = open.changed() => Err(closed()),
        done = work => Ok(done),
    }
}

fn closed() -> Fault {
    Error::new(Code::Closed, "the plugin is closed. Load it again").into()
}

async fn inspect(sandbox: Sandbox, Inspect { file }: Inspect) -> Result<Description, Fault> {
    runyard_wasm::inspect_in(file, sandbox.home()).await.map_err(fault)
}

async fn replay(sandbox: Sandbox, Replay { file, trace, options }: Replay) -> Result<Json, Fault> {
    let calls = Plugin::replay(file, trace, sandbox.home(), options).await.map_err(fault)?;
    Ok(json!({"calls": calls}))
}
