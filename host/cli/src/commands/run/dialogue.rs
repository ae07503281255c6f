//! `--approve` and `--ask`: the user's say in a run, on the terminal.

use std::sync::{Arc, Mutex};

use runyard_sandbox::{Code, Error};
use runyard_state::lock;
use runyard_wasm::AgentCall;
use serde_json::{Value, json};

use crate::{commands::steps::Steps, terminal};

const NO_INPUT: &str = "nobody can answer: the input has ended";

/// Clones share what the user has allowed.
#[derive(Clone)]
pub struct Dialogue {
    steps: Arc<Steps>,
    /// The operations, and the tools, that need no more asking.
    allowed: Arc<Mutex<Vec<String>>>,
}

impl Dialogue {
    pub fn new(steps: Arc<Steps>) -> Self {
        Self { steps, allowed: Arc::default() }
    }

    pub async fn approve(self, call: AgentCall) -> Result<(), String> {
        if call.read_only {
            return Ok(());
        }
        let params = json!(call.call)["params"].take();
        let kind = match (call.call.method(), params["name"].as_str()) {
            ("tools.call", Some(tool)) => format!("tools.call of {tool:?}"),
            (method, _) => method.into(),
        };
        if lock(&self.allowed).contains(&kind) {
            return Ok(());
        }
        self.steps.pause();
        // All of it is shown, since what is left out could be what matters.
        let mut shown = format!("The agent asks for {kind}:");
        describe("", &params, &mut shown);
        terminal::note(&terminal::without_reordering(&shown));
        let answer = terminal::ask("Allow it? [y]es, [a]lways, [N]o, or give a reason: ").await;
        match answer.as_deref().map(str::trim) {
            None => Err(NO_INPUT.into()),
            Some(answer) => match &*answer.to_ascii_lowercase() {
                "y" | "yes" => Ok(()),
                "a" | "always" => {
                    lock(&self.allowed).push(kind);
                    Ok(())
                }
                "" | "n" | "no" => Err("the user has refused this call. Find another way".into()),
                _ => Err(format!("the user has refused this call: {answer}")),
            },
        }
    }

    pub async fn ask(self, question: String) -> runyard_sandbox::Result<String> {
        let shown = format!("The agent asks:{}", quoted(question.trim()));
        terminal::note(&terminal::without_reordering(&shown));
        terminal::ask("Your answer: ").await.ok_or_else(|| Error::new(Code::Unavailable, NO_INPUT))
    }
}

/// Adds each value below `name` that is set, such as `program.shell`, with texts as they are.
fn describe(name: &str, value: &Value, shown: &mut String) {
    let below = |step: &dyn std::fmt::Display| format!("{name}.{step}");
    let label = name.trim_start_matches('.');
    match value {
        Value::Null => {}
        Value::Object(fields) => fields.iter().for_each(|(it, v)| describe(&below(it), v, shown)),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            (1..).zip(items).for_each(|(number, item)| describe(&below(&number), item, shown));
        }
        Value::String(text) if text.contains('\n') => {
            *shown += &format!("\n  {label}:{}", quoted(text))
        }
        Value::String(text) => *shown += &format!("\n  {label}: {text}"),
        other => *shown += &format!("\n  {label}: {other}"),
    }
}

/// Marks each line as the agent's, so that none passes for a question of ours.
fn quoted(text: &str) -> String {
    text.split_terminator('\n').flat_map(|line| ["\n  | ", line]).collect()
}
