//! Traces: a run as JSON Lines, which can answer the same agent again.

mod player;
pub(crate) mod readings;
mod recorder;
mod script;

pub(crate) use player::Player;
pub(crate) use recorder::Recorder;

/// A guest can make calls for ever, and a replay holds its trace in memory.
const MAX_SIZE: u64 = 1 << 30;
