//! Reading the client's messages, a line each.

use std::{io, mem};

use runyard_contract::{Context, JsonBudget, Result, request_id};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt};

use super::{
    client::{ID_PREFIX, Outcome},
    fault::{Fault, INVALID_REQUEST, PARSE_ERROR, malformed},
};

/// Room for the largest file that can be read whole, in base64.
const MAX_LINE: usize = 256 << 20;

#[derive(Deserialize)]
#[serde(expecting = "one request: an object with a `method`")]
pub(super) struct Request {
    pub id: Option<Value>,
    pub method: String,
    pub params: Option<Value>,
}

/// What a line holds.
pub(super) enum Message {
    Request(Request),
    /// The response to a request of the server.
    Response {
        id: String,
        outcome: Outcome,
    },
    /// What is taken as neither.
    Refusal {
        id: Value,
        fault: Fault,
    },
}

/// The requests on a stream. A half-read line is kept here, so reading can be cancelled.
pub(super) struct Requests<Input> {
    input: Input,
    line: Vec<u8>,
    overlong: bool,
}

impl<Input: AsyncBufRead + Unpin> Requests<Input> {
    pub fn new(input: Input) -> Self {
        Self { input, line: Vec::new(), overlong: false }
    }

    pub async fn next(&mut self) -> Result<Option<Message>> {
        loop {
            let more = self.read_line().await.context("reading requests")?;
            let line = mem::take(&mut self.line);
            if mem::take(&mut self.overlong) {
                let fault = too_large("is longer than 256 MiB");
                return Ok(Some(Message::Refusal { id: Value::Null, fault }));
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some(admit(&line)));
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

fn admit(line: &[u8]) -> Message {
    let mut budget = JsonBudget::MESSAGE;
    if let Err(excess) = budget.spend(line) {
        return match request_id(line).unwrap_or_default() {
            Value::String(id) if id.starts_with(ID_PREFIX) => {
                let outcome = Err(json!({"message": format!("the response has {excess}")}));
                Message::Response { id, outcome }
            }
            id => Message::Refusal { id, fault: too_large(&format!("has {excess}")) },
        };
    }
    match parse(line) {
        Ok(request) => Message::Request(request),
        Err(fault) => response(line).unwrap_or_else(|| {
            // JSON that is nested too deeply still has an id, for which the client is waiting.
            let id = request_id(line).filter(|_| fault.number == PARSE_ERROR);
            Message::Refusal { id: id.unwrap_or_default(), fault }
        }),
    }
}

/// Many languages leave out a `result` that is null, so any line with an id of ours counts.
fn response(line: &[u8]) -> Option<Message> {
    #[derive(Deserialize)]
    struct Response {
        #[serde(default)]
        result: Value,
        error: Option<Value>,
    }
    let id = request_id::<Value>(line)?.as_str().filter(|id| id.starts_with(ID_PREFIX))?.to_owned();
    let outcome = match serde_json::from_slice(line) {
        Ok(Response { result, error }) => error.map_or(Ok(result), Err),
        Err(fault) => Err(json!({"message": format!("the response cannot be read: {fault}")})),
    };
    Some(Message::Response { id, outcome })
}

fn too_large(how: &str) -> Fault {
    Fault::oversized(format!("the request {how}. Send the data in parts"))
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
