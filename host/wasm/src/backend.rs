//! What answers a guest: a sandbox, or a trace of one.

use std::sync::{Arc, Mutex};

use runyard_sandbox::{Code, Sandbox, Usage, call::Call};
use runyard_state::lock;
use runyard_trace::{Answer, Player, Recorder, Resumed};
use serde::{Serialize, de::DeserializeOwned};

use crate::Result;

/// All that a guest learns of the world passes through here, so that a trace has it. Clones share
/// the trace. An `Err` from these methods stops the guest.
#[derive(Clone)]
pub(crate) enum Backend {
    /// A plugin with no grants needs no sandbox.
    Live {
        sandbox: Option<Sandbox>,
        recorder: Option<Recorder>,
    },
    Replay(Arc<Mutex<Player>>),
    Resumed(Arc<Resumed>),
}

impl Backend {
    pub fn live(sandbox: Option<Sandbox>, recorder: Option<Recorder>) -> Self {
        Self::Live { sandbox, recorder }
    }

    pub fn replay(player: Player) -> Self {
        Self::Replay(Arc::new(player.into()))
    }

    /// The sandbox that a plugin's WASI reaches. Only an agent is resumed.
    pub fn sandbox(&self) -> Option<&Sandbox> {
        match self {
            Self::Live { sandbox, .. } => sandbox.as_ref(),
            Self::Replay(_) | Self::Resumed(_) => None,
        }
    }

    /// Whether a trace is being written or played.
    pub fn is_traced(&self) -> bool {
        !matches!(self, Self::Live { recorder: None, .. })
    }

    /// An operation of the WIT.
    pub async fn call(&self, call: Call) -> Result<Answer> {
        let ask = async |call: Call| match self.sandbox() {
            Some(sandbox) => sandbox.call(call).await,
            None => {
                let message = format!("`{}` is not granted. Do without it", call.interface());
                Err(runyard_sandbox::Error::new(Code::Denied, message))
            }
        };
        match self {
            Self::Live { recorder: None, .. } => Ok(ask(call).await),
            Self::Live { recorder: Some(recorder), .. } => {
                let answer = ask(call.clone()).await;
                recorder.call(&call, &answer)?;
                Ok(answer)
            }
            Self::Replay(player) => Ok(lock(player).call(&call)?),
            Self::Resumed(run) => Ok(Box::pin(run.call(call)).await?),
        }
    }

    /// Any other request of the guest, which a trace calls `method`. `live` gives the answer, and is
    /// not awaited in a replay. `params` must be a JSON object.
    pub async fn exchange<T: Serialize + DeserializeOwned>(
        &self,
        method: &str,
        params: &(impl Serialize + Sync),
        live: impl Future<Output = T>,
    ) -> Result<T> {
        match self {
            Self::Live { recorder: None, .. } => Ok(live.await),
            Self::Live { recorder: Some(recorder), .. } => {
                let answer = live.await;
                recorder.exchange(method, params, &answer)?;
                Ok(answer)
            }
            Self::Replay(player) => Ok(lock(player).exchange(method, params)?),
            Self::Resumed(run) => Ok(run.exchange(method, params, live).await?),
        }
    }

    /// What the guest is to see of a clock or random source that has just given `live`. A replay
    /// gives the next recorded value, if it `fits`.
    pub fn reading<T: Serialize + DeserializeOwned>(
        &self,
        source: &str,
        live: T,
        fits: impl FnOnce(&T) -> bool,
    ) -> Result<T> {
        match self {
            Self::Live { recorder: None, .. } => Ok(live),
            Self::Live { recorder: Some(recorder), .. } => {
                Ok(recorder.reading(source, &live).map(|()| live)?)
            }
            Self::Replay(player) => Ok(lock(player).reading(source).filter(fits).unwrap_or(live)),
            Self::Resumed(run) => Ok(run.reading(source, live, fits)?),
        }
    }

    /// Takes note of what an agent returned, and gives what its model used.
    pub fn finish(&self, result: &Result<String, String>) -> Result<Usage> {
        Ok(match self {
            Self::Live { sandbox, recorder } => {
                recorder.iter().try_for_each(|recorder| recorder.finish(result))?;
                sandbox.as_ref().map(Sandbox::model_usage).unwrap_or_default()
            }
            Self::Replay(player) => {
                let player = lock(player);
                player.finish(result).map(|()| player.usage())?
            }
            Self::Resumed(run) => run.finish(result).map(|()| run.usage())?,
        })
    }
}
