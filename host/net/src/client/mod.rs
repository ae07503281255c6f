//! Requests that the host makes for a guest, each judged as the proxy judges a run's.

mod download;
mod send;
mod tls;

pub use download::Body;
pub use send::{Client, Request, Response, Timeouts};

pub use crate::failure::{Failure, Fault};
