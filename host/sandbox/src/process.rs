//! The `process` interface: any command goes to the executor, and Python by way of the venv.

use std::time::Duration;

use runyard_contract::{
    Error, Result,
    call::{ByteOutput, Bytes, Outcome, Program, RunOptions, TextOutput},
    name,
};
use runyard_exec::{Input, Launch};

use crate::sandbox::Core;

pub(crate) struct Processes<'a>(pub &'a Core);

impl Processes<'_> {
    pub async fn run(&self, program: Program, options: RunOptions) -> Result<Outcome> {
        let is_python =
            matches!(program, Program::File(_) | Program::Module(_) | Program::Source(_));
        let launch = self.launch(program, options)?;
        if is_python {
            self.0.warm_starts.run(launch).await
        } else {
            self.0.executor.run(launch).await
        }
    }

    pub async fn spawn(&self, program: Program, mut options: RunOptions) -> Result<u32> {
        let (lossless, keeps_input) = (options.lossless.unwrap_or(false), options.input.is_none());
        options.timeout_ms.get_or_insert(0);
        let mut launch = Launch { lossless, background: true, ..self.launch(program, options)? };
        if keeps_input {
            launch.input = Input::Open;
        }
        let place = self.0.background.reserve()?;
        Ok(place.fill(self.0.executor.spawn(launch).await?))
    }

    pub async fn read_text(&self, handle: u32, wait_ms: u64) -> Result<TextOutput> {
        Ok(self.0.background.get(handle)?.read_text(Duration::from_millis(wait_ms)).await)
    }

    pub async fn read_bytes(&self, handle: u32, wait_ms: u64) -> Result<ByteOutput> {
        Ok(self.0.background.get(handle)?.read_bytes(Duration::from_millis(wait_ms)).await)
    }

    pub async fn write(&self, handle: u32, data: Bytes) -> Result<()> {
        self.0.background.get(handle)?.write(&data).await
    }

    pub async fn close_input(&self, handle: u32) -> Result<()> {
        self.0.background.get(handle)?.close_input().await;
        Ok(())
    }

    pub async fn wait(&self, handle: u32, wait_ms: Option<u64>) -> Result<Option<Outcome>> {
        let patience = wait_ms.map_or(Duration::MAX, Duration::from_millis);
        Ok(tokio::time::timeout(patience, self.0.background.get(handle)?.wait()).await.ok())
    }

    pub async fn kill(&self, handle: u32) -> Result<Outcome> {
        let child = self.0.background.get(handle)?;
        child.kill().await;
        Ok(child.wait().await)
    }

    fn launch(&self, program: Program, options: RunOptions) -> Result<Launch> {
        let Core { venv, executor, .. } = self.0;
        let launch = match program {
            Program::File(path) | Program::Module(path) | Program::Exec(path)
                if path.is_empty() =>
            {
                return Err(Error::invalid("the program's name is empty"));
            }
            Program::File(path) => venv.run_file(&path),
            Program::Module(module) => venv.run_module(&module),
            Program::Source(code) => venv.run_source(&code)?,
            Program::Shell(code) => Launch::shell(&code)?,
            Program::Exec(program) => Launch::new([name::decode(&program)]),
        };
        launch.with_options(options, executor.limits())
    }
}
