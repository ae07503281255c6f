//! Serves one sandbox as JSON-RPC on stdio, opened with the options in its last argument.
//!
//! It builds without wasmtime, so the quick tests drive it in place of `runyard serve`.

use std::process::ExitCode;

use runyard_sandbox::Sandbox;
use tokio::io::{BufReader, stdin, stdout};

#[tokio::main]
async fn main() -> ExitCode {
    let served = serve().await.inspect_err(|error| eprintln!("{error}"));
    if served.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn serve() -> Result<(), Box<dyn std::error::Error>> {
    let options = serde_json::from_str(&std::env::args().next_back().unwrap_or_default())?;
    let sandbox = Sandbox::open(options).await?;
    let served = runyard_sandbox::serve(&sandbox, BufReader::new(stdin()), stdout()).await;
    sandbox.close().await;
    Ok(served?)
}
