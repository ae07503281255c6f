# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""A confined Python that keeps its variables from one cell to the next.

Denying `process` denies this interface too.
"""

from dataclasses import dataclass

from wit_world.imports import interpreter as _raw

from ._calls import configured, raising, unpack
from ._checks import U64, checked


@dataclass(frozen=True)
class Cell:
    """What a cell produced."""

    stdout: str
    """Standard output, including that of subprocesses and C code."""
    stderr: str
    """Standard error, likewise."""
    value: str | None
    """The last expression's value as text, unless it is `None`."""
    error: str | None
    """The traceback of the cell's own frames if it raised, or why the interpreter ended in it.
    """
    images: list[bytes]
    """Its matplotlib figures and PIL images, as PNG."""
    timed_out: bool
    """Whether the time limit interrupted it."""
    truncated: bool
    """Whether any output was dropped."""
    restarted: bool
    """Whether a crash or a limit ended the interpreter, so that its variables are gone."""
    notices: list[str]
    """What the sandbox has to say: why it restarted, or a host that was refused."""


@checked
def run(code: str, *, timeout_ms: U64 | None = None, max_output: U64 | None = None) -> Cell:
    """Runs a cell. Top-level `await` works. An exception is in the result, not an `error`.

    `timeout_ms`: The time limit in milliseconds, or 0 for none. It interrupts the cell and
    keeps the state.

    `max_output`: How many bytes of each stream to keep. Past that the middle is dropped.
    """
    with (
        raising(),
        configured(_raw.CellOptions(), timeout_ms=timeout_ms, max_output=max_output) as options,
    ):
        return unpack(Cell, _raw.run(code, options))


def restart() -> None:
    """Forgets all variables."""
    with raising():
        _raw.restart()
