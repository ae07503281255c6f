//! What the call encoding accepts, so that it can grow.

use runyard_contract::call::{Call, Interface, Reply, WIT_VERSION};
use serde_json::{Value, json};

fn call(method: &str, params: Value) -> serde_json::Result<Call> {
    serde_json::from_value(json!({"method": method, "params": params}))
}

/// A trace lacks the fields that came after it, and may have some that this release lacks.
#[test]
fn a_result_decodes_with_fewer_or_more_fields() {
    let run = call("process.run", json!({"program": {"shell": "true"}})).unwrap();
    let reply = run.decode_reply(json!({"exit_code": 3, "from_a_later_release": 1})).unwrap();
    let Reply::ProcessRun(outcome) = reply else { panic!("{reply:?}") };
    assert_eq!((outcome.exit_code, outcome.duration_ms, outcome.limit), (3, 0, None));
}

/// An option that is added later must not change the calls in an old trace.
#[test]
fn only_the_options_that_are_set_are_encoded() {
    let params = json!({"path": "a", "options": {"limit": 1}});
    assert_eq!(json!(call("files.read_page", params.clone()).unwrap())["params"], params);
}

#[test]
fn a_misspelled_name_is_refused() {
    let edit = json!({"old_text": "a", "new_text": "b", "ocurrences": "all"});
    for (method, params, name) in [
        ("files.read_page", json!({"path": "a", "options": {"limt": 1}}), "limt"),
        ("files.delete", json!({"path": "a", "recursiv": true}), "recursiv"),
        ("files.replace", json!({"path": "a", "edits": [edit]}), "ocurrences"),
    ] {
        let refusal = call(method, params).unwrap_err().to_string();
        assert!(refusal.contains(&format!("unknown field `{name}`")), "{refusal}");
    }
}

/// Those of the first release are granted by default, so no later one may claim that version.
#[test]
fn just_the_first_interfaces_date_from_the_first_version() {
    let first = Interface::ALL.iter().filter(|interface| interface.since() == (1, 0, 0));
    let names: Vec<_> = first.map(|interface| interface.as_str()).collect();
    assert_eq!(names, ["files", "packages", "process", "interpreter", "snapshots", "model", "log"]);
    assert!(Interface::ALL.iter().all(|interface| interface.since() <= WIT_VERSION));
}
