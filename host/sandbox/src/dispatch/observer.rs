//! The simplest kind of listener, which only watches calls.

use std::sync::Arc;

use runyard_contract::{
    Result,
    call::{Call, Reply},
};

use super::event::{Action, Ending, Event, Listener};

/// Watches the calls made through a `Sandbox` handle, to show progress or to record a trace. A
/// [`Listener`] also hears of forks and connections, and can refuse.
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

/// An observer as a listener.
pub(super) struct Observing(pub Arc<dyn Observer>);

impl Listener for Observing {
    fn started(&self, event: &Event) {
        if let Action::Call(call) = &event.action {
            self.0.called(call);
        }
    }

    fn progress(&self, _: &Event, line: &str) {
        self.0.progress(line);
    }

    fn ended(&self, event: &Event, ending: Ending<'_>) {
        if let (Action::Call(call), Ending::Answered(reply)) = (&event.action, ending) {
            self.0.answered(call, reply);
        }
    }
}
