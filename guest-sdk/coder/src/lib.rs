//! The built-in agent `coder`: a model works on the task with tools, until it says that it is done.

mod given;
mod history;
mod tools;

use runyard_guest::{
    log,
    model::{self, ChatOptions, Completion, Message, Tool, ToolCall},
};

use crate::history::History;

runyard_guest::agent!(run);

const INSTRUCTIONS: &str = include_str!("instructions.txt");
const MAX_STEPS: usize = 100;

/// How many replies in a row may fail to do anything before the model is given up on.
const MAX_WASTED: usize = 5;

fn run(task: &str) -> Result<String, String> {
    if task.trim().is_empty() {
        return Err("give coder a task, such as \"make the tests pass\"".into());
    }
    let own = tools::offered();
    let given = given::list(&own)?;
    let offered = [own, given.clone()].concat();
    let mut history = History::new(INSTRUCTIONS, task);
    let mut wasted = 0;
    for _ in 0..MAX_STEPS {
        let Completion { message, finish_reason, .. } = ask(&mut history, &offered)?;
        let cut = finish_reason == "length";
        let said = message.content.trim();
        if message.tool_calls.is_empty() && !cut && !said.is_empty() {
            return Ok(said.into());
        }
        if !said.is_empty() {
            note(said);
        }
        let (turn, useful) = respond(message, cut, &given);
        history.push(turn);
        wasted = if useful { 0 } else { wasted + 1 };
        if wasted == MAX_WASTED {
            return Err(format!(
                "the model gave {MAX_WASTED} replies in a row with no answer and no valid tool call. \
                 Try a stronger model"
            ));
        }
    }
    Err(format!("the task is not done after {MAX_STEPS} steps. Split it into smaller ones"))
}

/// The model's next reply. A model with a small context gets less history until it fits.
fn ask(history: &mut History, offered: &[Tool]) -> Result<Completion, String> {
    loop {
        match model::chat(&history.messages(), ChatOptions::new().tools(offered)) {
            Err(error) if is_overflow(&error) && history.shrink() => {
                note("The conversation is too long for the model, so less of it is sent");
            }
            reply => return Ok(reply?),
        }
    }
}

/// Servers have no common code for this, but their messages all speak of the context.
fn is_overflow(error: &runyard_guest::Error) -> bool {
    error.code() == "model-failed" && error.message().to_lowercase().contains("context")
}

/// Answers a reply that is not final. Returns the whole turn, and whether a call in it was valid.
fn respond(mut reply: Message, cut: bool, given: &[Tool]) -> (Vec<Message>, bool) {
    const CUT: &str = "Your reply was cut off at the length limit. Go on in smaller steps.";
    let mut answers = Vec::new();
    let mut useful = false;
    for call in &mut reply.tool_calls {
        let answer = match perform(call, given) {
            Ok(answer) => {
                useful = true;
                answer
            }
            Err(fault) => {
                note(&format!("The model's call of `{}` is not valid: {fault}", call.name));
                format!("Error: {}", if cut { CUT } else { &fault })
            }
        };
        // Some servers parse the arguments in the history, and refuse the request if they cannot.
        if !serde_json::from_str(&call.arguments)
            .is_ok_and(|json: serde_json::Value| json.is_object())
        {
            call.arguments = "{}".into();
        }
        answers.push(Message::answer(call, answer));
    }
    if answers.is_empty() {
        let nudge = if cut { CUT } else { "Call a tool, or give your final answer." };
        answers.push(Message::new("user", nudge));
    }
    answers.insert(0, reply);
    (answers, useful)
}

/// What to tell the model of a call's result, or else why the call is not valid.
fn perform(ToolCall { name, arguments, .. }: &ToolCall, given: &[Tool]) -> Result<String, String> {
    if given.iter().any(|tool| tool.name == *name) {
        return given::call(name, arguments);
    }
    let tool = tools::parse(name, arguments, given)?;
    Ok(tool.perform().unwrap_or_else(|error| format!("Error: {error}")))
}

/// Progress is not worth failing for, as it would where `log` is denied.
fn note(line: &str) {
    let _ = log::info(line);
}
