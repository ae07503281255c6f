"""Python functions as the tools of an agent."""

import functools
import inspect
import json
from collections.abc import Callable
from typing import Any

from ._annotations import Misfit, Shape, hints_of, record, shape
from ._conversation import Host
from ._errors import Err
from ._native import Request


class Functions(Host):
    def __init__(self) -> None:
        self._tools: dict[str, tuple[Callable[..., Any], Shape]] = {}

    def add(self, function: Callable[..., Any]) -> tuple[str, str, str]:
        """Returns the tool's name, its description and the JSON Schema of its arguments."""
        if not callable(function):
            raise TypeError(f"tools: expected a plugin or a function, not {function!r}")
        inner = function
        while isinstance(inner, functools.partial):
            inner = inner.func
        name = getattr(function, "__name__", "") or getattr(inner, "__name__", type(inner).__name__)
        if not name.isidentifier():
            raise TypeError(f"tools: {name} has no name to go by. Define it with `def`")
        try:
            arguments = _arguments(function, inner)
        except (NameError, TypeError, ValueError) as fault:
            raise TypeError(f"tools: {name} cannot be described: {fault}") from None
        self._tools[name] = function, arguments
        return name, inspect.getdoc(inner) or name, json.dumps(arguments.schema)

    def call(self, request: Request) -> Any:
        function, arguments = self._tools[request.function[0]]
        try:
            named = arguments.read(request.arguments(self)[0], "")
        except Misfit as misfit:
            raise Err(str(misfit)) from None
        return function(**named)


def _arguments(function: Callable[..., Any], inner: Callable[..., Any]) -> Shape:
    annotated = inner.__init__ if inspect.isclass(inner) else inner
    hints = hints_of(annotated if inspect.isroutine(annotated) else type(annotated).__call__)
    # What a `partial` has fixed is not the agent's to change.
    fixed = function.keywords if isinstance(function, functools.partial) else {}
    members, required = {}, []
    for name, one in inspect.signature(function).parameters.items():
        if one.kind is one.POSITIONAL_ONLY:
            raise TypeError(f"`{name}` is positional-only, and agents name their arguments")
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD) and name not in fixed:
            members[name] = shape(hints.get(name, Any))
            if one.default is one.empty:
                required.append(name)
    return record(members, required)
