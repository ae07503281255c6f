//! Serves one sandbox as JSON-RPC on stdio, opened with the options in its last argument.
//!
//! It builds without wasmtime, so the quick tests drive it in place of `runyard serve`.

use runyard_sandbox::Sandbox;
use tokio::io::{BufReader, stdin, stdout};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = serde_json::from_str(&std::env::args().next_back().unwrap_or_default())?;
    let sandbox = Sandbox::open(options).await.map_err(|error| error.to_string())?;
    let served = runyard_sandbox::serve(&sandbox, BufReader::new(stdin()), stdout()).await;
    sandbox.close().await;
    Ok(served?)
}
