//! Watching an agent's run, and approving its calls.

use std::{pin::Pin, sync::Arc};

use runyard_sandbox::{
    Action, Approval, Ending, Event, Listener, ModelProgress, Usage,
    call::{Call, Reply},
};
use serde::{Serialize, Serializer, ser::SerializeMap};

pub(crate) type OnEvent = Arc<dyn Fn(AgentEvent) + Send + Sync>;
pub(crate) type Verdict = Pin<Box<dyn Future<Output = Result<(), String>> + Send>>;
pub(crate) type Approve = Arc<dyn Fn(AgentCall) -> Verdict + Send + Sync>;

/// A call that an agent makes. Its text is not trusted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AgentCall {
    /// The events about this call have the same id.
    pub id: u64,
    /// The operation, with its arguments.
    #[serde(flatten)]
    pub call: Call,
    /// Whether it only looks or asks, as [`Call::is_read_only`] says.
    pub read_only: bool,
}

/// Something that happens in an agent's run. Its text is not trusted.
///
/// In JSON it is an object whose `type` is the variant's name in lower case.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "a variant's description covers its fields")]
pub enum AgentEvent {
    /// The agent makes a call, which is yet to be approved.
    Call(AgentCall),
    /// That call has been answered or refused.
    #[non_exhaustive]
    Result {
        id: u64,
        method: &'static str,
        #[serde(flatten, serialize_with = "result_or_error")]
        answer: runyard_sandbox::Result<Reply>,
    },
    /// The agent has logged a message. That is no `Call`.
    #[non_exhaustive]
    Log { text: String },
    /// The agent has printed a line.
    #[non_exhaustive]
    Print { text: String },
    /// A long call, such as an install, has a line to show.
    #[non_exhaustive]
    Progress { id: u64, text: String },
    /// The next piece of the text of a model's reply.
    #[non_exhaustive]
    Text { id: u64, text: String },
    /// A request to the model has failed for the reason in `text`, and will be sent again after a
    /// wait. Its `Text` so far is void.
    #[non_exhaustive]
    Retry { id: u64, text: String, wait_ms: u64 },
    /// A model's reply is complete, and has used this much.
    #[non_exhaustive]
    Usage { id: u64, usage: Usage },
    /// The run goes on from a trace, which answers this many calls. They have no events.
    #[non_exhaustive]
    Resumed { calls: usize },
    /// The agent has returned. No event follows.
    Finished(Finished),
}

/// What an agent that ran to its end returned and printed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    /// Its answer, or its reason for failing.
    pub result: Result<String, String>,
    /// What it wrote to standard output and standard error, in order, up to the cap.
    pub printed: String,
    /// How many bytes it printed past the cap.
    pub dropped_bytes: u64,
    /// What its model used. For a resumed run, that includes the time before the stop.
    pub usage: Usage,
}

/// `{"ok": …}` or `{"err": …}`, with the other fields beside it.
impl Serialize for Finished {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(Some(4))?;
        match &self.result {
            Ok(answer) => fields.serialize_entry("ok", answer)?,
            Err(reason) => fields.serialize_entry("err", reason)?,
        }
        fields.serialize_entry("printed", &self.printed)?;
        fields.serialize_entry("dropped_bytes", &self.dropped_bytes)?;
        fields.serialize_entry("usage", &self.usage)?;
        fields.end()
    }
}

fn result_or_error<S: Serializer>(
    answer: &runyard_sandbox::Result<Reply>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match answer {
        Ok(reply) => serializer.collect_map([("result", reply)]),
        Err(error) => serializer.collect_map([("error", error)]),
    }
}

/// Turns what the sandbox says of one run's calls into that run's events and approvals.
pub(crate) struct Watcher {
    pub on_event: Option<OnEvent>,
    pub approve: Option<Approve>,
}

impl Watcher {
    fn tell(&self, event: impl FnOnce() -> Option<AgentEvent>) {
        if let Some(on_event) = &self.on_event {
            event().into_iter().for_each(&**on_event);
        }
    }
}

/// The proxy's events are left out: they belong to the sandbox, and to no one agent.
fn call_of(event: &Event) -> Option<&Call> {
    if let Action::Call(call) = &event.action { Some(call) } else { None }
}

fn agent_call(event: &Event) -> Option<AgentCall> {
    let call = call_of(event).filter(|call| !matches!(call, Call::LogInfo { .. }))?;
    Some(AgentCall { id: event.id, call: call.clone(), read_only: call.is_read_only() })
}

impl Listener for Watcher {
    fn started(&self, event: &Event) {
        self.tell(|| agent_call(event).map(AgentEvent::Call));
    }

    fn approve<'a>(&'a self, event: &'a Event) -> Approval<'a> {
        Box::pin(async move {
            // A stream's reader thus sees each call before it runs, and sets the agent's pace.
            if self.on_event.is_some() && call_of(event).is_some() {
                tokio::task::yield_now().await;
            }
            match self.approve.as_ref().and_then(|approve| agent_call(event).map(&**approve)) {
                Some(verdict) => verdict.await,
                None => Ok(()),
            }
        })
    }

    fn progress(&self, event: &Event, line: &str) {
        self.tell(|| Some(AgentEvent::Progress { id: event.id, text: line.into() }));
    }

    fn model_progress(&self, &Event { id, .. }: &Event, progress: ModelProgress<'_>) {
        self.tell(|| match progress {
            ModelProgress::Text(text) => Some(AgentEvent::Text { id, text: text.into() }),
            ModelProgress::Retry { reason, wait } => Some(AgentEvent::Retry {
                id,
                text: reason.into(),
                wait_ms: wait.as_millis() as u64,
            }),
            ModelProgress::Reply { reply, .. } => {
                Some(AgentEvent::Usage { id, usage: Usage::of(reply) })
            }
            _ => None,
        });
    }

    fn ended(&self, event: &Event, ending: Ending<'_>) {
        let Ending::Answered(answer) = ending else { return };
        self.tell(|| match call_of(event)? {
            Call::LogInfo { message } => {
                answer.is_ok().then(|| AgentEvent::Log { text: message.clone() })
            }
            call => Some(AgentEvent::Result {
                id: event.id,
                method: call.method(),
                answer: answer.clone(),
            }),
        });
    }
}
