//! Calls every function of the WIT and meets every error case, by the steps in `conformance.jsonl`.
//!
//! It needs a fresh sandbox, and the model `conformance_model` of `tests/support/model.py`.
//! Its answer is a line for each step, which is the same on every host. With the task `denied`,
//! it expects a sandbox that grants nothing. The steps of `tools` need `probe.wasm` as a plugin, and
//! those of `user` one who answers `blue`. Not every host can give those, so they have the task
//! `tools` to themselves.

use std::collections::HashMap;

use serde_json::{Value, json};

runyard_guest::agent!(run);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    method: String,
    #[serde(default)]
    params: Value,
    /// What the result must hold: fields that are left out may be anything.
    result: Option<Value>,
    /// The code of the error that must come instead.
    error: Option<String>,
    /// A name, such as `$job`, by which later steps use the result or its `id`.
    bind: Option<String>,
}

fn run(task: &str) -> Result<String, String> {
    let denied = task == "denied";
    let mut bound = HashMap::new();
    let (mut lines, mut failures) = (Vec::new(), Vec::new());
    for (number, line) in (1..).zip(include_str!("conformance.jsonl").lines()) {
        let line = bound.iter().fold(line.to_owned(), |line, (name, value): (&String, &Value)| {
            line.replace(&json!(name).to_string(), &value.to_string())
        });
        let step: Step =
            serde_json::from_str(&line).map_err(|error| format!("{number}: {error}"))?;
        let is_given = step.method.starts_with("tools.") || step.method.starts_with("user.");
        if !denied && is_given != (task == "tools") {
            continue;
        }
        let answer = test_guests::call(&step.method, step.params);
        if let Some(name) = step.bind {
            let is_number = matches!(&*step.method, "process.spawn" | "model.start");
            let stand_in = if is_number { json!(0) } else { json!("") };
            let result = answer.as_ref().unwrap_or(&stand_in);
            bound.insert(name, result.get("id").unwrap_or(result).clone());
        }
        let expected_error = if denied { Some("denied") } else { step.error.as_deref() };
        let seen = match (&answer, expected_error) {
            (Err(error), Some(code)) if error.code() == code && !error.message().is_empty() => {
                Some(format!("error {code}"))
            }
            (Ok(result), None) => match &step.result {
                Some(expected) => holds(result, expected).then(|| steady(expected, &bound)),
                None => Some("ok".into()),
            },
            _ => None,
        };
        match seen {
            Some(seen) => lines.push(format!("{number} {} {seen}", step.method)),
            None => {
                failures.push(format!("step {number}, {}, gave {}", step.method, json!(answer)))
            }
        }
    }
    if failures.is_empty() { Ok(lines.join("\n")) } else { Err(failures.join("\n")) }
}

/// Whether `actual` has all that `expected` names. A text that ends in `…` gives only the start.
fn holds(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => expected
            .iter()
            .all(|(name, expected)| actual.get(name).is_some_and(|actual| holds(actual, expected))),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| holds(a, e))
        }
        (Value::String(actual), Value::String(expected)) => match expected.strip_suffix('…') {
            Some(start) => actual.starts_with(start),
            None => actual == expected,
        },
        _ => actual == expected,
    }
}

/// A result as text, with names in place of the ids that differ from run to run.
fn steady(result: &Value, bound: &HashMap<String, Value>) -> String {
    let ids = bound.iter().filter(|(_, value)| value.is_string());
    ids.fold(result.to_string(), |text, (name, id)| text.replace(&id.to_string(), name))
}
