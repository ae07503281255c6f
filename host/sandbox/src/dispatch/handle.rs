//! Calling through a handle, and making handles that differ in their grants and listeners.

use std::{pin::Pin, sync::Arc};

use runyard_contract::{
    ChatModel, Result, ToolProvider, Usage, User,
    call::{Call, Interface, Reply},
};
use tracing::Instrument;

use super::{
    event::{Action, Ending, Listener},
    observer::Observer,
};
use crate::Sandbox;

/// A future whose code is compiled here once. That of an `async fn` would be compiled again, with
/// all that it awaits, in every crate that calls it.
pub(crate) type Erased<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

impl Sandbox {
    /// Carries out one operation. Dropping the future cancels it, and ends any run it started.
    pub async fn call(&self, call: Call) -> Result<Reply> {
        self.dispatch(call).await
    }

    /// A handle to the same sandbox for which these interfaces, too, answer `denied`.
    #[must_use]
    pub fn denying(&self, interfaces: impl IntoIterator<Item = Interface>) -> Self {
        let mut handle = self.clone();
        for interface in interfaces {
            handle.caller.grants.deny(interface);
            handle.caller.denied.push(interface);
        }
        handle
    }

    /// A handle to the same sandbox whose events `listener` hears, and can refuse.
    ///
    /// So it is for the handle's clones and forks. While any of those lives, the listener also hears
    /// of all that the proxy of its sandbox is asked.
    #[must_use]
    pub fn with_listener(&self, listener: Arc<dyn Listener>) -> Self {
        let mut handle = self.clone();
        handle.caller.audience.add_listener(listener, &self.core.proxy_audience);
        handle
    }

    /// A handle to the same sandbox whose calls `observer` sees.
    #[must_use]
    pub fn with_observer(&self, observer: Arc<dyn Observer>) -> Self {
        let mut handle = self.clone();
        handle.caller.audience.add_observer(observer);
        handle
    }

    /// A handle to the same sandbox whose `model` interface `model` answers.
    #[must_use]
    pub fn with_model(&self, model: Arc<dyn ChatModel>) -> Self {
        let mut handle = self.clone();
        handle.caller.model = Some(model);
        handle
    }

    /// A handle to the same sandbox whose `tools` interface `tools` answers. This grants that
    /// interface, unless it was denied.
    #[must_use]
    pub fn with_tools(&self, tools: Arc<dyn ToolProvider>) -> Self {
        let mut handle = self.clone();
        handle.caller.tools = Some(tools);
        handle.granting(Interface::Tools)
    }

    /// A handle to the same sandbox whose `user` interface `user` answers. This grants that
    /// interface, unless it was denied.
    #[must_use]
    pub fn with_user(&self, user: Arc<dyn User>) -> Self {
        let mut handle = self.clone();
        handle.caller.user = Some(user);
        handle.granting(Interface::User)
    }

    /// A handle whose requests to the model no other can read. They end with its last clone.
    #[doc(hidden)]
    #[must_use]
    pub fn for_guest(&self) -> Self {
        let mut handle = self.clone();
        handle.caller.requests = Arc::default();
        handle
    }

    /// What the model's replies have used since [`for_guest`](Self::for_guest).
    #[doc(hidden)]
    pub fn model_usage(&self) -> Usage {
        self.caller.requests.usage()
    }

    fn granting(mut self, interface: Interface) -> Self {
        let mut denied = self.caller.denied.iter().chain(self.core.options.deny.iter().flatten());
        if !denied.any(|denied| *denied == interface) {
            self.caller.grants.grant(interface);
        }
        self
    }

    /// The handle to a new fork, with all that `parent` had been given or denied.
    pub(crate) fn inheriting(self, parent: &Self) -> Self {
        let mut fork = self.denying(parent.caller.denied.iter().copied());
        fork.caller.model = parent.caller.model.clone();
        parent.caller.audience.listeners().fold(fork, |fork, it| fork.with_listener(it))
    }

    /// Does one of the host's own acts, which need no grant, unless a listener refuses.
    pub(crate) async fn act<T>(
        &self,
        action: Action,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let announcement = self.caller.audience.announce(self.core.state.id(), action);
        let outcome = async {
            self.core.state.check_open()?;
            announcement.approve().await?;
            work.await
        };
        let outcome = outcome.await;
        announcement.end(Ending::Finished(outcome.as_ref().map(drop)));
        outcome
    }

    fn dispatch(&self, call: Call) -> Erased<'_, Reply> {
        let id = self.core.state.id();
        let span = tracing::debug_span!("call", method = call.method(), sandbox = id);
        let admitted = self.caller.grants.check(&call).and_then(|()| self.core.state.check_open());
        let answer = async move {
            // With nobody to tell, the call need not be copied.
            let announcement = (!self.caller.audience.is_empty())
                .then(|| self.caller.audience.announce(id, Action::Call(call.clone())));
            let reply = async {
                admitted?;
                let mut handle = self.clone();
                if let Some(announcement) = &announcement {
                    announcement.approve().await?;
                    handle.caller.event = Some(Arc::clone(&announcement.event));
                }
                handle.perform(call).await
            };
            let reply = reply.await;
            announcement.into_iter().for_each(|it| it.end(Ending::Answered(&reply)));
            reply
        };
        Box::pin(answer.instrument(span))
    }
}
