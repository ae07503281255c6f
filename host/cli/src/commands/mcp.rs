//! `runyard mcp`.

use std::{path::PathBuf, sync::Arc};

use super::{
    Context,
    component_flags::{LimitFlags, ModelFlags},
    plugin::{self, PluginFiles, PluginFlags},
    run,
};
use crate::mcp::{self, Toolbox};

/// All that a tool returns goes into a model's context, so the default cap is lower here.
const MAX_OUTPUT: u64 = 30 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// Offer this .wasm component or built-in agent as one more tool
    #[arg(long, value_name = "FILE")]
    agent: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    plugins: PluginFiles,
    #[command(flatten)]
    given: PluginFlags,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let model = self.model.connect()?;
        let limits = self.limits.options();
        let planned = self.given.plan(self.plugins.named(), &limits)?;
        let agent = match &self.agent {
            Some(path) => Some((run::load(path, &limits).await?, limits)),
            None => None,
        };
        let mut options = context.options();
        let max_output = *options.max_output.get_or_insert(MAX_OUTPUT);
        let mut sandbox = context.open_with(options).await?;
        if let Some(model) = model {
            sandbox = sandbox.with_model(model);
        }
        let plugins = Arc::new(plugin::toolset(planned, &sandbox).await?);
        if !self.plugins.is_empty() {
            sandbox = sandbox.with_tools(plugins.clone());
        }
        mcp::serve(sandbox, Toolbox::new(agent, plugins, max_output)?).await?;
        Ok(0)
    }
}
