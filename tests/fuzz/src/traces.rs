//! Traces, which users write and edit.

#[path = "../../../host/trace/src/script.rs"]
mod script;

use script::Script;
use serde_json::{Value, json};

const HEADER: &[u8] = b"{\"runyard_trace\": 1}\n";

/// Reads the input as a whole trace, and as the lines after a header.
pub fn check(input: &[u8]) {
    if let Err(error) = Script::parse(input) {
        assert!(error.contains("trace") || error.starts_with("line "), "{error}");
    }
    let trace = [HEADER, input, b"\n"].concat();
    let mut script = match Script::parse(&trace) {
        Ok(script) => script,
        Err(error) => return assert!(error.starts_with("line "), "{error}"),
    };
    for cut in [HEADER.len() + input.len() / 2, trace.len() - 1] {
        assert_eq!(Script::parse(&trace[..cut]).err(), None, "a crash may cut it anywhere");
    }

    // Another parser finds the calls. An agent that makes just those is never told that it differs.
    let lines = (1..).zip(trace.split(|&byte| byte == b'\n'));
    let calls = lines.filter_map(|(number, text)| {
        let line: Value = serde_json::from_slice(text).ok()?;
        // serde also takes a struct's fields from an array, in order.
        let field = |name, place| line.get(name).or(line.get(place)).cloned().unwrap_or_default();
        Some((number, field("method", 0).as_str()?.to_owned(), field("params", 1)))
    });
    for (number, method, params) in calls {
        assert_eq!(script.play(&method, &params).unwrap().line, number);
    }
    let returned = script.returned.clone().unwrap_or(Ok(String::new()));
    script.finish(&returned).unwrap();
    assert!(script.play("files.list", &json!({})).is_err(), "no call is answered past the end");
}
