"""The modules of the Python helper, over what componentize-py generates."""

import subprocess
import textwrap
from collections.abc import Iterator

from wit_reader import Item, Type, optional_from, pascal, snake

HEADER = """\
# Generated from the WIT by xtask/bindings. Do not edit.
{doc}
import builtins
from dataclasses import dataclass, field
from wit_world.imports import {name} as _raw
from ._calls import configured, raising, unpack
"""
NAMES = {
    **dict.fromkeys(["u32", "u64", "s32", "s64"], "int"),
    **{"f64": "float", "bool": "bool", "string": "str", "bytes": "bytes", "unit": "None"},
}
DEFAULTS = {"option": "None", "bool": "False"}


def docstring(text: str, width: int) -> str:
    paragraphs = (textwrap.fill(" ".join(part.split()), width) for part in text.split("\n\n"))
    text = "\n\n".join(paragraphs)
    return f'"""{text}\n"""' if "\n" in text else f'"""{text}"""'


def block(head: str, doc: str, lines: list[str]) -> str:
    return head + "\n" + textwrap.indent("\n".join([docstring(doc, 88), *lines]), "    ")


class Module:
    def __init__(self, interface: Item) -> None:
        self.interface = interface
        self.types = {item.name: item for item in interface.types}

    def kind(self, type: Type) -> str:
        """The kind of a named type, or of the one in an option."""
        if type.name == "option":
            return self.kind(type.arguments[0])
        return self.types[type.name].kind if type.name in self.types else ""

    def spell(self, type: Type) -> str:
        inner = ", ".join(map(self.spell, type.arguments))
        if type.name in ("list", "tuple"):
            # A function named `list` hides the built-in one.
            hidden = any(function.name == type.name for function in self.interface.functions)
            return f"{'builtins.' * hidden}{type.name}[{inner}]"
        if type.name == "option":
            return f"{inner} | None"
        return NAMES.get(type.name) or "_raw." * (self.kind(type) != "getters") + pascal(type.name)

    def field(self, member: Item) -> str:
        return f"{snake(member.name)}: {self.spell(member.type)}"

    def is_argument(self, item: Item) -> bool:
        """Whether callers make lists of this record, and so want defaults in it."""
        parameters = (one for function in self.interface.functions for one in function.members)
        return any(one.type == Type("list", (Type(item.name),)) for one in parameters)

    def declare(self, item: Item) -> Iterator[str]:
        name, members = pascal(item.name), item.members
        defaults = {"option": "None", "list": "field(default_factory=builtins.list)"}
        for enum in filter(lambda type: type.kind == "enum", self.types.values()):
            defaults[enum.name] = f"_raw.{pascal(enum.name)}.{snake(enum.members[0].name).upper()}"
        trailing = members[optional_from(members, set(defaults)) :]
        if item.kind == "getters":
            lines = [f"{self.field(member)}\n{docstring(member.doc, 88)}" for member in members]
            yield block(f"@dataclass(frozen=True)\nclass {name}:", item.doc, lines)
        elif trailing and self.is_argument(item):
            lines = [f"{self.field(member)} = {defaults[member.type.name]}" for member in trailing]
            yield block(f"@dataclass\nclass {name}(_raw.{name}):", item.doc, lines)
        elif item.kind != "options":
            yield f"{name} = _raw.{name}"
            if item.kind == "variant":
                yield from (f"{pascal(c.name)} = _raw.{name}_{pascal(c.name)}" for c in members)

    def define(self, function: Item) -> str:
        name, doc, contexts = snake(function.name), function.doc, ["raising()"]
        first = optional_from(function.members, set(DEFAULTS))
        parameters = []
        for index, member in enumerate(function.members):
            if self.kind(member.type) != "options":
                default = f" = {DEFAULTS[member.type.name]}" if index >= first else ""
                parameters.append(self.field(member) + default)
                continue
            options = self.types[member.type.arguments[0].name]
            parameters += ["*", *(f"{self.field(one)} | None = None" for one in options.members)]
            doc += "".join(f"\n\n`{snake(one.name)}`: {one.doc}" for one in options.members)
            given = ", ".join(f"{snake(one.name)}={snake(one.name)}" for one in options.members)
            contexts.append(f"configured(_raw.{pascal(options.name)}(), {given}) as {member.name}")
        call = f"_raw.{name}({', '.join(snake(member.name) for member in function.members)})"
        result = self.spell(function.type)
        body = [f"return {call}" if result != "None" else call]
        if self.kind(function.type) == "getters":
            resource, optional, _ = result.partition(" | ")
            body = [f"return unpack({resource}, {call})"]
            if optional:
                body = [f"found = {call}", f"return unpack({resource}, found) if found else None"]
        lines = [f"with {', '.join(contexts)}:", *(f"    {line}" for line in body)]
        return block(f"def {name}({', '.join(parameters)}) -> {result}:", doc, lines)

    def source(self) -> str:
        header = HEADER.format(doc=docstring(self.interface.doc, 94), name=self.interface.name)
        types = (line for item in self.interface.types for line in self.declare(item))
        return "\n".join([header, *types, *map(self.define, self.interface.functions)]) + "\n"


def tidy(path: str, source: str) -> str:
    """Drops unused imports, and formats."""
    for task in ["check", "--fix-only", "--select", "F401,I"], ["format"]:
        command = ["ruff", *task, "--quiet", "--stdin-filename", path, "-"]
        source = subprocess.check_output(command, input=source, text=True)
    return source


def files(interfaces: list[Item]) -> dict[str, str]:
    paths = {f"guest-sdk/python/runyard_guest/{snake(one.name)}.py": one for one in interfaces}
    return {path: tidy(path, Module(one).source()) for path, one in paths.items()}
