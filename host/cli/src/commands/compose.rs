//! `runyard compose`.

use std::{io::Write, path::PathBuf};

use anyhow::{Context as _, ensure};
use runyard_state::Trust;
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
        let trust = Trust::of_user()?;
        let real = |path| trust.hold(path).ok().map(|held| held.path().to_owned());
        let same = real(&self.output).is_some_and(|output| real(&self.agent) == Some(output));
        ensure!(!same, "{output} is the agent itself. Give another name to -o");
        trust
            .create(&self.output, 0o666)
            .and_then(|mut file| file.write_all(&composed))
            .context(output.clone())?;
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
