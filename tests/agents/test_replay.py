"""Recording and replaying, on our host and under the stock wasmtime CLI."""

import json
import os
import subprocess

import pytest
from support.guest import GUESTS
from support.host import eventually

PROBE, RELAY = GUESTS / "probe.wasm", GUESTS / "relay.wasm"
READ = {"method": "files.read_text", "params": {"path": "a.txt"}}
MOCKED = {**READ, "result": {"content": "mocked", "encoding": "utf-8"}}
TASK = json.dumps([READ])
HEADER = {"runyard_trace": 1, "task": TASK}


def write(host, *lines):
    trace = host.folder / "trace.jsonl"
    trace.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return trace


@pytest.fixture(params=["runyard", "wasmtime"])
def play(request, host):
    """Runs the relay on `TASK` from a trace."""
    if request.param == "runyard":
        return lambda trace: host.cli("replay", RELAY, trace)
    return lambda trace: request.getfixturevalue("stock").from_trace(RELAY, TASK, trace)


def test_clocks_and_random_numbers_replay(host):
    recorded = host.cli("run", PROBE, "readings", "--record", "trace", check=True)
    assert host.cli("run", PROBE, "readings").stdout != recorded.stdout
    assert host.cli("replay", PROBE, "trace", check=True).stdout == recorded.stdout


def test_a_trace_survives_a_crash(host):
    trace = host.folder / "trace.jsonl"
    hang = {"method": "process.run", "params": {"program": {"shell": "touch began; sleep 60"}}}
    command = host.command("runyard", "run", RELAY, json.dumps([READ, hang]), "--record", trace)
    with subprocess.Popen(command, cwd=host.workspace, env=host.env) as running:
        eventually((host.workspace / "began").exists, 60)
        running.kill()
    assert json.loads(trace.read_text().splitlines()[1])["error"]["code"] == "not-found"
    with trace.open("a") as file:
        file.write('{"method":"process.ru')
    assert "call 2 is past the end of the trace" in host.cli("replay", RELAY, trace).stderr


def test_an_err_that_was_recorded_replays_as_a_match(host):
    assert host.cli("run", PROBE, "fly", "--record", "trace").returncode == 1
    replayed = host.cli("replay", PROBE, "trace", "--json", check=True)
    assert json.loads(replayed.stdout)["err"] == "cannot fly"


@pytest.mark.parametrize("trap", ["link", "fifo"])
def test_a_trace_is_not_written_through_what_a_run_left(host, trap):
    canary = host.folder / "canary"
    canary.write_text("CANARY")
    if trap == "link":
        (host.workspace / "trace").symlink_to(canary)
    else:
        os.mkfifo(host.workspace / "trace")
    advice = "give the real path" if trap == "link" else "Give another path"
    assert advice in host.cli("run", RELAY, "[]", "--record", "trace").stderr
    assert canary.read_text() == "CANARY"


@pytest.mark.parametrize(
    "line, words",
    [
        (MOCKED, "mocked"),
        ({"method": "files.read_text", "result": MOCKED["result"]}, "mocked"),
        ({**READ, "error": {"code": "not-text", "message": "mocked"}}, "not-text"),
    ],
)
def test_a_mock_written_by_hand_answers(host, play, line, words):
    played = play(write(host, HEADER, line))
    assert (played.returncode, words in played.stdout) == (0, True), played.stderr


def test_a_mock_may_be_saved_by_any_editor(host, play):
    trace = write(host, HEADER, MOCKED)
    trace.write_bytes(b"\xef\xbb\xbf" + trace.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert "mocked" in play(trace).stdout


@pytest.mark.parametrize(
    "lines, words",
    [
        ([HEADER, {**MOCKED, "params": {"path": "b"}}], "line 2 in files.read_text's path"),
        ([HEADER, {"method": "files.stat"}], "call 1 differs from line 2 in the method"),
        ([HEADER], "call 1 is past the end"),
        ([HEADER, {**READ, "result": 3}], "answer to files.read_text"),
        ([HEADER, {"metod": "files.stat"}], "line 2: unknown field `metod`"),
        ([MOCKED], "not a trace"),
        ([{"runyard_trace": 3}], "Upgrade Runyard"),
    ],
)
def test_what_differs_or_is_malformed_fails(host, play, lines, words):
    played = play(write(host, *lines))
    assert (played.returncode, words in played.stderr) == (1, True), played.stderr


@pytest.mark.parametrize(
    "last, words", [(MOCKED, "returned before call 2"), ({"ok": "[]"}, "differs in the result")]
)
def test_a_replay_checks_the_end_too(host, last, words):
    replayed = host.cli("replay", RELAY, write(host, HEADER, MOCKED, last), "--json")
    error = json.loads(replayed.stdout)["error"]
    assert (error["code"], words in error["message"]) == ("diverged", True), error


def test_requests_are_kept_apart_from_the_prints_of_a_served_guest(host, stock):
    served = stock.served(PROBE, "mingle")
    assert served.stdout.endswith('"content":""}}\nbefore \x1eafter\nok("call")\n'), served
    assert os.listdir(host.workspace) == ["real"]


def test_an_err_exits_0_under_wasmtime_and_shows_on_the_last_line(stock):
    served = stock.served(PROBE, "fly")
    assert (served.returncode, served.stdout) == (0, 'err("cannot fly")\n')


def test_a_composed_agent_with_nothing_behind_it_says_so(host, stock):
    assert "runyard serve --" in stock.alone(RELAY, TASK).stderr
    assert "cannot read absent" in stock.from_trace(RELAY, TASK, host.folder / "absent").stderr


def test_composing_does_not_overwrite_the_agent(host):
    (host.workspace / "a.wasm").write_bytes(RELAY.read_bytes())
    assert host.cli("compose", "a.wasm", "-o", "./a.wasm").returncode == 1
    assert (host.workspace / "a.wasm").read_bytes() == RELAY.read_bytes()


def test_composing_what_imports_nothing_of_ours_says_so(host):
    first = host.cli("compose", RELAY, "-o", "once.wasm", check=True).stdout
    assert "imports nothing" not in first and """--invoke 'run("TASK")' once.wasm""" in first
    again = host.cli("compose", "once.wasm", "-o", "twice.wasm", check=True).stdout
    assert "once.wasm imports nothing from runyard:sandbox" in again
