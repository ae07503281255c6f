# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""Progress for the person who watches the agent."""

from wit_world.imports import log as _raw

from ._calls import raising
from ._checks import checked


@checked
def info(message: str) -> None:
    """Shows a line of progress. The host treats it as plain text."""
    with raising():
        _raw.info(message)
