//! `runyard compose`.

use std::{fs, path::PathBuf};

use anyhow::{Context as _, ensure};
use serde_json::json;

use super::Context;

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm component, or a built-in agent
    agent: PathBuf,
    /// Where to write the composed component
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let composed = runyard_wasm::compose(&self.agent)?;
        let output = self.output.display().to_string();
        // The composed agent cannot run on Runyard's own host, so it must not replace the original.
        let same = self
            .output
            .canonicalize()
            .is_ok_and(|output| self.agent.canonicalize().is_ok_and(|agent| agent == output));
        ensure!(!same, "{output} is the agent itself. Give another name to -o");
        fs::write(&self.output, &composed).context(output.clone())?;
        context.show(&json!({"path": output, "size": composed.len()}), |_| {
            let file = shlex::try_quote(&output).unwrap_or_default();
            let invoke = format!(r#"--invoke 'run("TASK")' {file}"#);
            format!(
                "Wrote {output}. Run it against a sandbox, or from a trace:\n  \
                 runyard serve -- wasmtime run {invoke}\n  \
                 wasmtime run --dir . --env RUNYARD_TRACE=FILE {invoke}\n"
            )
        })?;
        Ok(0)
    }
}
