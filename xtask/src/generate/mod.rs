//! Writes the files that follow from the WIT and from `Options`.
//!
//! [`wit`] reads the WIT into a [`contract::Contract`], and [`options`] reads `Options`. Every other module
//! turns one of those into the files of one target. For Rust these are mostly tables, which a
//! hand-written macro beside each expands.

mod contract;
mod guest_python;
mod guest_rust;
mod host;
mod options;
mod provider;
mod python;
mod reference;
mod rust;
mod text;
mod typescript;
mod wasm_host;
mod wit;

use std::{fs, io::Write, process::Stdio};

use anyhow::{Context, Result, ensure};
use heck::{ToLowerCamelCase, ToSnakeCase};

use crate::tools::Tools;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    /// Changes nothing, and fails if a file is stale.
    Check,
}

/// A generated file, before it is marked and formatted.
pub struct File {
    path: String,
    text: String,
}

impl File {
    fn new(path: impl Into<String>, text: String) -> Self {
        Self { path: path.into(), text }
    }
}

pub fn run(tools: &Tools, mode: Mode) -> Result<()> {
    if !tools.has("ruff") {
        tools.python("dev")?;
    }
    let contract = wit::read(&tools.root.join("wit"))?;
    let targets = [
        host::files,
        wasm_host::files,
        python::files,
        typescript::files,
        provider::files,
        guest_rust::files,
        guest_python::files,
    ];
    for mut file in targets.iter().flat_map(|files| files(&contract)) {
        // The WIT's comments name things as the WIT spells them.
        let is_typescript = file.path.ends_with(".ts");
        for name in contract.member_names() {
            let own = if is_typescript { name.to_lower_camel_case() } else { name.to_snake_case() };
            file.text = file.text.replace(&format!("`{name}`"), &format!("`{own}`"));
        }
        save(tools, mode, "the WIT", &file)?;
    }

    let settings = options::read(tools)?;
    let cli_page = fs::read_to_string(tools.root.join(reference::CLI_PAGE));
    let files = [
        python::option_files(&settings),
        typescript::option_files(&settings),
        reference::files(&settings, &cli_page.context(reference::CLI_PAGE)?),
    ];
    files.iter().flatten().try_for_each(|file| save(tools, mode, "`Options`", file))
}

fn save(tools: &Tools, mode: Mode, source: &str, File { path, text }: &File) -> Result<()> {
    let mark = format!("Generated from {source} by `cargo xtask generate`. Do not edit.");
    let text = match path.rsplit('.').next() {
        Some("rs") => filter(tools, "rustfmt --edition 2024", &format!("// {mark}\n\n{text}")),
        Some("py") => {
            let arguments = format!("--quiet --stdin-filename {path} -");
            let tidy_imports = format!("ruff check --fix-only --select F401,I {arguments}");
            filter(tools, &tidy_imports, &format!("# {mark}\n{text}"))
                .and_then(|text| filter(tools, &format!("ruff format {arguments}"), &text))
        }
        Some("md") => Ok(format!("<!-- {mark} -->\n\n{text}")),
        _ => Ok(format!("// {mark}\n\n{text}")),
    };
    let text = text.with_context(|| format!("cannot format {path}"))?;
    // Cargo rebuilds a file that is so much as touched.
    if fs::read_to_string(tools.root.join(path)).is_ok_and(|present| present == text) {
        return Ok(());
    }
    ensure!(mode == Mode::Write, "{path} is stale. Run `cargo xtask generate`");
    eprintln!("writing {path}");
    fs::write(tools.root.join(path), text).with_context(|| path.clone())
}

/// Passes text through a formatter, which reads all its input before it writes.
fn filter(tools: &Tools, command: &str, text: &str) -> Result<String> {
    let mut child = tools.command(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().context("no pipe")?.write_all(text.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "`{command}` failed");
    Ok(String::from_utf8(output.stdout)?)
}
