//! The bounds on a guest's memory, time and handles.

use std::{
    future::poll_fn,
    pin::pin,
    sync::mpsc::{self, RecvTimeoutError},
    task::Poll,
    thread,
    time::{Duration, Instant},
};

use runyard_contract::Hint;
use wasmtime::{Engine, ResourceLimiter, component::ResourceTableError};

use crate::{AgentOptions, Error, Result};

/// How long a guest computes before it yields to the runtime.
const TICK: Duration = Duration::from_millis(20);

/// A number of bytes that a guest may take. Passing it stops the guest.
pub(crate) struct Budget {
    what: &'static str,
    used: usize,
    limit: usize,
}

impl Budget {
    pub fn new(what: &'static str, limit: usize) -> Self {
        Self { what, used: 0, limit }
    }

    pub fn take(&mut self, bytes: usize) -> Result<()> {
        match self.used.checked_add(bytes).filter(|&used| used <= self.limit) {
            Some(used) => {
                self.used = used;
                Ok(())
            }
            None => Err(Error::LimitExceeded(format!(
                "the agent passed its limit of {} MiB {}. Raise it with {}",
                self.limit as f64 / f64::from(1 << 20),
                self.what,
                Hint::agent("max_memory")
            ))),
        }
    }

    pub fn give_back(&mut self, bytes: usize) {
        self.used = self.used.saturating_sub(bytes);
    }

    fn grow(&mut self, growth: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        // Growth past the guest's own maximum fails by the rules of Wasm, and takes nothing.
        let possible = maximum.is_none_or(|maximum| desired <= maximum);
        if possible {
            self.take(growth)?;
        }
        Ok(possible)
    }
}

// wasmtime's own `StoreLimits` bounds each memory apart, and a guest may have many.
impl ResourceLimiter for Budget {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.grow(desired.saturating_sub(current), desired, maximum)?)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let growth = desired.saturating_sub(current).saturating_mul(size_of::<usize>());
        Ok(self.grow(growth, desired, maximum)?)
    }

    // Each memory reserves gigabytes of the host's address space, however small it is.
    fn memories(&self) -> usize {
        64
    }
}

/// Runs a guest within its two time limits.
pub(crate) async fn timed<T>(
    engine: &Engine,
    options: &AgentOptions,
    run: impl Future<Output = T>,
) -> Result<T> {
    let _ticker = tick(engine.clone())?;
    let mut run = pin!(run);
    let mut computed = Duration::ZERO;
    // A guest that waits on a call is not polled, and one that computes yields at every tick. So
    // the time spent in `poll` is the guest's own.
    let metered = poll_fn(|context| {
        let start = Instant::now();
        let poll = run.as_mut().poll(context);
        computed += start.elapsed();
        if poll.is_pending() && computed > options.compute_limit() {
            return Poll::Ready(Err(Error::LimitExceeded(format!(
                "the agent computed for more than its limit of {} s. Raise it with {}",
                options.compute_limit().as_secs_f64(),
                Hint::agent("max_compute_ms")
            ))));
        }
        poll.map(Ok)
    });
    tokio::time::timeout(options.timeout(), metered).await.map_err(|_| {
        Error::LimitExceeded(format!(
            "the agent ran for more than its limit of {} s. Raise it with {}",
            options.timeout().as_secs_f64(),
            Hint::agent("timeout_ms")
        ))
    })?
}

/// Advances the engine's epoch until the sender is dropped. It takes a thread, as a task could be
/// waiting for the very thread that the guest holds.
fn tick(engine: Engine) -> Result<mpsc::Sender<()>> {
    let (sender, receiver) = mpsc::channel();
    let ticker = move || {
        while receiver.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            engine.increment_epoch();
        }
    };
    thread::Builder::new()
        .name("runyard-epoch".into())
        .spawn(ticker)
        .map_err(Error::unavailable)?;
    Ok(sender)
}

/// The error to report, if a full table of handles is what stopped the guest.
pub(crate) fn out_of_handles(error: &wasmtime::Error, options: &AgentOptions) -> Option<Error> {
    matches!(error.downcast_ref(), Some(ResourceTableError::Full)).then(|| {
        Error::LimitExceeded(format!(
            "the agent passed its limit of {} handles. It must drop those that it is done with",
            options.handle_limit()
        ))
    })
}
