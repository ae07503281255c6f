# Generated from `Options` by `cargo xtask generate`. Do not edit.
"""The keywords that a sandbox is opened with."""

from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias, TypedDict

from ._values import Mount, write_mount
from ._wire import (
    AnyPath,
    Encoders,
    HostPath,
    each,
    milliseconds,
    spell,
    variables,
)

Installer: TypeAlias = Literal["uv", "pip"]
"""The program that installs packages."""
Isolation: TypeAlias = Literal["namespaces", "landlock", "none"]
"""How processes are confined."""
Network: TypeAlias = Literal["none", "packages", "public", "host"]
"""What runs may reach."""
Interface: TypeAlias = Literal[
    "files", "packages", "process", "interpreter", "snapshots", "model", "log", "tools", "user"
]
"""An interface of the WIT, which is the unit of granting."""


class SandboxOptions(TypedDict, total=False):
    """Times are seconds and sizes bytes. A limit of 0 is none."""

    python: HostPath | None
    """The base Python: a path, a name on `PATH`, or a version such as `3.12`."""
    venv: HostPath | None
    """Where the venv lives, in place of the state folder."""
    packages: Iterable[str] | None
    """Requirements that are installed when the sandbox opens."""
    installer: Installer | None
    """Which installer to use. By default uv if it can be had, else pip."""
    isolation: Isolation | None
    """The confinement tier. By default the strongest that works."""
    network: Network | None
    """What runs may reach. By default the package index alone."""
    allow: Iterable[str] | None
    """More that runs may reach: `host[:port]` or `*.domain`."""
    expose: Iterable[int | str] | None
    """Servers of the sandbox to offer on the host's loopback: `PORT` or `HOST_PORT:PORT`."""
    mounts: Iterable[Mount | HostPath] | None
    """More files and folders that runs and the file tools may use."""
    read_only: Iterable[AnyPath] | None
    """Paths in the workspace that may only be read. `.` is all of it."""
    writable_git: bool | None
    """Whether the workspace's `.git` may be changed."""
    env: Mapping[str, str] | None
    """Environment variables for every run. None of the host's are passed otherwise."""
    deny: Iterable[Interface] | None
    """Interfaces that answer `denied`."""
    timeout: float | None
    """The default time limit of a run or cell, in seconds: 120 s."""
    max_output: int | None
    """How many bytes of each output stream are kept by default: 500 KiB."""
    max_memory: int | None
    """The memory that all runs may hold together, in bytes: 4 GiB."""
    max_processes: int | None
    """How many processes may live at once: 512."""
    max_disk: int | None
    """How many bytes the workspace, venv and scratch space may take together: no limit."""
    lifetime: float | None
    """How long after opening runs are ended and refused, in seconds: no limit."""
    warm_start: bool | None
    """Whether a Python is started ahead of the next run of a file, module or source: yes."""
    preload: Iterable[str] | None
    """Modules that this Python imports while it waits."""
    nix_packages: Iterable[str] | None
    """On NixOS, more nixpkgs attributes whose libraries and programs runs get."""
    home: HostPath | None
    """Where state and caches live, in place of `RUNYARD_HOME` or the XDG folders."""


OPEN_ENCODERS: Encoders = {
    "expose": ("expose", each(str)),
    "mounts": ("mounts", each(write_mount)),
    "read_only": ("read_only", each(spell)),
    "env": ("env", variables),
    "timeout": ("timeout_ms", milliseconds),
    "lifetime": ("lifetime_ms", milliseconds),
}
