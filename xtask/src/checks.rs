//! Tests and lints. Cargo always gets `--workspace`, so that all tasks share one build of wasmtime.

use std::process::Command;

use anyhow::Result;

use crate::{
    generate, guests,
    tools::{Tools, run},
};

pub fn test(tools: &Tools, selection: &[&str]) -> Result<()> {
    tools.python("dev")?;
    tools.wasmtime()?;
    tools.base_pythons()?;
    tools.run("cargo build --workspace --lib --bins --examples")?;
    if selection.is_empty() {
        tools.run("cargo test --workspace -- --include-ignored")?;
    }
    run(tools.command("pytest -q -n auto --maxprocesses 4 --dist worksteal").args(selection))
}

pub fn quick(tools: &Tools, selection: &[&str]) -> Result<()> {
    tools.python("dev")?;
    tools.run("cargo build --workspace --example serve")?;
    let selection = if selection.is_empty() {
        &["tests/files", "tests/processes", "tests/confinement"]
    } else {
        selection
    };
    run(tools.command("pytest -q -n auto --maxprocesses 4 --quick").args(selection))
}

pub fn interop(tools: &Tools) -> Result<()> {
    tools.python("dev")?;
    let (python, llama) = (tools.python("interop")?, tools.llama_cpp()?);
    tools.run("cargo build --workspace --lib --bins --examples")?;
    let model = llama.join("model.gguf");
    if !model.exists() {
        run(Command::new(python)
            .arg("tests/interop/fetch_model.py")
            .arg(&model)
            .current_dir(&tools.root))?;
    }
    let mut pytest = tools.command("pytest -s tests/interop/llama_cpp.py");
    run(pytest.env("LLAMA_SERVER", llama.join("bin/llama-server")).env("LLAMA_MODEL", model))
}

pub fn lint(tools: &Tools) -> Result<()> {
    tools.python("dev")?;
    generate::run(tools, generate::Mode::Check)?;
    guests::check(&tools.root)?;
    tools.run("cargo fmt --all --check")?;
    tools.run("cargo clippy --workspace --all-targets --locked -- -D warnings")?;
    guests::lint(tools)?;
    guests::lint_plugins(tools)?;
    tools.run("cargo fmt --check --manifest-path tests/fuzz/Cargo.toml")?;
    tools.run("cargo clippy --locked --no-default-features --manifest-path tests/fuzz/Cargo.toml -- -D warnings")?;
    tools.cargo_deny()?;
    for manifest in ["Cargo.toml", "guest-sdk/Cargo.toml"] {
        tools.run(&format!("cargo deny --manifest-path {manifest} check licenses sources"))?;
    }
    tools.run("ruff check")?;
    tools.run("ruff format --check")?;
    tools.run("mypy")?;
    tools.run("npm ci --prefix host/node --no-audit --ignore-scripts")?;
    tools.run("npm exec --prefix host/node -- tsc --project host/node --noEmit")
}
