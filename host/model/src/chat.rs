//! The JSON of the Chat Completions API, allowing for the ways in which compatible servers differ.

use runyard_contract::call::{ModelReply, ToolCall, Turn};
use serde_json::{Map, Value, json};

use crate::{
    failure::Failure,
    prompt::{Part, Prompt},
    reply::{Allowance, Reader, items, pick, text},
};

/// The fields of a reply that its provider must see again: DeepSeek's, OpenRouter's, Gemini's,
/// LiteLLM's, and that of a model function. An agent could forge its state, so no other is sent.
const STATE: [&str; 5] = [
    "reasoning_content",
    "reasoning_details",
    "extra_content",
    "thinking_blocks",
    "provider_state",
];

/// The same for a tool call. Gemini's thought signature is there.
const CALL_STATE: [&str; 1] = ["extra_content"];

/// A request's body, but for the model's name. `strict` asks that a schema be enforced.
pub(crate) fn request(prompt: &Prompt, strict: bool) -> Value {
    let mut request = json!({"messages": Value::from_iter(prompt.parts().map(message))});
    if !prompt.tools.is_empty() {
        let tool = |tool| json!({"type": "function", "function": tool});
        request["tools"] = prompt.tools.iter().map(tool).collect();
    }
    if let Some(cap) = prompt.max_tokens {
        request["max_tokens"] = cap.into();
    }
    if let Some(temperature) = prompt.temperature {
        request["temperature"] = temperature.into();
    }
    if let Some(schema) = &prompt.schema {
        let format = json!({"name": "response", "schema": schema, "strict": strict});
        request["response_format"] = json!({"type": "json_schema", "json_schema": format});
    }
    request
}

fn message(part: Part<'_>) -> Value {
    let (turn, state) = match part {
        Part::Turn(turn, state) => (turn, state),
        Part::Images(text, urls) => {
            let text = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
            let images =
                urls.iter().map(|it| json!({"type": "image_url", "image_url": {"url": it}}));
            let content = Value::from_iter(text.into_iter().chain(images));
            return json!({"role": "user", "content": content});
        }
    };
    let mut message = Value::from(pick(&state["message"], &STATE));
    message["role"] = turn.role.as_str().into();
    // Several providers refuse an empty text beside tool calls.
    if !turn.content.is_empty() || turn.tool_calls.is_empty() {
        message["content"] = turn.content.as_str().into();
    }
    if !turn.tool_calls.is_empty() {
        let calls = turn.tool_calls.iter().map(|ToolCall { id, name, arguments }| {
            let mut call = Value::from(pick(&state["calls"][id], &CALL_STATE));
            (call["id"], call["type"]) = (id.as_str().into(), "function".into());
            call["function"] = json!({"name": name, "arguments": arguments});
            call
        });
        message["tool_calls"] = calls.collect();
    }
    if let Some(id) = &turn.tool_call_id {
        message["tool_call_id"] = id.as_str().into();
    }
    message
}

/// A reply so far.
#[derive(Default)]
pub(crate) struct Draft {
    reply: ModelReply,
    state: Map<String, Value>,
    calls: Vec<CallDraft>,
    has_message: bool,
    allowance: Allowance,
}

struct CallDraft {
    index: Option<u64>,
    call: ToolCall,
    state: Map<String, Value>,
}

impl Draft {
    /// Takes a whole message or a delta of one, and returns its text.
    fn add_message(&mut self, message: &Value, is_whole: bool) -> Result<String, Failure> {
        let content = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            Value::Null => text(&message["refusal"]),
            content => text(content),
        };
        self.allowance.keep_text(&content)?;
        self.reply.turn.content += &content;
        for (name, value) in pick(message, &STATE) {
            match (self.state.entry(name).or_insert(Value::Null), value) {
                (Value::String(all), Value::String(more)) => {
                    self.allowance.keep_text(&more)?;
                    *all += &more;
                }
                (Value::Array(all), Value::Array(more)) => {
                    more.into_iter().try_for_each(|it| add_block(all, it, &mut self.allowance))?;
                }
                (kept, value) => *kept = self.allowance.keep(&value).map(|()| value)?,
            }
        }
        items(&message["tool_calls"]).try_for_each(|call| self.add_call(call, is_whole))?;
        self.has_message = true;
        Ok(content)
    }

    fn add_call(&mut self, piece: &Value, is_whole: bool) -> Result<(), Failure> {
        let (index, id) = (piece["index"].as_u64(), text(&piece["id"]));
        let (name, arguments) = (&piece["function"]["name"], &piece["function"]["arguments"]);
        let (name, arguments) = (text(name), text(arguments));
        // Gemini gives no index, or the same for every call, so a new id or name begins one too.
        let continues = |it: &CallDraft| {
            let is_same = !id.is_empty() && id == it.call.id;
            let is_nameless = id.is_empty() && (name.is_empty() || index.is_some());
            !is_whole && index.is_none_or(|_| it.index == index) && (is_same || is_nameless)
        };
        let state = pick(piece, &CALL_STATE);
        match self.calls.iter_mut().rfind(|it| continues(it)) {
            Some(draft) => {
                self.allowance.keep_text(&arguments)?;
                state.values().try_for_each(|value| self.allowance.keep(value))?;
                draft.call.arguments += &arguments;
                draft.state.extend(state);
                if draft.call.name.is_empty() {
                    draft.call.name = name;
                }
            }
            None => {
                self.allowance.keep(piece)?;
                self.calls.push(CallDraft { index, call: ToolCall { id, name, arguments }, state });
            }
        }
        Ok(())
    }
}

