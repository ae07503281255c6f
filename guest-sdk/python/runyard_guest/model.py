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


Attachment = _raw.Attachment


@dataclass
class Turn(_raw.Turn):
    """A message that can also hold images, and what the provider needs to see again."""

    attachments: list[_raw.Attachment] = field(default_factory=builtins.list)
    tool_calls: list[_raw.ToolCall] = field(default_factory=builtins.list)
    tool_call_id: str | None = None
    provider_state: str | None = None


@dataclass(frozen=True)
class ModelReply:
    """A model's reply to `respond` or `start`."""

    turn: _raw.Turn
    """The next turn."""
    finish_reason: str
    """Why the model stopped, such as `stop` or `tool_calls`. After `length`, the text or the
    last tool call is cut short.
    """
    input_tokens: U64
    """The tokens that the request used."""
    output_tokens: U64
    """The tokens that the reply used."""


@dataclass(frozen=True)
class TextDelta:
    """What a model wrote since the last read."""

    text: str
    """The new text."""
    restarted: bool
    """Whether the reply began again, so that this text replaces all that was read before."""
    done: bool
    """Whether the request has ended and all its text is read."""


@checked
def chat(
    messages: list[_raw.Message],
    *,
    tools: list[_raw.Tool] | None = None,
    max_tokens: U32 | None = None,
    temperature: float | None = None,
    response_schema: str | None = None,
) -> Completion:
    """Asks for the next message. With no model set up, the call is `denied`. Other failures
    have the code `model-failed` or `budget-exceeded`.

    `tools`: The tools on offer.

    `max_tokens`: How many tokens the reply may have.

    `temperature`: The sampling temperature.

    `response_schema`: A JSON Schema. The reply's text is then JSON that follows it, if the
    server can do that.
    """
    with (
        raising(),
        configured(
            _raw.ChatOptions(),
            tools=tools,
            max_tokens=max_tokens,
            temperature=temperature,
            response_schema=response_schema,
        ) as options,
    ):
        return unpack(Completion, _raw.chat(messages, options))


@checked
def respond(
    turns: list[_raw.Turn],
    *,
    tools: list[_raw.Tool] | None = None,
    max_tokens: U32 | None = None,
    temperature: float | None = None,
    response_schema: str | None = None,
) -> ModelReply:
    """Asks for the next turn. It fails as `chat` does, and with the code `prompt-too-long`. A
    reply that the provider filtered or broke off is `model-failed`.

    `tools`: The tools on offer.

    `max_tokens`: How many tokens the reply may have.

    `temperature`: The sampling temperature.

    `response_schema`: A JSON Schema. The reply's text is then JSON that follows it, if the
    server can do that.
    """
    with (
        raising(),
        configured(
            _raw.ChatOptions(),
            tools=tools,
            max_tokens=max_tokens,
            temperature=temperature,
            response_schema=response_schema,
        ) as options,
    ):
        return unpack(ModelReply, _raw.respond(turns, options))


@checked
def start(
    turns: list[_raw.Turn],
    *,
    tools: list[_raw.Tool] | None = None,
    max_tokens: U32 | None = None,
    temperature: float | None = None,
    response_schema: str | None = None,
) -> U32:
    """Starts what `respond` would ask, and returns the request's number at once. Up to 64 may
    be open. An unknown number is `not-found` in the calls below.

    `tools`: The tools on offer.

    `max_tokens`: How many tokens the reply may have.

    `temperature`: The sampling temperature.

    `response_schema`: A JSON Schema. The reply's text is then JSON that follows it, if the
    server can do that.
    """
    with (
        raising(),
        configured(
            _raw.ChatOptions(),
            tools=tools,
            max_tokens=max_tokens,
            temperature=temperature,
            response_schema=response_schema,
        ) as options,
    ):
        return _raw.start(turns, options)


@checked
def read(request: U32, wait_ms: U64) -> TextDelta:
    """Takes a request's unread text, waiting up to `wait_ms` for some."""
    with raising():
        return unpack(TextDelta, _raw.read(request, wait_ms))


@checked
def wait(request: U32) -> ModelReply:
    """Waits for the whole reply, or for its failure, and closes the request."""
    with raising():
        return unpack(ModelReply, _raw.wait(request))


@checked
def cancel(request: U32) -> None:
    """Closes a request without waiting."""
    with raising():
        _raw.cancel(request)
