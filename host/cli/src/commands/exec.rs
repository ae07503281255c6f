//! `runyard exec`.

use std::io::{self, IsTerminal};

use runyard_sandbox::{
    Sandbox,
    call::{Outcome, Program, RunOptions},
};
use tokio::io::AsyncReadExt;

use super::{
    Context,
    streams::{Relay, has_input},
};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Args {
    pub async fn run(mut self, context: &Context) -> anyhow::Result<u8> {
        let sandbox = context.open().await?;
        let program = Program::Exec(self.command.remove(0));
        let timeout = context.options().timeout_ms.unwrap_or(0);
        let mut options =
            RunOptions::new().args(self.command).timeout_ms(timeout).lossless(!context.json());
        if !has_input() {
            options = options.input("");
        }
        let handle = sandbox.process().spawn(program, options).await?;
        let outcome = tokio::select! {
            outcome = finish(&sandbox, handle, !context.json()) => outcome?,
            never = forward_input(&sandbox, handle) => match never {},
        };
        context.show(&outcome, |_| "")?;
        outcome.notices.iter().for_each(|notice| terminal::note(&format!("runyard: {notice}")));
        // As a shell reports a signal.
        Ok(if outcome.exit_code < 0 { 128 - outcome.exit_code } else { outcome.exit_code } as u8)
    }
}

async fn forward_input(sandbox: &Sandbox, handle: u32) -> std::convert::Infallible {
    let (mut stdin, mut buffer) = (tokio::io::stdin(), vec![0; 1 << 16]);
    while has_input()
        && let Ok(read @ 1..) = stdin.read(&mut buffer).await
    {
        if sandbox.process().write(handle, &buffer[..read]).await.is_err() {
            break;
        }
    }
    // If the sandbox is closed, the wait for the outcome says so.
    let _ = sandbox.process().close_input(handle).await;
    std::future::pending().await
}

/// Waits for the outcome, with `stream` passing the output on as it comes.
async fn finish(sandbox: &Sandbox, handle: u32, mut stream: bool) -> anyhow::Result<Outcome> {
    let mut stdout = Relay::new(tokio::io::stdout(), io::stdout().is_terminal());
    let mut stderr = Relay::new(tokio::io::stderr(), io::stderr().is_terminal());
    while stream {
        let output = sandbox.process().read_bytes(handle, u64::MAX).await?;
        stdout.pass(&output.stdout, output.done).await?;
        stderr.pass(&output.stderr, output.done).await?;
        stream = !output.done;
    }
    Ok(sandbox.process().wait(handle, None).await?.unwrap_or_default())
}
