//! `wasi:io/poll`, passed through the trace once a guest has made a request.

use std::time::Duration;

use tokio::time::timeout;
use wasmtime::{
    Result,
    component::{Resource, ResourceTable},
};
use wasmtime_wasi::p2::{
    DynPollable,
    bindings::io::poll::{Host, HostPollable},
};

use super::tape::Tape;

/// How long a replay waits for a pollable that the trace has as ready. Only a timer takes any time,
/// and it may be cut short. But a guest that has changed may be asking for what never comes.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Waits<'a> {
    pub(super) tape: Option<&'a mut Tape>,
    pub(super) table: &'a mut ResourceTable,
}

impl Waits<'_> {
    /// The places of the pollables that are ready. Unless it `blocks`, there is just one to ask.
    async fn wait(
        &mut self,
        pollables: Vec<Resource<DynPollable>>,
        blocks: bool,
    ) -> Result<Vec<u32>> {
        let table = &mut *self.table;
        let Some(tape) = self.tape.as_deref_mut().filter(|_| !pollables.is_empty()) else {
            return ask(table, pollables, blocks).await;
        };
        let handles: Vec<_> = pollables.iter().map(Resource::rep).collect();
        let mut asked = None;
        let live = async {
            let ready = asked.insert(ask(table, pollables, blocks).await);
            ready.as_ref().cloned().unwrap_or_default()
        };
        let ready = tape.wait(handles.len(), live).await?;
        if let Some(asked) = asked {
            return asked;
        }
        // Waiting for a pollable is also what brings its resource up to date.
        for &place in &ready {
            let pollable = Resource::new_borrow(handles[place as usize]);
            timeout(PATIENCE, HostPollable::block(table, pollable)).await.unwrap_or(Ok(()))?;
        }
        Ok(ready)
    }
}

async fn ask(
    table: &mut ResourceTable,
    mut pollables: Vec<Resource<DynPollable>>,
    blocks: bool,
) -> Result<Vec<u32>> {
    match pollables.pop_if(|_| !blocks) {
        Some(only) => {
            Ok(HostPollable::ready(table, only).await?.then_some(0).into_iter().collect())
        }
        None => Host::poll(table, pollables).await,
    }
}

impl Host for Waits<'_> {
    async fn poll(&mut self, pollables: Vec<Resource<DynPollable>>) -> Result<Vec<u32>> {
        self.wait(pollables, true).await
    }
}

impl HostPollable for Waits<'_> {
    async fn block(&mut self, pollable: Resource<DynPollable>) -> Result<()> {
        // With one pollable and no open request, there is nothing that could go another way.
        if self.tape.as_ref().is_none_or(|tape| tape.is_idle()) {
            return HostPollable::block(self.table, pollable).await;
        }
        self.wait(vec![pollable], true).await.map(drop)
    }

    async fn ready(&mut self, pollable: Resource<DynPollable>) -> Result<bool> {
        Ok(!self.wait(vec![pollable], false).await?.is_empty())
    }

    fn drop(&mut self, pollable: Resource<DynPollable>) -> Result<()> {
        HostPollable::drop(self.table, pollable)
    }
}
