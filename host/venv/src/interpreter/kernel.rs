//! Starting a kernel, and handing it cells.

use std::{
    io,
    os::unix::net,
    sync::{Arc, Weak},
    time::Duration,
};

use runyard_contract::{Code, Context, Error, Result, call::Cell};
use runyard_exec::{Child, Input, Launch};
use tokio::{
    net::UnixStream,
    sync::{mpsc, oneshot},
    task::JoinHandle,
};

use super::{
    driver::{Driver, Job},
    wire::{self, Terms},
};
use crate::venv::Venv;

const SOURCE: &str = include_str!("kernel.py");

/// A value or a traceback is cut at the cap on output, but within these bounds.
const MIN_TEXT: usize = 4 << 10;
const MAX_TEXT: usize = 4 << 20;

/// A running `kernel.py`. Dropping this ends it, with all that it started.
pub(super) struct Kernel {
    jobs: mpsc::UnboundedSender<Job>,
    driver: JoinHandle<Option<String>>,
    process: Weak<Child>,
    cells: u32,
}

impl Kernel {
    /// Returns once the kernel can be interrupted without harm.
    pub async fn start(venv: &Venv) -> Result<Self> {
        let (channel, far_end) = channel().context("making the interpreter's channel")?;
        let launch = Launch {
            // As input, the source needs no file in the sandbox and stays out of `ps`.
            input: Input::Given(SOURCE.into()),
            channel: Some(far_end.into()),
            // The driver applies each cell's own cap.
            lossless: true,
            ..Launch::new([venv.interpreter_path(), "-".into()])
        };
        let process = Arc::new(venv.executor.spawn(launch).await?);
        let weak = Arc::downgrade(&process);
        let mut driver = Driver::new(process, channel, Arc::clone(venv.executor.proxy()));
        if let Err(cause) = driver.ready().await {
            venv.state().check_open()?;
            return Err(unavailable(&cause));
        }
        let (jobs, queue) = mpsc::unbounded_channel();
        Ok(Self { jobs, driver: tokio::spawn(driver.serve(queue)), process: weak, cells: 0 })
    }

    pub fn process(&self) -> Weak<Child> {
        self.process.clone()
    }

    /// Runs a cell, or returns `None` if the kernel ended before it got the code. Dropping the
    /// future interrupts the cell.
    pub async fn run(
        &mut self,
        code: &str,
        timeout: Option<Duration>,
        max_output: usize,
    ) -> Result<Option<Cell>> {
        self.cells = self.cells.wrapping_add(1);
        let max_text = max_output.clamp(MIN_TEXT, MAX_TEXT) as u32;
        let terms = Terms { cell: self.cells, max_text };
        let request = wire::request(terms, code).ok_or_else(|| {
            Error::new(Code::TooLarge, "the cell is over 4 GiB. Put its data in a file")
        })?;
        let (answer, cell) = oneshot::channel();
        // A job that finds no driver is dropped, which the receiver sees.
        let _ = self.jobs.send(Job { request, terms, timeout, max_output, answer });
        Ok(cell.await.ok())
    }

    /// Why a kernel that takes no more cells ended, unless the result of a cell has said so.
    pub async fn untold_end(&mut self) -> Option<String> {
        (&mut self.driver).await.unwrap_or_else(|error| Some(error.to_string()))
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

pub(super) fn ended_at_once() -> Error {
    unavailable("it ended as soon as it was ready")
}

fn unavailable(cause: &str) -> Error {
    let advice = "If the venv is damaged, restore a snapshot or run `runyard reset`";
    Error::new(Code::Unavailable, format!("the interpreter did not start: {cause}. {advice}"))
}

fn channel() -> io::Result<(UnixStream, net::UnixStream)> {
    let (near, far) = net::UnixStream::pair()?;
    near.set_nonblocking(true)?;
    Ok((UnixStream::from_std(near)?, far))
}
