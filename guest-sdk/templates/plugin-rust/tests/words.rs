//! Calls the built plugin.

use std::process::{Command, Output};

fn call(function: &str, arguments: &str) -> Output {
    Command::new("runyard")
        .args(["plugin", "call", "words.wasm", function, arguments])
        .output()
        .expect("runyard is on PATH")
}

#[test]
fn it_counts_words() {
    let ran = call("count", r#"{"text": "one two  three"}"#);
    assert_eq!(ran.stdout, b"3\n", "{ran:?}");
}

#[test]
fn a_binary_document_is_a_failure() {
    let ran = call("summarise", r#"{"document": "/w=="}"#);
    assert_eq!(ran.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ran.stderr).contains("not UTF-8"), "{ran:?}");
}
