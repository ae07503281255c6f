//! A Rust future that a Python thread waits for, or that an event loop awaits.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use pyo3::{exceptions::PyRuntimeError, prelude::*};
use serde::Serialize;
use tokio::task::AbortHandle;

use crate::{convert, failure::Failure, local::Local, threads::Threads};

/// How long a waiting thread goes without letting Python handle signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A result that becomes a Python object once a thread is attached.
type Answer = Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send>;
pub type Pending<T = Answer> = Pin<Box<dyn Future<Output = T> + Send>>;

/// Something to do, which has not begun. Call `wait` or `start`, once.
#[pyclass(frozen, module = "runyard._native")]
pub struct Work {
    pending: Local<Pending>,
    started: Local<AbortHandle>,
}

impl Work {
    /// Work whose result reaches Python in the call encoding.
    pub fn encoded<T: Serialize + Send + 'static>(
        future: impl Future<Output = Result<T, Failure>> + Send + 'static,
    ) -> Self {
        Self::new(future, |py, value| Ok(convert::to_python(py, &value)?.unbind()))
    }

    pub fn new<T: Send + 'static>(
        future: impl Future<Output = Result<T, Failure>> + Send + 'static,
        deliver: fn(Python<'_>, T) -> PyResult<Py<PyAny>>,
    ) -> Self {
        let pending = async move {
            let result = future.await;
            Box::new(move |py: Python<'_>| deliver(py, result?)) as Answer
        };
        Self { pending: Local::new(Box::pin(pending)), started: Local::empty() }
    }

    fn begin(&self, py: Python<'_>) -> PyResult<Pending> {
        self.pending.take(py).ok_or_else(|| PyRuntimeError::new_err("the work has begun already"))
    }
}

#[pymethods]
impl Work {
    /// Does the work without the GIL. An exception from a signal handler cancels it.
    fn wait(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        wait_for(py, Threads::current(py)?, self.begin(py)?)?(py)
    }

    /// Does the work in the background, then calls `done(result, exception)` on another thread.
    fn start(&self, py: Python<'_>, done: Py<PyAny>) -> PyResult<()> {
        let report = move |py: Python<'_>, ended: PyResult<Py<PyAny>>| {
            let arguments = match ended {
                Ok(result) => (Some(result), None),
                Err(error) => (None, Some(error.into_value(py))),
            };
            done.call1(py, arguments).map(drop)
        };
        let threads = Threads::current(py)?;
        if threads.is_exiting() {
            // An exit handler is awaiting this, and no callback would come.
            return report(py, self.wait(py));
        }
        let task = threads.runtime.spawn(self.begin(py)?);
        self.started.set(py, task.abort_handle());
        threads.runtime.spawn(async move {
            let ended = task.await.map_err(|error| PyRuntimeError::new_err(error.to_string()));
            threads.call_back(move |py| report(py, ended.and_then(|answer| answer(py)))).await;
        });
        Ok(())
    }

    /// Ends the work. If it was started, `done` is still called, once the work has been dropped.
    pub fn cancel(&self, py: Python<'_>) {
        drop(self.pending.take(py));
        if let Some(task) = self.started.take(py) {
            task.abort();
        }
    }
}

/// Waits for a future without the GIL. An exception from a signal handler cancels it.
pub fn wait_for<T: Send>(py: Python<'_>, threads: &Threads, mut future: Pending<T>) -> PyResult<T> {
    loop {
        let polled = py.detach(|| {
            let _context = threads.runtime.enter();
            poll_for(&mut future, SIGNAL_INTERVAL)
        });
        if let Poll::Ready(output) = polled {
            return Ok(output);
        }
        // A signal handler may fork, and the child must not go on with the parent's work.
        let paused = Local::new(future);
        py.check_signals()?;
        future = paused.take(py).ok_or_else(elsewhere)?;
    }
}

pub fn elsewhere() -> PyErr {
    PyRuntimeError::new_err("the call goes on in the process that this one forked from")
}

/// Polls on the calling thread. tokio's `block_on` with a timeout would wake a worker on every
/// call to set the timer, and panics if a finalizer runs it inside another.
fn poll_for<T>(future: &mut Pending<T>, patience: Duration) -> Poll<T> {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let deadline = Instant::now() + patience;
    loop {
        let polled = future.as_mut().poll(&mut Context::from_waker(&waker));
        match deadline.checked_duration_since(Instant::now()) {
            Some(left) if polled.is_pending() => thread::park_timeout(left),
            _ => return polled,
        }
    }
}
