"""A new plugin builds by its README, and every front end can inspect and call it."""

import base64
import json
import re
import shutil
from pathlib import Path

import anyio
import pytest
import runyard
from mcp import Client, StdioServerParameters
from support.projects import Project

DESCRIPTIONS = {
    "count": "Counts the words of a text.",
    "summarise": "Summarises a document. It fails if the bytes are not UTF-8.",
}
DOCUMENT = b"one two three"
SUMMARY = {"words": 3, "longest": "three", "checksum": 11977683584418962833}
AS_JSON = {**SUMMARY, "checksum": str(SUMMARY["checksum"])}

# The source, a line of `count`, and a crash to put above that line.
CRASHES = {
    "rust": ("src/lib.rs", "count() as u32", 'assert!(text != "crash", "on purpose");'),
    "python": ("app.py", "return len(", '        assert text != "crash", "on purpose"'),
    "js": ("words.js", "return split(", 'if (text === "crash") throw new Error("on purpose");'),
}


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("lang", CRASHES)
def test_a_plugin_follows_its_readme_and_serves_every_front_end(
    host, programs, python_box, node, user, lang
):
    project = Project(host, programs, lang, "--plugin")
    line = project.insert(*CRASHES[lang])
    # The message, and the line in the user's own source, in either order.
    crash = rf'(?s)(?=.*on purpose).*{CRASHES[lang][0]}(:|", line ){line}\b'
    build, test, call, _ = project.commands
    assert "has docs for 2 of its 2 functions" in project.shell(build)
    project.shell(test)
    printed = project.shell(call)
    assert DESCRIPTIONS["count"] in printed and "runyard:" not in printed
    assert json.loads(printed.split("\n3\n")[1]) == AS_JSON

    plugin = project.folder / "words.wasm"
    ran = host.cli("plugin", "call", plugin, "count", '{"text": "crash"}', "--json")
    assert re.match(crash, json.loads(ran.stdout)["error"]["message"]), ran.stdout
    call_from_python(python_box.plugin(plugin), crash)
    call_from_node(node, user, plugin, crash)
    anyio.run(call_from_mcp, host, plugin, crash)

    said = host.cli("compose", plugin, "-o", "composed.wasm", check=True).stdout
    assert "imports nothing from runyard:sandbox" in said and "runyard serve" not in said
    assert (host.workspace / "composed.wasm").read_bytes() == plugin.read_bytes()


def call_from_python(words, crash):
    assert {tool.name: tool.description for tool in words.tools} == DESCRIPTIONS
    assert words.call("summarise", document=DOCUMENT) == SUMMARY
    with pytest.raises(runyard.Error, match="not UTF-8"):
        words.call("summarise", document=b"\xff")
    with pytest.raises(runyard.Error, match=crash):
        words.call("count", text="crash")
    assert words.call("count", text="a b") == 2


def call_from_node(node, user, plugin, crash):
    ran = node(user, shutil.copy(Path(__file__).with_name("call_words.mjs"), user), plugin)
    assert ran.returncode == 0, ran.stderr
    seen = json.loads(ran.stdout)
    assert (seen["descriptions"], seen["count"], seen["summary"]) == (DESCRIPTIONS, 2, AS_JSON)
    assert "not UTF-8" in seen["refused"] and re.match(crash, seen["crashed"]), seen


async def call_from_mcp(host, plugin, crash):
    command, *args = host.command("runyard", "mcp", "-w", host.workspace, "--plugin", plugin)
    async with Client(StdioServerParameters(command=command, args=args, env=host.env)) as client:
        listed = {tool.name: tool.description for tool in (await client.list_tools()).tools}
        assert {name: listed[f"words_{name}"] for name in DESCRIPTIONS} == DESCRIPTIONS
        document = base64.b64encode(DOCUMENT).decode()
        summary = await client.call_tool("words_summarise", {"document": document})
        assert json.loads(summary.content[0].text) == AS_JSON
        crashed = await client.call_tool("words_count", {"text": "crash"})
        assert crashed.is_error and re.match(crash, crashed.content[0].text)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_rust_plugin_uses_the_sandbox_as_its_readme_says(host, programs):
    project = Project(host, programs, "rust", "--plugin")
    build, _, _, add_sdk = project.commands
    [code] = project.blocks("rust")
    project.insert("src/lib.rs", "from_utf8", f"{code}\nlet document = printed.into_bytes();")
    project.shell(f"{add_sdk}\n{build}")
    call = "plugin", "call", project.folder / "words.wasm", "summarise", '{"document": ""}'
    assert "`process` is not granted" in host.cli(*call).stderr
    assert json.loads(host.cli(*call, "--plugin-grant", "process").stdout)["longest"] == "Linux"
