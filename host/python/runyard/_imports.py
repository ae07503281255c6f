"""Finding the Python functions and classes that serve a plugin's imports."""

from __future__ import annotations

import keyword
from collections.abc import Callable, Mapping
from typing import Any

from ._description import PluginImport, PluginInfo
from ._errors import error


class Imports:
    """What `imports=` gave, looked up once for all that the component imports."""

    def __init__(self, given: Mapping[str, object], info: PluginInfo | None) -> None:
        self.functions: dict[tuple[str, str | None, str | None], Callable[..., Any]] = {}
        """By the import's name as given, the resource and the function."""
        self.classes: tuple[type, ...] = ()
        self._missing: list[str] = []
        for wanted in info.imports if info else ():
            for target in given.keys() & {wanted.name, wanted.name.partition("@")[0]}:
                self._bind(target, given[target], wanted)
        if self._missing:
            problem = "; ".join(self._missing)
            raise error("invalid-input", f"something is missing from `imports`: {problem}")

    def _bind(self, target: str, server: object, wanted: PluginImport) -> None:
        lacks, classes = [], {}
        for resource in wanted.resources:
            name = "".join(word.capitalize() for word in resource.split("-"))
            found = _find(server, name, resource)
            if found is None and resource == wanted.name:
                found = server
            if isinstance(found, type):
                classes[resource] = found
            else:
                lacks.append(f"the class {name}")
        self.classes += tuple(classes.values())
        for whole in wanted.functions:
            # WIT's own spelling: `get-price`, `[constructor]cart`, `[method]cart.put`.
            kind, _, name = whole.removeprefix("[").rpartition("]")
            resource, _, function = name.partition(".")
            if not kind:
                found = _find(server, _identifier(name), name)
                if found is None and name == wanted.name:
                    found = server
                if callable(found):
                    self.functions[target, None, name] = found
                else:
                    lacks.append(f"the function {_identifier(name)}")
            elif owner := classes.get(resource):
                found = _find(owner, _identifier(function)) if function else owner
                if not callable(found):
                    lacks.append(f"the method {owner.__name__}.{_identifier(function)}")
                else:
                    is_method = kind.endswith("method")
                    key = target, resource, function or None
                    self.functions[key] = _method(_identifier(function)) if is_method else found
        if lacks:
            self._missing.append(f"{target} needs {', '.join(lacks)}")


def _identifier(name: str) -> str:
    """A WIT name as Python spells it."""
    snake = name.replace("-", "_").lower()
    return f"{snake}_" if keyword.iskeyword(snake) else snake


def _find(server: object, *spellings: str) -> Any:
    """An item or an attribute. A WIT name begins with a letter, so none is private."""
    if isinstance(server, Mapping):
        return next((server[name] for name in spellings if name in server), None)
    return getattr(server, spellings[0], None)


def _method(name: str) -> Callable[..., Any]:
    """Looks the method up on each object, which may be of a subclass."""
    return lambda thing, /, *arguments: getattr(thing, name)(*arguments)