/// Adds a piece of reasoning. Its text comes in pieces, and then its signature closes the block.
fn add_block(all: &mut Vec<Value>, piece: Value, allowance: &mut Allowance) -> Result<(), Failure> {
    const TEXTS: [&str; 3] = ["text", "summary", "thinking"];
    let is_open = |last: &&mut Value| {
        (&last["type"], &last["index"]) == (&piece["type"], &piece["index"])
            && TEXTS.iter().any(|name| last[name].is_string())
            && text(&last["signature"]).is_empty()
    };
    let (Some(Value::Object(last)), Some(fields)) =
        (all.last_mut().filter(is_open), piece.as_object())
    else {
        return allowance.keep(&piece).map(|()| all.push(piece));
    };
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        match (last.entry(name).or_insert(Value::Null), value) {
            (Value::String(all), Value::String(more)) if TEXTS.contains(&&**name) => {
                allowance.keep_text(more)?;
                *all += more;
            }
            (kept, value) if kept == value => {}
            (kept, value) => *kept = allowance.keep(value).map(|()| value.clone())?,
        }
    }
    Ok(())
}

impl Reader for Draft {
    fn add(&mut self, piece: Value) -> Result<String, Failure> {
        let choice = &piece["choices"][0];
        let has_message = choice["message"].is_object();
        if !has_message && !piece["error"].is_null() || !piece.is_object() {
            return Err(Failure::reported(&piece));
        }
        if let Some(tokens) = piece["usage"]["prompt_tokens"].as_u64() {
            self.reply.input_tokens = tokens;
        }
        if let Some(tokens) = piece["usage"]["completion_tokens"].as_u64() {
            self.reply.output_tokens = tokens;
        }
        if let Some(reason) = choice["finish_reason"].as_str().filter(|it| !it.is_empty()) {
            self.reply.finish_reason = reason.into();
        }
        if choice["delta"].is_object() {
            self.add_message(&choice["delta"], false)
        } else if has_message {
            // After pieces of text, the whole message repeats them.
            let shown = std::mem::take(&mut self.reply.turn.content);
            (self.state, self.calls) = Default::default();
            let whole = self.add_message(&choice["message"], true)?;
            if self.reply.finish_reason.is_empty() {
                self.reply.finish_reason = "stop".into();
            }
            Ok(whole.strip_prefix(&shown).unwrap_or_default().into())
        } else {
            Ok(String::new())
        }
    }

    fn is_complete(&self) -> bool {
        !self.reply.finish_reason.is_empty()
    }

    fn finish(self: Box<Self>) -> Result<ModelReply, Failure> {
        let Self { mut reply, state, calls, has_message, .. } = *self;
        if !has_message && reply.finish_reason.is_empty() {
            return Err(Failure::passing("the reply is cut short or is no completion"));
        }
        if reply.finish_reason.is_empty() {
            let is_whole = |json: &str| serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok();
            if !calls.iter().all(|it| is_whole(&it.call.arguments)) {
                return Err(Failure::passing("the reply ends inside a tool call"));
            }
            reply.finish_reason = if calls.is_empty() { "stop" } else { "tool_calls" }.into();
        }
        let (mut tool_calls, mut call_states) = (Vec::new(), Map::new());
        for (index, CallDraft { mut call, state, .. }) in calls.into_iter().enumerate() {
            if call.id.is_empty() {
                call.id = format!("call_{index}");
            }
            if !state.is_empty() {
                call_states.insert(call.id.clone(), state.into());
            }
            tool_calls.push(call);
        }
        let provider_state = (!state.is_empty() || !call_states.is_empty())
            .then(|| json!({"message": state, "calls": call_states}).to_string());
        reply.turn = Turn { role: "assistant".into(), tool_calls, provider_state, ..reply.turn };
        Ok(reply)
    }
}
