"""`runyard plugin`, and `runyard run` of a command."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from support.plugins import SOURCES, built
from support.random_values import as_json, everything


def inspect(host, file):
    described = json.loads(host.cli("plugin", "inspect", file, "--json", check=True).stdout)
    return {**described, "tools": {tool["name"]: tool for tool in described["tools"]}}


def test_inspecting_names_functions_imports_and_grants_and_compiles_nothing(host, plugin):
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    values, shop = inspect(host, plugin("values")), inspect(host, plugin("shop"))
    count = values["tools"]["count"]
    assert count["signature"] == "func(text: string, min-length: option<u32>) -> u32"
    assert count["parameters"]["required"] == ["text"]
    assert set(count["parameters"]["properties"]) == {"text", "min_length"}
    named = {"counter", "counter.add", "counter.zero", "about.version", "counters.version"}
    assert named < set(values["tools"]) and not values["is_command"]
    needed = {one["name"] for one in shop["imports"] if not one["built_in"]}
    assert (needed, shop["grants"]) == ({"acme:shop/prices@1.0.0", "today"}, ["log"])
    assert inspect(host, plugin("echo"))["grants"] == ["wasi-read", "wasi-write"]
    assert (
        "wasi:logging/logging@0.1.0-draft  (needs log)"
        in host.cli("plugin", "inspect", plugin("shop")).stdout
    )
    assert list(host.folder.rglob("*.cwasm")) == []


def test_doc_comments_reach_tools_and_schemas(host, plugin):
    file = plugin("values")
    assert inspect(host, file)["tools"]["count"]["description"] == ""
    for _ in range(2):
        host.cli("plugin", "document", file, "--wit", SOURCES / "values/wit", check=True)
    tools = inspect(host, file)["tools"]
    assert tools["count"]["description"] == "Counts the words of a text."
    assert tools["counter.add"]["description"] == "Adds to it, and returns the sum."
    dot = tools["divide"]["error"]["properties"]["dot"]
    assert dot["description"] == "A place on a plane."
    assert dot["properties"]["x_axis"]["description"] == "How far to the right."
    assert host.cli("plugin", "call", file, "count", '{"text": "a b"}').stdout == "2\n"


def test_documenting_loses_neither_the_component_nor_its_docs(host, plugin):
    file = Path(plugin("values"))
    wit = shutil.copy(SOURCES / "values/wit/world.wit", host.folder / "world.txt")
    file.chmod(0o640)
    (host.folder / "link").symlink_to(file)
    host.cli("plugin", "document", host.folder / "link", "--wit", wit, check=True)
    documented = file.read_bytes()
    assert b"Counts the words" in documented and file.stat().st_mode & 0o777 == 0o640

    ran = host.cli("plugin", "document", file, "--wit", SOURCES / "keeper/wit")
    assert ran.returncode == 1 and "has docs for no function" in ran.stderr
    cramped = ["sh", "-c", 'trap "" XFSZ; ulimit -f 16; exec "$@"', "sh"]
    command = host.command("runyard", "plugin", "document", file, "--wit", wit)
    ran = subprocess.run([*cramped, *command], env=host.env, capture_output=True, text=True)
    assert ran.returncode == 1 and "too large" in ran.stderr
    assert file.read_bytes() == documented


def test_a_result_is_printed_and_an_err_fails(host, plugin, call):
    assert host.cli("plugin", "call", plugin("values"), "about.version").stdout == "of about\n"
    assert call("values", "count", text="a bb", minLength=2.0) == 1
    assert call("values", "divide", a=str(2**63 - 1), b=1) == str(2**63 - 1)
    failed = call("values", "divide", a=1, b=0)["error"]
    assert (failed["code"], failed["value"]) == ("plugin-failed", {"blob": "AP8="})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"a_u8": 256}, "`value.a_u8` must be u8, not 256"),
        ({"a_s64": 1.5}, "`value.a_s64` must be s64, not 1.5"),
        ({"a_u64": 2.0**60}, "`value.a_u64` must be u64"),
        ({"a_f32": 1e39}, "`value.a_f32` must be f32"),
        ({"flag": 1}, "`value.flag` must be bool, not 1"),
        ({"text": None}, "`value.text` must be string, not null"),
        ({"letter": "ab"}, '`value.letter` must be char, not the text "ab"'),
        ({"bytes": "é"}, "`value.bytes` must be bytes in base64"),
        ({"triple": [1]}, "`value.triple` must be list<u16, 3>, not 1 items"),
        ({"grid": [[], [1, "x"]]}, "`value.grid[1][1]` must be s64"),
        ({"colour": "blue"}, "`value.colour` must be one of red, dark-green"),
        ({"shapes": [{"dot": {}}]}, "`value.shapes[0].dot.x_axis` is missing. Its type is s32"),
        ({"shapes": [{}]}, "Give one key of: empty, dot, poly_line, blob"),
        ({"txt": ""}, "`value.txt` is unknown. The names are: flag, a_u8"),
        ({"a-u8": 1}, "is given twice"),
    ],
)
def test_a_wrong_argument_is_refused_by_its_name_and_type(call, change, words):
    error = call("values", "echo", value={**as_json(everything(random.Random(0))), **change})[
        "error"
    ]
    assert error["code"] == "invalid-argument" and words in error["message"]


def test_other_bad_input_names_its_cause(host, plugin):
    file = plugin("values")
    (host.workspace / "cut.wasm").write_bytes(built("values").read_bytes()[:5000])
    for args, words in [
        ([file, "cuont"], "It has: "),
        ([file, "count", "[1]"], "as an object"),
        ([file, "count", "{text"], "not JSON"),
        ([file, "tally", "--plugin-grant", "wasi"], "The grants are: wasi-read"),
        ([file, "tally", "--plugin-grant", "interpreter"], "--plugin-grant process"),
        ([file, "tally", "--plugin-grant", "files", "--deny", "files"], "its sandbox lacks"),
        (["cut.wasm", "count"], "cut.wasm cannot be used"),
        (["none.wasm", "count"], "there is no component none.wasm"),
    ]:
        ran = host.cli("plugin", "call", *args)
        assert ran.returncode == 1 and words in ran.stderr, ran


@pytest.mark.parametrize(
    ("function", "arguments", "flag", "tight"),
    [
        ("allocate", {"mebibytes": 20}, "--plugin-memory", "16M"),
        ("sleep", {"milliseconds": 300}, "--plugin-timeout", "0.05"),
    ],
)
def test_a_plugin_has_an_agents_limits(call, function, arguments, flag, tight):
    error = call("values", function, flag, tight, **arguments)["error"]
    assert error["code"] == "limit-exceeded" and flag in error["message"]
    assert call("values", function, **arguments) in (20, None)


def test_a_loop_is_stopped(call):
    assert (
        "--plugin-compute" in call("values", "spin", "--plugin-compute", "0.1")["error"]["message"]
    )


def test_a_panic_shows_its_message_and_line(call):
    error = call("values", "crash")["error"]
    assert error["code"] == "trapped"
    assert "values/src/lib.rs:" in error["message"] and "on purpose" in error["message"]


def test_a_plugin_without_grants_opens_no_sandbox(host, call):
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    assert call("values", "tally") == 1 and list(host.folder.glob("home/state/box/*")) == []
    assert call("values", "tally", "--plugin-grant", "log") == 1
    assert list(host.folder.glob("home/state/box/*")) != []


def test_a_call_replays_and_a_changed_trace_does_not(host, plugin, call):
    trace = host.folder / "trace.jsonl"
    now = call("values", "now", "--record", trace)
    assert "matches" in host.cli("replay", plugin("values"), trace, check=True).stderr
    trace.write_text(trace.read_text().replace(now, "1"))
    ran = host.cli("replay", plugin("values"), trace)
    assert ran.returncode == 1 and "plugin.return's outcome" in ran.stderr


def test_a_replay_says_what_it_could_not_compare(host, plugin, call):
    trace = host.folder / "trace.jsonl"

    def replay(*flags):
        ran = host.cli("replay", plugin("values"), trace, *flags)
        return ran.returncode, ran.stdout + ran.stderr

    call("values", "sleep", "--plugin-timeout", "0.05", "--record", trace, milliseconds=5000)
    status, said = replay()
    assert status == 1 and "no call that ran to its end" in said

    call("values", "allocate", "--record", trace, mebibytes=20)
    status, said = replay("--plugin-memory", "16M")
    assert status == 1 and "Raise it with --plugin-memory" in said
    assert replay()[1].startswith("Calls replayed: 1\n")

    call("values", "count", "--record", trace, text={"$int": {"$record": {}}})
    assert replay()[0] == 0
    trace.write_text("\n" + trace.read_text())
    assert replay()[0] == 0
    for start in "", "a title\n":
        trace.write_text(start)
        assert "not a trace" in replay()[1]


def test_a_command_has_arguments_streams_and_an_exit_code(host, plugin):
    data = random.Random(0).randbytes(3 << 20)
    ran = host.cli("run", plugin("echo"), "--env", "A=1", "", "--", "-x", input=data, text=False)
    assert (ran.returncode, ran.stdout == data) == (0, True)
    assert ran.stderr.endswith(b'["echo", "", "-x"] [("A", "1")]\n')
    assert host.cli("run", plugin("echo"), "fail").returncode == 1
    panicked = host.cli("run", plugin("echo"), "panic")
    assert panicked.returncode == 1 and "on purpose" in panicked.stderr


def test_a_file_that_is_no_agent_points_to_plugins(host, plugin):
    file = shutil.copy(plugin("values"), host.workspace)
    assert "does not export `run" in host.cli("run", file).stderr
