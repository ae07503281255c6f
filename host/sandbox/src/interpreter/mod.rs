//! The `interpreter` interface.
//!
//! `kernel.py` runs the cells, as a confined run like any other. A [`Kernel`] starts it and stands
//! for it, a task tends it, and [`wire`] is what passes between that task and the process.

mod kernel;
mod tender;
mod wire;

use std::sync::{Mutex, Weak};

use kernel::Kernel;

use crate::{
    Result, Sandbox,
    call::{Cell, CellOptions},
    process::Child,
    sync::lock,
};

/// What an open sandbox keeps for this interface.
#[derive(Default)]
pub(crate) struct Session {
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

pub(crate) async fn run(sandbox: &Sandbox, code: String, options: CellOptions) -> Result<Cell> {
    let core = &sandbox.core;
    let timeout = core.options.run_timeout(options.timeout_ms);
    let max_output = core.options.output_cap(options.max_output);
    let mut turn = core.interpreter.turn.lock().await;
    let Turn { kernel, loss } = &mut *turn;

    let mut cell = None;
    if let Some(running) = kernel {
        core.enclosure.prepare().await?;
        cell = running.run(&code, timeout, max_output).await?;
        if cell.is_none() {
            *loss = running.untold_end().await;
            *kernel = None;
        }
    }
    let mut cell = match cell {
        Some(cell) => cell,
        None => {
            let fresh = kernel.insert(Kernel::start(core).await?);
            *lock(&core.interpreter.process) = fresh.process();
            fresh.run(&code, timeout, max_output).await?.ok_or_else(kernel::ended_at_once)?
        }
    };
    core.check_open()?;
    if let Some(cause) = loss.take() {
        cell.restarted = true;
        cell.notices.insert(0, restart_notice("before this cell", &cause));
    }
    Ok(cell)
}

pub(crate) async fn restart(sandbox: &Sandbox) -> Result<()> {
    let session = &sandbox.core.interpreter;
    let end = async || {
        let process = lock(&session.process).upgrade();
        if let Some(process) = process {
            process.kill().await;
        }
    };
    end().await;
    let mut turn = session.turn.lock().await;
    // A cell that was waiting for its turn has started another kernel.
    end().await;
    *turn = Turn::default();
    Ok(())
}

fn restart_notice(when: &str, cause: &str) -> String {
    format!("the interpreter restarted {when}, so its variables are gone: {cause}")
}
