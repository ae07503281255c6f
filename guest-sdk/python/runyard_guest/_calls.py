"""Between Python's ways and those of the component model."""

import dataclasses
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import wit_world
from componentize_py_types import Err
from wit_world.imports import types

from ._checks import check

T = TypeVar("T")


class Error(Exception):
    """A failure. `code` is its kind as the WIT spells it, such as `not-found` or `denied`."""

    def __init__(self, message: str, code: str = "other") -> None:
        super().__init__(message)
        self.code = code


def agent(function: Callable[[str], str]) -> type[wit_world.WitWorld]:
    """Makes the class that the component exports: `WitWorld = agent(run)`.

    An `Error` becomes the agent's reason for failing, and any other exception its traceback.
    """

    class WitWorld(wit_world.WitWorld):
        def run(self, task: str) -> str:
            try:
                answer = function(task)
                check("the agent's answer", answer, str)
                return answer
            except Error as error:
                reason = str(error)
            except Exception:
                reason = traceback.format_exc()
            raise Err(reason)

    return WitWorld


@contextmanager
def raising() -> Iterator[None]:
    """Turns the WIT's `error` into an `Error`."""
    try:
        yield
    except Err as failure:
        case = failure.value
        if isinstance(case, types.Error_Other):
            raise Error(case.value.message, case.value.code) from None
        words = re.findall("[A-Z][a-z]*", type(case).__name__.removeprefix("Error_"))
        raise Error(case.value, "-".join(words).lower()) from None


def configured(options: T, **values: object) -> T:
    """Calls the setter of each option that was given."""
    for name, value in values.items():
        if value is not None:
            getattr(options, f"set_{name}")(value)
    return options


def unpack(dataclass: type[T], resource: Any) -> T:
    """Reads a resource's getters into a dataclass, and frees it."""
    described: Any = dataclass
    with resource:
        return dataclass(*(getattr(resource, one.name)() for one in dataclasses.fields(described)))
