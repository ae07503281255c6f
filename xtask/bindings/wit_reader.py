"""Reads the part of WIT that `wit/` uses, and refuses any other."""

import re
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Type:
    """`bytes` stands for `list<u8>`, `unit` for `_`, and a resource for a borrow of it."""

    name: str
    arguments: tuple["Type", ...] = ()


@dataclass
class Item:
    """An interface, a type, a function, or a member of one.

    A resource with setters has the kind `options`, and one with getters `getters`. The members of
    both are fields. A function's members are its parameters, and its type is that of its success.
    """

    kind: str
    name: str
    doc: str = ""
    type: Type = Type("unit")
    members: list["Item"] = field(default_factory=list)

    @property
    def functions(self) -> list["Item"]:
        return [member for member in self.members if member.kind == "func"]

    @property
    def types(self) -> list["Item"]:
        return [member for member in self.members if member.kind != "func"]


def snake(name: str) -> str:
    return name.replace("-", "_")


def pascal(name: str) -> str:
    return name.title().replace("-", "")


def camel(name: str) -> str:
    return name[0] + pascal(name)[1:]


def optional_from(members: list[Item], types: set[str]) -> int:
    """Where the trailing members begin whose types are all among `types`."""
    required = [index for index, member in enumerate(members) if member.type.name not in types]
    return required[-1] + 1 if required else 0


def split(text: str) -> list[str]:
    """Splits at the commas that are not between angle brackets."""
    parts: list[str] = []
    for piece in text.split(", ") if text else []:
        if parts and parts[-1].count("<") > parts[-1].count(">"):
            parts[-1] += f", {piece}"
        else:
            parts.append(piece)
    return parts


def read_type(text: str) -> Type:
    text = {"list<u8>": "bytes", "_": "unit"}.get(text, text)
    name, _, rest = text.partition("<")
    arguments = tuple(map(read_type, split(rest[:-1])))
    return arguments[0] if name == "borrow" else Type(name, arguments)


def read_member(text: str, doc: str = "") -> Item:
    """A field, a parameter or a case."""
    if not (found := re.fullmatch(r"([\w-]+)(?:: (.+)|\((.+)\))?", text)):
        raise SyntaxError(f"cannot read the WIT `{text}`")
    return Item("member", found[1], doc, read_type(found[2] or found[3] or "_"))


def read_interface(path: Path) -> Item:
    stack, comments = [Item("file", path.name)], []
    for line in map(str.strip, path.read_text().splitlines()):
        if line.startswith("///"):
            comments.append(line[4:])
            continue
        if line.startswith("@since"):
            continue
        line, parent, doc = line.replace("%", ""), stack[-1], "\n".join(comments)
        comments.clear()
        if found := re.fullmatch(r"(interface|record|variant|enum|resource) ([\w-]+) \{", line):
            stack.append(Item(found[1].replace("resource", "getters"), found[2], doc))
            parent.members.append(stack[-1])
        elif line == "}":
            stack.pop()
        elif line == "constructor();":
            parent.kind = "options"
        elif found := re.fullmatch(r"set-([\w-]+): func\(value: (.+)\);", line):
            parent.members.append(read_member(f"{found[1]}: {found[2]}", doc))
        elif found := re.fullmatch(r"([\w-]+): func\((.*)\) -> result<(.+), error>;", line):
            parameters = list(map(read_member, split(found[2])))
            parent.members.append(Item("func", found[1], doc, read_type(found[3]), parameters))
        elif found := re.fullmatch(r"([\w-]+): func\(\) -> (.+);", line):
            parent.members.append(read_member(f"{found[1]}: {found[2]}", doc))
        elif line and not line.startswith("use "):
            parent.members.append(read_member(line.removesuffix(","), doc))
    return stack[0].members[0]


def read(folder: Path) -> list[Item]:
    """The interfaces that the world imports."""
    names = re.findall(r"^ +import ([\w-]+);", (folder / "world.wit").read_text(), re.M)
    return [read_interface(folder / f"{name}.wit") for name in names]
