//! `runyard replay`.

use std::path::PathBuf;

use runyard_sandbox::Home;
use runyard_wasm::{Plugin, PluginOptions};
use serde_json::json;

use super::{Context, component_flags::LimitFlags, plugin::PluginLimitFlags, run};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm component, or a built-in agent
    agent: PathBuf,
    /// A trace from `--record`, or one written by hand
    file: PathBuf,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    plugin_limits: PluginLimitFlags,
}

impl Args {
    /// Succeeds if the agent does what the trace has, even where that is to return `err`.
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let (limits, home) = (self.limits.options(), Home::locate(None)?);
        if Plugin::is_trace(&self.file, &home)? {
            let options = PluginOptions::new().limits(self.plugin_limits.options(&limits));
            let calls = Plugin::replay(&self.agent, &self.file, &home, options).await?;
            context.show(&json!({"calls": calls}), |_| format!("Calls replayed: {calls}\n"))?;
        } else {
            let agent = run::load(&self.agent, &limits).await?;
            run::show(context, &agent.replay(&self.file, limits).await?)?;
        }
        terminal::note(&format!("The replay matches {}", self.file.display()));
        Ok(0)
    }
}
