import json

import pytest
from mcp import MCPError
from support.host import eventually
from support.servers import Index

PLAIN_KEYWORDS = {"type", "properties", "required", "items", "enum"}


def check_plain(schema):
    assert set(schema) <= PLAIN_KEYWORDS and isinstance(schema["type"], str)
    for inner in [*schema.get("properties", {}).values(), schema.get("items")]:
        if inner:
            check_plain(inner)


def test_the_tool_list_is_plain_hinted_and_small(host, connect):
    tools = connect(host, "--agent", "runner").tools()
    for tool in tools:
        for schema in tool.input_schema, tool.output_schema:
            assert schema["type"] == "object"
            check_plain(schema)
    hints = {tool.name: tool.annotations for tool in tools}
    read_only = {name for name in hints if hints[name].read_only_hint}
    assert read_only == {"read_file", "list_files", "grep"}
    assert {name for name in hints if not hints[name].destructive_hint} == {*read_only, "snapshot"}

    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    # Tokenizers take about four bytes of such JSON to a token, so three is on the safe side.
    assert len(json.dumps(listed, separators=(",", ":"))) / 3 < 2000


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_once_right_and_once_wrong(each_tier, connect, mode):
    with Index() as index:
        index.add("tiny")
        each_tier.env["PIP_INDEX_URL"] = f"{index.url}/simple/"
        mcp = connect(each_tier, "--agent", "runner", "--installer", "pip", mode=mode)
        assert mcp.text("packages", add=["tiny"]) == "added: tiny==1.0"
        assert "absent" in mcp.wrong("packages", add=["absent"])
    assert "tiny==1.0" in mcp.text("packages")

    mcp.right("write_file", path="d/a.py", content="x = 1\nprint(x)\n")
    assert "folder" in mcp.wrong("write_file", path="d", content="")
    assert mcp.text("read_file", path="d/a.py", limit=1) == "x = 1\n[more from offset 1]"
    assert "no such file" in mcp.wrong("read_file", path="b.py")
    (saved,) = mcp.right("snapshot", action="take").structured_content["snapshots"]
    assert saved["id"] in mcp.text("snapshot", action="list")
    assert "`id`" in mcp.wrong("snapshot", action="diff")
    mcp.right("edit_file", path="d/a.py", old_text="1", new_text="2")
    assert "d/a.py" in mcp.wrong("edit_file", path="d/a.py", old_text="x", new_text="y")
    assert "+x = 2" in mcp.text("snapshot", action="diff", id=saved["id"])
    assert (mcp.text("list_files"), mcp.text("list_files", glob="*.py")) == ("d/", "d/a.py")
    assert "not a folder" in mcp.wrong("list_files", path="d/a.py")
    assert mcp.text("grep", pattern=r"= \d") == "d/a.py:1:x = 2"
    assert mcp.wrong("grep", pattern="(")
    assert mcp.text("shell", command="python d/a.py") == "2\n[exit code 0]"
    assert mcp.wrong("shell", command="echo no >&2; exit 3") == "[stderr]\nno\n[exit code 3]"
    assert mcp.text("python", code="import tiny; y = 4; print('a'); y") == "a\n4"
    assert "NameError" in mcp.wrong("python", code="y", restart=True)
    assert "code 7" in mcp.wrong("python", code="import os; os._exit(7)")
    assert "2" in mcp.text("agent", task="d/a.py")
    assert "b.py" in mcp.wrong("agent", task="b.py")

    started = mcp.right("shell", command="echo up; sleep 600", background=True).structured_content
    eventually(lambda: mcp.text("process", wait=0.05, **started) == "up\n[still running]")
    assert "exit code -9" in mcp.text("process", kill=True, **started)
    assert "no background process" in mcp.wrong("process", handle=99)

    mcp.right("restore", id=saved["id"])
    assert (each_tier.workspace / "d/a.py").read_text().startswith("x = 1")
    assert "nope" in mcp.wrong("restore", id="nope")


def test_wrong_arguments_are_results_and_a_wrong_tool_is_not(host, connect):
    mcp = connect(host)
    for tool in mcp.tools():
        # The refusal names what the code takes, which must be what the schema offers.
        taken = mcp.wrong(tool.name, bogus=1).split("expected")[1].split("`")[1::2]
        assert set(taken) == set(tool.input_schema["properties"])
    assert "missing field `code`" in mcp.wrong("python")
    assert "seconds" in mcp.wrong("shell", command="true", timeout=-1)
    with pytest.raises(MCPError, match="no tool `agent`"):
        mcp.start("agent", task="").result()


def test_limits_and_grants_hold(host, connect):
    mcp = connect(host, "--deny", "packages")
    assert "not granted" in mcp.wrong("packages")
    assert "timed out" in mcp.wrong("python", code="while True: pass", timeout=0.2)
    flood = mcp.text("shell", command="seq 1000000")
    assert "bytes dropped" in flood and len(flood) < 32_000


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_long_call_reports_progress_and_can_be_cancelled(host, connect, mode):
    mcp, updates = connect(host, mode=mode), []
    call = mcp.start("python", updates.append, code="x = 1\nimport time; time.sleep(600)")
    eventually(lambda: len(updates) >= 2)
    assert updates[0][0] < updates[1][0]
    call.cancel()
    assert mcp.text("python", code="x") == "1"

    call = mcp.start("shell", command="echo $$ > pid; sleep 600")
    eventually((host.workspace / "pid").exists)
    call.cancel()
    eventually(lambda: mcp.start("shell", command="kill -0 $(cat pid)").result().is_error)


def test_standard_output_carries_only_the_protocol(host):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    cell = {"name": "python", "arguments": {"code": "import os; os.system('echo noise')"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": cell},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    ran = host.cli("mcp", input=lines)
    assert ran.returncode == 0, ran.stderr
    assert [json.loads(line)["id"] for line in ran.stdout.splitlines()] == [1, 2]
    assert host.cli("mcp").returncode == 0


def test_a_restore_says_when_it_changed_the_repository(host, connect):
    (host.workspace / ".git").mkdir()
    mcp = connect(host, "--isolation", "landlock")
    (saved,) = mcp.right("snapshot", action="take").structured_content["snapshots"]
    mcp.right("shell", command="touch file")
    assert ".git" not in mcp.text("restore", id=saved["id"])
    mcp.right("shell", command="touch .git/file")
    assert "and .git with it" in mcp.text("restore", id=saved["id"])
