//! Ending long work on a blocking thread: at its time limit, or when its caller has gone.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

/// Whether the caller of some work has gone.
#[derive(Clone, Default)]
pub(super) struct Cancellation(Arc<AtomicBool>);

/// Cancels the work when it is dropped, as it is with the caller's future.
pub(super) struct CancelOnDrop(Cancellation);

/// When some work must stop.
pub(super) struct Deadline {
    pub at: Instant,
    cancellation: Cancellation,
}

impl Cancellation {
    pub fn guarded() -> (Self, CancelOnDrop) {
        let cancellation = Self::default();
        (cancellation.clone(), CancelOnDrop(cancellation))
    }

    pub fn or_after(&self, limit: Duration) -> Deadline {
        Deadline { at: Instant::now() + limit, cancellation: self.clone() }
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

impl Deadline {
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.0.load(Ordering::Relaxed)
    }

    /// Fails with `TimedOut` once the work must stop. Nobody reads the answer to a cancelled call.
    pub fn check(&self) -> io::Result<()> {
        if self.is_cancelled() || Instant::now() > self.at {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(())
    }
}
