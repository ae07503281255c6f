"""What callers pass. A keyword that is left out, or is None, has the sandbox's default."""

import os
from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from ._call_keywords import RUN_ENCODERS, BackgroundOptions, ShellOptions
from ._open_keywords import OPEN_ENCODERS, SandboxOptions
from ._results import Edit as Edit
from ._results import Occurrences as Occurrences
from ._values import Mount as Mount
from ._wire import AnyPath, Encoders, keywords, milliseconds, spell
from ._wire import HostPath as HostPath

TIMES: Encoders = {
    name: (f"{name}_ms", milliseconds) for name in ("timeout", "max_compute", "compile_timeout")
}
"""The encoders of `ModelOptions` and `AgentOptions`."""


class ModelOptions(TypedDict, total=False):
    """A model behind an OpenAI-compatible API. For a budget or time limit, 0 means none."""

    name: str | None
    """By default `RUNYARD_MODEL`, or else `OPENAI_MODEL`."""
    url: str | None
    """The API's base URL. By default `OPENAI_BASE_URL`, or else OpenAI's own."""
    api_key: str | None
    """By default `OPENAI_API_KEY`. It stays in the host."""
    call_budget: int | None
    token_budget: int | None
    max_retries: int | None
    timeout: float | None
    """The time limit of one request."""
    api: Literal["chat", "responses"] | None
    """By default Chat Completions, unless the URL or the server asks for Responses."""
    parameters: Mapping[str, Any] | None
    """More fields for every request, such as `reasoning_effort`. `None` removes that field."""


class Options(SandboxOptions, total=False):
    """The keywords of `Sandbox`. Times are seconds and sizes bytes; a limit of 0 is none."""

    model: str | ModelOptions | None
    """The model that answers `model.chat`, for this program and for agents."""


class RunOptions(ShellOptions, total=False):
    module: str | None
    """In place of a file: a Python module, as with `python -m`."""
    source: str | None
    """In place of a file: Python source text."""
    shell: str | None
    """In place of a file: a shell command."""
    exec: AnyPath | None
    """In place of a file: an executable, by path or by its name on `PATH`."""


class SpawnOptions(RunOptions, BackgroundOptions, total=False):
    pass


class Limits(TypedDict, total=False):
    """The limits of a component. A plugin has those on time and printing anew for each call."""

    timeout: float | None
    """The seconds for the whole run, calls included."""
    max_compute: float | None
    """The seconds that the component's own code may take."""
    max_memory: int | None
    max_handles: int | None
    max_printed: int | None
    compile_timeout: float | None
    compile_memory: int | None


class AgentOptions(Limits, total=False):
    record: HostPath | None
    """The file to write a trace to, for `runyard replay`."""


class AgentRunOptions(AgentOptions, total=False):
    resume: HostPath | None
    """The trace of a stopped run, to go on from and add to. If it is missing, the run begins."""
    config: Mapping[str, str] | None
    """What the agent reads through `wasi:config`."""


def opening(
    workspace: AnyPath | None, given: Mapping[str, Any]
) -> tuple[str | None, dict[str, Any], dict[str, Any] | None]:
    """What the native module opens a sandbox with: its workspace, options and model."""
    options = keywords(Options, given, OPEN_ENCODERS)
    model = model_options(options.pop("model", None))
    return None if workspace is None else os.fsdecode(workspace), options, model


def model_options(model: str | ModelOptions | None) -> dict[str, Any] | None:
    if callable(model):
        raise TypeError("model: a function is the model of one run. Give it to `run_agent`")
    if model is None:
        return None
    return keywords(ModelOptions, {"name": model} if isinstance(model, str) else model, TIMES)


def run_params(file: AnyPath | None, kind: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters of `process.run` or `process.spawn`."""
    options = keywords(kind, given, RUN_ENCODERS)
    program = {} if file is None else {"file": spell(file)}
    for case in ("module", "source", "shell", "exec"):
        if case in options:
            program[case] = spell(options.pop(case))
    if len(program) != 1:
        raise TypeError("give one program: a file, or module=, source=, shell= or exec=")
    return {"program": program, "options": options}
