"""Tasks that a test adds to the Python template. This runs inside the component."""

import alpha
from runyard_guest import files, log, model, process


def wrong_arguments():
    lines = []
    for call in (
        lambda: files.stat(5),
        lambda: files.write_bytes("a", "text"),
        lambda: process.run("ls"),
        lambda: process.run(process.Shell(None)),
        lambda: process.run(process.Shell("ls"), args=["a", 1]),
        lambda: process.run(process.Shell("ls"), env=[("a", "b", "c")]),
        lambda: process.run(process.Shell("ls"), timeout_ms=1.5),
        lambda: model.chat([model.Message("user", "hi", [model.ToolCall("1", "a", {})])]),
        lambda: process.kill(2**32),
        lambda: files.replace("a", [files.Edit("a", "b", start_line=-1)]),
        lambda: log.info("\ud800"),
    ):
        try:
            call()
        except (TypeError, ValueError) as error:
            lines.append(f"{type(error).__name__}: {error}")
    return "\n".join(lines)


def ordered():
    words = " ".join({f"word{number}" for number in range(50)})
    log.info(words)
    return words


TASKS = {
    "wrong arguments": wrong_arguments,
    "wrong answer": lambda: None,
    "dependency": lambda: alpha.VERSION,
    "ordered": ordered,
}
