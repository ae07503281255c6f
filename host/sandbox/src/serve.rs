//! The contract as JSON-RPC 2.0, one message a line.

use std::{collections::HashMap, fmt, io, mem, pin::Pin};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt},
    task::{AbortHandle, JoinError, JoinSet},
};

use crate::{Code, Error, Result, Sandbox, call::Call, error::About};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
const CALL_FAILED: i32 = -32000;
const CANCELLED: i32 = -32800;

const MAX_LINE: usize = 256 << 20;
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
    methods: HashMap<&'static str, Handler>,
}

/// Why a request failed.
#[derive(Debug)]
pub struct Fault {
    number: i32,
    code: &'static str,
    message: String,
}

#[derive(Deserialize)]
#[serde(expecting = "one request: an object with a `method`")]
struct Request {
    id: Option<Value>,
    method: String,
    params: Option<Value>,
}

/// The parameters of a method that has none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

impl Server {
    /// A server of the WIT's operations alone, which is fit for a client that is not trusted.
    pub fn new(sandbox: &Sandbox) -> Self {
        Self { sandbox: sandbox.clone(), methods: HashMap::new() }
    }

    /// Adds the `sandbox.*` methods. They take and give paths of the host, so the client must be
    /// trusted.
    #[must_use]
    pub fn with_host_methods(self) -> Self {
        self.method("sandbox.info", |sandbox, Nothing {}| async move { Ok(sandbox.info()) })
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
    /// answered. Dropping the future cancels them.
    pub async fn serve(
        &self,
        input: impl AsyncBufRead + Unpin,
        mut output: impl AsyncWrite + Unpin,
    ) -> Result<()> {
        let mut requests = Requests::new(input);
        let mut tasks = JoinSet::new();
        let mut pending: HashMap<tokio::task::Id, (Value, AbortHandle)> = HashMap::new();
        let mut reading = true;
        loop {
            tokio::select! {
                request = requests.next(), if reading => match request? {
                    None => reading = false,
                    Some(Err(fault)) => respond(&mut output, Value::Null, Err(fault)).await?,
                    Some(Ok(Request { method, params, .. })) if method == "$/cancelRequest" => {
                        let target = params.as_ref().and_then(|params| params.get("id"));
                        let found = pending.values().filter(|(id, _)| Some(id) == target);
                        found.for_each(|(_, task)| task.abort());
                    }
                    Some(Ok(Request { id, .. })) if tasks.len() >= MAX_PENDING => {
                        let message = format!("{MAX_PENDING} requests are open. Wait for some");
                        let busy = Err(Error::new(Code::Busy, message).into());
                        respond(&mut output, id.unwrap_or_default(), busy).await?;
                    }
                    Some(Ok(Request { id, method, params })) => {
                        let task = tasks.spawn(self.answer(method, params));
                        pending.extend(id.map(|id| (task.id(), (id, task))));
                    }
                },
                Some(done) = tasks.join_next_with_id() => {
                    let (task, answer) = done.unwrap_or_else(|error| (error.id(), Err(unfinished(&error))));
                    if let Some((id, _)) = pending.remove(&task) {
                        respond(&mut output, id, answer).await?;
                    }
                }
                else => return Ok(()),
            }
        }
    }

    /// For a sandbox that did not open: answers the first request with the reason.
    pub async fn refuse(
        reason: Error,
        input: impl AsyncBufRead + Unpin,
        mut output: impl AsyncWrite + Unpin,
    ) -> Result<()> {
        let Some(request) = Requests::new(input).next().await? else { return Ok(()) };
        let id = request.ok().and_then(|request| request.id).unwrap_or_default();
        respond(&mut output, id, Err(reason.into())).await
    }

    fn answer(&self, method: String, params: Option<Value>) -> PendingAnswer {
        let (sandbox, params) = (self.sandbox.clone(), params.unwrap_or_else(|| json!({})));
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

impl Fault {
    /// A call that failed, with a code such as `not-found`.
    pub fn new(code: &'static str, message: impl ToString) -> Self {
        Self { number: CALL_FAILED, code, message: message.to_string() }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.code().as_str(), error)
    }
}

fn malformed(number: i32, message: impl ToString) -> Fault {
    Fault { number, ..Fault::new(Code::InvalidInput.as_str(), message) }
}

fn unfinished(error: &JoinError) -> Fault {
    if error.is_cancelled() {
        Fault { number: CANCELLED, ..Fault::new("cancelled", "the request was cancelled") }
    } else {
        Fault { number: INTERNAL_ERROR, ..Fault::new(Code::Io.as_str(), error) }
    }
}

fn decode<T: DeserializeOwned>(params: Value) -> Result<T, Fault> {
    serde_json::from_value(params).map_err(|error| malformed(INVALID_PARAMS, error))
}

async fn respond(output: &mut (impl AsyncWrite + Unpin), id: Value, answer: Answer) -> Result<()> {
    let mut response = json!({"jsonrpc": "2.0", "id": id});
    match answer {
        Ok(result) => response["result"] = result,
        Err(Fault { number, code, message }) => {
            response["error"] = json!({"code": number, "message": message, "data": {"code": code}});
        }
    }
    output.write_all(format!("{response}\n").as_bytes()).await.about("writing replies")?;
    output.flush().await.about("writing replies")
}

/// The requests on a stream. A half-read line is kept here, so reading can be cancelled.
struct Requests<Input> {
    input: Input,
    line: Vec<u8>,
    overlong: bool,
}

impl<Input: AsyncBufRead + Unpin> Requests<Input> {
    fn new(input: Input) -> Self {
        Self { input, line: Vec::new(), overlong: false }
    }

    async fn next(&mut self) -> Result<Option<Result<Request, Fault>>> {
        loop {
            let more = self.read_line().await.about("reading requests")?;
            let line = mem::take(&mut self.line);
            if mem::take(&mut self.overlong) {
                let message = "the request is longer than 256 MiB. Send the data in parts";
                let fault = Fault::from(Error::new(Code::TooLarge, message));
                return Ok(Some(Err(Fault { number: INVALID_REQUEST, ..fault })));
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some(parse(&line)));
            }
            if !more {
                return Ok(None);
            }
        }
    }

    /// Reads to the end of a line. Returns false if the stream ends first.
    async fn read_line(&mut self) -> io::Result<bool> {
        loop {
            let buffer = self.input.fill_buf().await?;
            let newline = memchr::memchr(b'\n', buffer);
            let length = newline.map_or(buffer.len(), |newline| newline + 1);
            self.overlong |= self.line.len() + length > MAX_LINE;
            if !self.overlong {
                self.line.extend_from_slice(&buffer[..length]);
            }
            self.input.consume(length);
            if newline.is_some() || length == 0 {
                return Ok(length > 0);
            }
        }
    }
}

fn parse(line: &[u8]) -> Result<Request, Fault> {
    // serde would take a list for a request's fields in order.
    if line.trim_ascii_start().starts_with(b"[") {
        return Err(malformed(INVALID_REQUEST, "batches are not taken. Send a request a line"));
    }
    serde_json::from_slice(line).map_err(|error| {
        malformed(if error.is_data() { INVALID_REQUEST } else { PARSE_ERROR }, error)
    })
}
