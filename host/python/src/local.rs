//! What belongs to one process, and must be left alone by a fork of it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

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

    pub fn get(&self, attached: Python<'_>) -> Option<T>
    where
        T: Clone,
    {
        self.with(attached, T::clone)
    }

    pub fn with<R>(&self, _attached: Python<'_>, look: impl FnOnce(&T) -> R) -> Option<R> {
        self.lock().as_ref().map(|(_, value)| look(value))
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
