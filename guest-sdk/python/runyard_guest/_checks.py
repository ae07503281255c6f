"""Checks arguments by their annotations, since the bindings abort on a value that does not fit."""

import dataclasses
import functools
import inspect
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

U32 = Annotated[int, range(2**32)]
U64 = Annotated[int, range(2**64)]
S32 = Annotated[int, range(-(2**31), 2**31)]
S64 = Annotated[int, range(-(2**63), 2**63)]

_hints: Callable[[Any], dict[str, Any]] = functools.cache(
    functools.partial(typing.get_type_hints, include_extras=True)
)


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Makes a function raise `TypeError`, or `ValueError` for a value that the WIT cannot hold."""
    signature, hints = inspect.signature(function), _hints(function)

    @functools.wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> T:
        for name, value in signature.bind(*args, **keywords).arguments.items():
            check(f"{function.__name__}(): {name}", value, hints[name])
        return function(*args, **keywords)

    return call


def check(where: str, value: Any, hint: Any) -> None:
    """Raises unless `value`, which a message calls `where`, has the type `hint` throughout."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    choices = typing.get_args(hint) if is_union else (hint,)
    hint = next((choice for choice in choices if _is_instance(value, choice)), None)
    if hint is None:
        names = " or ".join(_name(_class(choice)) for choice in choices)
        raise TypeError(f"{where} must be {names}, not {_name(type(value))}")
    kind, inner = _class(hint), typing.get_args(hint)
    if kind is list or kind is tuple:
        if kind is tuple and len(value) != len(inner):
            raise TypeError(f"{where} must have {len(inner)} items, not {len(value)}")
        for index, item in enumerate(value):
            check(f"{where}[{index}]", item, inner[index if kind is tuple else 0])
    elif kind is int and inner and int(value) not in inner[1]:
        raise ValueError(f"{where} must be from {inner[1].start} to {inner[1].stop - 1}")
    elif kind is float:
        float(value)
    elif kind is str and not value.isascii():
        # A lone surrogate raises UnicodeEncodeError, which is a ValueError.
        value.encode()
    elif dataclasses.is_dataclass(kind):
        # The SDK's subclass of a record knows the sizes of its integers.
        fields = _hints(type(value))
        for name in _hints(kind):
            check(f"{where}.{name}", getattr(value, name), fields[name])


def _class(hint: Any) -> Any:
    origin = typing.get_origin(hint)
    return typing.get_args(hint)[0] if origin is Annotated else origin or hint


def _is_instance(value: object, hint: Any) -> bool:
    return isinstance(value, (int, float) if hint is float else _class(hint))


def _name(kind: type) -> str:
    # The bindings call the cases of a variant `Program_Shell` and so on.
    return "None" if kind is types.NoneType else kind.__name__.rpartition("_")[2]
