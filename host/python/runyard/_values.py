"""The types that are not simply those of the WIT or of the Rust options."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, AnyStr, Generic, TypeVar

from ._wire import AnyPath, Data, HostPath, data, spell, unspell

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
class Output(Generic[AnyStr]):
    """What a background process wrote since the last read."""

    stdout: AnyStr
    stderr: AnyStr
    dropped_bytes: int
    done: bool
    """Whether the process has ended and all its output is read."""


@dataclass(frozen=True)
class Mount:
    """A file or folder of the host that the sandbox may use."""

    source: HostPath
    path: HostPath | None = None
    """Where the sandbox sees it. By default the same place; another needs `namespaces`."""
    writable: bool = False


def read_text(fields: dict[str, Any]) -> Text:
    text = Text(fields["content"])
    text.encoding = fields["encoding"]
    return text


def read_found(fields: dict[str, Any]) -> Found[str]:
    return Found(map(unspell, fields["paths"]), fields["cut"])


def read_output(fields: dict[str, Any]) -> Output[Any]:
    return Output(**fields)


def write_files(files: Mapping[Any, Data] | Iterable[tuple[AnyPath, Data]]) -> list[dict[str, Any]]:
    pairs = files.items() if isinstance(files, Mapping) else files
    return [{"path": spell(path), "content": data(content)} for path, content in pairs]


def write_json(value: Mapping[str, Any]) -> str:
    import json  # Nothing else needs it, and `import runyard` should be quick.

    return json.dumps(value)


def write_mount(mount: Mount | HostPath) -> dict[str, Any]:
    return vars(mount if isinstance(mount, Mount) else Mount(mount))
