"""Type annotations as JSON Schemas, each with the way to read a value that an agent gave."""

import base64
import dataclasses
import enum
import inspect
import os
import pathlib
import types
import typing
from collections import abc
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, NamedTuple

_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
_LISTS = {list: list, set: set, frozenset: frozenset, abc.Set: set, abc.MutableSequence: list}
_LISTS |= dict.fromkeys([abc.Sequence, abc.Iterable, abc.Collection], list)


class Misfit(ValueError):
    """A value is not of its annotation's type."""


class Shape(NamedTuple):
    schema: dict[str, Any]
    read: Callable[[Any, str], Any]
    """Takes a value from JSON and the name of its place. Raises `Misfit`."""


def shape(annotation: Any, within: tuple[Any, ...] = ()) -> Shape:
    """Raises `TypeError` for a type that JSON cannot carry."""
    if annotation in within:
        raise TypeError(f"{annotation} contains itself")

    def inner(part: Any) -> Shape:
        return shape(part, (*within, annotation))

    kind, parts = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if kind is None:
        kind = type(None)
    if kind in (Any, object, inspect.Parameter.empty):
        return Shape({}, lambda value, place: value)
    if kind is Annotated:
        schema, read = inner(parts[0])
        notes = [note for note in parts[1:] if isinstance(note, str)]
        return Shape({**schema, "description": " ".join(notes)} if notes else schema, read)
    if kind in (typing.Union, types.UnionType):
        return _union([inner(part) for part in parts])
    if kind is Literal:
        return _choice(parts)
    if hasattr(kind, "__supertype__"):
        return inner(kind.__supertype__)
    if kind in _SCALARS:
        return _checked({"type": _SCALARS[kind]}, kind, lambda value, place: value)
    if kind is bytes:
        schema = {"type": "string", "contentEncoding": "base64", "description": "base64"}
        return _checked(schema, str, lambda value, place: base64.b64decode(value, validate=True))
    if kind is tuple and parts and parts[-1] is not ...:
        return _tuple([inner(part) for part in parts])
    if kind is tuple or kind in _LISTS:
        return _list(_LISTS.get(kind, tuple), inner(parts[0] if parts else Any))
    if kind in (dict, abc.Mapping, abc.MutableMapping) and parts[:1] in ((), (str,), (Any,)):
        return _dict(inner(parts[1] if parts else Any))
    if isinstance(kind, type) and (found := _instance(kind, inner)):
        return found
    raise TypeError(f"{annotation} has no form in JSON")


def record(
    members: dict[str, Shape], required: Iterable[str], make: Callable[..., Any] = dict
) -> Shape:
    """An object with these members and no others."""
    required = list(required)

    def read(value: dict[str, Any], place: str) -> Any:
        prefix = place and f"{place}."
        for name in value.keys() - members.keys():
            raise Misfit(f"`{prefix}{name:.60}` is unknown. The names are: {', '.join(members)}")
        for name in required:
            if name not in value:
                raise Misfit(f"`{prefix}{name}` is missing")
        return make(**{name: members[name].read(value[name], prefix + name) for name in value})

    properties = {name: member.schema for name, member in members.items()}
    schema = {"type": "object", "properties": properties, "required": required}
    return _checked({**schema, "additionalProperties": False}, dict, read)


def _instance(kind: Any, inner: Callable[[Any], Shape]) -> Shape | None:
    if issubclass(kind, enum.Enum):
        return _choice(kind)
    if issubclass(kind, os.PathLike):
        make = kind if issubclass(kind, pathlib.PurePath) else pathlib.Path
        return _checked({"type": "string"}, str, lambda value, place: make(value))
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        hints, given = hints_of(kind), inspect.signature(kind).parameters
        required = [name for name, one in given.items() if one.default is one.empty]
        return record({name: inner(hints[name]) for name in given}, required, kind)
    if hasattr(kind, "__required_keys__"):
        hints = typing.get_type_hints(kind)
        required = [name for name in hints if name in kind.__required_keys__]
        return record({name: inner(hint) for name, hint in hints.items()}, required)
    return None


def hints_of(thing: Any) -> dict[str, Any]:
    return typing.get_type_hints(thing, include_extras=True)


def _checked(schema: dict[str, Any], kind: type, convert: Callable[[Any, str], Any]) -> Shape:
    def read(value: Any, place: str) -> Any:
        # JSON has one kind of number.
        if {kind, type(value)} == {int, float} and float(value).is_integer():
            value = kind(value)
        if type(value) is not kind:
            raise Misfit(f"`{place}` must be of the type {schema['type']}, not {value!r:.60}")
        try:
            return convert(value, place)
        except Misfit:
            raise
        except ValueError as refusal:
            raise Misfit(f"`{place}` is not valid: {refusal}") from None

    return Shape(schema, read)


def _choice(cases: Iterable[Any]) -> Shape:
    spelled = [(case.value if isinstance(case, enum.Enum) else case, case) for case in cases]
    values = [value for value, _ in spelled]
    kinds = {_SCALARS.get(type(value)) for value in values}
    if None in kinds:
        raise TypeError(f"{values} has no form in JSON")

    def read(given: Any, place: str) -> Any:
        for value, case in spelled:
            if (type(value), value) == (type(given), given):
                return case
        raise Misfit(f"`{place}` must be one of {values}, not {given!r:.60}")

    return Shape({"enum": values, **({"type": kinds.pop()} if len(kinds) == 1 else {})}, read)


def _union(cases: list[Shape]) -> Shape:
    def read(value: Any, place: str) -> Any:
        refusals = []
        for case in cases:
            try:
                return case.read(value, place)
            except Misfit as refusal:
                refusals.append(str(refusal))
        raise Misfit("; or ".join(refusals))

    return Shape({"anyOf": [case.schema for case in cases]}, read)


def _list(make: Callable[[Any], Any], item: Shape) -> Shape:
    def read(items: list[Any], place: str) -> Any:
        return make(item.read(one, f"{place}[{index}]") for index, one in enumerate(items))

    return _checked({"type": "array", "items": item.schema}, list, read)


def _tuple(parts: list[Shape]) -> Shape:
    def read(items: list[Any], place: str) -> Any:
        if len(items) != len(parts):
            raise Misfit(f"`{place}` must have {len(parts)} items, not {len(items)}")
        return tuple(part.read(items[at], f"{place}[{at}]") for at, part in enumerate(parts))

    schemas = [part.schema for part in parts]
    schema = {"type": "array", "prefixItems": schemas, "items": {"anyOf": schemas}}
    return _checked({**schema, "minItems": len(parts), "maxItems": len(parts)}, list, read)


def _dict(member: Shape) -> Shape:
    def read(members: dict[str, Any], place: str) -> Any:
        return {key: member.read(value, f"{place}.{key:.60}") for key, value in members.items()}

    return _checked({"type": "object", "additionalProperties": member.schema}, dict, read)
