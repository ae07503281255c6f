//! An agent's run as a stream of its events.

use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

use futures_util::{Stream, StreamExt, future::BoxFuture};
use runyard_sandbox::Sandbox;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::{Agent, AgentEvent, AgentOptions, Error, Finished, Result};

/// The events of a run, from [`Agent::stream`]. The last item is [`AgentEvent::Finished`], or the
/// error that stopped the agent. The agent runs only while the next one is awaited, and dropping the
/// stream ends it.
#[must_use = "the agent runs only while its events are read"]
pub struct AgentStream {
    events: UnboundedReceiver<AgentEvent>,
    run: Option<BoxFuture<'static, Result<Finished>>>,
    failure: Option<Error>,
}

impl Agent {
    /// Like [`run`](Self::run), with the run's events as a stream.
    pub fn stream(&self, sandbox: &Sandbox, task: &str, mut options: AgentOptions) -> AgentStream {
        let ((sender, events), earlier) = (unbounded_channel(), options.on_event.take());
        let options = options.on_event(move |event| {
            earlier.iter().for_each(|on_event| on_event(event.clone()));
            let _ = sender.send(event);
        });
        let (agent, sandbox, task) = (self.clone(), sandbox.clone(), task.to_owned());
        let run = Box::pin(async move { agent.run(&sandbox, &task, options).await });
        AgentStream { events, run: Some(run), failure: None }
    }
}

impl AgentStream {
    /// The next item, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<AgentEvent>> {
        StreamExt::next(self).await
    }
}

impl Stream for AgentStream {
    type Item = Result<AgentEvent>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        loop {
            if let Ok(event) = self.events.try_recv() {
                return Poll::Ready(Some(Ok(event)));
            }
            let Some(run) = &mut self.run else { return Poll::Ready(self.failure.take().map(Err)) };
            let Poll::Ready(ending) = run.as_mut().poll(context) else {
                // The run holds a sender, so there is no end yet.
                return self.events.poll_recv(context).map(|event| event.map(Ok));
            };
            (self.run, self.failure) = (None, ending.err());
            self.events.close();
        }
    }
}

impl fmt::Debug for AgentStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentStream").finish_non_exhaustive()
    }
}
