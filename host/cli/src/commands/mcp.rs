//! `runyard mcp`.

use std::path::PathBuf;

use super::{
    Context,
    run::{self, LimitFlags, ModelFlags},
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
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let model = self.model.connect()?;
        let agent = match &self.agent {
            Some(path) => Some((run::load(path).await?, self.limits.options())),
            None => None,
        };
        let mut options = context.options();
        options.max_output.get_or_insert(MAX_OUTPUT);
        let mut sandbox = context.open_with(options).await?;
        if let Some(model) = model {
            sandbox = sandbox.with_model(model);
        }
        mcp::serve(sandbox, Toolbox::new(agent)?).await?;
        Ok(0)
    }
}
