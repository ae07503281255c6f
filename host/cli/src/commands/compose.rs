//! `runyard compose`.

use std::{io::Write, path::PathBuf};

use anyhow::{Context as _, ensure};
use runyard_state::Trust;
use runyard_wasm::Description;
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
        // The composed component cannot run on Runyard's own host, so it must not replace the original.
        let trust = Trust::of_user()?;
        let real = |path| trust.hold(path).ok().map(|held| held.path().to_owned());
        let same = real(&self.output).is_some_and(|output| real(&self.agent) == Some(output));
        ensure!(!same, "{output} is the agent itself. Give another name to -o");
        trust
            .create(&self.output, 0o666)
            .and_then(|mut file| file.write_all(&composed))
            .context(output.clone())?;
        let description = runyard_wasm::inspect(&self.agent).ok();
        let uses_sandbox = description.as_ref().is_none_or(|description| {
            description.imports.iter().any(|import| import.name.starts_with("runyard:sandbox/"))
        });
        let report = json!({"path": output, "size": composed.len(), "uses_sandbox": uses_sandbox});
        context.show(&report, |_| {
            let (flag, note) = invocation(description.as_ref());
            let run = format!("{flag}{}", shlex::try_quote(&output).unwrap_or_default());
            if !uses_sandbox {
                return format!(
                    "{} imports nothing from runyard:sandbox, so {output} is a plain copy. Run it:\n  \
                     wasmtime run {run}\n{note}",
                    self.agent.display()
                );
            }
            format!(
                "Wrote {output}. Run it against a sandbox, or from a trace:\n  \
                 runyard serve -- wasmtime run {run}\n  \
                 wasmtime run --dir . --env RUNYARD_TRACE=FILE {run}\n{note}"
            )
        })?;
        Ok(0)
    }
}

/// The flag with which wasmtime calls the component, and a line that explains it.
fn invocation(description: Option<&Description>) -> (String, String) {
    const AGENT: &str = "func(task: string) -> result<string, string>";
    let agent = || (r#"--invoke 'run("TASK")' "#.into(), String::new());
    let Some(Description { tools, is_command, .. }) = description else { return agent() };
    if tools.iter().any(|tool| tool.name == "run" && tool.signature == AGENT) {
        return agent();
    }
    // wasmtime's flag cannot name a resource's method.
    match tools.iter().find(|tool| !is_command && !tool.name.contains('.')) {
        Some(tool) => (
            format!("--invoke '{}(ARGUMENTS)' ", tool.name),
            format!("ARGUMENTS are values such as \"text\" or 1, for {}\n", tool.signature),
        ),
        None => Default::default(),
    }
}
