//! The `interpreter` interface.

use std::sync::{Arc, Mutex, Weak};

use runyard_contract::{
    Result,
    call::{Cell, CellOptions},
};
use runyard_exec::Child;
use runyard_state::lock;

use super::{
    driver::restart_notice,
    kernel::{self, Kernel},
};
use crate::venv::Venv;

/// A sandbox's interpreter, which is started by its first cell.
pub struct Interpreter {
    venv: Arc<Venv>,
    /// Held for the length of a call, so that cells run in the order of their calls.
    turn: tokio::sync::Mutex<Turn>,
    /// The kernel's process, which `restart` must reach while a cell has the turn.
    process: Mutex<Weak<Child>>,
}

#[derive(Default)]
struct Turn {
    kernel: Option<Kernel>,
    /// Why the last kernel ended, until a caller has been told.
    loss: Option<String>,
}

impl Interpreter {
    /// Starts no process yet.
    pub fn new(venv: Arc<Venv>) -> Self {
        Self { venv, turn: Default::default(), process: Mutex::default() }
    }

    /// Runs a cell.
    pub async fn run(&self, code: String, options: CellOptions) -> Result<Cell> {
        let limits = self.venv.executor.limits();
        let timeout = limits.timeout(options.timeout_ms);
        let max_output = limits.output_cap(options.max_output);
        let mut turn = self.turn.lock().await;
        let Turn { kernel, loss } = &mut *turn;

        let mut cell = None;
        if let Some(running) = kernel {
            self.venv.executor.prepare().await?;
            cell = running.run(&code, timeout, max_output).await?;
            if cell.is_none() {
                *loss = running.untold_end().await;
                *kernel = None;
            }
        }
        let mut cell = match cell {
            Some(cell) => cell,
            None => {
                let fresh = kernel.insert(Kernel::start(&self.venv).await?);
                *lock(&self.process) = fresh.process();
                fresh.run(&code, timeout, max_output).await?.ok_or_else(kernel::ended_at_once)?
            }
        };
        self.venv.state().check_open()?;
        if let Some(cause) = loss.take() {
            cell.restarted = true;
            cell.notices.insert(0, restart_notice("before this cell", &cause));
        }
        Ok(cell)
    }

    /// Ends the kernel, so that the next cell starts another.
    pub async fn restart(&self) -> Result<()> {
        let end = async || {
            let process = lock(&self.process).upgrade();
            if let Some(process) = process {
                process.kill().await;
            }
        };
        end().await;
        let mut turn = self.turn.lock().await;
        // A cell that was waiting for its turn has started another kernel.
        end().await;
        *turn = Turn::default();
        Ok(())
    }
}
