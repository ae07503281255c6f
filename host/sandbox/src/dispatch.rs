//! The one door for every operation: grants are applied and observers told here.

use std::{pin::Pin, sync::Arc};

use tracing::Instrument;

use crate::{
    ChatModel, Code, Error, Result, Sandbox,
    call::{Call, Interface, Reply},
};

/// Watches the calls made through a [`Sandbox`] handle, to show progress or to record a trace.
///
/// Text that reaches an observer may come from the agent or from a package: it is not trusted.
pub trait Observer: Send + Sync {
    /// A call is about to be carried out.
    fn called(&self, _call: &Call) {}

    /// A call has been answered. A cancelled one never is.
    fn answered(&self, _call: &Call, _reply: &Result<Reply>) {}

    /// A long operation, such as an install, has a line to show.
    fn progress(&self, _line: &str) {}
}

/// What belongs to one handle, not to the sandbox behind it.
#[derive(Clone, Default)]
pub(crate) struct Caller {
    pub denied: Vec<Interface>,
    pub observers: Vec<Arc<dyn Observer>>,
    pub model: Option<Arc<dyn ChatModel>>,
}

impl Sandbox {
    /// Carries out one operation. Dropping the future cancels it, and ends any run it started.
    pub async fn call(&self, call: Call) -> Result<Reply> {
        let observers = &self.caller.observers;
        if observers.is_empty() {
            return self.admit(call).await;
        }
        observers.iter().for_each(|observer| observer.called(&call));
        let reply = self.admit(call.clone()).await;
        observers.iter().for_each(|observer| observer.answered(&call, &reply));
        reply
    }

    /// A handle to the same sandbox for which these interfaces, too, answer `denied`.
    #[must_use]
    pub fn denying(&self, interfaces: impl IntoIterator<Item = Interface>) -> Self {
        let mut handle = self.clone();
        handle.caller.denied.extend(interfaces);
        handle
    }

    /// A handle to the same sandbox whose calls `observer` sees.
    #[must_use]
    pub fn with_observer(&self, observer: Arc<dyn Observer>) -> Self {
        let mut handle = self.clone();
        handle.caller.observers.push(observer);
        handle
    }

    /// A handle to the same sandbox whose `model` interface `model` answers.
    #[must_use]
    pub fn with_model(&self, model: Arc<dyn ChatModel>) -> Self {
        let mut handle = self.clone();
        handle.caller.model = Some(model);
        handle
    }

    pub(crate) fn grants(&self, interface: Interface) -> bool {
        !self.caller.denied.contains(&interface)
            && (interface != Interface::Interpreter || self.grants(Interface::Process))
    }

    /// Whether the caller may have the content of the sandbox's files. Runs can read them all.
    pub(crate) fn reaches_files(&self) -> bool {
        self.grants(Interface::Files) || self.grants(Interface::Process)
    }

    pub(crate) fn progress(&self, line: &str) {
        self.caller.observers.iter().for_each(|observer| observer.progress(line));
    }

    async fn admit(&self, call: Call) -> Result<Reply> {
        let interface = call.interface();
        if !self.grants(interface) {
            let message = format!("`{interface}` is not granted in this sandbox. Do without it");
            return Err(Error::new(Code::Denied, message));
        }
        if matches!(call.method(), "snapshots.diff" | "snapshots.restore") && !self.reaches_files()
        {
            let method = call.method();
            let message =
                format!("`{method}` reaches files, and `files` is not granted. Do without it");
            return Err(Error::new(Code::Denied, message));
        }
        self.core.check_open()?;
        let span =
            tracing::debug_span!("call", method = call.method(), sandbox = self.core.state.id());
        self.perform(call).instrument(span).await
    }

    fn perform(&self, call: Call) -> Erased<'_, Reply> {
        Box::pin(call.perform(self))
    }
}

/// A future whose code is compiled here once. That of an `async fn` would be compiled again, with
/// all that it awaits, in every crate that calls it.
pub(crate) type Erased<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// Runs blocking work off the runtime's own threads. It goes on if the caller is cancelled.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Err(Error::closed()),
    })
}
