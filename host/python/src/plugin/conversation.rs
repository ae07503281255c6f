//! The run of a guest, which stops whenever it needs an answer from Python.
//!
//! No Python code is called from here. The caller gets each request as a result, so its function
//! runs on the caller's own thread or event loop, with no Rust frames below it.

use std::{
    collections::VecDeque,
    future::poll_fn,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
};

use pyo3::{IntoPyObjectExt, prelude::*, types::PyString};
use runyard_state::lock;
use runyard_wasm::{CallKind, Host, HostCall, HostError, PendingValue, Value};
use tokio::sync::oneshot;

use super::value::{self, Reader};
use crate::{
    failure::Failure,
    local::Local,
    relay::{Relay, logged},
    threads::Threads,
    work::{Pending, Work, elsewhere},
};

type Ending = Result<Value, Failure>;
type Run = (Pending<Ending>, Inbox);

/// A model may have several requests at once, beside a tool's.
type Inbox = Arc<Mutex<VecDeque<Request>>>;

tokio::task_local! {
    /// Where a host leaves its request, for whoever is polling the guest.
    static INBOX: Inbox;
}

/// Python, as the host of the plugin with this number, or of an agent's functions.
pub struct Caller(pub Option<u64>);

impl Host for Caller {
    fn call(&self, call: HostCall) -> PendingValue<'_> {
        Box::pin(async move {
            let (reply, replied) = oneshot::channel();
            let request = Request { plugin: self.0, call, reply: Local::new(reply) };
            INBOX.try_with(|inbox| lock(inbox).push_back(request))?;
            replied.await?
        })
    }
}

/// Call `advance` until it gives no request, then `result`. Always `close` it: until then it keeps
/// its plugin's turn.
#[pyclass(frozen, module = "runyard._native")]
pub struct Conversation {
    state: Arc<State>,
    /// The latest step, which holds the run. A traceback may keep one that never began.
    step: Mutex<Option<Py<Work>>>,
}

struct State {
    paused: Local<Run>,
    ending: Mutex<Option<Ending>>,
    is_closed: AtomicBool,
}

impl Conversation {
    pub fn new<F: Future<Output = Ending> + Send + 'static>(
        py: Python<'_>,
        run: impl FnOnce(Arc<Relay>) -> F + Send + 'static,
    ) -> PyResult<Self> {
        let paused =
            Local::new((Box::pin(logged(Threads::current(py)?, run)) as _, Inbox::default()));
        let state = State { paused, ending: Mutex::default(), is_closed: false.into() };
        Ok(Self { state: Arc::new(state), step: Mutex::default() })
    }
}

#[pymethods]
impl Conversation {
    /// Runs the guest up to its next request, or to its end, which gives `None`.
    fn advance(&self, py: Python<'_>) -> PyResult<Py<Work>> {
        let (state, (mut run, inbox)) =
            (self.state.clone(), self.state.paused.take(py).ok_or_else(elsewhere)?);
        let step = async move {
            let next = poll_fn(|context| {
                match INBOX.sync_scope(Arc::clone(&inbox), || run.as_mut().poll(context)) {
                    Poll::Ready(ending) => Poll::Ready(Ok(ending)),
                    Poll::Pending => {
                        lock(&inbox).pop_front().map(Err).map_or(Poll::Pending, Poll::Ready)
                    }
                }
            });
            let next = next.await;
            Ok((state, next.map_err(|request| (request, (run, inbox)))))
        };
        let step = Work::new(step, |py, (state, next)| match next {
            Ok(ending) => {
                *lock(&state.ending) = Some(ending);
                Ok(py.None())
            }
            Err((request, run)) => {
                if !state.is_closed.load(Relaxed) {
                    state.paused.set(py, run);
                }
                request.into_py_any(py)
            }
        });
        let step = Py::new(py, step)?;
        *lock(&self.step) = Some(step.clone_ref(py));
        Ok(step)
    }

    fn result<'py>(&self, scope: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let ending = lock(&self.state.ending).take();
        conclude(ending.ok_or_else(elsewhere)?, scope)
    }

    fn close(&self, py: Python<'_>) {
        self.state.is_closed.store(true, Relaxed);
        drop(self.state.paused.take(py));
        let step = lock(&self.step).take();
        if let Some(step) = step {
            step.get().cancel(py);
        }
    }
}

/// Returns or raises what a guest ended with.
pub(super) fn conclude<'py>(
    ending: Ending,
    scope: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut failure = match ending {
        Ok(result) => return value::to_python(&result, scope),
        Err(failure) => failure,
    };
    let (returned, error) = (failure.value.take(), PyErr::from(failure));
    if let Some(returned) = returned {
        error.value(scope.py()).setattr("value", value::to_python(&returned, scope)?)?;
    }
    Err(error)
}

/// A guest's call of a Python function. One of `answer`, `refuse` and `fail` ends it.
#[pyclass(frozen, module = "runyard._native")]
pub struct Request {
    /// The number of the plugin that imports the function. An agent's tool has none.
    #[pyo3(get)]
    plugin: Option<u64>,
    call: HostCall,
    reply: Local<oneshot::Sender<Result<Value, HostError>>>,
}

impl Request {
    fn send(&self, py: Python<'_>, answer: Result<Value, HostError>) {
        // After a time limit nobody is listening.
        let _ = self.reply.take(py).map(|reply| reply.send(answer));
    }

    fn read(&self, object: &Bound<'_, PyAny>, scope: &Bound<'_, PyAny>) -> PyResult<Value> {
        let function = self.call.function.as_ref().unwrap_or(&self.call.target);
        let is_json = matches!(self.call.kind, CallKind::Tool | CallKind::Hook);
        Reader { scope, function, is_json }.result(object)
    }
}

#[pymethods]
impl Request {
    /// The import's or the tool's name, the resource and the function.
    #[getter]
    fn function(&self) -> (&str, Option<&str>, Option<&str>) {
        (&self.call.target, self.call.resource.as_deref(), self.call.function.as_deref())
    }

    /// Whether it is for a hook of an agent's run, and not for a tool or an import.
    #[getter]
    fn is_hook(&self) -> bool {
        self.call.kind == CallKind::Hook
    }

    /// Whether the guest has stopped waiting for the answer.
    #[getter]
    fn is_abandoned(&self, py: Python<'_>) -> bool {
        self.reply.with(py, oneshot::Sender::is_closed).unwrap_or(false)
    }

    /// The number of an object that the guest is done with, if that is all it asks.
    #[getter]
    fn dropped(&self) -> Option<u32> {
        match (self.call.kind, &self.call.arguments[..]) {
            (CallKind::Drop, [Value::Object(number)]) => Some(*number),
            _ => None,
        }
    }

    fn arguments<'py>(&self, scope: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.call.arguments.iter().map(|argument| value::to_python(argument, scope)).collect()
    }

    fn answer(&self, object: &Bound<'_, PyAny>, scope: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = if self.call.expects_value { self.read(object, scope)? } else { Value::Null };
        self.send(object.py(), Ok(value));
        Ok(())
    }

    /// Answers with the `err` side.
    fn refuse(&self, object: &Bound<'_, PyAny>, scope: &Bound<'_, PyAny>) -> PyResult<()> {
        self.send(object.py(), Err(HostError::Returned(self.read(object, scope)?)));
        Ok(())
    }

    fn fail(&self, reason: &Bound<'_, PyString>) {
        self.send(reason.py(), Err(HostError::Raised(reason.to_string_lossy().into())));
    }
}
