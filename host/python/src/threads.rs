//! The threads behind all sandboxes of a process, and how they call Python.

use std::{
    num::NonZero,
    sync::{PoisonError, RwLock},
};

use pyo3::prelude::*;
use tokio::runtime::{Builder, Runtime};

use crate::local::Local;

/// The runtime's threads mostly move bytes between pipes, and a machine may have many hosts.
const MAX_WORKERS: usize = 8;

static CURRENT: Local<&Threads> = Local::empty();

pub struct Threads {
    pub runtime: Runtime,
    /// Whether Python is about to exit. Each callback holds this for reading.
    exiting: RwLock<bool>,
}

impl Threads {
    /// This process's, started at first use. A fork has none of its parent's threads.
    pub fn current(py: Python<'_>) -> PyResult<&'static Self> {
        if let Some(threads) = CURRENT.get(py) {
            return Ok(threads);
        }
        let workers = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS);
        let mut builder = Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(workers).thread_name("runyard").enable_all().build()?;
        let threads = Box::leak(Box::new(Self { runtime, exiting: false.into() }));
        CURRENT.set(py, threads);
        Ok(threads)
    }

    /// Calls Python on a thread of its own, unless Python is exiting. A worker that waited for the
    /// GIL would hold up the time limits of every run.
    pub async fn call_back(
        &'static self,
        callback: impl FnOnce(Python<'_>) -> PyResult<()> + Send + 'static,
    ) {
        let call = self.runtime.spawn_blocking(|| {
            let exiting = self.exiting.read().unwrap_or_else(PoisonError::into_inner);
            if !*exiting {
                Python::attach(|py| {
                    callback(py).unwrap_or_else(|error| error.write_unraisable(py, None))
                });
            }
        });
        // It fails only by a panic, which has been printed.
        let _ = call.await;
    }

    pub fn is_exiting(&self) -> bool {
        self.exiting.try_read().is_ok_and(|exiting| *exiting)
    }
}

/// Waits for the callbacks in progress, and allows no more. To be run at exit: a finalizing Python
/// kills any other thread that takes the GIL, which crashes one that Rust started.
#[pyfunction]
pub fn end_callbacks(py: Python<'_>) {
    if let Some(threads) = CURRENT.get(py) {
        py.detach(|| *threads.exiting.write().unwrap_or_else(PoisonError::into_inner) = true);
    }
}
