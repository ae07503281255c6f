"""Python's spelling of names, times and data, to and from the call encoding's."""

import math
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from ._errors import error

AnyPath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
HostPath: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = str | bytes | bytearray | memoryview
Encoders: TypeAlias = Mapping[str, tuple[str, Callable[[Any], Any]]]
"""For some keywords, the name in the call encoding and the function that converts the value."""

FOREVER = 2**64 - 1

# Python spells a stray byte `b` of a name U+DC00 + `b`, and the encoding U+10FF00 + `b`.
_SPELL: dict[int, int | str] = {}
_UNSPELL: dict[int, int] = {}
for _byte in range(0x80, 0x100):
    _SPELL[0xDC00 + _byte] = 0x10FF00 + _byte
    _SPELL[0x10FF00 + _byte] = "".join(chr(0x10FF00 + b) for b in chr(0x10FF00 + _byte).encode())
    _UNSPELL[0x10FF00 + _byte] = 0xDC00 + _byte


def spell(name: AnyPath) -> str:
    """A path or an argument as the encoding spells it."""
    text = os.fspath(name)
    if isinstance(text, bytes):
        text = text.decode("utf-8", "surrogateescape")
    return text if text.isascii() else text.translate(_SPELL)


def unspell(name: str) -> str:
    """A name from the sandbox as `os.listdir` would give it."""
    if name.isascii():
        return name
    raw = name.translate(_UNSPELL).encode("utf-8", "surrogateescape")
    return raw.decode("utf-8", "surrogateescape")


def spell_all(argument: str, names: Any) -> list[str]:
    """Several paths or arguments. A lone string would be taken apart into its characters."""
    if isinstance(names, str | bytes):
        raise TypeError(f"{argument}: expected a list, not one string. Write [{names!r}]")
    return [spell(name) for name in names]


def variables(env: Mapping[str, str]) -> dict[str, str]:
    return {spell(name): spell(value) for name, value in env.items()}


def each(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Converts the items of a list. The native module refuses a lone string in its place."""
    return lambda items: items if isinstance(items, str | bytes) else list(map(convert, items))


def data(content: Data) -> bytes:
    if isinstance(content, str):
        return content.encode("utf-8", "surrogateescape")
    return content if isinstance(content, bytes) else bytes(memoryview(content))


def milliseconds(seconds: float) -> int:
    """Rounds up, since 0 means no limit."""
    if not seconds >= 0:
        raise error("invalid-input", f"{seconds} is not a time. Give 0 or more seconds")
    return math.ceil(min(seconds * 1000, FOREVER))


def keywords(kind: Any, given: Mapping[str, Any], encoders: Encoders) -> dict[str, Any]:
    """Keyword arguments as options, where the TypedDict `kind` names them all. None is unset."""
    options = {}
    for key, value in given.items():
        if key not in kind.__optional_keys__:
            known = ", ".join(sorted(kind.__optional_keys__))
            raise TypeError(f"unexpected keyword argument {key!r}. The options are {known}")
        if value is None:
            continue
        if key in encoders:
            name, encode = encoders[key]
            options[name] = encode(value)
        else:
            options[key] = value
    return options
