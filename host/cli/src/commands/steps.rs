//! Showing an agent's steps on standard error as they happen.

use std::{
    io::{self, IsTerminal},
    sync::{Mutex, MutexGuard, PoisonError},
};

use runyard_sandbox::{
    Observer, Result,
    call::{Call, Program, Reply},
};
use runyard_wasm::AgentEvent;

use crate::terminal::{self, Spinner};

const WIDTH: usize = 160;

/// How many bytes of the model's text are shown beside the spinner.
const LAST_WORDS: usize = 56;

struct Step {
    description: String,
    spinner: Option<Spinner>,
    /// The end of what the model has written.
    words: String,
}

/// An agent makes one call at a time.
#[derive(Default)]
pub struct Steps {
    current: Mutex<Option<Step>>,
}

impl Steps {
    /// Takes the spinner away, so that the user can be asked.
    pub fn pause(&self) {
        self.current().iter_mut().for_each(|step| step.spinner = None);
    }

    /// Shows what an agent's run has to tell beside its calls.
    pub fn show(&self, event: &AgentEvent) {
        let mut current = self.current();
        let note = |line: String| match current.as_ref().and_then(|step| step.spinner.as_ref()) {
            Some(spinner) => spinner.note(&line),
            None => terminal::note(&line),
        };
        match event {
            AgentEvent::Resumed { calls: 0, .. } => {
                note("Nothing is recorded yet, so the run begins".into())
            }
            AgentEvent::Resumed { calls, .. } => {
                note(format!("Resuming after {calls} recorded calls"))
            }
            AgentEvent::Retry { text, wait_ms, .. } => {
                note(format!("  {}. Trying again in {} s", one_line(text), wait_ms.div_ceil(1000)));
            }
            AgentEvent::Text { text, .. } => {
                if let Some(Step { spinner: Some(spinner), words, .. }) = &mut *current {
                    *words += text;
                    words
                        .drain(..words.floor_char_boundary(words.len().saturating_sub(LAST_WORDS)));
                    spinner.detail(words);
                }
            }
            _ => {}
        }
    }

    fn current(&self) -> MutexGuard<'_, Option<Step>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Steps {
    fn called(&self, call: &Call) {
        if let Some(step) = describe(call).map(|step| one_line(&step)) {
            let spinner = Spinner::start(&step);
            *self.current() =
                Some(Step { description: step, spinner: Some(spinner), words: String::new() });
        }
    }

    fn answered(&self, call: &Call, reply: &Result<Reply>) {
        if let (Call::LogInfo { message }, Ok(_)) = (call, reply) {
            terminal::note(&format!("{:.4000}", message.trim_end()));
        }
        let Some(Step { description, spinner, .. }) = self.current().take() else { return };
        drop(spinner);
        // A spinner leaves nothing behind, whereas elsewhere the step is already printed.
        if io::stderr().is_terminal() {
            terminal::note(&description);
        }
        if let Some(ending) = ending(reply) {
            terminal::note(&format!("  {}", one_line(&ending)));
        }
    }

    fn progress(&self, line: &str) {
        if let Some(Step { spinner: Some(spinner), .. }) = &*self.current() {
            spinner.detail(line);
        }
    }
}

/// What a call does, unless it only looks around or polls.
fn describe(call: &Call) -> Option<String> {
    Some(match call {
        Call::FilesReadText { path } | Call::FilesReadPage { path, .. } => {
            format!("Reading {path}")
        }
        Call::FilesWriteText { path, .. }
        | Call::FilesWriteBytes { path, .. }
        | Call::FilesCreate { path, .. } => format!("Writing {path}"),
        Call::ToolsCall { name, .. } => format!("Calling {name}"),
        Call::FilesUpload { files } => format!("Writing {} files", files.len()),
        Call::FilesReplace { path, .. } => format!("Editing {path}"),
        Call::FilesMove { source, destination, .. } => format!("Moving {source} to {destination}"),
        Call::FilesDelete { path, .. } => format!("Deleting {path}"),
        Call::FilesFind { pattern, .. }
        | Call::FilesGlob { pattern, .. }
        | Call::FilesGrep { pattern, .. } => format!("Searching for {pattern}"),
        Call::PackagesAdd { requirements, options } => {
            let files = options.requirement_files.as_deref().unwrap_or_default();
            format!("Installing {}", [requirements, files].concat().join(", "))
        }
        Call::PackagesRemove { names } => format!("Removing {}", names.join(", ")),
        Call::ProcessRun { program, options } => command("Running", program, &options.args),
        Call::ProcessSpawn { program, options } => command("Starting", program, &options.args),
        Call::InterpreterRun { code, .. } => format!("Evaluating {code}"),
        Call::SnapshotsTake { .. } => "Taking a snapshot".into(),
        Call::SnapshotsRestore { id } => format!("Restoring snapshot {id}"),
        Call::ModelChat { .. } | Call::ModelRespond { .. } | Call::ModelWait { .. } => {
            "Asking the model".into()
        }
        _ => return None,
    })
}

fn command(verb: &str, program: &Program, args: &Option<Vec<String>>) -> String {
    let program = match program {
        Program::File(text) | Program::Shell(text) | Program::Exec(text) => text.clone(),
        Program::Module(name) => format!("python -m {name}"),
        Program::Source(source) => format!("python -c {source}"),
    };
    format!("{verb} {program} {}", args.as_deref().unwrap_or_default().join(" "))
}

/// What is worth saying about how a call ended.
fn ending(reply: &Result<Reply>) -> Option<String> {
    match reply {
        Err(error) => Some(format!("{}: {error}", error.code().as_str())),
        Ok(Reply::ProcessRun(outcome)) if outcome.exit_code != 0 => {
            Some(format!("exit code {}", outcome.exit_code))
        }
        Ok(Reply::PackagesAdd(added)) if !added.is_empty() => {
            let names = added.iter().map(|new| format!("{} {}", new.name, new.version));
            Some(format!("added {}", names.collect::<Vec<_>>().join(", ")))
        }
        _ => None,
    }
}

fn one_line(text: &str) -> String {
    let text = text.trim();
    let line = format!("{:.WIDTH$}", text.lines().next().unwrap_or_default());
    if line.len() < text.len() { line + "…" } else { line }
}
