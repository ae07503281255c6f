//! The JSON of the chat completions API.

use runyard_contract::{
    Code, Error, JsonBudget, Result,
    call::{ChatOptions, Completion, Message, Tool, ToolCall},
};
use serde_json::{Value, json};

/// With fewer tokens than this left in the budget, a reply is told to stay within them. Servers
/// refuse a cap past what their model can write, so a larger one is not sent.
const FEW_TOKENS: u64 = 4096;

pub(super) fn request(
    model: &str,
    messages: &[Message],
    options: &ChatOptions,
    tokens_left: u64,
) -> Result<Value> {
    check_size(messages, options.tools.as_deref().unwrap_or_default())?;
    let mut request =
        json!({"model": model, "messages": Value::from_iter(messages.iter().map(message))});
    if let Some(tools) = options.tools.as_ref().filter(|tools| !tools.is_empty()) {
        request["tools"] = tools.iter().map(tool).collect::<Result<_>>()?;
    }
    let cap = options.max_tokens.map(u64::from).or((tokens_left < FEW_TOKENS).then_some(u64::MAX));
    if let Some(cap) = cap {
        request["max_tokens"] = cap.min(tokens_left).into();
    }
    if let Some(temperature) = options.temperature {
        request["temperature"] = temperature.into();
    }
    Ok(request)
}

/// An agent chooses these, and each takes far more of the host's memory than of its own.
fn check_size(messages: &[Message], tools: &[Tool]) -> Result<()> {
    let mut budget = JsonBudget::MESSAGE;
    let calls: usize = messages.iter().map(|message| message.tool_calls.len()).sum();
    let checked = if messages.len() + calls + tools.len() > budget.objects {
        Err(format!("over {} messages, tool calls and tools", budget.objects))
    } else {
        tools
            .iter()
            .try_for_each(|tool| budget.spend(tool.parameters.as_bytes()))
            .map_err(|_| "too many JSON values in the parameters of its tools".into())
    };
    checked.map_err(|excess| {
        Error::new(Code::TooLarge, format!("the request has {excess}. Send fewer"))
    })
}

/// Renames `max_tokens` if the server's complaint asks for that, as OpenAI's reasoning models do.
/// Many other servers know only the old name.
pub(super) fn adapt(request: &mut Value, complaint: &str) -> bool {
    const NEW_NAME: &str = "max_completion_tokens";
    let fields = request.as_object_mut().filter(|_| complaint.contains(NEW_NAME));
    let Some(cap) = fields.and_then(|fields| fields.remove("max_tokens")) else { return false };
    request[NEW_NAME] = cap;
    true
}

fn message(message: &Message) -> Value {
    let mut encoded = json!({"role": message.role, "content": message.content});
    if !message.tool_calls.is_empty() {
        let calls = message.tool_calls.iter().map(|ToolCall { id, name, arguments }| {
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
        });
        encoded["tool_calls"] = calls.collect();
    }
    if let Some(id) = &message.tool_call_id {
        encoded["tool_call_id"] = id.as_str().into();
    }
    encoded
}

fn tool(Tool { name, description, parameters }: &Tool) -> Result<Value> {
    let parameters: Value = serde_json::from_str(parameters).map_err(|error| {
        Error::invalid(format!("the parameters of the tool `{name}` are not JSON: {error}"))
    })?;
    let function = json!({"name": name, "description": description, "parameters": parameters});
    Ok(json!({"type": "function", "function": function}))
}

/// Reads a reply, allowing for the ways in which compatible servers differ.
pub(super) fn completion(reply: Value) -> Result<Completion, String> {
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    if !message.is_object() {
        return Err(format!("the reply is cut short or is no completion: {}", complaint(&reply)));
    }
    let content = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        Value::Null => text(&message["refusal"]),
        content => text(content),
    };
    let calls = message["tool_calls"].as_array().into_iter().flatten().enumerate();
    let tool_calls = calls.map(|(index, call)| ToolCall {
        id: Some(text(&call["id"])).filter(|id| !id.is_empty()).unwrap_or(format!("call_{index}")),
        name: text(&call["function"]["name"]),
        arguments: text(&call["function"]["arguments"]),
    });
    let (role, tool_calls) = ("assistant".into(), tool_calls.collect());
    let mut completion = Completion::default();
    completion.message = Message { role, content, tool_calls, tool_call_id: None };
    completion.finish_reason = choice["finish_reason"].as_str().unwrap_or("stop").into();
    completion.input_tokens = reply["usage"]["prompt_tokens"].as_u64().unwrap_or(0);
    completion.output_tokens = reply["usage"]["completion_tokens"].as_u64().unwrap_or(0);
    Ok(completion)
}

/// What a call costs the budget. Where the server does not say, four bytes count as a token.
pub(super) fn tokens_used(request: &Value, completion: &Completion) -> u64 {
    match completion.input_tokens.saturating_add(completion.output_tokens) {
        0 => json!([request, completion.message]).to_string().len() as u64 / 4,
        tokens => tokens,
    }
}

/// What a reply that is an error says, in a line or two.
pub(super) fn complaint(reply: &Value) -> String {
    let places = [&reply["error"]["message"], &reply["error"], &reply["message"], &reply["detail"]];
    let complaint = text(places.into_iter().find(|value| !value.is_null()).unwrap_or(reply));
    format!("{:.500}", complaint.trim())
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
