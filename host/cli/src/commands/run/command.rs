//! `runyard run`, for a component that is a `wasi:cli` command.

use std::io::{self, IsTerminal};

use runyard_sandbox::{Home, Sandbox};
use runyard_wasm::{Command, Plugin};
use tokio::io::{AsyncReadExt, AsyncWrite, DuplexStream, duplex};

use crate::commands::{
    Context,
    plugin::Planned,
    streams::{Relay, has_input},
};

const BUFFER: usize = 64 << 10;

/// Runs the command on this program's streams, and returns its exit code.
pub async fn run(
    context: &Context,
    sandbox: Option<Sandbox>,
    Planned { file, options }: Planned,
    args: Vec<String>,
) -> anyhow::Result<u8> {
    let plugin = match sandbox {
        Some(sandbox) => Plugin::load(file, &sandbox, options).await?,
        None => Plugin::load_alone(file, &Home::locate(None)?, options).await?,
    };
    let ((stdout, output), (stderr, errors)) = (duplex(BUFFER), duplex(BUFFER));
    let mut command = Command::new(args).stdout(stdout).stderr(stderr);
    for (name, value) in context.options().env.into_iter().flatten() {
        command = command.env(name, value);
    }
    if has_input() {
        command = command.inherit_stdin();
    }
    // A failure of the command must not cut short what it has printed.
    let ran = async { Ok(plugin.run_command(command).await) };
    let (code, (), ()) = tokio::try_join!(
        ran,
        pass(output, Relay::new(tokio::io::stdout(), io::stdout().is_terminal())),
        pass(errors, Relay::new(tokio::io::stderr(), io::stderr().is_terminal())),
    )?;
    Ok(code?)
}

async fn pass(mut from: DuplexStream, mut to: Relay<impl AsyncWrite + Unpin>) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER];
    loop {
        let length = from.read(&mut buffer).await?;
        to.pass(&buffer[..length], length == 0).await?;
        if length == 0 {
            return Ok(());
        }
    }
}
