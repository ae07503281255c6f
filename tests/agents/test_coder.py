"""The built-in agent `coder`, against a scripted model."""

import base64
import json
import os
import shutil

import pytest
from support.guest import GUESTS
from support.host import REPOSITORY
from support.model import Model, asked, refuses, says, uses
from support.servers import cut_off

TEST = """\
import unittest
from calc import add

class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
PNG = b"\x89PNG\r\n\x1a\n pixels"
RUN_TESTS = uses("shell", {"command": "python -B -m unittest"})


def last_messages(model):
    return [body["messages"][-1]["content"] for body in model.bodies]


def images(body):
    parts = [
        part
        for m in body["messages"]
        if isinstance(m.get("content"), list)
        for part in m["content"]
    ]
    return [
        base64.b64decode(p["image_url"]["url"].split(",")[1]) for p in parts if "image_url" in p
    ]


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
        (uses("python", {"code": "n = 6\nprint('set')"}), "set"),
        (uses("python", {"code": "n * 7"}), "42"),
        (uses("view_image", {"path": "calc.py"}), "is no PNG"),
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
    call = sum(text.startswith('{"method"') for text in lines[:line])
    assert f"call {call} differs from line {line} in model.respond's turns[" in caught.stderr
    assert "a build of coder" in caught.stderr
    assert 'trace: "Edited calc.py."\n  agent: "Mended calc.py."' in caught.stderr

    host.workspace.mkdir()
    assert stock.from_trace("coder", "fix the test", trace).stdout == 'ok("Fixed the sign.")\n'


def test_it_uses_a_plugin_and_the_run_replays_without_it(host, stock):
    script = [
        (uses("probe_run", {"task": "sleep 0"}), "done"),
        (uses("probe_run", {"task": 1}), "task"),
        (uses("probe_run", {"task": "fly"}), "cannot fly"),
        (uses("probe_run", {"task": "panic"}), "the plugin crashed"),
        (uses("teleport", {}), "`write_file`, `probe_run`"),
    ]
    trace, plugin = host.folder / "trace.jsonl", shutil.copy(GUESTS / "probe.wasm", host.folder)
    with Model(*(reply for reply, _ in script), says("It works.")) as model:
        ran = host.cli("run", "coder", "try", "--plugin", plugin, "--record", trace, *model.flags)
    assert (ran.stdout, "Calling probe_run" in ran.stderr) == ("It works.\n", True), ran.stderr
    *own, given = (tool["function"] for tool in model.bodies[0]["tools"])
    assert (len(own), given["name"], given["parameters"]["required"]) == (9, "probe_run", ["task"])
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
    header, check, _, *rest = trace.read_text().splitlines(keepends=True)
    for name, is_same in ("shell", True), ("other", False):
        listing = json.dumps({"method": "tools.list", "result": [{**shell, "name": name}]})
        trace.write_text("".join([header, check, listing + "\n", *rest]))
        assert (host.cli("replay", "coder", trace).returncode == 0) == is_same


def test_a_plugins_long_result_is_cut(host):
    (host.workspace / "long.txt").write_text("x" * 50_000)
    task = json.dumps([{"method": "files.read_text", "params": {"path": "long.txt"}}])
    flags = "--plugin", GUESTS / "relay.wasm", "--plugin-grant", "files"
    with Model(uses("relay_run", {"task": task}), says("done")) as model:
        host.cli("run", "coder", "try", *flags, *model.flags, check=True)
    told = last_messages(model)[1]
    assert "bytes left out" in told and 16_000 < len(told) < 16_100


@pytest.mark.parametrize("can_sum_up", [True, False])
def test_its_context_stays_bounded_and_it_sums_up_what_goes(host, can_sum_up):
    (host.workspace / "long.txt").write_text(("é" * 100 + "\n") * 400)
    steps = iter([uses("read_file", {"path": "long.txt", "offset": n}) for n in range(15)])

    def answer(handler):
        if "tools" in asked(handler):
            return next(steps, says("done"))(handler)
        return (says("I have read long.txt") if can_sum_up else refuses(400))(handler)

    with Model(answer) as model:
        assert host.cli("run", "coder", "the task", *model.flags).returncode == 0
    sizes = [sum(len(m.get("content", "").encode()) for m in b["messages"]) for b in model.bodies]
    assert 80_000 < max(sizes) < 102_000
    first, *_ = (body["messages"][1]["content"] for body in model.bodies if "tools" not in body)
    assert "the task" in first and '"offset": 0' in first and "ééé" in first
    _, task, *rest = model.bodies[-1]["messages"]
    assert task["content"].startswith("the task")
    assert ("I have read long.txt" if can_sum_up else '"offset": 0') in task["content"]
    assert [message["role"] for message in rest] == ["assistant", "tool"] * (len(rest) // 2)


def test_it_reads_the_projects_instructions_and_honours_ignore_files(host):
    files = {
        "AGENTS.md": "\ufeffUse tabs.\r\n",
        ".gitignore": "build/\n",
        "src/AGENTS.md": "needle",
        "build/AGENTS.md": "needle",
    }
    for name, text in files.items():
        (host.workspace / name).parent.mkdir(exist_ok=True)
        (host.workspace / name).write_text(text)
    with Model(uses("list_files", {}), uses("search", {"pattern": "needle"}), says("ok")) as model:
        host.cli("run", "coder", "task", *model.flags, check=True)
    system = model.bodies[0]["messages"][0]["content"]
    assert "\nUse tabs.\n" in system and system.endswith("folders: src/AGENTS.md\n")
    _, listed, found = last_messages(model)
    assert (listed.split(), found) == (
        ["AGENTS.md", "src/AGENTS.md"],
        "src/AGENTS.md:1:needle",
    )


def test_it_sees_images_and_does_without_them_if_the_model_cannot(host):
    (host.workspace / "a.png").write_bytes(PNG)
    look = uses("view_image", {"path": "a.png"})
    with Model(look, refuses(400, "image input is not supported"), says("blind")) as model:
        assert host.cli("run", "coder", "task", *model.flags).stdout == "blind\n"
    assert [images(body) for body in model.bodies] == [[], [PNG], []]
    assert "image is left out" in last_messages(model)[2]


def test_it_notices_a_loop(host):
    there, back = uses("read_file", {"path": "a"}), uses("read_file", {"path": "b"})
    with Model(*[there, back] * 20) as model:
        ran = host.cli("run", "coder", "task", *model.flags)
    assert (ran.returncode, "keeps making the same calls" in ran.stderr) == (1, True)
    assert ["repeating" in told for told in last_messages(model)] == [False] * 4 + [True] * 4


def test_the_same_check_after_each_new_edit_is_no_loop(host):
    edits = [uses("write_file", {"path": "a", "content": str(number)}) for number in range(8)]
    steps = [step for edit in edits for step in (edit, uses("shell", {"command": "false"}))]
    with Model(*steps, says("done")) as model:
        assert host.cli("run", "coder", "task", *model.flags).stdout == "done\n"
    assert not any("repeating" in told for told in last_messages(model))


def test_a_call_in_a_reply_that_was_cut_does_not_run(host):
    calls = [uses("shell", {"command": f"touch {end}"}, end) for end in ("length", "stop")]
    with Model(*calls, says("done")) as model:
        host.cli("run", "coder", "task", *model.flags, check=True)
    assert os.listdir(host.workspace) == ["stop"]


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
