"""Formats the Python file that the task names, and reports what changed."""

# A component holds only the modules that are imported at the top of a file.
from runyard_guest import Error, agent, files, interpreter, log, model, packages, process, snapshots


def run(task: str) -> str:
    path = task.strip()
    files.stat(path)
    parsed = interpreter.run(f"import ast; len(ast.parse(open({path!r}, 'rb').read()).body)")
    if parsed.error:
        raise Error(f"{path} is not Python:\n{parsed.error}")

    log.info(f"formatting {path}")
    packages.add(["autopep8"], wheels_only=True)
    before = snapshots.take("before formatting")
    ran = process.run(process.Module("autopep8"), args=["--in-place", "--", path])
    if ran.exit_code != 0:
        snapshots.restore(before.id)
        raise Error(ran.stderr)

    patch = snapshots.diff(before.id).patch
    files.write_text("format.patch", patch)
    return f"{path} has {parsed.value} statements. {summarise(patch)}"


def summarise(patch: str) -> str:
    question = model.Message("user", f"Describe this patch in one sentence.\n\n{patch}")
    try:
        return model.chat([question], max_tokens=200).message.content
    except Error as error:
        if error.code != "denied":
            raise
        return "The changes are in format.patch."


WitWorld = agent(run)
