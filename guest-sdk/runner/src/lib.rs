//! The built-in agent `runner`: it gets a Python script running, with no model.
//!
//! Its task is the script's path, followed by the script's arguments as a shell would split them.

mod imports;
mod metadata;
mod tree;

use pep440_rs::{Version, VersionSpecifiers};
use runyard_guest::{
    Error, files, log,
    packages::{self, InstallOptions},
    process::{self, Outcome, Program, RunOptions},
};

use crate::tree::Tree;

runyard_guest::agent!(run);

/// How often the script is run again after a missing module was installed.
const RETRIES: usize = 12;

fn run(task: &str) -> Result<String, String> {
    let (script, args) = parse(task)?;
    install_declared(&script)?;
    let before = Tree::read();
    let mut installed = Vec::new();
    let (outcome, advice) = loop {
        let options = RunOptions::new().args(args.clone());
        let outcome = process::run(Program::File(script.clone()), options)?;
        let missing = imports::missing(&outcome.stderr).filter(|_| outcome.exit_code > 0);
        match missing.map(|module| install_missing(module, &mut installed)) {
            Some(Ok(())) => {}
            Some(Err(advice)) => break (outcome, Some(advice)),
            None => break (outcome, None),
        }
    };
    let mut sections = vec![outcome.stdout.clone(), outcome.stderr.clone()];
    sections.extend(outcome.notices.iter().cloned());
    sections.extend(Tree::read().changes_since(&before));
    if outcome.exit_code == 0 {
        return Ok(join(&sections));
    }
    sections.push(format!("{script} {}. {}", ending(&outcome), advice.unwrap_or_default()));
    Err(join(&sections))
}

fn parse(task: &str) -> Result<(String, Vec<String>), String> {
    const USAGE: &str =
        "the task is a script's path with its arguments, such as `plot.py --dpi 300`";
    let task = task.trim();
    // A name with spaces or an apostrophe has often been quoted only once, for the user's shell.
    if task.contains([' ', '\'']) && files::stat(task).is_ok() {
        return Ok((task.into(), Vec::new()));
    }
    let mut words =
        shlex::split(task).ok_or(format!("a quote is not closed: {USAGE}"))?.into_iter();
    Ok((words.next().ok_or(USAGE)?, words.collect()))
}

/// Installs what the script's inline metadata asks for, or else a `requirements.txt`.
fn install_declared(script: &str) -> Result<(), String> {
    let source = files::read_text(script).map_err(|error| match error {
        Error::NotFound(message) => format!("{message}. The path starts at the workspace"),
        error => error.into(),
    })?;
    let declared = metadata::read(&source.content)
        .map_err(|fault| format!("{script}: the inline metadata is not valid: {fault}"))?;
    if let Some(wanted) = declared.as_ref().and_then(|it| it.requires_python.as_ref()) {
        check_python(script, wanted)?;
    }
    let added = match declared.map(|it| it.dependencies) {
        Some(requirements) if requirements.is_empty() => return Ok(()),
        Some(requirements) => packages::add(requirements, InstallOptions::new()),
        None => {
            let beside = script.rsplit_once('/').map(|(folder, _)| format!("{folder}/"));
            let folders = beside.into_iter().chain([String::new()]);
            let mut paths = folders.map(|folder| folder + "requirements.txt");
            let Some(path) = paths.find(|path| files::stat(path).is_ok()) else { return Ok(()) };
            packages::add([""; 0], InstallOptions::new().requirement_files([path]))
        }
    };
    match added {
        // The script may well run with what the venv already has.
        Err(Error::Denied(_)) => note("Installing is not granted, so the script runs as it is"),
        added => drop(added?),
    }
    Ok(())
}

/// Refuses a script that asks for another Python, as PEP 723 advises, before anything is installed.
fn check_python(script: &str, wanted: &VersionSpecifiers) -> Result<(), String> {
    const PRINT_VERSION: &str = "import sys; print(*sys.version_info[:3], sep='.')";
    let asked = process::run(Program::Source(PRINT_VERSION.into()), RunOptions::new())?;
    let printed = asked.stdout.lines().next_back().unwrap_or_default();
    match printed.parse::<Version>() {
        Ok(version) if wanted.contains(&version) => Ok(()),
        Ok(version) => Err(format!(
            "{script} requires Python {wanted}, and the sandbox has {version}. Choose another with \
             the sandbox's option `python`, or change `requires-python`"
        )),
        Err(_) => Err(format!("Python does not say its version: {}", asked.stderr.trim())),
    }
}

/// Installs the wheel that provides `module`, or says why that will not help.
fn install_missing(module: &str, installed: &mut Vec<&'static str>) -> Result<(), String> {
    const DECLARE: &str = "Name its package in requirements.txt or the script's inline metadata";
    let Some(package) = imports::package(module) else {
        return Err(format!("`{module}` is not an import that runner knows. {DECLARE}"));
    };
    let lacks = format!("{package} is installed, but has no module `{module}`");
    if installed.contains(&package) {
        return Err(lacks);
    }
    if installed.len() == RETRIES {
        return Err(format!("`{module}` is missing too, after {RETRIES} installs. {DECLARE}"));
    }
    installed.push(package);
    note(&format!("`{module}` is missing. It comes from {package}"));
    match packages::add([package], InstallOptions::new().wheels_only(true)) {
        Ok(added) if added.is_empty() => Err(lacks),
        Ok(_) => Ok(()),
        Err(error) => Err(format!("Installing {package} failed: {error}")),
    }
}

fn ending(outcome: &Outcome) -> String {
    match (&outcome.limit, outcome.exit_code) {
        (Some(limit), _) => format!("was ended by the {limit} limit"),
        (None, code @ ..0) => format!("was killed by signal {}", code.unsigned_abs()),
        (None, code) => format!("failed with exit code {code}"),
    }
}

fn join(sections: &[String]) -> String {
    let sections = sections.iter().map(|section| section.trim_end());
    sections.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Progress is not worth failing for, as it would where `log` is denied.
fn note(line: &str) {
    let _ = log::info(line);
}
