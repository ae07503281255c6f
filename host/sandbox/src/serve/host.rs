//! The `sandbox.*` methods, which are no part of the contract and never reach an agent.

use std::{
    collections::HashMap,
    mem,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
};

use serde::Deserialize;
use serde_json::Value;

use super::{Fault, Server};
use crate::{Code, Error, Info, Options, Result, Sandbox, sync::lock};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fork {
    snapshot: Option<String>,
    #[serde(default)]
    options: Options,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Export {
    id: String,
    path: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Import {
    path: PathBuf,
}

impl Server {
    /// Adds the `sandbox.*` methods. They take paths and grants of the host, so the client must be
    /// trusted.
    #[must_use]
    pub fn with_host_methods(self) -> Self {
        let (opening, closing) = (self.forks.clone(), self.forks.clone());
        self.method("sandbox.info", |sandbox, Nothing {}| async move { Ok(sandbox.info()) })
            .method("sandbox.fork", move |sandbox, fork| opening.clone().open(sandbox, fork))
            .method("sandbox.close", move |sandbox, Nothing {}| closing.clone().close(sandbox))
            .method("sandbox.export_snapshot", |sandbox, Export { id, path }| async move {
                Ok(sandbox.export_snapshot(&id, path).await?)
            })
            .method("sandbox.import_snapshot", |sandbox, Import { path }| async move {
                Ok(sandbox.import_snapshot(path).await?)
            })
    }
}

/// The forks that a client has open, by their ids.
#[derive(Clone, Default)]
pub(super) struct Forks(Arc<Mutex<HashMap<String, Sandbox>>>);

impl Forks {
    pub fn get(&self, id: &Value) -> Result<Sandbox> {
        let fork = id.as_str().and_then(|id| self.lock().get(id).cloned());
        fork.ok_or_else(|| Error::new(Code::NotFound, format!("no fork with the id {id} is open")))
    }

    pub async fn close_all(&self) {
        let forks = mem::take(&mut *self.lock());
        for fork in forks.values() {
            fork.close().await;
        }
    }

    async fn open(self, parent: Sandbox, Fork { snapshot, options }: Fork) -> Result<Info, Fault> {
        let fork = match snapshot {
            Some(id) => parent.fork_snapshot(&id, options).await?,
            None => parent.fork(options).await?,
        };
        let info = fork.info();
        self.lock().insert(info.id.clone(), fork);
        Ok(info)
    }

    async fn close(self, sandbox: Sandbox) -> Result<(), Fault> {
        self.lock().remove(&sandbox.info().id);
        sandbox.close().await;
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Sandbox>> {
        lock(&self.0)
    }
}
