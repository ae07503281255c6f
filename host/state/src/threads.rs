//! Sharing work and data between threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use runyard_contract::{Error, Result};

/// Locks a mutex whose content is whole between any two statements, so a panic elsewhere is no matter.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs blocking work off the runtime's own threads. It goes on if the caller is cancelled.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Err(Error::closed()),
    })
}
