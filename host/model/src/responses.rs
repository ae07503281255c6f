//! The JSON of the Responses API. The server stores nothing, so reasoning comes back encrypted.

use runyard_contract::call::{ModelReply, ToolCall, Turn};
use serde_json::{Value, json};

use crate::{
    failure::Failure,
    prompt::{Part, Prompt},
    reply::{Allowance, Reader, items, pick, text},
};

/// The lowest cap on a reply that the API takes.
const FEWEST_TOKENS: u64 = 16;

const REASONING: [&str; 5] = ["type", "id", "summary", "content", "encrypted_content"];

/// A request's body, but for the model's name. `strict` asks that a schema be enforced.
pub(crate) fn request(prompt: &Prompt, strict: bool) -> Value {
    let input = Value::from_iter(prompt.parts().flat_map(input));
    let mut request =
        json!({"input": input, "store": false, "include": ["reasoning.encrypted_content"]});
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().cloned().map(|mut tool| {
            // Here the default is strict, which would make every optional argument required.
            (tool["type"], tool["strict"]) = ("function".into(), false.into());
            tool
        });
        request["tools"] = tools.collect();
    }
    if let Some(cap) = prompt.max_tokens {
        request["max_output_tokens"] = cap.max(FEWEST_TOKENS).into();
    }
    if let Some(temperature) = prompt.temperature {
        request["temperature"] = temperature.into();
    }
    if let Some(schema) = &prompt.schema {
        request["text"]["format"] =
            json!({"type": "json_schema", "name": "response", "schema": schema, "strict": strict});
    }
    request
}

fn input(part: Part<'_>) -> Vec<Value> {
    match part {
        Part::Images(text, urls) => {
            let text = (!text.is_empty()).then(|| json!({"type": "input_text", "text": text}));
            let image = |url| json!({"type": "input_image", "image_url": url, "detail": "auto"});
            let content = Value::from_iter(text.into_iter().chain(urls.iter().map(image)));
            vec![json!({"role": "user", "content": content})]
        }
        Part::Turn(turn, state) => match &*turn.role {
            "assistant" => output(turn, &state["output"]),
            "tool" => {
                let (id, output) = (&turn.tool_call_id, &turn.content);
                vec![json!({"type": "function_call_output", "call_id": id, "output": output})]
            }
            role => vec![json!({"role": role, "content": turn.content})],
        },
    }
}

/// An assistant's turn as items, in the order of those that it came as. An agent could forge those,
/// and an item can make the server fetch a URL, so each is built anew from known fields.
fn output(turn: &Turn, earlier: &Value) -> Vec<Value> {
    let message = |item: &Value, text: &str| {
        let mut message = Value::from(pick(item, &["id", "phase"]));
        (message["type"], message["role"]) = ("message".into(), "assistant".into());
        message["content"] = json!([{"type": "output_text", "text": text, "annotations": []}]);
        message["status"] = "completed".into();
        message
    };
    let call = |item: &Value, ToolCall { id, name, arguments }: &ToolCall| {
        let mut call =
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
        if item["id"].is_string() {
            call["id"] = item["id"].clone();
        }
        call
    };
    let (mut rest, mut calls) = (turn.content.as_str(), turn.tool_calls.iter());
    let mut messages = items(earlier).filter(|item| item["type"] == "message").count();
    let mut output = Vec::new();
    if messages == 0 && !rest.is_empty() && earlier.is_null() {
        output.push(json!({"role": "assistant", "content": std::mem::take(&mut rest)}));
    }
    for item in items(earlier) {
        match item["type"].as_str() {
            Some("reasoning") => output.push(pick(item, &REASONING).into()),
            Some("function_call") => output.extend(calls.next().map(|it| call(item, it))),
            Some("message") => {
                messages -= 1;
                let length = item["length"].as_u64().filter(|_| messages > 0);
                let split = length.and_then(|length| rest.split_at_checked(length as usize));
                let (own, later) = split.unwrap_or((rest, ""));
                output.push(message(item, own));
                rest = later;
            }
            _ => {}
        }
    }
    output.extend((!rest.is_empty()).then(|| json!({"role": "assistant", "content": rest})));
    output.extend(calls.map(|it| call(&Value::Null, it)));
    // The API refuses reasoning that nothing follows, as that of a reply that was cut.
    while output.pop_if(|item| item["type"] == "reasoning").is_some() {}
    output
}

/// A reply so far.
#[derive(Default)]
pub(crate) struct Draft {
    /// The items that are complete. Some servers leave them out of the last event.
    done: Vec<Value>,
    shown: usize,
    reply: Option<ModelReply>,
    allowance: Allowance,
}

impl Draft {
    fn end(&mut self, response: &Value) -> Result<String, Failure> {
        if !response["error"].is_null() || response["status"] == "failed" {
            return Err(Failure::reported(response));
        }
        let listed = response["output"].as_array().filter(|items| !items.is_empty());
        let (mut reply, mut state) = (ModelReply::default(), Vec::new());
        for item in listed.unwrap_or(&self.done) {
            let mut kept = pick(item, &["type", "id", "phase"]);
            match item["type"].as_str() {
                Some("reasoning") => kept = pick(item, &REASONING),
                Some("function_call") => {
                    let [id, name, arguments] =
                        ["call_id", "name", "arguments"].map(|field| text(&item[field]));
                    reply.turn.tool_calls.push(ToolCall { id, name, arguments });
                }
                Some("message") => {
                    let said = |part: &Value| text(&part["text"]) + &text(&part["refusal"]);
                    let said: String = items(&item["content"]).map(said).collect();
                    kept.insert("length".into(), said.len().into());
                    reply.turn.content += &said;
                }
                _ => continue,
            }
            state.push(kept);
        }
        reply.turn.role = "assistant".into();
        reply.turn.provider_state = Some(json!({"output": state}).to_string());
        reply.finish_reason = match response["incomplete_details"]["reason"].as_str() {
            Some("content_filter") => "content_filter",
            _ if response["status"] == "incomplete" => "length",
            _ if response["status"] == "cancelled" => "error",
            _ if reply.turn.tool_calls.is_empty() => "stop",
            _ => "tool_calls",
        }
        .into();
        reply.input_tokens = response["usage"]["input_tokens"].as_u64().unwrap_or(0);
        reply.output_tokens = response["usage"]["output_tokens"].as_u64().unwrap_or(0);
        let unshown = reply.turn.content.get(self.shown..).unwrap_or_default().to_owned();
        self.reply = Some(reply);
        Ok(unshown)
    }
}

impl Reader for Draft {
    fn add(&mut self, mut piece: Value) -> Result<String, Failure> {
        match piece["type"].as_str() {
            Some("response.output_text.delta" | "response.refusal.delta") => {
                let delta = text(&piece["delta"]);
                self.shown += delta.len();
                self.allowance.keep_text(&delta).map(|()| delta)
            }
            Some("response.output_item.done") => {
                self.allowance.keep(&piece["item"])?;
                self.done.push(piece["item"].take());
                Ok(String::new())
            }
            Some("response.completed" | "response.incomplete" | "response.failed") => {
                self.end(&piece["response"])
            }
            None if piece["output"].is_array() => self.end(&piece),
            Some("error") | None => Err(Failure::reported(&piece)),
            Some(_) => Ok(String::new()),
        }
    }

    fn is_complete(&self) -> bool {
        self.reply.is_some()
    }

    fn finish(self: Box<Self>) -> Result<ModelReply, Failure> {
        self.reply.ok_or_else(|| Failure::passing("the reply is cut short"))
    }
}
