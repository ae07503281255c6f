//! Programs compare error codes as text, so each keeps its spelling.

use std::io;

use runyard_sandbox::Code;
use runyard_wasm::Error;

#[test]
fn every_released_code_keeps_its_spelling() {
    let mut present = Vec::new();
    for code in Code::ALL {
        assert_eq!(serde_json::json!(code), code.as_str());
        present.push(format!("Code::{code:?} {}", code.as_str()));
    }
    let text = String::new;
    for (name, error) in [
        ("NotFound", Error::NotFound(text())),
        ("InvalidAgent", Error::InvalidAgent(text())),
        ("Trapped", Error::Trapped(text())),
        ("LimitExceeded", Error::LimitExceeded(text())),
        ("InvalidTrace", Error::InvalidTrace(text())),
        ("Diverged", Error::Diverged(text())),
        ("Io", Error::Io { path: text().into(), cause: io::ErrorKind::Other.into() }),
        ("Unavailable", Error::Unavailable(text())),
    ] {
        present.push(format!("wasm::Error::{name} {}", error.code()));
    }
    for released in include_str!("../../error_codes.txt").lines() {
        assert!(present.iter().any(|line| line == released), "gone: {released}");
    }
}
