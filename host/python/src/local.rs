//! What belongs to one process, and must be left alone by a fork of it.

use std::{
    num::NonZero,
    sync::{Mutex, MutexGuard, PoisonError},
};

use pyo3::prelude::*;
use tokio::runtime::{Builder, Runtime};

/// The runtime's threads mostly move bytes between pipes, and a machine may have many hosts.
const MAX_WORKERS: usize = 8;

/// A value that a fork of this process neither sees nor drops. The fork shares the parent's epoll
/// instance, so even dropping a socket there would take it from the parent's runtime.
///
/// It is locked only while attached to Python, where `os.fork` cannot happen in another thread.
pub struct Local<T>(Mutex<Option<(u32, T)>>);

impl<T> Local<T> {
    pub const fn empty() -> Self {
        Self(Mutex::new(None))
    }

    pub fn new(value: T) -> Self {
        Self(Mutex::new(Some((std::process::id(), value))))
    }

    pub fn take(&self, _attached: Python<'_>) -> Option<T> {
        self.lock().take().map(|(_, value)| value)
    }

    pub fn get(&self, _attached: Python<'_>) -> Option<T>
    where
        T: Clone,
    {
        self.lock().as_ref().map(|(_, value)| value.clone())
    }

    pub fn set(&self, _attached: Python<'_>, value: T) {
        *self.lock() = Some((std::process::id(), value));
    }

    fn lock(&self) -> MutexGuard<'_, Option<(u32, T)>> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::forget(slot.take_if(|(owner, _)| *owner != std::process::id()));
        slot
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        drop(self.lock());
    }
}

/// This process's runtime, started at first use. A fork has none of its parent's threads.
pub fn runtime(py: Python<'_>) -> PyResult<&'static Runtime> {
    static RUNTIME: Local<&Runtime> = Local::empty();
    if let Some(runtime) = RUNTIME.get(py) {
        return Ok(runtime);
    }
    let workers = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS);
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(workers).thread_name("runyard").enable_all();
    let runtime = Box::leak(Box::new(builder.build()?));
    RUNTIME.set(py, runtime);
    Ok(runtime)
}
