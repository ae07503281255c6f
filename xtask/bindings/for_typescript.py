"""The types and the schema that the Node package and the JavaScript helper share."""

import json
from collections.abc import Iterator

from wit_reader import Item, Type, camel, optional_from, pascal

HEADER = "// Generated from the WIT by xtask/bindings. Do not edit.\n"
NAMES = {
    **dict.fromkeys(["u32", "u64", "s32", "s64", "f64"], "number"),
    "bool": "boolean",
    "string": "string",
    "bytes": "Uint8Array",
    "unit": "void",
    "error": "{ code: string; message: string }",
}


def spell(type: Type) -> str:
    inner = ", ".join(map(spell, type.arguments))
    generic = {"list": f"Array<{inner}>", "option": f"{inner} | undefined", "tuple": f"[{inner}]"}
    return generic.get(type.name) or NAMES.get(type.name) or pascal(type.name)


def comment(item: Item, indent: str = "") -> str:
    lines = item.doc.split("\n")
    if len(lines) == 1:
        return f"{indent}/** {item.doc} */\n"
    body = "".join(f"{indent} * {line}".rstrip() + "\n" for line in lines)
    return f"{indent}/**\n{body}{indent} */\n"


def field(member: Item, optional: bool) -> str:
    type = member.type.arguments[0] if optional and member.type.name == "option" else member.type
    return f"{camel(member.name)}{'?' * optional}: {spell(type)}"


def declare(item: Item) -> str:
    name, members = pascal(item.name), item.members
    if item.kind == "enum":
        return f"export type {name} = {' | '.join(json.dumps(case.name) for case in members)};\n"
    if item.kind == "variant":
        cases = (f"\n{comment(case, '  ')}  | {{ {field(case, False)} }}" for case in members)
        return f"export type {name} ={''.join(cases)};\n"
    body = ""
    for member in item.functions or members:
        if member.kind == "func":
            first = optional_from(member.members, {"option", "bool"})
            parameters = (field(one, index >= first) for index, one in enumerate(member.members))
            line = f"{camel(member.name)}({', '.join(parameters)}): {spell(member.type)}"
        else:
            line = field(member, item.kind == "options" or member.type.name == "option")
        body += f"{comment(member, '  ')}  {line};\n"
    return f"export interface {name} {{\n{body}}}\n"


def contract(interfaces: list[Item]) -> Iterator[str]:
    yield HEADER
    for interface in interfaces:
        yield from (comment(item) + declare(item) for item in [*interface.types, interface])
    body = "".join(f"  {camel(one.name)}: {pascal(one.name)};\n" for one in interfaces)
    yield f"/** Every interface, by its name. */\nexport interface Contract {{\n{body}}}\n"


def shape(type: Type) -> object:
    return [type.name, *map(shape, type.arguments)] if type.arguments else type.name


def fields(item: Item) -> dict[str, object]:
    return {camel(member.name): shape(member.type) for member in item.members}


def schema(interfaces: list[Item], error: Item) -> Iterator[str]:
    yield HEADER
    yield "/** The named types of the WIT. A generic type is `[name, ...arguments]`. */"
    yield "export const types = {"
    for interface in interfaces:
        for item in interface.types:
            entry = {"kind": item.kind, "interface": interface.name, "name": pascal(item.name)}
            yield f'  "{item.name}": {json.dumps({**entry, "fields": fields(item)})},'
    yield "};\n\n/** The functions of each interface. */\nexport const interfaces = {"
    for interface in interfaces:
        yield f"  {camel(interface.name)}: {{"
        for function in interface.functions:
            signature = {"params": fields(function), "result": shape(function.type)}
            yield f"    {camel(function.name)}: {json.dumps(signature)},"
        yield "  },"
    yield "};\n\n/** The codes that have a case in `error`. The rest go in `other`. */"
    cases = [case.name for case in error.members if case.name != "other"]
    yield f"export const errorCases = {json.dumps(cases)};\n"


def files(interfaces: list[Item], error: Item) -> dict[str, str]:
    return {
        "host/node/src/contract.ts": "\n".join(contract(interfaces)),
        "host/node/src/schema.ts": "\n".join(schema(interfaces, error)),
    }
