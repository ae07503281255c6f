//! The `runyard` command, as a library so that the Python package can offer it too.
//!
//! To embed Runyard, use the crates `runyard-sandbox` and `runyard-wasm`.

mod commands;
mod flags;
mod hints;
mod mcp;
mod terminal;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::{
    runtime::Builder,
    signal::unix::{SignalKind, signal},
};

use crate::commands::{Context, exec, files, packages, run, serve, snapshot, upkeep};

/// A local sandbox for AI agents: a workspace, a venv and Python that the kernel confines.
#[derive(Parser)]
#[command(name = "runyard", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: flags::Flags,
}

/// `runyard plugin` by itself. Scripts call it in loops, and building the other subcommands'
/// parsers would take a tenth of its time.
#[derive(Parser)]
struct PluginCli {
    #[command(flatten)]
    args: commands::plugin::Args,
    #[command(flatten)]
    flags: flags::Flags,
}

impl Cli {
    fn from_args(args: &[OsString]) -> Result<Self, clap::Error> {
        // Help and errors come from the whole parser.
        if args.get(1).is_some_and(|word| word == "plugin")
            && let Ok(PluginCli { args, flags }) = PluginCli::try_parse_from(&args[1..])
        {
            return Ok(Self { command: Command::Plugin(args), flags });
        }
        Self::try_parse_from(args)
    }
}

#[derive(Subcommand)]
enum Command {
    /// Run an agent on a task, or a wasi:cli command
    Run(Box<run::Args>),
    /// Inspect any WebAssembly component, and call its functions
    Plugin(commands::plugin::Args),
    /// Run one confined command; its streams and exit code pass through
    Exec(exec::Args),
    /// Add, remove and list the sandbox's Python packages
    Packages(packages::Args),
    /// Read, edit and search the sandbox's files
    Files(files::Args),
    /// Take, compare and restore snapshots of the workspace and packages
    Snapshot(snapshot::Args),
    /// Start a new agent project
    New(commands::new::Args),
    /// Run an agent or a plugin again from a trace, and report the first call that differs
    Replay(commands::replay::Args),
    /// Make an agent runnable by the stock wasmtime CLI
    Compose(commands::compose::Args),
    /// Serve the sandbox to an MCP client on stdio
    Mcp(commands::mcp::Args),
    /// Serve the sandbox as JSON-RPC on stdio
    Serve(serve::Args),
    /// Show which confinement works on this machine, and why
    Doctor,
    /// Forget a workspace's packages and scratch space; its files stay
    Reset(upkeep::Scope),
    /// Remove sandboxes whose workspace is gone, and unused caches
    Gc(upkeep::Scope),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    async fn run(self, context: &Context) -> anyhow::Result<u8> {
        match self {
            Self::Run(args) => args.run(context).await,
            Self::Plugin(args) => args.run(context).await,
            Self::Exec(args) => args.run(context).await,
            Self::Packages(args) => args.run(context).await,
            Self::Files(args) => args.run(context).await,
            Self::Snapshot(args) => args.run(context).await,
            Self::New(args) => args.run(context).await,
            Self::Replay(args) => args.run(context).await,
            Self::Compose(args) => args.run(context).await,
            Self::Mcp(args) => args.run(context).await,
            Self::Serve(args) => args.run(context).await,
            Self::Doctor => upkeep::doctor(context).await,
            Self::Reset(scope) => scope.reset(context),
            Self::Gc(scope) => scope.collect_garbage(context),
            Self::Completions { shell } => upkeep::completions(shell, Cli::command()),
        }
    }
}

/// Runs the command line `args`, which begins with the program's name, and returns the exit code.
#[doc(hidden)]
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command, flags } = match Cli::from_args(&Vec::from_iter(args)) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    // `exec` passes exit codes through, so its own failures take the one that `env` and Docker use.
    let failure = if matches!(command, Command::Exec(_)) { 125 } else { 1 };
    terminal::log_calls();
    runyard_contract::hint::spell_hints_with(hints::as_flag);
    let context = Context::new(flags);
    let mut runtime = match &command {
        Command::Plugin(args) if !args.opens_sandbox() => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    let result = runtime.enable_all().build().map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(async {
            let result = until_signal(command.run(&context)).await;
            context.close().await;
            result
        });
        // A thread may be blocked on standard input.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| terminal::report(&error, context.json()).unwrap_or(failure))
}

/// Cancels `work` when the user or the system asks the program to end.
async fn until_signal(work: impl Future<Output = anyhow::Result<u8>>) -> anyhow::Result<u8> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    tokio::select! {
        result = work => result,
        _ = interrupt.recv() => Ok(130),
        _ = terminate.recv() => Ok(143),
        _ = hangup.recv() => Ok(129),
    }
}
