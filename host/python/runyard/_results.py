"""What calls return. Times are in seconds, and points in time count from 1970."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, AnyStr, Generic, Literal, TypeVar

from ._errors import Error
from ._options import Isolation, Network

T = TypeVar("T")


class Text(str):
    """The text of a file, with its own line ends."""

    encoding: str
    """The encoding that was found or assumed, such as `utf-8`."""


class Found(list[T]):
    """The results of a search."""

    def __init__(self, results: Iterable[T] = (), cut: str | None = None) -> None:
        super().__init__(results)
        self.cut = cut
        """Why some may be missing: `unreadable`, `results`, `time` or `depth`."""


@dataclass(frozen=True)
class Info:
    """What holds for an open sandbox."""

    id: str
    """A name that stays the same each time this workspace is opened."""
    workspace: Path
    """The workspace on the host."""
    workdir: str
    """The workspace as the sandbox sees it."""
    isolation: Isolation
    network: Network
    python: Path
    python_version: str
    exposed: dict[int, int]
    """The host's port for each exposed port of the sandbox."""
    notices: list[str]
    """Why a stronger tier was not taken, and the defaults that this one cannot enforce."""


@dataclass(frozen=True)
class Entry:
    """A name in a folder."""

    name: str
    kind: Literal["file", "directory", "link", "other"]
    size: int
    modified: float


@dataclass(frozen=True)
class Page:
    """Some lines of a file, or all of a small binary one."""

    content: str
    """The lines with their own line ends, so that pages joined give the text."""
    encoding: str
    binary: bytes | None
    """The bytes of a binary file. The other fields are then empty."""
    start_line: int
    end_line: int
    """It is below `start_line` if the page has no lines."""
    total_lines: int | None
    """None if a large file was not read to its end."""
    next_offset: int | None
    truncated: bool
    """Whether the size cap cut the page. A notice then follows the lines in `content`."""


@dataclass(frozen=True)
class Hit:
    """A line that holds a match, with its context lines."""

    path: str
    line: int
    text: str
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class Transfer:
    """What became of one file of a batch."""

    path: str
    content: bytes | None
    error: Error | None


@dataclass(frozen=True)
class Package:
    """An installed distribution."""

    name: str
    version: str


@dataclass(frozen=True)
class Outcome:
    """How a run ended."""

    stdout: str
    stderr: str
    exit_code: int
    """Minus the signal's number if one killed it, or 124 after a timeout."""
    timed_out: bool
    truncated: bool
    dropped_bytes: int
    limit: str | None
    """The limit that ended it: `time`, `memory`, `processes`, `disk` or `lifetime`."""
    notices: list[str]
    """What the sandbox has to say: the limit that was hit, or a host that was refused."""
    duration: float


@dataclass(frozen=True)
class Output(Generic[AnyStr]):
    """What a background process wrote since the last read."""

    stdout: AnyStr
    stderr: AnyStr
    dropped_bytes: int
    done: bool
    """Whether the process has ended and all its output is read."""


@dataclass(frozen=True)
class Cell:
    """What a cell of the interpreter produced."""

    stdout: str
    stderr: str
    value: str | None
    """The last expression's value as text, unless it is `None`."""
    error: str | None
    """The traceback if it raised, or why the interpreter ended in it."""
    images: list[bytes]
    """Its matplotlib figures and PIL images, as PNG."""
    timed_out: bool
    truncated: bool
    restarted: bool
    """Whether a crash or a limit ended the interpreter, so that its variables are gone."""
    notices: list[str]


@dataclass(frozen=True)
class Snapshot:
    """A saved state of the workspace and the packages."""

    id: str
    label: str | None
    created: float


@dataclass(frozen=True)
class Change:
    """A path or package that differs."""

    name: str
    kind: Literal["added", "removed", "modified"]


@dataclass(frozen=True)
class Difference:
    """What differs between two states."""

    files: list[Change]
    packages: list[Change]
    patch: str
    """A unified diff of the text files."""
    truncated: bool


@dataclass(frozen=True)
class Tool:
    """A tool that a model may ask for."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema of its arguments."""


@dataclass(frozen=True)
class ToolCall:
    """A model's request to use a tool."""

    id: str
    name: str
    arguments: str
    """As the model wrote them: JSON, if all went well."""


@dataclass(frozen=True)
class Message:
    """One turn of a conversation."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: Sequence[ToolCall] = ()
    tool_call_id: str | None = None
    """In a `tool` message, the call that it answers."""


@dataclass(frozen=True)
class Completion:
    """A model's reply."""

    message: Message
    finish_reason: str
    input_tokens: int
    output_tokens: int


def timed(kind: type[T], fields: dict[str, Any], time: str) -> T:
    """A result whose field `time` comes in milliseconds."""
    fields[time] = fields.pop(f"{time}_ms") / 1000
    return kind(**fields)
