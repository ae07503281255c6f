//! The contract as JSON-RPC 2.0, one message a line.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt},
    task::{AbortHandle, JoinSet},
};

use crate::{Error, Result, Sandbox, call::Call, error::About};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const CALL_FAILED: i32 = -32000;
const CANCELLED: i32 = -32800;

#[derive(Deserialize)]
struct Request {
    id: Option<Value>,
    method: String,
    params: Option<Value>,
}

/// Answers requests from `input` on `output`, several at a time, until `input` ends and all are answered.
pub async fn serve(
    sandbox: &Sandbox,
    input: impl AsyncBufRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> Result<()> {
    let mut lines = input.split(b'\n');
    let mut tasks = JoinSet::new();
    let mut pending: HashMap<tokio::task::Id, (Value, AbortHandle)> = HashMap::new();
    let mut reading = true;
    loop {
        let (id, answer) = tokio::select! {
            line = lines.next_segment(), if reading => {
                let Some(line) = line.about("reading requests")? else {
                    reading = false;
                    continue;
                };
                match serde_json::from_slice::<Request>(&line) {
                    Ok(Request { method, params, .. }) if method == "$/cancelRequest" => {
                        let target = params.as_ref().and_then(|params| params.get("id"));
                        pending.values().filter(|(id, _)| Some(id) == target).for_each(|(_, task)| task.abort());
                        continue;
                    }
                    Ok(Request { id, method, params }) => {
                        let task = tasks.spawn(answer(sandbox.clone(), method, params));
                        pending.extend(id.map(|id| (task.id(), (id, task))));
                        continue;
                    }
                    Err(_) if line.trim_ascii().is_empty() => continue,
                    Err(error) => {
                        let code = if error.is_data() { INVALID_REQUEST } else { PARSE_ERROR };
                        (Value::Null, Err(refusal(code, error)))
                    }
                }
            }
            Some(done) = tasks.join_next_with_id() => {
                let (task, answer) = done.unwrap_or_else(|error| (error.id(), Err(refusal(CANCELLED, error))));
                let Some((id, _)) = pending.remove(&task) else { continue };
                (id, answer)
            }
            else => return Ok(()),
        };
        let response = match answer {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
        };
        output.write_all(format!("{response}\n").as_bytes()).await.about("writing replies")?;
        output.flush().await.about("writing replies")?;
    }
}

async fn answer(sandbox: Sandbox, method: String, params: Option<Value>) -> Result<Value, Value> {
    if method == "sandbox.info" {
        return Ok(json!(sandbox.info()));
    }
    if !Call::METHODS.contains(&method.as_str()) {
        return Err(refusal(METHOD_NOT_FOUND, format!("there is no method `{method}`")));
    }
    let call = json!({"method": method, "params": params.unwrap_or_else(|| json!({}))});
    let call = serde_json::from_value(call).map_err(|error| refusal(INVALID_PARAMS, error))?;
    sandbox.call(call).await.map(|reply| json!(reply)).map_err(|error| failure(CALL_FAILED, &error))
}

fn refusal(code: i32, message: impl ToString) -> Value {
    failure(code, &Error::invalid(message.to_string()))
}

fn failure(code: i32, error: &Error) -> Value {
    json!({"code": code, "message": error.message(), "data": {"code": error.code()}})
}
