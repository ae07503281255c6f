//! Asking a Python about itself, once.

use std::{os::unix::fs::MetadataExt, path::Path, process::Command};

use runyard_contract::{Code, Context, Error, Hint, Result};
use runyard_state::{OwnPath, Trust};
use serde::{Deserialize, Serialize};

use super::description::BasePython;
use crate::digest::digest;

const SOURCE: &str = include_str!("../helpers/probe.py");

/// The variables by which a version manager's shim chooses.
const CHOICES: [&str; 2] = ["PYENV_VERSION", "ASDF_PYTHON_VERSION"];

#[derive(Serialize, Deserialize)]
struct Answer {
    /// Of the real executable, which a shim's own identity does not cover.
    identity: String,
    python: BasePython,
}

/// Describes the Python that a canonical `program` starts.
pub(super) fn describe(program: &Path, cache: &OwnPath, trust: &Trust) -> Result<BasePython> {
    let known = cache.join(key(program)).read().ok();
    let known = known.and_then(|bytes| serde_json::from_slice::<Answer>(&bytes).ok());
    if let Some(known) = known.filter(|it| it.identity == identity(&it.python.executable)) {
        return Ok(known.python);
    }
    let python = ask(program, trust)?;
    let answer = Answer { identity: identity(&python.executable), python };
    let bytes = serde_json::to_vec(&answer).context(program.display())?;
    for program in [program, &answer.python.executable] {
        // An error here, such as a full disk, would make the search pass over a good Python.
        let _ = cache.make_folder().and_then(|()| cache.join(key(program)).publish(&bytes));
    }
    Ok(answer.python)
}

/// A command that runs a base Python on the host, apart from the user's packages and settings.
pub(crate) fn command(program: &Path, trust: &Trust) -> Result<Command> {
    // It loads its libraries before it can tell where they are.
    let library = program.ancestors().nth(2).map(|prefix| prefix.join("lib"));
    if let Some(library) = library.filter(|library| library.exists()) {
        let names = trust.trusted(&library)?.names().context(library.display())?;
        for name in names.iter().filter(|name| name.as_encoded_bytes().starts_with(b"python3.")) {
            trust.trusted(&library.join(name))?;
        }
    }
    let mut command = trust.command(program)?;
    command.args(["-I", "-S"]);
    Ok(command)
}

fn ask(program: &Path, trust: &Trust) -> Result<BasePython> {
    let output = command(program, trust)?
        .args(["-c", SOURCE])
        // A shim is a script, which needs both.
        .env("PATH", "/usr/local/bin:/usr/bin:/bin")
        .envs(trust.variables(|name| name == "PATH" || name == "HOME"))
        .envs(choices())
        .output()
        .context(format_args!("the Python {}", program.display()))?;
    serde_json::from_slice(&output.stdout).map_err(|_| {
        let errors = String::from_utf8_lossy(&output.stderr);
        let message = format!(
            "{} does not run as Python 3.10 or later ({}). Choose another with {}",
            program.display(),
            errors.lines().next().map_or_else(|| output.status.to_string(), Into::into),
            Hint::sandbox("python")
        );
        Error::new(Code::Unavailable, message)
    })
}

/// A choice with a slash is a path, and could have come from a `.python-version` in a workspace.
fn choices() -> impl Iterator<Item = (&'static str, String)> {
    let mut settings = Trust::settings();
    let set = CHOICES.into_iter().filter_map(move |name| Some((name, settings.remove(name)?)));
    set.filter(|(_, value)| !value.contains('/'))
}

/// A name that changes with whatever decides which Python `program` starts.
fn key(program: &Path) -> String {
    let mut parts = vec![SOURCE.into(), program.to_string_lossy().into(), identity(program)];
    if let Some(shims) = program.parent().filter(|folder| folder.ends_with("shims")) {
        parts.extend(choices().map(|(name, value)| format!("{name}={value}")));
        parts.push(identity(&shims.with_file_name("version")));
        parts.extend(Trust::user_home().map(|home| identity(&home.join(".tool-versions"))));
    }
    digest(parts)
}

fn identity(path: &Path) -> String {
    path.metadata().map_or_else(
        |_| String::new(),
        |it| format!("{} {} {} {}", it.ino(), it.size(), it.mtime(), it.mtime_nsec()),
    )
}
