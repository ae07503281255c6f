//! What `runyard-wasm` needs of a sandbox to send a plugin's HTTP requests.

use std::sync::Arc;

pub use runyard_net::client::{Body, Client, Failure, Fault, Request, Response, Timeouts};

use crate::Sandbox;

#[doc(hidden)]
impl Sandbox {
    /// The client that reaches what this sandbox's runs can. It asks for no grant.
    pub fn http(&self) -> &Arc<Client> {
        &self.core.http
    }
}
