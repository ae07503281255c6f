# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""What calls take and return. Times are in seconds, and points in time count from 1970."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from . import _values
from ._errors import Error, error
from ._info import Info
from ._values import Found, Output, Text
from ._wire import data, unspell

__all__ = [
    "Attachment",
    "Cell",
    "Change",
    "Completion",
    "Difference",
    "Edit",
    "Entry",
    "Found",
    "Hit",
    "Info",
    "Listing",
    "Message",
    "ModelReply",
    "Outcome",
    "Output",
    "Package",
    "Page",
    "Snapshot",
    "Text",
    "TextDelta",
    "Tool",
    "ToolCall",
    "ToolInfo",
    "Transfer",
    "Turn",
]

Kind: TypeAlias = Literal["file", "directory", "link", "other"]
"""What is at a path."""
Occurrences: TypeAlias = Literal["only", "first", "all"]
"""Which occurrences an edit replaces."""
ChangeKind: TypeAlias = Literal["added", "removed", "modified"]
"""How something differs."""


@dataclass(frozen=True)
class Entry:
    """A name in a folder."""

    name: str
    """The last part of the path."""
    kind: Kind
    """What it is."""
    size: int
    """Its length in bytes."""
    modified: float
    """When it last changed, in seconds since 1970."""


@dataclass(frozen=True)
class Listing:
    """The entries of a folder, or the first of them."""

    entries: list[Entry]
    """The entries, sorted by name."""
    cut: str | None
    """Why some are missing: `results`."""


@dataclass(frozen=True)
class Page:
    """Some lines of a file, or all of a small binary one."""

    content: str
    """The lines with their own line ends, so that pages joined give the text."""
    encoding: str
    """The encoding that was found or assumed, or `binary`."""
    binary: bytes | None
    """The bytes of a binary file. The other fields are then empty."""
    start_line: int
    """The number of the first line: the offset plus one."""
    end_line: int
    """The number of the last line. It is below `start_line` if the page has no lines."""
    total_lines: int | None
    """The number of lines in the file. It is absent if a large file was not read to its end."""
    next_offset: int | None
    """The offset of the next page, if there is one."""
    truncated: bool
    """Whether the size cap cut the page. A notice then follows the lines in `content`."""


@dataclass(frozen=True)
class Edit:
    """One exact replacement."""

    old_text: str
    """The text to find. Its line ends also match the file's own."""
    new_text: str
    """The text to put in its place."""
    occurrences: Occurrences = "only"
    """Which occurrences to replace."""
    start_line: int | None = None
    """The first line to search."""
    end_line: int | None = None
    """The last line to search."""


@dataclass(frozen=True)
class Hit:
    """A line that holds a match."""

    path: str
    """The file, spelled as in `found`."""
    line: int
    """The line's number."""
    text: str
    """The line, without its line end."""
    before: list[str]
    """The context lines before it."""
    after: list[str]
    """The context lines after it."""


@dataclass(frozen=True)
class Transfer:
    """What became of one file of a batch."""

    path: str
    """The path as it was given."""
    content: bytes | None
    """The bytes of a file that was downloaded."""
    error: Error | None
    """Why this file failed."""


@dataclass(frozen=True)
class Package:
    """An installed distribution."""

    name: str
    """Its name, as its metadata spells it."""
    version: str
    """Its version."""


@dataclass(frozen=True)
class Outcome:
    """How a run ended."""

    stdout: str
    """Standard output as UTF-8, with a marker where bytes were dropped."""
    stderr: str
    """Standard error, likewise."""
    exit_code: int
    """The exit code, minus the signal's number if one killed it, or 124 after a timeout."""
    timed_out: bool
    """Whether the time limit ended it."""
    truncated: bool
    """Whether any output was dropped."""
    dropped_bytes: int
    """How many bytes were dropped from both streams."""
    limit: str | None
    """The limit that ended it: `time`, `memory`, `processes`, `disk` or `lifetime`."""
    notices: list[str]
    """What the sandbox has to say: the limit that was hit, or a host that was refused."""
    duration: float
    """How long it ran, in seconds."""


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


@dataclass(frozen=True)
class Snapshot:
    """A saved state."""

    id: str
    """Its name in the calls below."""
    label: str | None
    """The label it was given."""
    created: float
    """When it was taken, in seconds since 1970."""


