//! Answering requests, several at a time.

use std::{collections::HashMap, fmt, pin::Pin, sync::Arc};

use runyard_contract::{Code, Context, Error, Result, call::Call};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tokio::{
    io::{AsyncBufRead, AsyncWrite, AsyncWriteExt},
    task::{AbortHandle, JoinSet},
};

use super::{
    client::{Client, Link},
    fault::{Fault, INVALID_PARAMS, METHOD_NOT_FOUND, malformed, unfinished},
    forks::Forks,
    requests::{Message, Request, Requests},
};
use crate::Sandbox;

const MAX_PENDING: usize = 1024;

type Answer = Result<Value, Fault>;
type PendingAnswer = Pin<Box<dyn Future<Output = Answer> + Send>>;
type Handler = Box<dyn Fn(Sandbox, Value) -> PendingAnswer + Send + Sync>;

/// Serves `sandbox` with the [host's methods](Server::with_host_methods) until `input` ends.
pub async fn serve(
    sandbox: &Sandbox,
    input: impl AsyncBufRead + Unpin,
    output: impl AsyncWrite + Unpin,
) -> Result<()> {
    Server::new(sandbox).with_host_methods().serve(input, output).await
}

/// A JSON-RPC server for one sandbox.
pub struct Server {
    sandbox: Sandbox,
    pub(super) forks: Forks,
    methods: HashMap<&'static str, Handler>,
}

impl Server {
    /// A server of the WIT's operations alone, which is fit for a client that is not trusted.
    pub fn new(sandbox: &Sandbox) -> Self {
        Self { sandbox: sandbox.clone(), forks: Forks::default(), methods: HashMap::new() }
    }

    /// Adds a method of the caller's own.
    #[must_use]
    pub fn method<Params: DeserializeOwned, Output: Serialize, Pending>(
        mut self,
        name: &'static str,
        handler: impl Fn(Sandbox, Params) -> Pending + Send + Sync + 'static,
    ) -> Self
    where
        Pending: Future<Output = Result<Output, Fault>> + Send + 'static,
    {
        let handler = move |sandbox, params| -> PendingAnswer {
            let pending = decode(params).map(|params| handler(sandbox, params));
            Box::pin(async move { Ok(json!(pending?.await?)) })
        };
        self.methods.insert(name, Box::new(handler));
        self
    }

    /// Answers requests from `input` on `output`, several at a time, until `input` ends and all are
    /// answered. It then closes the client's forks. Dropping the future cancels all requests.
    pub async fn serve(
        &self,
        input: impl AsyncBufRead + Unpin,
        output: impl AsyncWrite + Unpin,
    ) -> Result<()> {
        let served = self.answer_all(input, output).await;
        self.forks.close_all().await;
        served
    }

    async fn answer_all(
        &self,
        input: impl AsyncBufRead + Unpin,
        mut output: impl AsyncWrite + Unpin,
    ) -> Result<()> {
        let mut requests = Requests::new(input);
        let mut tasks = JoinSet::new();
        let mut pending: HashMap<tokio::task::Id, (Value, AbortHandle)> = HashMap::new();
        let link = Arc::new(Link::new());
        let mut reading = true;
        while reading || !tasks.is_empty() {
            tokio::select! {
                message = requests.next(), if reading => match message? {
                    None => {
                        reading = false;
                        link.end_input();
                    }
                    Some(Message::Refusal { id, fault }) => respond(&mut output, id, Err(fault)).await?,
                    Some(Message::Response { id, outcome }) => link.settle(&id, outcome),
                    Some(Message::Request(Request { method, params, .. })) if method == "$/cancelRequest" => {
                        let target = params.as_ref().and_then(|params| params.get("id"));
                        let found = pending.values().filter(|(id, _)| Some(id) == target);
                        found.for_each(|(_, task)| task.abort());
                    }
                    Some(Message::Request(Request { id, .. })) if tasks.len() >= MAX_PENDING => {
                        let message = format!("{MAX_PENDING} requests are open. Wait for some");
                        let busy = Err(Error::new(Code::Busy, message).into());
                        respond(&mut output, id.unwrap_or_default(), busy).await?;
                    }
                    Some(Message::Request(Request { id, method, params })) => {
                        let (request, answer) = (json!(id), self.answer(method, params));
                        let task = tasks.spawn(Client::during(Arc::clone(&link), request, answer));
                        pending.extend(id.map(|id| (task.id(), (id, task))));
                    }
                },
                () = link.has_unsent() => write(&mut output, &link.take_unsent()).await?,
                Some(done) = tasks.join_next_with_id() => {
                    write(&mut output, &link.take_unsent()).await?;
                    let (task, answer) = done.unwrap_or_else(|error| (error.id(), Err(unfinished(&error))));
                    if let Some((id, _)) = pending.remove(&task) {
                        respond(&mut output, id, answer).await?;
                    }
                }
            }
        }
        Ok(())
    }

    /// For a sandbox that did not open: answers the first request with the reason.
    pub async fn refuse(
        reason: Error,
        input: impl AsyncBufRead + Unpin,
        mut output: impl AsyncWrite + Unpin,
    ) -> Result<()> {
        let id = match Requests::new(input).next().await? {
            None => return Ok(()),
            Some(Message::Request(request)) => request.id.unwrap_or_default(),
            Some(Message::Response { id, .. }) => id.into(),
            Some(Message::Refusal { id, .. }) => id,
        };
        respond(&mut output, id, Err(reason.into())).await
    }

    fn answer(&self, method: String, params: Option<Value>) -> PendingAnswer {
        let mut params = params.unwrap_or_else(|| json!({}));
        let fork = params.as_object_mut().and_then(|params| params.remove("sandbox"));
        let sandbox = match fork.map(|id| self.forks.get(&id)) {
            None => self.sandbox.clone(),
            Some(Ok(fork)) => fork,
            Some(Err(error)) => return Box::pin(async { Err(error.into()) }),
        };
        if let Some(handler) = self.methods.get(method.as_str()) {
            return handler(sandbox, params);
        }
        Box::pin(async move {
            if !Call::METHODS.contains(&method.as_str()) {
                return Err(malformed(METHOD_NOT_FOUND, format!("there is no method `{method}`")));
            }
            let call =
                Map::from_iter([("method".into(), method.into()), ("params".into(), params)]);
            Ok(json!(sandbox.call(decode(call.into())?).await?))
        })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("methods", &self.methods.keys()).finish_non_exhaustive()
    }
}

fn decode<T: DeserializeOwned>(params: Value) -> Result<T, Fault> {
    serde_json::from_value(params).map_err(|error| malformed(INVALID_PARAMS, error))
}

async fn respond(output: &mut (impl AsyncWrite + Unpin), id: Value, answer: Answer) -> Result<()> {
    let mut response = json!({"jsonrpc": "2.0", "id": id});
    match answer {
        Ok(result) => response["result"] = result,
        Err(fault) => response["error"] = fault.to_json(),
    }
    write(output, format!("{response}\n").as_bytes()).await
}

async fn write(output: &mut (impl AsyncWrite + Unpin), lines: &[u8]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    output.write_all(lines).await.context("writing replies")?;
    output.flush().await.context("writing replies")
}
