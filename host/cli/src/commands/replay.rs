//! `runyard replay`.

use std::path::PathBuf;

use super::{
    Context,
    run::{self, LimitFlags},
};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm component, or a built-in agent
    agent: PathBuf,
    /// A trace from `runyard run --record`, or one written by hand
    file: PathBuf,
    #[command(flatten)]
    limits: LimitFlags,
}

impl Args {
    /// Succeeds if the agent does what the trace has, even where that is to return `err`.
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let agent = run::load(&self.agent).await?;
        let finished = agent.replay(&self.file, self.limits.options()).await?;
        run::show(context, &finished)?;
        terminal::note(&format!("The replay matches {}", self.file.display()));
        Ok(0)
    }
}
