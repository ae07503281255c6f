# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""The plugins and functions of the host that this agent was given."""

import builtins

from wit_world.imports import tools as _raw

from ._calls import raising
from ._checks import checked

ToolInfo = _raw.ToolInfo


def list() -> builtins.list[_raw.ToolInfo]:
    """Lists the tools. If the agent was given none, the call is `denied`."""
    with raising():
        return _raw.list()


@checked
def call(name: str, arguments: str) -> str:
    """Calls a tool with a JSON object of named arguments, and returns its result as JSON.

    An unknown name is `not-found`, and a wrong argument `invalid-input`. A tool that fails,
    crashes or passes a limit gives the code `tool-failed`.
    """
    with raising():
        return _raw.call(name, arguments)
