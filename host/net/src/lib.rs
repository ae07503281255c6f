//! A sandbox's network. This crate is a part of `runyard-sandbox`.
//!
//! A jail blocks every connection but those to its [`ProxyServer`]. Requests for the gateway's name
//! go to the user's package index, and the others are judged by the [`Policy`]. Each passes a
//! [`Gate`] first. An [`Exposure`] is the way in, from the host's loopback. A plugin has no
//! sockets, so the [`client`] sends its requests, under the same policy.

pub mod client;

mod address;
mod expose;
mod failure;
mod gate;
mod index;
mod listen;
mod notices;
mod policy;
mod proxy;
mod reply;
mod rules;
mod server;
mod upstream;
mod user;

pub use expose::{Connect, Exposure};
pub use gate::{Gate, Passing, Report, Request};
pub use index::IndexFile;
pub use policy::Policy;
pub use server::ProxyServer;