@dataclass(frozen=True)
class Change:
    """A path or package that differs."""

    name: str
    """The path below the workspace, or the package's name."""
    kind: ChangeKind
    """How it differs."""


@dataclass(frozen=True)
class Difference:
    """What differs between two states."""

    files: list[Change]
    """The paths of the workspace, sorted."""
    packages: list[Change]
    """The packages, sorted."""
    patch: str
    """A unified diff of the text files."""
    truncated: bool
    """Whether the size cap cut the patch."""


@dataclass(frozen=True)
class ToolCall:
    """A model's request to use a tool."""

    id: str
    """The id that the answering message repeats."""
    name: str
    """The tool's name."""
    arguments: str
    """The arguments as the model wrote them: JSON, if all went well."""


@dataclass(frozen=True)
class Message:
    """One turn of a conversation."""

    role: Literal["system", "user", "assistant", "tool"]
    """`system`, `user`, `assistant` or `tool`."""
    content: str
    """The text."""
    tool_calls: Sequence[ToolCall] = ()
    """In an `assistant` message, the tools that it asks for."""
    tool_call_id: str | None = None
    """In a `tool` message, the call that it answers."""


@dataclass(frozen=True)
class Tool:
    """A tool that the model may ask for."""

    name: str
    """Its name."""
    description: str
    """What it does."""
    parameters: Mapping[str, Any]
    """A JSON Schema of its arguments."""


@dataclass(frozen=True)
class Completion:
    """A model's reply."""

    message: Message
    """The next message."""
    finish_reason: str
    """Why the model stopped, such as `stop`, `tool_calls` or `length`."""
    input_tokens: int
    """The tokens that the request used."""
    output_tokens: int
    """The tokens that the reply used."""


@dataclass(frozen=True)
class Attachment:
    """An image for the model to look at."""

    media_type: str
    """`image/png`, `image/jpeg`, `image/gif` or `image/webp`."""
    data: bytes
    """The file's content."""


@dataclass(frozen=True)
class Turn:
    """A message that can also hold images, and what the provider needs to see again."""

    role: Literal["system", "user", "assistant", "tool"]
    """`system`, `user`, `assistant` or `tool`."""
    content: str
    """The text."""
    attachments: Sequence[Attachment] = ()
    """In a `user` or `tool` turn, its images."""
    tool_calls: Sequence[ToolCall] = ()
    """In an `assistant` turn, the tools that it asks for."""
    tool_call_id: str | None = None
    """In a `tool` turn, the call that it answers."""
    provider_state: str | None = None
    """In an `assistant` turn, the model's reasoning and signatures. Send it back unchanged."""


@dataclass(frozen=True)
class ModelReply:
    """A model's reply to `respond` or `start`."""

    turn: Turn
    """The next turn."""
    finish_reason: str
    """Why the model stopped, such as `stop` or `tool_calls`. After `length`, the text or the
    last tool call is cut short.
    """
    input_tokens: int
    """The tokens that the request used."""
    output_tokens: int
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


@dataclass(frozen=True)
class ToolInfo:
    """A tool, described as models expect it."""

    name: str
    """Its name: at most 64 letters, digits, `_` and `-`."""
    description: str
    """What it does."""
    parameters: str
    """A JSON Schema of its arguments."""


def read_entry(fields: dict[str, Any]) -> Entry:
    return Entry(
        unspell(fields["name"]), fields["kind"], fields["size"], fields["modified_ms"] / 1000
    )


def read_listing(fields: dict[str, Any]) -> Listing:
    return Listing([read_entry(item) for item in fields["entries"]], fields["cut"])


def read_page(fields: dict[str, Any]) -> Page:
    return Page(
        fields["content"],
        fields["encoding"],
        fields["binary"],
        fields["start_line"],
        fields["end_line"],
        fields["total_lines"],
        fields["next_offset"],
        fields["truncated"],
    )


def read_hit(fields: dict[str, Any]) -> Hit:
    return Hit(
        unspell(fields["path"]), fields["line"], fields["text"], fields["before"], fields["after"]
    )


def read_transfer(fields: dict[str, Any]) -> Transfer:
    return Transfer(
        unspell(fields["path"]),
        fields["content"],
        None if fields["error"] is None else error(**fields["error"]),
    )


def read_package(fields: dict[str, Any]) -> Package:
    return Package(fields["name"], fields["version"])


