//! A run whose events, approvals, questions and model are functions in another language. Python and
//! the clients of `runyard serve` answer each as a [`HostCall`] of plain JSON.

use std::{
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use futures_util::{StreamExt, stream};
use runyard_model::{ChatServer, ModelFunction};
use runyard_sandbox::{Code, Sandbox};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::sync::{mpsc, oneshot};

use crate::{
    Agent, AgentEvent, AgentOptions, CallKind, Error, Finished, Host, HostCall, HostError, Result,
    Value,
    limits::{Limits, Role},
};

/// A function that the host has for a run.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hook {
    /// Gets each event.
    Event,
    /// Gets each call, and returns `true` or a reason for refusing it.
    Approve,
    /// Gets a question, and returns the answer.
    Ask,
    /// Gets a number and a request, and returns the reply. If it returns `{"stream": true}`,
    /// `model_next` gets that number, and returns each piece and then `null`.
    Model,
}

/// What a host adds to a run.
pub struct Hooks {
    /// Answers the hooks.
    pub host: Arc<dyn Host>,
    /// Those that it has.
    pub given: Vec<Hook>,
    /// The sandbox's model, which serves unless there is a hook for that.
    pub model: Option<Arc<ChatServer>>,
    /// The run's own budget of calls.
    pub call_budget: Option<u64>,
    /// The run's own budget of tokens.
    pub token_budget: Option<u64>,
}

/// A call of a hook, and where its answer goes.
struct Errand {
    hook: &'static str,
    arguments: Vec<Json>,
    answer: oneshot::Sender<Result<Json, String>>,
}

/// Has hooks called on the run's own task, where a host finds its caller. A request to the model may
/// be on another.
#[derive(Clone)]
struct Messenger(mpsc::UnboundedSender<Errand>);

impl Hooks {
    /// Runs an agent. An exception in any hook but the model ends the run, as [`Error::Host`].
    pub async fn run(
        self,
        agent: &Agent,
        sandbox: &Sandbox,
        task: &str,
        options: AgentOptions,
    ) -> Result<Finished> {
        let (sender, errands) = mpsc::unbounded_channel();
        let messenger = Messenger(sender);
        let (sandbox, options) = self.equip(sandbox, options, &messenger);
        let limits = Limits::new(Role::Agent, &options);
        let run = async {
            if !self.given.contains(&Hook::Event) {
                return agent.run(&sandbox, task, options).await;
            }
            let mut events = agent.stream(&sandbox, task, options);
            while let Some(event) = events.next().await.transpose()? {
                // Not by the messenger, where it would come after the model's next piece.
                let (answer, _awaited) = oneshot::channel();
                self.call(Errand { hook: "event", arguments: vec![json!(event)], answer }).await?;
                if let AgentEvent::Finished(finished) = event {
                    return Ok(finished);
                }
            }
            unreachable!("a stream ends with the agent's result or an error")
        };
        tokio::select! {
            biased;
            failure = self.serve(errands) => Err(failure),
            finished = run => finished,
            // The run's own timer is not looked at while an event's hook is awaited.
            () = tokio::time::sleep(limits.time) => Err(limits.ran_too_long()),
        }
    }

    fn equip(
        &self,
        sandbox: &Sandbox,
        mut options: AgentOptions,
        messenger: &Messenger,
    ) -> (Sandbox, AgentOptions) {
        let (calls, tokens) = (self.call_budget, self.token_budget);
        let model = match self.given.contains(&Hook::Model) {
            true => Some(ChatServer::of_function(messenger.clone().into_model(), calls, tokens)),
            false => {
                self.model.as_ref().map(|it| it.for_agent(calls.unwrap_or(0), tokens.unwrap_or(0)))
            }
        };
        let mut sandbox = model.map_or(sandbox.clone(), |it| sandbox.with_model(Arc::new(it)));
        if self.given.contains(&Hook::Ask) {
            let messenger = messenger.clone();
            sandbox = sandbox.with_user(Arc::new(move |it| messenger.clone().question(it)));
        }
        if self.given.contains(&Hook::Approve) {
            let messenger = messenger.clone();
            options = options.approve(move |call| messenger.clone().approval(json!(call)));
        }
        (sandbox, options)
    }

    /// Calls the hooks, several at once, until one fails that the run cannot do without.
    async fn serve(&self, mut errands: mpsc::UnboundedReceiver<Errand>) -> Error {
        let served = stream::poll_fn(|context| errands.poll_recv(context)).map(|it| self.call(it));
        let mut served = served.buffer_unordered(usize::MAX);
        loop {
            match served.next().await {
                Some(Ok(())) => {}
                Some(Err(failure)) => return failure,
                None => pending().await,
            }
        }
    }

    async fn call(&self, Errand { hook, arguments, mut answer }: Errand) -> Result<()> {
        let call = HostCall {
            target: hook.into(),
            kind: CallKind::Hook,
            resource: None,
            function: None,
            arguments: arguments.into_iter().map(Value::from_json).collect(),
            expects_value: hook != "event",
        };
        let outcome = tokio::select! {
            outcome = self.host.call(call) => outcome,
            () = answer.closed() => return Ok(()),
        };
        let _ = answer.send(match outcome {
            Ok(value) => Ok(value.to_json()),
            Err(HostError::Returned(reason)) => Err(reason.to_text()),
            Err(HostError::Raised(cause)) if hook.starts_with("model") => Err(cause.to_string()),
            Err(HostError::Raised(cause)) => {
                return Err(Error::Host { function: hook.into(), cause });
            }
        });
        Ok(())
    }
}

impl Messenger {
    async fn ask(&self, hook: &'static str, arguments: Vec<Json>) -> Result<Json, String> {
        let (sender, answer) = oneshot::channel();
        let _ = self.0.send(Errand { hook, arguments, answer: sender });
        answer.await.unwrap_or_else(|_| Err("the run has ended".into()))
    }

    /// Only `true` allows, so a function that forgets to return refuses.
    async fn approval(self, call: Json) -> Result<(), String> {
        match self.ask("approve", vec![call]).await? {
            Json::Bool(true) => Ok(()),
            Json::String(reason) if !reason.is_empty() => Err(reason),
            _ => Err("the user has refused this call. Find another way".into()),
        }
    }

    async fn question(self, question: String) -> runyard_sandbox::Result<String> {
        let unanswered = |why| runyard_sandbox::Error::new(Code::Unavailable, why);
        match self.ask("ask", vec![question.into()]).await.map_err(unanswered)? {
            Json::String(answer) => Ok(answer),
            Json::Null => Err(unanswered("the user gave no answer. Decide by yourself".into())),
            other => Ok(other.to_string()),
        }
    }

    fn into_model(self) -> ModelFunction {
        let last = AtomicU64::new(0);
        Box::new(move |request| {
            let (messenger, number) = (self.clone(), json!(last.fetch_add(1, Relaxed) + 1));
            let pieces = async move {
                let first = messenger.ask("model", vec![number.clone(), request]).await;
                if first != Ok(json!({"stream": true})) {
                    return stream::iter([first]).boxed();
                }
                let next = |(messenger, number): (Self, Json)| async move {
                    let piece = messenger.ask("model_next", vec![number.clone()]).await;
                    (piece != Ok(Json::Null)).then_some((piece, (messenger, number)))
                };
                stream::unfold((messenger, number), next).boxed()
            };
            stream::once(pieces).flatten().boxed()
        })
    }
}
