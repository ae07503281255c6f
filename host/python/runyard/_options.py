"""What callers pass. A keyword that is left out, or is None, has the sandbox's default."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

from ._wire import AnyPath, Data, data, keywords, spell, spell_all

HostPath: TypeAlias = str | os.PathLike[str]
Isolation: TypeAlias = Literal["namespaces", "landlock", "none"]
Network: TypeAlias = Literal["none", "packages", "public", "host"]
Occurrences: TypeAlias = Literal["only", "first", "all"]
Interface: TypeAlias = Literal[
    "files", "packages", "process", "interpreter", "snapshots", "model", "log"
]


@dataclass(frozen=True)
class Mount:
    """A file or folder of the host that the sandbox may use."""

    source: HostPath
    path: HostPath | None = None
    """Where the sandbox sees it. By default the same place; another needs `namespaces`."""
    writable: bool = False


@dataclass(frozen=True)
class Edit:
    """One exact replacement, perhaps within some lines, which are numbered from 1."""

    old_text: str
    new_text: str
    occurrences: Occurrences = "only"
    start_line: int | None = None
    end_line: int | None = None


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


class Options(TypedDict, total=False):
    """The keywords of `Sandbox`. Times are seconds and sizes bytes; a limit of 0 is none."""

    python: HostPath | None
    """The base Python: a path, a name on `PATH`, or a version such as `"3.12"`."""
    venv: HostPath | None
    """Where the venv lives, in place of the state folder."""
    packages: Iterable[str] | None
    """Requirements that are installed when the sandbox opens."""
    installer: Literal["uv", "pip"] | None
    """By default uv if it can be had."""
    isolation: Isolation | None
    """By default the strongest tier that works."""
    network: Network | None
    """What runs may reach. By default the package index alone."""
    allow: Iterable[str] | None
    """More that runs may reach: `host[:port]` or `*.domain`."""
    expose: Iterable[int | str] | None
    """Servers of the sandbox to offer on the host's loopback: a port, or `"HOST_PORT:PORT"`."""
    mounts: Iterable[Mount | HostPath] | None
    """More files and folders of the host. A bare path is read-only."""
    read_only: Iterable[AnyPath] | None
    """Paths in the workspace that may only be read. `"."` is all of it."""
    writable_git: bool | None
    """Whether the workspace's `.git` may be changed."""
    env: Mapping[str, str] | None
    """Environment variables for every run. None of the host's are passed otherwise."""
    deny: Iterable[Interface] | None
    """Interfaces that answer `denied`."""
    timeout: float | None
    """The default time limit of a run or cell."""
    max_output: int | None
    """How much of each output stream is kept by default."""
    max_memory: int | None
    """The memory that all runs may hold together."""
    max_processes: int | None
    """How many processes may live at once."""
    max_disk: int | None
    """What the workspace, venv and scratch space may take together."""
    lifetime: float | None
    """How long after opening runs are ended and refused."""
    warm_start: bool | None
    """Whether a Python is started ahead of the next run of a file, module or source."""
    preload: Iterable[str] | None
    """Modules that this Python imports while it waits."""
    nix_packages: Iterable[str] | None
    """On NixOS, more nixpkgs attributes whose libraries and programs runs get."""
    home: HostPath | None
    """Where state and caches live, in place of `RUNYARD_HOME` or the XDG folders."""
    model: str | ModelOptions | None
    """The model that answers `model.chat`, for this program and for agents."""


class CellOptions(TypedDict, total=False):
    timeout: float | None
    """The time limit in seconds, or 0 for none."""
    max_output: int | None
    """How many bytes of each stream to keep. Past that the middle is dropped."""


class ShellOptions(CellOptions, total=False):
    args: Iterable[AnyPath] | None
    input: Data | None
    """The standard input, which then ends."""
    env: Mapping[str, str] | None
    """Environment variables to add."""
    cwd: AnyPath | None
    merge_output: bool | None
    """Whether standard error goes to standard output, in the order written."""


class RunOptions(ShellOptions, total=False):
    module: str | None
    """In place of a file: a Python module, as with `python -m`."""
    source: str | None
    """In place of a file: Python source text."""
    shell: str | None
    """In place of a file: a shell command."""
    exec: AnyPath | None
    """In place of a file: an executable, by path or by its name on `PATH`."""


class SpawnOptions(RunOptions, total=False):
    lossless: bool | None
    """Whether the process waits when unread output reaches the cap, so that none is dropped."""


class AgentOptions(TypedDict, total=False):
    timeout: float | None
    """The seconds for the whole run, calls included."""
    max_compute: float | None
    """The seconds that the agent's own code may take."""
    max_memory: int | None
    max_handles: int | None
    max_printed: int | None
    record: HostPath | None
    """The file to write a trace to, for `runyard replay`."""


def _variables(env: Mapping[str, str]) -> dict[str, str]:
    return {spell(name): spell(value) for name, value in env.items()}


def _mount(mount: Mount | HostPath) -> dict[str, Any]:
    return vars(mount if isinstance(mount, Mount) else Mount(mount))


def _each(options: dict[str, Any], key: str, convert: Any) -> None:
    """Converts the items of a list. The native module refuses a lone string in its place."""
    if key in options and not isinstance(options[key], str | bytes):
        options[key] = [convert(item) for item in options[key]]


def opening(
    workspace: AnyPath | None, given: Mapping[str, Any]
) -> tuple[str | None, dict[str, Any], dict[str, Any] | None]:
    """What the native module opens a sandbox with: its workspace, options and model."""
    options = keywords(Options, given)
    _each(options, "expose", str)
    _each(options, "mounts", _mount)
    _each(options, "read_only", spell)
    if "env" in options:
        options["env"] = _variables(options["env"])
    model = options.pop("model", None)
    if model is not None:
        model = keywords(ModelOptions, {"name": model} if isinstance(model, str) else model)
    return None if workspace is None else os.fsdecode(workspace), options, model


def run_params(file: AnyPath | None, kind: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters of `process.run` or `process.spawn`."""
    options = keywords(kind, given)
    program = {} if file is None else {"file": spell(file)}
    for case in ("module", "source", "shell", "exec"):
        if case in options:
            program[case] = spell(options.pop(case))
    if len(program) != 1:
        raise TypeError("give one program: a file, or module=, source=, shell= or exec=")
    if "args" in options:
        options["args"] = spell_all("args", options["args"])
    if "input" in options:
        options["input"] = data(options["input"])
    if "env" in options:
        options["env"] = _variables(options["env"]).items()
    if "cwd" in options:
        options["cwd"] = spell(options["cwd"])
    return {"program": program, "options": options}