def read_outcome(fields: dict[str, Any]) -> Outcome:
    return Outcome(
        fields["stdout"],
        fields["stderr"],
        fields["exit_code"],
        fields["timed_out"],
        fields["truncated"],
        fields["dropped_bytes"],
        fields["limit"],
        fields["notices"],
        fields["duration_ms"] / 1000,
    )


def read_cell(fields: dict[str, Any]) -> Cell:
    return Cell(
        fields["stdout"],
        fields["stderr"],
        fields["value"],
        fields["error"],
        fields["images"],
        fields["timed_out"],
        fields["truncated"],
        fields["restarted"],
        fields["notices"],
    )


def read_snapshot(fields: dict[str, Any]) -> Snapshot:
    return Snapshot(fields["id"], fields["label"], fields["created_ms"] / 1000)


def read_change(fields: dict[str, Any]) -> Change:
    return Change(unspell(fields["name"]), fields["kind"])


def read_difference(fields: dict[str, Any]) -> Difference:
    return Difference(
        [read_change(item) for item in fields["files"]],
        [read_change(item) for item in fields["packages"]],
        fields["patch"],
        fields["truncated"],
    )


def read_tool_call(fields: dict[str, Any]) -> ToolCall:
    return ToolCall(fields["id"], fields["name"], fields["arguments"])


def read_message(fields: dict[str, Any]) -> Message:
    return Message(
        fields["role"],
        fields["content"],
        tuple([read_tool_call(item) for item in fields["tool_calls"]]),
        fields["tool_call_id"],
    )


def read_completion(fields: dict[str, Any]) -> Completion:
    return Completion(
        read_message(fields["message"]),
        fields["finish_reason"],
        fields["input_tokens"],
        fields["output_tokens"],
    )


def read_attachment(fields: dict[str, Any]) -> Attachment:
    return Attachment(fields["media_type"], fields["data"])


def read_turn(fields: dict[str, Any]) -> Turn:
    return Turn(
        fields["role"],
        fields["content"],
        tuple([read_attachment(item) for item in fields["attachments"]]),
        tuple([read_tool_call(item) for item in fields["tool_calls"]]),
        fields["tool_call_id"],
        fields["provider_state"],
    )


def read_model_reply(fields: dict[str, Any]) -> ModelReply:
    return ModelReply(
        read_turn(fields["turn"]),
        fields["finish_reason"],
        fields["input_tokens"],
        fields["output_tokens"],
    )


def read_text_delta(fields: dict[str, Any]) -> TextDelta:
    return TextDelta(fields["text"], fields["restarted"], fields["done"])


def read_tool_info(fields: dict[str, Any]) -> ToolInfo:
    return ToolInfo(fields["name"], fields["description"], fields["parameters"])


def write_edit(given: Edit) -> dict[str, Any]:
    return {
        "old_text": given.old_text,
        "new_text": given.new_text,
        "occurrences": given.occurrences,
        "start_line": given.start_line,
        "end_line": given.end_line,
    }


def write_tool_call(given: ToolCall) -> dict[str, Any]:
    return {"id": given.id, "name": given.name, "arguments": given.arguments}


def write_message(given: Message) -> dict[str, Any]:
    return {
        "role": given.role,
        "content": given.content,
        "tool_calls": [write_tool_call(item) for item in given.tool_calls],
        "tool_call_id": given.tool_call_id,
    }


def write_tool(given: Tool) -> dict[str, Any]:
    return {
        "name": given.name,
        "description": given.description,
        "parameters": _values.write_json(given.parameters),
    }


def write_attachment(given: Attachment) -> dict[str, Any]:
    return {"media_type": given.media_type, "data": data(given.data)}


def write_turn(given: Turn) -> dict[str, Any]:
    return {
        "role": given.role,
        "content": given.content,
        "attachments": [write_attachment(item) for item in given.attachments],
        "tool_calls": [write_tool_call(item) for item in given.tool_calls],
        "tool_call_id": given.tool_call_id,
        "provider_state": given.provider_state,
    }


def read_hits(fields: dict[str, Any]) -> Found[Hit]:
    return Found(map(read_hit, fields["hits"]), fields["cut"])


def snapshot_id(snapshot: Snapshot | str) -> str:
    return snapshot.id if isinstance(snapshot, Snapshot) else snapshot
