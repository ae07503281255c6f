//! Running a `wasi:cli` command.

use tokio::io::{AsyncRead, AsyncWrite};
use wasmtime_wasi::{
    I32Exit,
    cli::{AsyncStdinStream, AsyncStdoutStream},
};

use super::Plugin;
use crate::{Error, Result, crash, printed::Printed, store};

/// How many bytes a command may write before it waits for its reader.
const BUFFER: usize = 64 << 10;

enum Input {
    Stream(Box<dyn AsyncRead + Send + Sync + Unpin>),
    Inherited,
}

type Output = Box<dyn AsyncWrite + Send + Sync + Unpin>;

/// The arguments and streams of a `wasi:cli` command. Its input is empty unless it is given one,
/// and output that has no stream goes to `on_print`.
#[derive(Default)]
pub struct Command {
    args: Vec<String>,
    env: Vec<(String, String)>,
    stdin: Option<Input>,
    stdout: Option<Output>,
    stderr: Option<Output>,
}

impl Command {
    /// A command with these arguments after its own name.
    pub fn new(args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { args: args.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Adds a variable. It has none of the host's.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Sets its standard input. The stream is read ahead of the command.
    #[must_use]
    pub fn stdin(self, stream: impl AsyncRead + Send + Sync + Unpin + 'static) -> Self {
        Self { stdin: Some(Input::Stream(Box::new(stream))), ..self }
    }

    /// Gives it this program's standard input, which is read only when the command asks.
    #[must_use]
    pub fn inherit_stdin(self) -> Self {
        Self { stdin: Some(Input::Inherited), ..self }
    }

    /// Sets its standard output.
    #[must_use]
    pub fn stdout(self, stream: impl AsyncWrite + Send + Sync + Unpin + 'static) -> Self {
        Self { stdout: Some(Box::new(stream)), ..self }
    }

    /// Sets its standard error.
    #[must_use]
    pub fn stderr(self, stream: impl AsyncWrite + Send + Sync + Unpin + 'static) -> Self {
        Self { stderr: Some(Box::new(stream)), ..self }
    }
}

impl std::fmt::Debug for Command {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Command").field("args", &self.args).finish_non_exhaustive()
    }
}

impl Plugin {
    /// Runs the component as a `wasi:cli` command, in an instance of its own, and returns its exit
    /// code.
    pub async fn run_command(&self, command: Command) -> Result<u8> {
        let loaded = &self.0.loaded;
        let (name, limits) = (&loaded.name, &loaded.limits);
        let entry = loaded.description.entry_point();
        let entry = entry.ok_or_else(|| Error::InvalidAgent(format!("{name} is not a command")))?;
        if loaded.backend.is_traced() {
            let message = "a trace does not hold a command's streams. Run it without recording";
            return Err(Error::InvalidArgument(message.into()));
        }
        let printed = Printed::new(&loaded.options.limits, limits);
        let mut wasi = store::bare_wasi(&printed);
        wasi.arg(name).args(&command.args).envs(&command.env);
        match command.stdin {
            Some(Input::Stream(stream)) => wasi.stdin(AsyncStdinStream::new(stream)),
            Some(Input::Inherited) => wasi.inherit_stdin(),
            None => &mut wasi,
        };
        if let Some(stream) = command.stdout {
            wasi.stdout(AsyncStdoutStream::new(BUFFER, stream));
        }
        if let Some(stream) = command.stderr {
            wasi.stderr(AsyncStdoutStream::new(BUFFER, stream));
        }
        let (mut store, export) = (loaded.store(wasi.build(), &printed), loaded.export(entry)?);
        let exit = async {
            let run = async {
                let instance = loaded.linked.instantiate_async(&mut store).await?;
                let run = instance.get_typed_func::<(), (Result<(), ()>,)>(&mut store, export)?;
                run.call_async(&mut store, ()).await
            };
            let ended = limits.timed(&loaded.ticker, run).await;
            let (last_words, _) = (printed.last_words(), printed.finish());
            let code = match ended? {
                Ok((result,)) => result.is_err().into(),
                Err(error) => match error.downcast_ref() {
                    Some(I32Exit(code)) => *code as u8,
                    None => return Err(crash::explain(error, &last_words, store.data(), limits)),
                },
            };
            printed.lack().filter(|_| code != 0).inspect(|lack| printed.notice(lack));
            Ok(code)
        };
        loaded.announced(&entry.name, exit).await
    }
}
