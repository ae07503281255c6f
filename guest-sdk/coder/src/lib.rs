//! The built-in agent `coder`: a model works on the task with tools, until it says that it is done.

mod given;
mod history;
mod instructions;
mod loops;
mod summary;
mod tools;

use runyard_guest::{
    log,
    model::{self, ChatOptions, ModelReply, Tool, ToolCall, Turn},
};

use crate::{
    history::History,
    loops::{Loops, Progress},
    tools::Output,
};

runyard_guest::agent!(run);

const MAX_STEPS: usize = 100;

/// How many replies in a row may fail to do anything before the model is given up on.
const MAX_WASTED: usize = 5;

const CUT: &str = "Your reply was cut off at the length limit. Go on in smaller steps.";

fn run(task: &str) -> Result<String, String> {
    if task.trim().is_empty() {
        return Err("give coder a task, such as \"make the tests pass\"".into());
    }
    let own = tools::offered();
    let given = given::list(&own)?;
    let offered = [own.clone(), given.clone()].concat();
    let mut history = History::new(instructions::read(), task);
    let (mut loops, mut wasted) = (Loops::default(), 0);
    for _ in 0..MAX_STEPS {
        let ModelReply { turn, finish_reason, .. } = ask(&mut history, &offered)?;
        let cut = finish_reason == "length";
        let said = turn.content.trim();
        if turn.tool_calls.is_empty() && !cut && !said.is_empty() {
            return Ok(said.into());
        }
        if !said.is_empty() {
            note(said);
        }
        let (mut step, useful) = carry_out(turn, cut, &own, &given);
        wasted = if useful { 0 } else { wasted + 1 };
        if wasted == MAX_WASTED {
            return Err(format!(
                "the model gave {MAX_WASTED} replies in a row with no answer and no valid tool call. \
                 Try a stronger model"
            ));
        }
        match loops.judge(&step) {
            Progress::Stuck => return Err(loops::STUCK.into()),
            Progress::Repeating if useful => step.push(Turn::new("user", loops::WARNING)),
            _ => {}
        }
        history.push(step);
    }
    Err(format!("the task is not done after {MAX_STEPS} steps. Split it into smaller ones"))
}

/// The model's next reply. One with a small context gets less history, and one that refuses images
/// gets none.
fn ask(history: &mut History, offered: &[Tool]) -> Result<ModelReply, String> {
    loop {
        history.fit(summary::write);
        let error = match model::respond(&history.turns(), ChatOptions::new().tools(offered)) {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        match error.code() {
            "prompt-too-long" if history.shrink() => {
                note("The conversation is too long for the model, so less of it is sent");
            }
            "model-failed" | "invalid-input" if history.drop_images(0) => {
                note("The request failed, so it is sent again without images");
            }
            _ => return Err(error.into()),
        }
    }
}

/// Answers a reply that is not final. Returns the whole step, and whether a call in it was valid.
fn carry_out(mut reply: Turn, cut: bool, own: &[Tool], given: &[Tool]) -> (Vec<Turn>, bool) {
    let (mut answers, mut useful, count) = (Vec::new(), false, reply.tool_calls.len());
    for (number, call) in (1..).zip(&mut reply.tool_calls) {
        // Half a call can be valid JSON, or have no arguments yet.
        let is_half = cut && number == count;
        let output = if is_half { Err(CUT.into()) } else { perform(call, own, given) };
        useful |= output.is_ok();
        let Output { text, images } = output.unwrap_or_else(|fault| {
            note(&format!("The model's call of `{}` is not valid: {fault}", call.name));
            format!("Error: {fault}").into()
        });
        // Some servers parse the arguments in the history, and refuse the request if they cannot.
        if !serde_json::from_str(&call.arguments)
            .is_ok_and(|json: serde_json::Value| json.is_object())
        {
            call.arguments = "{}".into();
        }
        answers.push(Turn { attachments: images, ..Turn::answer(call, text) });
    }
    if answers.is_empty() {
        let nudge = if cut { CUT } else { "Call a tool, or give your final answer." };
        answers.push(Turn::new("user", nudge));
    }
    // Some servers refuse a turn with nothing in it.
    if count > 0 || !reply.content.trim().is_empty() {
        answers.insert(0, reply);
    }
    (answers, useful)
}

/// What to tell the model of a call's result, or else why the call is not valid.
fn perform(call: &ToolCall, own: &[Tool], given: &[Tool]) -> Result<Output, String> {
    let ToolCall { name, arguments, .. } = call;
    let is_in = |tools: &[Tool]| tools.iter().any(|tool| tool.name == *name);
    if is_in(given) {
        return given::call(name, arguments).map(Output::from);
    }
    if !is_in(own) {
        let names: Vec<_> = own.iter().chain(given).map(|it| format!("`{}`", it.name)).collect();
        return Err(format!("unknown tool `{name}`, expected one of {}", names.join(", ")));
    }
    let tool = tools::parse(name, arguments)?;
    Ok(tool.perform().unwrap_or_else(|error| format!("Error: {error}").into()))
}

/// Progress is not worth failing for, as it would where `log` is denied.
fn note(line: &str) {
    let _ = log::info(line);
}
