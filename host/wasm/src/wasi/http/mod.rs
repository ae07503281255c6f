//! Outgoing `wasi:http`. wasmtime serves its types, and the sandbox's client sends each request.

mod message;
mod sender;
mod state;
mod tape;
mod upload;
mod waits;

pub(crate) use state::State;
pub(crate) use waits::{Waits, add_to_linker};
