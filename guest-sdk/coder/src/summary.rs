//! Summing up the steps that no longer fit in the conversation.

use runyard_guest::model::{self, ChatOptions, Turn};

use crate::history::clip;

const REQUEST: &str = "Below are a programmer's task and their earliest steps, which they will no \
    longer see. Write their notes, in under 300 words: what they found, what they changed, what \
    failed, and what is left to do. Keep exact paths and names.";

/// New notes, from the `earlier` ones and `turns`. The request is at most about `room` bytes.
pub fn write(task: &str, earlier: &str, turns: &[Turn], room: usize) -> String {
    let (mut steps, mut calls) = (String::new(), Vec::new());
    for turn in turns {
        let mut text = turn.content.clone();
        for call in &turn.tool_calls {
            text += &format!("\n{} {}", call.name, call.arguments);
            calls.push(format!("{} {:.100}", call.name, call.arguments));
        }
        clip(&mut text, (room / turns.len()).max(200));
        steps += &format!("[{}] {}\n", turn.role, text.trim());
    }
    clip(&mut steps, room);
    let material = format!("The task:\n{task}\n\nEarlier notes:\n{earlier}\n\nThe steps:\n{steps}");
    let request = [Turn::new("system", REQUEST), Turn::new("user", material)];
    crate::note("Summing up the earliest steps, to make room");
    match model::respond(&request, ChatOptions::new()) {
        Ok(reply) if !reply.turn.content.trim().is_empty() => reply.turn.content,
        _ => format!("{earlier}\nYou called:\n{}", calls.join("\n")),
    }
}
