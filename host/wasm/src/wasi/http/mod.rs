//! Outgoing `wasi:http`. wasmtime serves its types, and the sandbox's client sends each request.

mod link;
mod message;
mod sender;
mod state;
mod tape;
mod upload;
mod waits;

pub(crate) use link::add_to_linker;
pub(crate) use state::State;
pub(crate) use waits::Waits;
