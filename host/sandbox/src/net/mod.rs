//! The network policies, enforced in the host by a proxy and an index gateway.
//!
//! A jail blocks every connection but those to its [`Door`], where an HTTP proxy listens. Requests
//! for the gateway's name go to the user's package index, and the others are judged by the
//! [`Policy`].

mod address;
mod door;
mod expose;
mod gate;
mod index;
mod listen;
mod notices;
mod policy;
mod proxy;
mod reply;
mod rules;
mod upstream;
mod user;

pub(crate) use door::Door;
pub(crate) use expose::Exposure;
pub(crate) use gate::{Gate, Passing, Report, Request};
pub(crate) use index::IndexFile;
pub(crate) use policy::Policy;
