//! Making a plugin's recorded calls again, with the trace in place of all that it reached.

use std::path::Path;

use runyard_sandbox::Home;
use runyard_state::{Held, Trust, lock};
use runyard_trace::Player;
use serde_json::{Map, json};

use super::{
    Plugin, PluginOptions,
    instance::Request,
    loaded::{Source, World},
    session::{ENDING, OPENING, Opening},
};
use crate::{Error, Result, Value, backend::Backend, host::Ending, source};

impl Plugin {
    /// Whether a file holds the calls of a plugin, and not the run of an agent. It fails for one
    /// that does not begin as a trace. A pipe is left unread.
    pub fn is_trace(trace: impl AsRef<Path>, home: &Home) -> Result<bool> {
        let held = Trust::of(home.folders()).and_then(|trust| trust.hold(trace.as_ref()));
        let file = held.ok().filter(Held::is_file).and_then(|held| held.open().ok());
        Ok(file.map_or(Ok(false), |file| Player::is_of_plugin(file, trace.as_ref()))?)
    }

    /// Makes each call of a trace again, and returns how many there were. The trace answers for the
    /// files, the network, the sandbox and the hosts. The first difference in what the plugin asks
    /// or returns is [`Error::Diverged`]. A call that was cancelled or passed a limit is left out.
    pub async fn replay(
        source: impl AsRef<Path>,
        trace: impl AsRef<Path>,
        home: &Home,
        options: PluginOptions,
    ) -> Result<usize> {
        let player = source::trace(trace.as_ref(), home).await?;
        player.expect_plugin(true)?;
        let source = Source::File(source.as_ref().into());
        let plugin = Self::new(source, home, World::Trace(player.into()), options).await?;
        let Backend::Replay(player) = &plugin.0.loaded.backend else { return Ok(0) };
        let stopped = json!(Ending::Raised(Error::LimitExceeded(String::new()).code().into()));
        let is_stopped = |params: &Map<_, _>| params.get("outcome") == Some(&stopped);
        let mut count = 0;
        loop {
            // Such a call took the instance with it.
            if lock(player).skip_unfinished(OPENING, ENDING, is_stopped) {
                plugin.0.forget().await;
                continue;
            }
            let Some(opening) = lock(player).peek::<Opening>(OPENING)? else { break };
            let request = match opening {
                Opening::Call { function, arguments, spelling } => {
                    let tool = plugin.find(&function).map_err(|it| Error::Diverged(it.to_string()));
                    let arguments = if let Value::Record(all) = arguments { all } else { vec![] };
                    Request::Call { tool: tool?, arguments, spelling }
                }
                Opening::Drop { drop } => Request::Drop { handle: drop },
            };
            // Any other failure has been compared with the trace's.
            if let Err(
                error @ (Error::Diverged(_) | Error::InvalidTrace(_) | Error::LimitExceeded(_)),
            ) = plugin.0.ask(request).await
            {
                return Err(error);
            }
            count += 1;
        }
        if count == 0 {
            let trace = trace.as_ref().display();
            let message = format!("{trace} has no call that ran to its end, so nothing to compare");
            return Err(Error::InvalidTrace(message));
        }
        Ok(count)
    }
}
