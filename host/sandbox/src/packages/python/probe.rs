//! Asking a Python about itself, once.

use std::{
    env,
    ffi::OsString,
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
    process::{Command, Stdio},
};

use serde::{Deserialize, Serialize};

use super::BasePython;
use crate::{
    Code, Error, Result,
    error::About,
    packages::{digest, tree},
    state::make_private,
};

const SOURCE: &str = include_str!("../helpers/probe.py");

/// The variables by which a version manager's shim chooses.
const CHOICES: [&str; 2] = ["PYENV_VERSION", "ASDF_PYTHON_VERSION"];

#[derive(Serialize, Deserialize)]
struct Answer {
    /// Of the real executable, which a shim's own identity does not cover.
    identity: String,
    python: BasePython,
}

/// Describes the Python that a trusted, canonical `program` starts. `path` makes its `PATH`.
pub(super) fn describe(
    program: &Path,
    cache: &Path,
    path: impl FnOnce() -> OsString,
) -> Result<BasePython> {
    let known = fs::read(cache.join(key(program))).ok();
    let known = known.and_then(|bytes| serde_json::from_slice::<Answer>(&bytes).ok());
    if let Some(known) = known.filter(|it| it.identity == identity(&it.python.executable)) {
        return Ok(known.python);
    }
    let python = ask(program, path())?;
    let answer = Answer { identity: identity(&python.executable), python };
    let bytes = serde_json::to_vec(&answer).about(program.display())?;
    for program in [program, &answer.python.executable] {
        // An error here, such as a full disk, would make the search pass over a good Python.
        let _ = make_private(cache).and_then(|()| tree::publish(&cache.join(key(program)), &bytes));
    }
    Ok(answer.python)
}

fn ask(program: &Path, path: OsString) -> Result<BasePython> {
    // From `/`, so that a shim finds no `.python-version` that a run wrote.
    let output = Command::new(program)
        .args(["-I", "-S", "-c", SOURCE])
        .current_dir("/")
        .env_clear()
        .env("PATH", path)
        .envs(env::var_os("HOME").map(|home| ("HOME", home)))
        .envs(choices())
        .stdin(Stdio::null())
        .output()
        .about(format_args!("the Python {}", program.display()))?;
    serde_json::from_slice(&output.stdout).map_err(|_| {
        let errors = String::from_utf8_lossy(&output.stderr);
        let message = format!(
            "{} does not run as Python 3.10 or later ({}). Choose another with --python",
            program.display(),
            errors.lines().next().map_or_else(|| output.status.to_string(), Into::into)
        );
        Error::new(Code::Unavailable, message)
    })
}

/// A choice with a slash is a path, and could have come from a `.python-version` in a workspace.
fn choices() -> impl Iterator<Item = (&'static str, String)> {
    let set = CHOICES.into_iter().filter_map(|name| Some((name, env::var(name).ok()?)));
    set.filter(|(_, value)| !value.contains('/'))
}

/// A name that changes with whatever decides which Python `program` starts.
fn key(program: &Path) -> String {
    let mut parts = vec![SOURCE.into(), program.to_string_lossy().into(), identity(program)];
    if let Some(shims) = program.parent().filter(|folder| folder.ends_with("shims")) {
        parts.extend(choices().map(|(name, value)| format!("{name}={value}")));
        parts.push(identity(&shims.with_file_name("version")));
        parts.extend(env::home_dir().map(|home| identity(&home.join(".tool-versions"))));
    }
    digest(parts)
}

fn identity(path: &Path) -> String {
    path.metadata().map_or_else(
        |_| String::new(),
        |it| format!("{} {} {} {}", it.ino(), it.size(), it.mtime(), it.mtime_nsec()),
    )
}
