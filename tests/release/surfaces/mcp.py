"""The MCP tools and their schemas. Descriptions are wording, and may change."""

import json

import anyio
from mcp import Client, StdioServerParameters
from release.facts import about

WORDING = {"description", "title"}
# Of an input's schema, every other keyword narrows what may be sent.
PROMISES = {"type", "default"}


def observe(host):
    command, *args = host.command("runyard", "mcp", "-w", host.workspace, "--agent", "runner")

    async def list_tools():
        async with Client(StdioServerParameters(command=command, args=args, env=host.env)) as it:
            return (await it.list_tools()).tools

    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in anyio.run(list_tools)]
    return set().union(*map(describe, tools))


def describe(tool):
    hints = {name: it for name, it in tool.get("annotations", {}).items() if name not in WORDING}
    return {
        *about(tool["name"], [f"{name} is {json.dumps(it)}" for name, it in hints.items()]),
        *schema_facts(f"{tool['name']} input", tool["inputSchema"], is_input=True),
        *schema_facts(f"{tool['name']} output", tool.get("outputSchema", {}), is_input=False),
    }


def schema_facts(subject, schema, is_input):
    for keyword, value in schema.items():
        if keyword == "properties":
            for name, inner in value.items():
                yield from schema_facts(f"{subject}.{name}", inner, is_input)
        elif keyword == "items":
            yield from schema_facts(f"{subject}[]", value, is_input)
        elif keyword == "required":
            verb = "requires" if is_input else "always has"
            yield from about(subject, [f"{verb} {name}" for name in value])
        elif keyword == "enum":
            yield from about(subject, [f"may be {json.dumps(case)}" for case in value])
            yield from about(subject, ["requires a listed value"] if is_input else [])
        elif keyword not in WORDING:
            verb = "requires" if is_input and keyword not in PROMISES else "has"
            yield f"{subject}: {verb} {keyword} {json.dumps(value)}"
