# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""The keywords of runs and cells."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from ._wire import (
    AnyPath,
    Data,
    Encoders,
    data,
    milliseconds,
    spell,
    spell_all,
    variables,
)


class CellOptions(TypedDict, total=False):
    """How to run a cell."""

    timeout: float | None
    """The time limit in seconds, or 0 for none. It interrupts the cell and keeps the state."""
    max_output: int | None
    """How many bytes of each stream to keep. Past that the middle is dropped."""


class ShellOptions(TypedDict, total=False):
    """How to run a program."""

    args: Iterable[AnyPath] | None
    """The program's arguments."""
    input: Data | None
    """Its standard input, which then ends."""
    env: Mapping[str, str] | None
    """Environment variables to add."""
    cwd: AnyPath | None
    """Its working folder, in place of the workspace."""
    timeout: float | None
    """The time limit in seconds, or 0 for none. By default `spawn` has none."""
    max_output: int | None
    """How many bytes of each stream to keep. Past that the middle is dropped."""
    merge_output: bool | None
    """Whether standard error goes to standard output, in the order written."""


class BackgroundOptions(TypedDict, total=False):
    """What only `spawn` takes."""

    lossless: bool | None
    """For `spawn`: whether the process waits when unread output reaches the cap, so that none
    is dropped.
    """


CELL_ENCODERS: Encoders = {
    "timeout": ("timeout_ms", milliseconds),
}
RUN_ENCODERS: Encoders = {
    "args": ("args", lambda given: spell_all("args", given)),
    "input": ("input", data),
    "env": ("env", lambda given: variables(given).items()),
    "cwd": ("cwd", spell),
    "timeout": ("timeout_ms", milliseconds),
}
