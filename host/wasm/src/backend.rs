//! What answers a guest: a sandbox, or a trace of one.

use runyard_sandbox::{
    Sandbox,
    call::{Call, Reply},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Result,
    trace::{Player, Recorder},
};

/// The reply to a call, or the error that the guest is to handle.
pub(crate) type Answer = runyard_sandbox::Result<Reply>;

/// An `Err` from these methods stops the guest.
pub(crate) enum Backend {
    Live { sandbox: Sandbox, recorder: Option<Recorder> },
    Replay(Player),
}

impl Backend {
    pub async fn call(&mut self, call: Call) -> Result<Answer> {
        match self {
            Self::Live { sandbox, recorder: None } => Ok(sandbox.call(call).await),
            Self::Live { sandbox, recorder: Some(recorder) } => {
                let answer = sandbox.call(call.clone()).await;
                recorder.call(&call, &answer)?;
                Ok(answer)
            }
            Self::Replay(player) => player.call(&call),
        }
    }

    /// What the guest is to see of a clock or random source that has just given `live`. A replay
    /// gives the next recorded value, if it `fits`.
    pub fn reading<T: Serialize + DeserializeOwned>(
        &mut self,
        source: &str,
        live: T,
        fits: impl FnOnce(&T) -> bool,
    ) -> Result<T> {
        match self {
            Self::Live { recorder: None, .. } => Ok(live),
            Self::Live { recorder: Some(recorder), .. } => {
                recorder.reading(source, &live).map(|()| live)
            }
            Self::Replay(player) => Ok(player.reading(source).filter(fits).unwrap_or(live)),
        }
    }

    /// Takes note of what the guest returned.
    pub fn finish(&mut self, result: &Result<String, String>) -> Result<()> {
        match self {
            Self::Live { recorder: None, .. } => Ok(()),
            Self::Live { recorder: Some(recorder), .. } => recorder.finish(result),
            Self::Replay(player) => player.finish(result),
        }
    }
}
