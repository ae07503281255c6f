"""What a component offers and needs."""

from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias, TypeVar

from ._open_keywords import Interface

Grant: TypeAlias = Literal["wasi-read", "wasi-write", "wasi-http"] | Interface
"""A power that a plugin lacks until it is granted."""

T = TypeVar("T", "PluginTool", "PluginImport", "PluginInfo")


@dataclass(frozen=True)
class PluginTool:
    """A function that a plugin exports. Its schemas describe values as plain JSON has them."""

    name: str
    """Its name in WIT. A resource's constructor is like `counter`, and a method `counter.add`."""
    description: str
    """Its doc comment, if the component has kept that."""
    signature: str
    """Its type in WIT: `func(text: string) -> u32`."""
    parameters: dict[str, Any]
    """The JSON Schema of an object of its named arguments."""
    result: dict[str, Any]
    """The JSON Schema of its result. For a `result`, that is of the `ok` side."""
    error: dict[str, Any] | None
    """The JSON Schema of the `err` side, if it returns a `result`."""
    interface: str | None
    """The exported interface that has it, if any."""


@dataclass(frozen=True)
class PluginImport:
    """An interface or a function that a component imports."""

    name: str
    functions: list[str]
    resources: list[str]
    built_in: bool
    """Whether Runyard serves it. Any other must be in `imports`."""
    grants: list[Grant]
    """The grants without which its functions are refused."""


@dataclass(frozen=True)
class PluginInfo:
    """What a component offers and needs."""

    tools: list[PluginTool]
    imports: list[PluginImport]
    grants: list[Grant]
    """The grants that its imports can use. Toolchains import more than most programs call."""
    is_command: bool
    """Whether it is a `wasi:cli` command."""


def read_description(text: str) -> PluginInfo:
    import json

    whole = json.loads(text)
    whole["tools"] = [_read(PluginTool, tool) for tool in whole["tools"]]
    whole["imports"] = [_read(PluginImport, one) for one in whole["imports"]]
    return _read(PluginInfo, whole)


def _read(kind: type[T], given: dict[str, Any]) -> T:
    return kind(*(given[field.name] for field in fields(kind)))
