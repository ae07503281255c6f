//! `runyard run`.

mod flags;
mod steps;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use flags::{LimitFlags, ModelFlags};
use runyard_sandbox::Home;
use runyard_wasm::{Agent, Finished};

use super::Context;
use crate::terminal::{self, Spinner};

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm component, or a built-in agent: runner or coder
    agent: PathBuf,
    /// What the agent is to do. For runner, a script's path with its arguments
    #[arg(default_value = "", hide_default_value = true)]
    task: String,
    /// Write a trace of the run to this file, for `runyard replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Let the agent work on a fork, show its changes, and apply them only if you agree
    #[arg(long)]
    review: bool,
    /// Do not show the agent's steps
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        // What is cheap to get wrong comes before the sandbox, which may install packages.
        let model = self.model.connect()?;
        let agent = load(&self.agent).await?;
        let work = async |mut sandbox: runyard_sandbox::Sandbox| {
            if let Some(model) = model {
                sandbox = sandbox.with_model(model);
            }
            if !self.quiet {
                sandbox = sandbox.with_observer(Arc::new(steps::Steps::default()));
            }
            let mut options = self.limits.options();
            options.record = self.record;
            let finished = agent.run(&sandbox, &self.task, options).await?;
            show(context, &finished)?;
            Ok(finished.result.is_err().into())
        };
        if self.review {
            super::review::around(context, work).await
        } else {
            work(context.open().await?).await
        }
    }
}

pub async fn load(agent: &Path) -> anyhow::Result<Agent> {
    let compiling = || Spinner::start(&format!("Compiling {}", agent.display()));
    Ok(Agent::load_with_progress(agent, &Home::locate(None)?, compiling).await?)
}

/// Prints an answer on standard output, and a reason for failing on standard error.
pub fn show(context: &Context, finished: &Finished) -> anyhow::Result<()> {
    if finished.dropped_bytes > 0 {
        terminal::note(&format!("[the agent printed {} bytes more]", finished.dropped_bytes));
    }
    context.show(finished, |finished| match &finished.result {
        Ok(answer) if answer.is_empty() || answer.ends_with('\n') => answer.clone(),
        Ok(answer) => format!("{answer}\n"),
        Err(reason) => {
            terminal::note(reason.trim_end());
            String::new()
        }
    })
}
