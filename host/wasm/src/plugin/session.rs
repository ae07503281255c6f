//! The calls of one plugin: taking turns, limits, starting afresh, and the trace.

use std::collections::HashSet;

use runyard_component::Spelling;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;
use wit_parser::TypeId;

use super::{
    instance::{Instance, Request},
    loaded::Loaded,
};
use crate::{Error, Result, Value, backend::Backend, crash, host::Ending};

pub(super) struct Session {
    pub loaded: Loaded,
    turn: Mutex<Slot>,
}

#[derive(Default)]
struct Slot {
    /// Taken out for each call, so that one that is cancelled leaves none half run.
    instance: Option<Instance>,
    last_handle: u64,
}

/// The line of a trace with which a request begins.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Opening {
    Call { function: String, arguments: Value, spelling: Spelling },
    Drop { drop: u64 },
}

pub(super) const OPENING: &str = "plugin.call";
pub(super) const ENDING: &str = "plugin.return";

tokio::task_local! {
    /// The plugins whose calls this task is inside of, by their addresses.
    static ENTERED: Vec<usize>;
}

impl Session {
    pub fn new(loaded: Loaded) -> Self {
        Self { loaded, turn: Mutex::default() }
    }

    /// The plugins that this task is inside of once it has this one's turn.
    fn enter(&self) -> Result<Vec<usize>> {
        let mut entered = ENTERED.try_with(Vec::clone).unwrap_or_default();
        let address = std::ptr::from_ref(self).addr();
        if entered.contains(&address) {
            return Err(Error::reentered(&self.loaded.name));
        }
        entered.push(address);
        Ok(entered)
    }

    /// The type of the resource behind a handle, if that still exists.
    pub async fn resource(&self, handle: u64) -> Result<Option<TypeId>> {
        self.enter()?;
        let slot = self.turn.lock().await;
        Ok(slot.instance.as_ref().and_then(|it| it.handles().get(handle)).map(|(_, ty)| ty))
    }

    pub fn objects(&self) -> Option<HashSet<u32>> {
        let slot = self.turn.try_lock().ok()?;
        Some(slot.instance.as_ref().map(|it| it.handles().objects.clone()).unwrap_or_default())
    }

    pub async fn ask(&self, request: Request) -> Result<Value> {
        let entered = self.enter()?;
        let function = match &request {
            Request::Call { tool, .. } => self.loaded.description.tools[*tool].name.as_str(),
            Request::Drop { .. } => "[drop]",
        };
        let answer = self.loaded.announced(function, self.in_turn(request));
        ENTERED.scope(entered, answer).await
    }

    async fn in_turn(&self, request: Request) -> Result<Value> {
        let mut slot = self.turn.lock().await;
        let backend = &self.loaded.backend;
        if !backend.is_traced() {
            return self.perform(&mut slot, request).await;
        }
        backend.exchange(OPENING, &self.opening(&request), async {}).await?;
        let answer = self.perform(&mut slot, request).await;
        let ending = match &answer {
            Ok(value) => Ending::Ok(value.clone()),
            Err(Error::Failed { value, .. }) => Ending::Err(value.clone()),
            Err(Error::Diverged(_) | Error::InvalidTrace(_)) => return answer,
            // The recording had other limits. The error names the option.
            Err(Error::LimitExceeded(_)) if matches!(backend, Backend::Replay(_)) => return answer,
            Err(error) => Ending::Raised(error.code().into()),
        };
        backend.exchange(ENDING, &json!({"outcome": ending}), async {}).await?;
        answer
    }

    fn opening(&self, request: &Request) -> Opening {
        match request {
            Request::Call { tool, arguments, spelling } => Opening::Call {
                function: self.loaded.description.tools[*tool].name.clone(),
                arguments: Value::Record(arguments.clone()),
                spelling: *spelling,
            },
            Request::Drop { handle } => Opening::Drop { drop: *handle },
        }
    }

    async fn perform(&self, slot: &mut Slot, request: Request) -> Result<Value> {
        let Loaded { limits, ticker, .. } = &self.loaded;
        let fresh = || Instance::new(&self.loaded, slot.last_handle);
        let mut instance = slot.instance.take().unwrap_or_else(fresh);
        let answered = limits.timed(ticker, instance.answer(&self.loaded, request)).await;
        let (last_words, _) = (instance.printed.last_words(), instance.printed.finish());
        slot.last_handle = instance.handles().last;
        let answered = answered.and_then(|it| {
            it.map_err(|it| crash::explain(it, &last_words, instance.guest(), limits))
        });
        match answered {
            Ok(answer) => {
                slot.instance = Some(instance);
                answer
            }
            Err(Error::Trapped(message)) => Err(Error::Trapped(message + "\n" + STATE_IS_LOST)),
            Err(Error::LimitExceeded(message)) => {
                Err(Error::LimitExceeded(message + ". " + STATE_IS_LOST))
            }
            Err(error) => Err(error),
        }
    }

    /// Has the next call start afresh, as after one that was cancelled.
    pub async fn forget(&self) {
        self.turn.lock().await.instance = None;
    }
}

const STATE_IS_LOST: &str = "Its state is lost, and the next call gets a fresh instance";
