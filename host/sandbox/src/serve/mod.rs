//! The contract as JSON-RPC 2.0, one message a line.

mod client;
mod fault;
mod forks;
mod host;
mod requests;
mod server;

pub use client::Client;
pub use fault::Fault;
pub use server::{Server, serve};
