"""The built-in agent `coder`, against a scripted model."""

import json
import os
import shutil

from support.guest import GUESTS
from support.host import REPOSITORY
from support.model import Model, refuses, says, uses
from support.servers import cut_off

TEST = """\
import unittest
from calc import add

class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
RUN_TESTS = uses("shell", {"command": "python -B -m unittest"})


def last_messages(model):
    return [body["messages"][-1]["content"] for body in model.bodies]


def test_it_fixes_a_failing_test_and_the_run_replays(host, index, stock):
    index.add("alpha")
    (host.workspace / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    (host.workspace / "test_calc.py").write_text(TEST)
    edit = {"path": "calc.py", "old_text": "a - b", "new_text": "a + b"}
    # Each reply, and what the next request must then end with.
    script = [
        (refuses(429, Retry_After="0"), "fix the test"),
        (uses("list_files", ""), "calc.py\ntest_calc.py"),
        (RUN_TESTS, "-1 != 5"),
        (cut_off, "-1 != 5"),
        (uses("search", {"pattern": "def a.d"}), "calc.py:1:def add"),
        (uses("read_file", {"file": "calc.py"}), "missing field `path`"),
        (uses("read_file", {"path": "calc.py"}), "return a - b"),
        (says("The bug is", "length"), "cut off"),
        (uses("edit_file", '{"path": "calc.py", "old_', "length"), "cut off"),
        (uses("edit_file", "not JSON"), "must be one JSON object"),
        (uses("teleport", {}), "unknown tool `teleport`, expected one of"),
        (uses("edit_file", {**edit, "old_text": "a-b"}), "not found"),
        (uses("edit_file", edit), "Edited calc.py"),
        (says(""), "Call a tool"),
        (uses("install", {"packages": ["alpha"]}), "Installed alpha 1.0"),
        (uses("write_file", {"path": "NOTES", "content": "fixed"}), "Wrote NOTES"),
        (RUN_TESTS, "OK\n[exit code 0]"),
    ]
    trace = host.folder / "trace.jsonl"
    with Model(*(reply for reply, _ in script), says("Fixed the sign.")) as model:
        ran = host.cli("run", "coder", "fix the test", "--record", trace, *model.flags)

    assert (ran.stdout, ran.returncode) == ("Fixed the sign.\n", 0), ran.stderr
    assert (host.workspace / "calc.py").read_text() == "def add(a, b):\n    return a + b\n"
    for (_, expected), told in zip(script, last_messages(model)[1:], strict=True):
        assert expected in told
    calls = [call for m in model.bodies[-1]["messages"] for call in m.get("tool_calls", [])]
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
    offered = {tool["function"]["name"] for tool in model.bodies[0]["tools"]}
    assert offered == {call["function"]["name"] for call in calls} - {"teleport"}
    assert "Editing calc.py" in ran.stderr and "Running python -B -m unittest" in ran.stderr

    shutil.rmtree(host.workspace)
    replayed = host.cli("replay", "coder", trace, cwd=host.folder, env={**host.env, "PATH": ""})
    assert (replayed.stdout, replayed.returncode) == (ran.stdout, 0), replayed.stderr

    # The same agent, but for one word of a message that it sends late in the run.
    original = (REPOSITORY / "host/wasm/agents/coder.wasm").read_bytes()
    (host.folder / "changed.wasm").write_bytes(original.replace(b"Edited ", b"Mended "))
    lines = trace.read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "Edited calc.py" in text)
    caught = host.cli("replay", "changed.wasm", trace, cwd=host.folder)
    assert caught.returncode == 1
    assert f"call {line - 1} differs from line {line} in model.chat's messages[" in caught.stderr
    assert 'trace: "Edited calc.py."\n  agent: "Mended calc.py."' in caught.stderr

    host.workspace.mkdir()
    assert stock.from_trace("coder", "fix the test", trace).stdout == 'ok("Fixed the sign.")\n'


def test_it_uses_a_plugin_and_the_run_replays_without_it(host, stock):
    script = [
        (uses("probe_run", {"task": "sleep 0"}), "done"),
        (uses("probe_run", {"task": 1}), "task"),
        (uses("probe_run", {"task": "fly"}), "cannot fly"),
        (uses("probe_run", {"task": "panic"}), "the plugin crashed"),
        (uses("teleport", {}), "`install`, `probe_run`"),
    ]
    trace, plugin = host.folder / "trace.jsonl", shutil.copy(GUESTS / "probe.wasm", host.folder)
    with Model(*(reply for reply, _ in script), says("It works.")) as model:
        ran = host.cli("run", "coder", "try", "--plugin", plugin, "--record", trace, *model.flags)
    assert (ran.stdout, "Calling probe_run" in ran.stderr) == ("It works.\n", True), ran.stderr
    *own, given = (tool["function"] for tool in model.bodies[0]["tools"])
    assert (len(own), given["name"], given["parameters"]["required"]) == (7, "probe_run", ["task"])
    for (_, expected), told in zip(script, last_messages(model)[1:], strict=True):
        assert expected in told

    os.remove(plugin)
    assert host.cli("replay", "coder", trace).stdout == ran.stdout
    assert stock.from_trace("coder", "try", trace).stdout == 'ok("It works.")\n'


def test_its_own_tools_keep_their_names(host):
    shell = {"name": "shell", "description": "A given tool.", "parameters": "{}"}
    trace = host.folder / "trace.jsonl"
    with Model(uses("shell", {"command": "true"}), says("done")) as model:
        host.cli("run", "coder", "try", "--record", trace, *model.flags, check=True)
    header, _, *rest = trace.read_text().splitlines(keepends=True)
    for name, is_same in ("shell", True), ("other", False):
        listing = json.dumps({"method": "tools.list", "result": [{**shell, "name": name}]})
        trace.write_text("".join([header, listing + "\n", *rest]))
        assert (host.cli("replay", "coder", trace).returncode == 0) == is_same


def test_a_plugins_long_result_is_cut(host):
    (host.workspace / "long.txt").write_text("x" * 50_000)
    task = json.dumps([{"method": "files.read_text", "params": {"path": "long.txt"}}])
    flags = "--plugin", GUESTS / "relay.wasm", "--plugin-grant", "files"
    with Model(uses("relay_run", {"task": task}), says("done")) as model:
        host.cli("run", "coder", "try", *flags, *model.flags, check=True)
    told = last_messages(model)[1]
    assert "bytes left out" in told and 16_000 < len(told) < 16_100


def test_a_trace_from_before_tools_replays(host):
    trace = host.folder / "trace.jsonl"
    with Model(uses("teleport", {}), says("done")) as model:
        host.cli("run", "coder", "try", "--record", trace, *model.flags, check=True)
    header, listing, *rest = trace.read_text().splitlines(keepends=True)
    assert json.loads(listing)["error"]["code"] == "denied"
    trace.write_text("".join([header, *rest]))
    assert host.cli("replay", "coder", trace).stdout == "done\n"


def test_its_context_stays_bounded(host):
    (host.workspace / "long.txt").write_text(("é" * 100 + "\n") * 300)
    with Model(*[uses("read_file", {"path": "long.txt"})] * 15, says("done")) as model:
        assert host.cli("run", "coder", "the task", *model.flags).returncode == 0
    messages = model.bodies[-1]["messages"]
    assert 80_000 < sum(len(message["content"].encode()) for message in messages) < 102_000
    assert messages[1]["content"].startswith("the task")
    assert [message["role"] for message in messages[2:]] == ["assistant", "tool"] * 6


def test_a_small_context_gets_less_history(host):
    (host.workspace / "long.txt").write_text(("x" * 100 + "\n") * 300)
    overflow = refuses(400, "the request exceeds the available context size")
    with Model(uses("read_file", {"path": "long.txt"}), overflow, says("done")) as model:
        assert host.cli("run", "coder", "task", *model.flags).stdout == "done\n"
    _, too_long, shorter = last_messages(model)
    assert len(shorter) < len(too_long) / 2


def test_a_denied_tool_is_an_error_that_the_model_sees(host):
    with Model(uses("shell", {"command": "touch ran"}), says("I may not")) as model:
        host.cli("run", "coder", "task", "--deny", "process", *model.flags, check=True)
    assert "`process` is not granted" in last_messages(model)[1]
    assert not (host.workspace / "ran").exists()


def test_a_model_that_gets_nowhere_is_given_up_on(host):
    with Model(uses("shell", "{")) as model:
        ran = host.cli("run", "coder", "task", *model.flags)
    assert (ran.returncode, len(model.requests)) == (1, 5)
    assert "Try a stronger model" in ran.stderr


def test_without_a_model_it_says_how_to_name_one(host):
    ran = host.cli("run", "coder", "task")
    assert (ran.returncode, "--model" in ran.stderr) == (1, True)
