//! Prints the median milliseconds of a small read from a component, then of the same from Rust.

use std::time::Instant;

use runyard_sandbox::{Options, Sandbox};
use runyard_wasm::{Agent, AgentOptions};

const READS: u32 = 2000;
const ROUNDS: usize = 21;
const PROBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/guests/built/probe.wasm");

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sandbox = Sandbox::open(Options::new()).await?;
    sandbox.files().write_text("small", "a line of text\n".repeat(100)).await?;
    let agent = Agent::load(PROBE, sandbox.home()).await?;
    let (mut component, mut rust) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let start = Instant::now();
        agent.run(&sandbox, &format!("read {READS}"), AgentOptions::new()).await?.result?;
        component.push(start.elapsed() / READS);
        let start = Instant::now();
        for _ in 0..READS {
            sandbox.files().read_text("small").await?;
        }
        rust.push(start.elapsed() / READS);
    }
    for mut times in [component, rust] {
        times.sort();
        println!("{}", times[ROUNDS / 2].as_secs_f64() * 1000.0);
    }
    Ok(())
}
