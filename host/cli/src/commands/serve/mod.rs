//! `runyard serve`.

mod agents;
mod callbacks;
mod child;
mod encoding;
mod plugins;

use std::{
    ffi::OsString,
    fmt::Display,
    io::{self, IsTerminal},
    sync::Arc,
};

use agents::Agents;
use plugins::Plugins;
use runyard_contract::hint::spell_hints_with;
use runyard_sandbox::{Code, Error, Options, Sandbox, Server};
use runyard_state::Trust;
use runyard_wasm::ChatServer;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, BufReader, stdin, stdout};

use super::{Context, component_flags::ModelFlags};
use crate::{hints, terminal};

/// The longest line of options that is read from standard input.
const MAX_OPTIONS: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The sandbox's options as a JSON object, in place of the flags for them. With `-`, the
    /// first line of standard input
    #[arg(long, value_name = "JSON")]
    options: Option<String>,
    /// Serve the composed agent that this command runs, such as `wasmtime run …`
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    model: ModelFlags,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let mut input = BufReader::with_capacity(64 << 10, stdin());
        let opened = self.open(context, &mut input).await;
        if let [program, args @ ..] = &self.command[..] {
            let (sandbox, _) = opened?;
            return child::serve(&Server::new(&sandbox), sandbox.trust(), program, args).await;
        }
        match opened {
            Ok((sandbox, model)) => {
                let plugins = Plugins::default();
                let server = plugins.add_methods(Server::new(&sandbox).with_host_methods());
                Agents { plugins, model }.add_methods(server).serve(input, stdout()).await?;
                Ok(0)
            }
            Err(error) if io::stdin().is_terminal() => Err(error),
            Err(error) => {
                terminal::note(&format!("runyard: {error:#}"));
                let reason = error.downcast();
                let reason = reason.unwrap_or_else(|error| Error::new(Code::Io, error.to_string()));
                Server::refuse(reason, input, stdout()).await?;
                Ok(1)
            }
        }
    }

    async fn open(
        &self,
        context: &Context,
        input: impl AsyncBufRead + Unpin,
    ) -> anyhow::Result<(Sandbox, Option<Arc<ChatServer>>)> {
        let options = match &self.options {
            None => context.options(),
            Some(given) => {
                // A variable, so that an earlier command, which has no such flag, still starts.
                let is_node =
                    Trust::settings().get("RUNYARD_CLIENT").is_some_and(|it| it == "node");
                spell_hints_with(if is_node { hints::as_javascript } else { hints::as_json });
                read_options(given, context, input).await?
            }
        };
        let model = self.model.connect()?;
        let sandbox = context.open_with(options).await?;
        Ok((model.clone().map_or(sandbox.clone(), |model| sandbox.with_model(model)), model))
    }
}

/// The options that `--options` stands for.
async fn read_options(
    given: &str,
    context: &Context,
    input: impl AsyncBufRead + Unpin,
) -> Result<Options, Error> {
    let invalid = |why: &dyn Display| Error::new(Code::InvalidInput, format!("--options: {why}"));
    let mut json = Vec::new();
    if given == "-" {
        let line = input.take(MAX_OPTIONS).read_until(b'\n', &mut json).await;
        line.map_err(|error| invalid(&error))?;
    } else {
        json.extend(given.bytes());
    }
    // A flag such as --deny must not be dropped in silence.
    if context.options() != Options::new().workspace(".") {
        return Err(invalid(&"it replaces the sandbox's flags. Give one or the other"));
    }
    serde_json::from_slice(&json).map_err(|error| invalid(&error))
}
