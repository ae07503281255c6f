//! The forks that a client has open.

use std::{
    collections::HashMap,
    mem,
    sync::{Arc, Mutex, MutexGuard},
};

use runyard_contract::{Code, Error, Result};
use runyard_state::lock;
use serde_json::Value;

use super::fault::Fault;
use crate::{Info, Options, Sandbox};

/// Is told the id of a sandbox that the client closes.
type OnClose = Box<dyn Fn(&str) + Send>;

/// The forks that a client has open, by their ids.
#[derive(Clone, Default)]
pub(super) struct Forks {
    open: Arc<Mutex<HashMap<String, Sandbox>>>,
    on_close: Arc<Mutex<Vec<OnClose>>>,
}

impl Forks {
    pub fn get(&self, id: &Value) -> Result<Sandbox> {
        let fork = id.as_str().and_then(|id| self.lock().get(id).cloned());
        fork.ok_or_else(|| Error::new(Code::NotFound, format!("no fork with the id {id} is open")))
    }

    pub fn on_close(&self, tell: OnClose) {
        lock(&self.on_close).push(tell);
    }

    pub async fn close_all(&self) {
        let forks = mem::take(&mut *self.lock());
        for fork in forks.values() {
            fork.close().await;
        }
    }

    pub async fn open(
        self,
        parent: Sandbox,
        snapshot: Option<String>,
        options: Options,
    ) -> Result<Info, Fault> {
        let fork = match snapshot {
            Some(id) => parent.fork_snapshot(&id, options).await?,
            None => parent.fork(options).await?,
        };
        let info = fork.info();
        self.lock().insert(info.id.clone(), fork);
        Ok(info)
    }

    pub async fn close(self, sandbox: Sandbox) -> Result<(), Fault> {
        let id = sandbox.info().id;
        self.lock().remove(&id);
        lock(&self.on_close).iter().for_each(|tell| tell(&id));
        sandbox.close().await;
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Sandbox>> {
        lock(&self.open)
    }
}
