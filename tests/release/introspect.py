"""Prints the facts of a Python API, a line each.

Usage: introspect.py package|guest ERROR_CODES

Things are known by the public names that lead to them, never by the module that defines them.
"""

import asyncio
import dataclasses
import enum
import importlib
import inspect
import re
import sys
import types
import typing
from pathlib import Path

OWN = ("runyard", "wit_world")
# The special methods that callers use through syntax.
SPECIAL = {"__enter__", "__exit__", "__aenter__", "__aexit__", "__await__", "__call__"}
SPECIAL |= {"__iter__", "__aiter__", "__getitem__", "__len__", "__contains__"}
Parameter = inspect.Parameter


def is_own(thing):
    return (getattr(thing, "__module__", None) or "").startswith(OWN)


def describe(path, thing):
    """The facts of whatever `path` names."""
    yield f"{path}: exists"
    if isinstance(thing, types.ModuleType):
        for name in public_names(thing):
            yield from describe(f"{path}.{name}", getattr(thing, name))
    elif typing.get_origin(thing) in (typing.Union, types.UnionType):
        yield from (f"{path}: may be {case.__name__}" for case in typing.get_args(thing))
    elif isinstance(thing, type):
        yield from describe_class(path, thing)
    elif inspect.isroutine(thing):
        yield from describe_call(path, thing)
        if inspect.iscoroutinefunction(thing):
            yield f"{path}: is awaited"


def public_names(module):
    if hasattr(module, "__all__"):
        return module.__all__
    # Without the list, leave out the helpers that it imports from a private module or a library.
    return [
        name
        for name, thing in vars(module).items()
        if not name.startswith("_")
        and (typing.get_args(thing) or (is_own(thing) and "._" not in thing.__module__))
    ]


def describe_class(path, kind):
    if hasattr(kind, "__required_keys__"):
        yield from describe_keys(path, kind)
        return
    if issubclass(kind, enum.Enum):
        yield from (f"{path}: has {case.name} = {case.value!r}" for case in kind)
        return
    for base in kind.__mro__[1:-1]:
        if not is_own(base):
            yield f"{path}: is a {base.__name__}"
    if dataclasses.is_dataclass(kind):
        yield f"{path}: is a {'frozen ' * kind.__dataclass_params__.frozen}dataclass"
    if dataclasses.is_dataclass(kind) or is_own(kind.__init__):
        yield from describe_call(path, kind.__init__, is_method=True)
    yield from describe_members(path, kind)


def describe_members(path, kind):
    own = [base for base in kind.__mro__ if is_own(base)]
    for name in {name for base in own for name in [*vars(base), *inspect.get_annotations(base)]}:
        if name in SPECIAL or not name.startswith("_"):
            yield f"{path}: has {name}"
            member = inspect.getattr_static(kind, name, None)
            if inspect.isfunction(member) and name not in SPECIAL:
                yield f"{path}.{name}: is a method"
                yield from describe_call(f"{path}.{name}", member, is_method=True)
                if inspect.iscoroutinefunction(member):
                    yield f"{path}.{name}: is awaited"


def describe_instance(path, instance):
    """The attributes that only an instance has, and the methods of those such as `files`."""
    for name, value in vars(instance).items():
        if not name.startswith("_"):
            yield f"{path}: has {name}"
            if is_own(type(value)) and not hasattr(sys.modules["runyard"], type(value).__name__):
                yield from describe_members(f"{path}.{name}", type(value))


def describe_call(path, function, is_method=False):
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    for position, parameter in enumerate(parameters):
        name, kind = parameter.name, parameter.kind
        if kind is Parameter.VAR_POSITIONAL:
            yield f"{path}: takes any number of arguments from position {position}"
        elif kind is Parameter.VAR_KEYWORD:
            keywords = unpacked(function, parameter.annotation)
            yield from describe_keys(path, keywords) if keywords else [f"{path}: takes any keyword"]
        else:
            if kind is Parameter.POSITIONAL_ONLY:
                name = "a value"
            else:
                yield f"{path}: takes keyword {name}"
            if kind is not Parameter.KEYWORD_ONLY:
                yield f"{path}: takes {name} at position {position}"
            if parameter.default is Parameter.empty:
                yield f"{path}: requires {name}"
            else:
                yield f"{path}: {name} defaults to {parameter.default!r}"


def unpacked(function, annotation):
    """The `TypedDict` in `**options: Unpack[...]`, where `Unpack` may be only for type checkers."""
    if not isinstance(annotation, str):
        return next(iter(typing.get_args(annotation)), None)
    found = re.fullmatch(r"Unpack\[([\w.]+)\]", annotation)
    return found and eval(found[1], inspect.unwrap(function).__globals__)


def describe_keys(path, keys):
    for name in keys.__annotations__:
        yield f"{path}: takes keyword {name}"
        yield f"{path}: " + (
            f"requires {name}" if name in keys.__required_keys__ else f"{name} defaults to None"
        )


def describe_errors(box, codes):
    """The exception of each code, made as unpickling makes it."""
    try:
        box.files.stat("absent")
    except FileNotFoundError as error:
        remake = error.__reduce__()[0]
    for code in codes:
        made = remake(code, "a message")
        yield from (f"error {code}: is a {base.__name__}" for base in type(made).__mro__)
        if getattr(made, "errno", None):
            yield f"error {code}: has errno {made.errno}"


def package(codes):
    for name in "runyard", "runyard.linerun", "runyard.deepagents", "runyard.ray":
        yield from describe(name, importlib.import_module(name))
    runyard = sys.modules["runyard"]
    yield from describe_instance("runyard.Found", runyard.Found())
    with runyard.linerun.Code_Runner("runner", "venv") as runner:
        box = runner.sandbox
        yield from describe_instance("runyard.linerun.Code_Runner", runner)
        yield from describe_instance("runyard.Sandbox", box)
        backend = runyard.deepagents.RunyardSandbox(box)
        yield from describe_instance("runyard.deepagents.RunyardSandbox", backend)
        yield from describe_errors(box, codes)

    async def describe_awaited():
        async with runyard.AsyncSandbox() as box:
            return list(describe_instance("runyard.AsyncSandbox", box))

    yield from asyncio.run(describe_awaited())


def guest(_codes):
    return describe("runyard_guest", importlib.import_module("runyard_guest"))


if __name__ == "__main__":
    codes = [line.split()[1] for line in Path(sys.argv[2]).read_text().splitlines()]
    print(*{"package": package, "guest": guest}[sys.argv[1]](codes), sep="\n")
