//! What a guest sends to the client: its log, its prints, and its calls of the client's functions.

use std::sync::Arc;

use runyard_sandbox::{Action, Approval, Client, Ending, Event, Listener, Sandbox, call::Call};
use runyard_wasm::{AgentOptions, CallKind, Host, HostCall, HostError, PendingValue, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::encoding::Encoding;

/// A notification that a client can ask for.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Log,
    Print,
}

/// The guest that a message comes from: a plugin by its id, or else the request's own agent.
#[derive(Clone, Copy)]
pub struct Origin {
    pub plugin: Option<u64>,
}

impl Origin {
    /// The handle and options with which the guest's lines on these topics reach the client.
    pub fn forward(
        self,
        topics: &[Topic],
        sandbox: Sandbox,
        mut options: AgentOptions,
    ) -> (Sandbox, AgentOptions) {
        if topics.is_empty() {
            return (sandbox, options);
        }
        if topics.contains(&Topic::Print) {
            options = options.on_print(move |line| self.notify("guest.print", line));
        }
        let forwarder = Forwarder { origin: self, logs: topics.contains(&Topic::Log) };
        (sandbox.with_listener(Arc::new(forwarder)), options)
    }

    fn notify(self, method: &str, text: &str) {
        if let Some(client) = Client::current() {
            client.notify(method, json!({"plugin": self.plugin, "text": text}));
        }
    }

    async fn ask(self, call: HostCall) -> Result<Value, HostError> {
        let client = Client::current().ok_or("no request of the client is open")?;
        // A tool's values have no WIT type. They are a model's JSON, in which no key is a tag.
        let is_plain = matches!(call.kind, CallKind::Tool | CallKind::Hook);
        let encoding = if is_plain { Encoding::Plain } else { Encoding::Tagged };
        let arguments: Vec<_> = call.arguments.iter().map(|it| encoding.write(it)).collect();
        let params = json!({
            "plugin": self.plugin, "target": call.target, "kind": call.kind,
            "resource": call.resource, "function": call.function, "arguments": arguments,
            "expects_value": call.expects_value,
        });
        let read = |json: Json| match encoding {
            Encoding::Plain => Ok(Value::from_json(json)),
            Encoding::Tagged => serde_json::from_value(json),
        };
        let mut error = match client.ask("host.call", params).await {
            Ok(result) => return Ok(read(result)?),
            Err(error) => error,
        };
        match error.pointer_mut("/data/value").map(Json::take) {
            Some(value) => Err(HostError::Returned(read(value)?)),
            None => Err(error["message"].as_str().unwrap_or("the client gave no reason").into()),
        }
    }
}

impl Host for Origin {
    fn call(&self, call: HostCall) -> PendingValue<'_> {
        Box::pin(self.ask(call))
    }
}

struct Forwarder {
    origin: Origin,
    logs: bool,
}

impl Listener for Forwarder {
    /// A guest waits for a client that is behind. Printing cannot wait, but each call of a plugin
    /// and each run may print only so much.
    fn approve<'a>(&'a self, event: &'a Event) -> Approval<'a> {
        let sends =
            matches!(event.action, Action::Call(Call::LogInfo { .. }) | Action::CallPlugin { .. });
        Box::pin(async move {
            if let Some(client) = Client::current().filter(|_| sends) {
                client.has_room().await;
            }
            Ok(())
        })
    }

    fn ended(&self, event: &Event, ending: Ending<'_>) {
        if let (Action::Call(Call::LogInfo { message }), Ending::Answered(Ok(_))) =
            (&event.action, ending)
            && self.logs
        {
            self.origin.notify("guest.log", message);
        }
    }
}
