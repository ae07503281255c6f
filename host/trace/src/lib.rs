//! Traces: a run as JSON Lines. This crate is a part of `runyard-wasm`.
//!
//! A [`Recorder`] writes a trace, and a [`Player`] answers the same guest from it. [`Resumed`] does
//! one and then the other, to go on with a run that was stopped.

mod error;
mod player;
mod recorder;
mod resume;
mod script;

pub use error::{Error, Result};
pub use player::Player;
pub use recorder::{Recorder, Run};
pub use resume::Resumed;

/// A guest can make calls for ever, and a replay holds its trace in memory.
const MAX_SIZE: u64 = 1 << 30;

/// The reply to a call, or the error that the guest is to handle.
pub type Answer = runyard_sandbox::Result<runyard_sandbox::call::Reply>;
