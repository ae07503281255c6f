//! The contract as JSON-RPC 2.0, one message a line.

mod fault;
mod forks;
mod host;
mod requests;
mod server;

pub use fault::Fault;
pub use server::{Server, serve};
