# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""Chat completion through the host, which chooses the model and keeps the key."""

import builtins
from dataclasses import dataclass, field

from wit_world.imports import model as _raw

from ._calls import configured, raising, unpack
from ._checks import U32, U64, checked

ToolCall = _raw.ToolCall


@dataclass
class Message(_raw.Message):
    """One turn of a conversation."""

    tool_calls: list[_raw.ToolCall] = field(default_factory=builtins.list)
    tool_call_id: str | None = None


Tool = _raw.Tool


@dataclass(frozen=True)
class Completion:
    """A model's reply."""

    message: _raw.Message
    """The next message."""
    finish_reason: str
    """Why the model stopped, such as `stop`, `tool_calls` or `length`."""
    input_tokens: U64
    """The tokens that the request used."""
    output_tokens: U64
    """The tokens that the reply used."""


@checked
def chat(
    messages: list[_raw.Message],
    *,
    tools: list[_raw.Tool] | None = None,
    max_tokens: U32 | None = None,
    temperature: float | None = None,
) -> Completion:
    """Asks for the next message. With no model set up, the call is `denied`. Other failures
    have the code `model-failed` or `budget-exceeded`.

    `tools`: The tools on offer.

    `max_tokens`: How many tokens the reply may have.

    `temperature`: The sampling temperature.
    """
    with (
        raising(),
        configured(
            _raw.ChatOptions(), tools=tools, max_tokens=max_tokens, temperature=temperature
        ) as options,
    ):
        return unpack(Completion, _raw.chat(messages, options))
