//! `runyard run`.

mod command;
mod dialogue;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context as _, ensure};
use dialogue::Dialogue;
use runyard_sandbox::{Home, Sandbox};
use runyard_wasm::{Agent, AgentEvent, AgentOptions, Error, Finished};

use super::{
    Context,
    component_flags::{LimitFlags, ModelFlags, setting},
    plugin::{self, PluginFiles, PluginFlags},
    review,
    steps::Steps,
};
use crate::terminal::{self, Spinner};

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm agent or wasi:cli command, or a built-in agent: runner or coder
    agent: PathBuf,
    /// What the agent is to do. For runner, a script's path with its arguments
    task: Option<String>,
    /// A command's other arguments, after TASK as its first. Put `--` before any that begins with `-`
    args: Vec<String>,
    /// Write a trace of the run to this file, for `runyard replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Go on with the run of this trace, or begin it. Keep the file outside the workspace
    #[arg(long, value_name = "TRACE", conflicts_with_all = ["record", "review"])]
    resume: Option<PathBuf>,
    /// Ask before each call that runs code or changes something
    #[arg(long)]
    approve: bool,
    /// Let the agent ask you questions
    #[arg(long)]
    ask: bool,
    /// Print each event of the run as a line of JSON, in place of the answer
    #[arg(long)]
    events: bool,
    /// A setting that the agent reads through wasi:config
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    agent_config: Vec<(String, String)>,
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
    #[command(flatten)]
    plugins: PluginFiles,
    #[command(flatten)]
    given: PluginFlags,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        // What is cheap to get wrong comes before the sandbox, which may install packages.
        let model = self.model.connect()?;
        let equip = |sandbox: Sandbox| {
            model.clone().map_or(sandbox.clone(), |model| sandbox.with_model(model))
        };
        let mut options = self.limits.options();
        options.record.clone_from(&self.record);
        let agent = match load(&self.agent, &options).await {
            Err(Error::InvalidAgent(_)) if is_command(&self.agent) => {
                return self.run_command(context, equip).await;
            }
            agent => agent?,
        };
        if !self.args.is_empty() {
            terminal::note("runyard: an agent takes one task. Put quotes around it");
            return Ok(2);
        }
        let planned = self.given.plan(self.plugins.named(), &options)?;
        let work = async |sandbox: Sandbox| {
            let mut sandbox = equip(sandbox);
            if !planned.is_empty() {
                sandbox = sandbox.with_tools(Arc::new(plugin::toolset(planned, &sandbox).await?));
            }
            let (sandbox, options) = self.attend(sandbox, options);
            let task = self.task.as_deref().unwrap_or_default();
            let finished = agent.run(&sandbox, task, options).await?;
            if !self.events {
                show(context, &finished)?;
            }
            Ok(finished.result.is_err().into())
        };
        if self.review {
            review::around(context, work).await
        } else {
            work(context.open().await?).await
        }
    }

    /// The handle and options with which the user sees the run, and has a say in it.
    fn attend(&self, mut sandbox: Sandbox, mut options: AgentOptions) -> (Sandbox, AgentOptions) {
        let steps = Arc::new(Steps::default());
        let dialogue = Dialogue::new(steps.clone());
        options.resume.clone_from(&self.resume);
        options.config.extend(self.agent_config.iter().cloned());
        if self.ask {
            let dialogue = dialogue.clone();
            sandbox = sandbox.with_user(Arc::new(move |question| dialogue.clone().ask(question)));
        }
        if self.approve {
            options = options.approve(move |call| dialogue.clone().approve(call));
        }
        if !self.quiet {
            sandbox = sandbox.with_observer(steps.clone());
        }
        let (shows, prints) = (!self.quiet, self.events);
        let watch = move |event: AgentEvent| {
            if shows {
                steps.show(&event);
            }
            // A reader that has gone is no reason to leave the work half done.
            if prints && let Ok(line) = serde_json::to_string(&event) {
                let _ = terminal::print(line + "\n");
            }
        };
        (sandbox, if shows || prints { options.on_event(watch) } else { options })
    }

    /// A command is a plugin with one function, so it has nothing that is not granted.
    async fn run_command(
        &self,
        context: &Context,
        equip: impl Fn(Sandbox) -> Sandbox,
    ) -> anyhow::Result<u8> {
        ensure!(self.plugins.is_empty(), "a command cannot use --plugin. Only an agent can");
        ensure!(self.record.is_none(), "a trace cannot hold a command's streams. Drop --record");
        let for_agents = [
            ("--resume", self.resume.is_some()),
            ("--approve", self.approve),
            ("--ask", self.ask),
            ("--events", self.events),
            ("--agent-config", !self.agent_config.is_empty()),
        ];
        for (flag, is_given) in for_agents {
            ensure!(!is_given, "a command cannot use {flag}. Only an agent can");
        }
        let given = self.limits.options();
        let planned = self.given.plan(vec![plugin::by_stem(&self.agent)], &given)?.pop();
        let mut planned = planned.context("no command")?;
        let limits = &mut planned.options.limits;
        limits.timeout_ms = limits.timeout_ms.or(given.timeout_ms);
        limits.max_compute_ms = limits.max_compute_ms.or(given.max_compute_ms);
        limits.max_memory = limits.max_memory.or(given.max_memory);
        let args = self.task.iter().chain(&self.args).cloned().collect();
        if planned.options.grants.is_empty() {
            return command::run(context, None, planned, args).await;
        }
        let work = async |sandbox| command::run(context, Some(equip(sandbox)), planned, args).await;
        if self.review {
            review::around(context, work).await
        } else {
            work(context.open().await?).await
        }
    }
}

fn is_command(file: &Path) -> bool {
    runyard_wasm::inspect(file).is_ok_and(|description| description.is_command)
}

pub async fn load(agent: &Path, options: &AgentOptions) -> runyard_wasm::Result<Agent> {
    let compiling = || Spinner::start(&format!("Compiling {}", agent.display()));
    Agent::load_within(agent, &Home::locate(None)?, options, compiling).await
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
