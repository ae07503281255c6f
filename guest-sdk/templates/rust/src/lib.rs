//! Formats the Python file that the task names, and reports what changed.

use runyard_guest::{
    files, interpreter, log,
    model::{self, ChatOptions, Message},
    packages::{self, InstallOptions},
    process::{self, Program, RunOptions},
    snapshots,
};

runyard_guest::agent!(run);

fn run(task: &str) -> Result<String, String> {
    let path = task.trim();
    files::stat(path)?;
    let literal = serde_json::Value::from(path);
    let code = format!("import ast; len(ast.parse(open({literal}, 'rb').read()).body)");
    let parsed = interpreter::run(&code, Default::default())?;
    if let Some(error) = parsed.error {
        return Err(format!("{path} is not Python:\n{error}"));
    }

    log::info(&format!("formatting {path}"))?;
    packages::add(["autopep8"], InstallOptions::new().wheels_only(true))?;
    let before = snapshots::take(Some("before formatting"))?;
    let options = RunOptions::new().args(["--in-place", "--", path].map(String::from));
    let ran = process::run(Program::Module("autopep8".into()), options)?;
    if ran.exit_code != 0 {
        snapshots::restore(&before.id)?;
        return Err(ran.stderr);
    }

    let patch = snapshots::diff(&before.id, None)?.patch;
    files::write_text("format.patch", &patch)?;
    let count = parsed.value.unwrap_or_default();
    Ok(format!("{path} has {count} statements. {}", summarise(&patch)?))
}

fn summarise(patch: &str) -> runyard_guest::Result<String> {
    let question = Message::new("user", format!("Describe this patch in one sentence.\n\n{patch}"));
    match model::chat(&[question], ChatOptions::new().max_tokens(200)) {
        Ok(reply) => Ok(reply.message.content),
        Err(error) if error.code() == "denied" => Ok("The changes are in format.patch.".into()),
        Err(error) => Err(error),
    }
}
