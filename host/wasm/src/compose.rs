//! Making an agent or a plugin runnable by the stock wasmtime CLI.

use std::path::Path;

use runyard_state::Trust;
use wac_graph::{CompositionGraph, EncodeOptions, PlugError, types::Package};

use crate::{Error, Result, source};

/// Built from `guest-sdk/provider` by `cargo xtask guests`.
const PROVIDER: &[u8] = include_bytes!("../agents/provider.wasm");

/// A built-in agent or a component file, with a provider plugged into its `runyard:sandbox`
/// imports, so that it needs only WASI. The provider answers from the trace that `RUNYARD_TRACE`
/// names, or else forwards to the `runyard serve` that started the runtime. A component
/// with no such import comes back unchanged.
pub fn compose(source: impl AsRef<Path>) -> Result<Vec<u8>> {
    let source = source.as_ref();
    plug(&source::read(source, Trust::of_user)?).map_err(|fault| {
        Error::InvalidAgent(format!("{} cannot be composed: {fault}", source.display()))
    })
}

fn plug(agent: &[u8]) -> Result<Vec<u8>, String> {
    let mut graph = CompositionGraph::new();
    let mut register = |name, bytes: &[u8]| {
        let package = Package::from_bytes(name, None, bytes, graph.types_mut()).map_err(causes)?;
        graph.register_package(package).map_err(causes)
    };
    let (socket, provider) = (register("agent", agent)?, register("provider", PROVIDER)?);
    match wac_graph::plug(&mut graph, vec![provider], socket) {
        Ok(()) => graph.encode(EncodeOptions::default()).map_err(causes),
        // A component that makes no calls, or was composed before, runs as it is.
        Err(PlugError::NoPlugHappened) => Ok(agent.to_vec()),
        Err(error) => Err(causes(error)),
    }
}

fn causes(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> String {
    format!("{:#}", wasmtime::Error::from_boxed(error.into()))
}
