//! Runs the built agent in a real sandbox.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

fn run_agent(workspace: &Path, task: &str) -> Output {
    Command::new("runyard")
        .args(["run", "target/wasm32-wasip2/release/agent.wasm", task, "--deny", "model"])
        .arg("--workspace")
        .arg(workspace)
        .output()
        .expect("runyard is on PATH")
}

#[test]
fn it_formats_a_file() {
    let workspace = tempfile::tempdir().unwrap();
    let file = workspace.path().join("a.py");
    fs::write(&file, "x=1\n").unwrap();
    let ran = run_agent(workspace.path(), "a.py");
    assert!(ran.status.success(), "{ran:?}");
    assert_eq!(fs::read_to_string(file).unwrap(), "x = 1\n");
}

#[test]
fn a_missing_file_is_a_failure() {
    let ran = run_agent(tempfile::tempdir().unwrap().path(), "missing.py");
    assert_eq!(ran.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ran.stderr).contains("no such file"), "{ran:?}");
}
