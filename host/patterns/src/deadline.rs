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
pub struct Cancellation(Arc<AtomicBool>);

/// Cancels the work when it is dropped, as it is with the caller's future.
pub struct CancelOnDrop(Cancellation);

/// When some work must stop.
pub struct Deadline {
    /// The end of its time.
    pub at: Instant,
    cancellation: Cancellation,
}

impl Cancellation {
    /// A new one, and what sets it off.
    pub fn guarded() -> (Self, CancelOnDrop) {
        let cancellation = Self::default();
        (cancellation.clone(), CancelOnDrop(cancellation))
    }

    /// The deadline that is this, or `limit` from now.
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
    /// Whether the caller has gone.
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
