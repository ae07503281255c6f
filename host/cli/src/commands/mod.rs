//! The subcommands, a module each. Each `Args::run` returns the exit code.

mod component_flags;
pub mod compose;
pub mod exec;
pub mod files;
pub mod mcp;
pub mod new;
pub mod packages;
pub mod plugin;
pub mod replay;
pub mod review;
pub mod run;
pub mod serve;
pub mod snapshot;
mod steps;
mod streams;
pub mod upkeep;

use std::{
    pin::Pin,
    sync::{Mutex, PoisonError},
};

use runyard_sandbox::{Options, Sandbox};
use serde::Serialize;

use crate::{
    flags::Flags,
    terminal::{self, Spinner},
};

/// What every subcommand is given.
pub struct Context {
    flags: Flags,
    opened: Mutex<Vec<Sandbox>>,
    /// What [`Context::close`] must still do, if the command was interrupted.
    on_interrupt: Mutex<Vec<Pin<Box<dyn Future<Output = ()> + Send>>>>,
}

impl Context {
    pub fn new(flags: Flags) -> Self {
        Self { flags, opened: Mutex::default(), on_interrupt: Mutex::default() }
    }

    pub fn json(&self) -> bool {
        self.flags.json
    }

    /// The options that the shared flags stand for.
    pub fn options(&self) -> Options {
        self.flags.options()
    }

    /// Opens the sandbox that the shared flags describe.
    pub async fn open(&self) -> anyhow::Result<Sandbox> {
        self.open_with(self.options()).await
    }

    /// Opens a sandbox, which is closed when the command ends, however it ends.
    pub async fn open_with(&self, options: Options) -> anyhow::Result<Sandbox> {
        let spinner = options
            .packages
            .as_ref()
            .map(|names| Spinner::start(&format!("Installing {}", names.join(", "))));
        let sandbox = self.adopt(Sandbox::open(options).await?);
        drop(spinner);
        let info = sandbox.info();
        for notice in &info.notices {
            terminal::note(&format!("runyard: {notice}"));
        }
        for (port, host_port) in info.exposed {
            terminal::note(&format!("runyard: port {port} is at http://127.0.0.1:{host_port}"));
        }
        Ok(sandbox)
    }

    /// Has a sandbox closed when the command ends.
    pub fn adopt(&self, sandbox: Sandbox) -> Sandbox {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).push(sandbox.clone());
        sandbox
    }

    /// Awaits `work`. If a signal ends the command first, `on_interrupt` runs before sandboxes close.
    pub async fn interruptible<T>(
        &self,
        work: impl Future<Output = T>,
        on_interrupt: impl Future<Output = ()> + Send + 'static,
    ) -> T {
        let pending = || self.on_interrupt.lock().unwrap_or_else(PoisonError::into_inner);
        pending().push(Box::pin(on_interrupt));
        let done = work.await;
        pending().pop();
        done
    }

    /// Prints a result: as JSON under `--json`, else as `text` makes it.
    pub fn show<T: Serialize, Text: AsRef<[u8]>>(
        &self,
        result: &T,
        text: impl FnOnce(&T) -> Text,
    ) -> anyhow::Result<()> {
        if self.json() {
            terminal::print(serde_json::to_string(result)? + "\n")?;
        } else {
            terminal::print(text(result))?;
        }
        Ok(())
    }

    pub async fn close(&self) {
        let pending =
            std::mem::take(&mut *self.on_interrupt.lock().unwrap_or_else(PoisonError::into_inner));
        for last_step in pending.into_iter().rev() {
            last_step.await;
        }
        let opened =
            std::mem::take(&mut *self.opened.lock().unwrap_or_else(PoisonError::into_inner));
        for sandbox in opened.iter().rev() {
            sandbox.close().await;
        }
    }
}
