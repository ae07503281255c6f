//! Makes the calls in its task, a JSON list of `{"method", "params"}`, and returns a list with
//! `{"result"}` or `{"error"}` for each.

use serde_json::{Value, json};

runyard_guest::agent!(run);

#[derive(serde::Deserialize)]
struct Call {
    method: String,
    #[serde(default)]
    params: Value,
}

fn run(task: &str) -> serde_json::Result<String> {
    let answer = |Call { method, params }| match test_guests::call(&method, params) {
        Ok(result) => json!({"result": result}),
        Err(error) => json!({"error": error}),
    };
    let calls: Vec<Call> = serde_json::from_str(task)?;
    Ok(calls.into_iter().map(answer).collect::<Value>().to_string())
}
