"""What a guest is given, and what stops it."""

import json
import re
import signal
import subprocess

import pytest
from support.box import CallError
from support.guest import GUESTS, AgentBox, GuestBox
from support.host import eventually
from support.servers import Server

PROBE = GUESTS / "probe.wasm"
MEBIBYTE = 1 << 20


@pytest.mark.parametrize(
    "task, tight, loose, words",
    [
        ("allocate 20", {"max_memory": 16 * MEBIBYTE}, {}, "16 MiB of memory"),
        ("park 20", {"max_memory": 16 * MEBIBYTE}, {}, "16 MiB behind its handles"),
        ("handles 200", {"max_handles": 100}, {}, "100 handles"),
        ("handles 10001", {}, {"max_handles": 0}, "10000 handles"),
        ("sleep 500", {"timeout_ms": 50}, {"max_compute_ms": 400}, "ran for more than"),
    ],
)
def test_a_limit_stops_the_guest_and_the_sandbox_goes_on(host, task, tight, loose, words):
    box = AgentBox(host)
    with pytest.raises(CallError, match=f"limit-exceeded: .*{words}"):
        box.run_agent(PROBE, task, **tight)
    assert box.run_agent(PROBE, task, **loose).ok == "done"
    assert box.shell("echo alive").stdout == "alive\n"


def test_dropped_handles_give_their_bytes_back(host):
    assert (
        AgentBox(host).run_agent(PROBE, "park-and-drop 40", max_memory=16 * MEBIBYTE).ok == "done"
    )


def test_a_loop_is_stopped(host):
    ran = host.cli("run", PROBE, "spin", "--agent-compute", "0.2", "--json")
    assert json.loads(ran.stdout)["error"]["code"] == "limit-exceeded"
    assert (ran.returncode, "--agent-compute" in ran.stderr) == (1, True)


def test_a_timeout_ends_the_call_that_the_guest_waits_on(host):
    box = AgentBox(host)
    call = {"method": "process.run", "params": {"program": {"shell": "touch began; sleep 987"}}}
    box.run_agent(GUESTS / "relay.wasm", "[]")
    with pytest.raises(CallError, match="ran for more than"):
        box.run_agent(GUESTS / "relay.wasm", json.dumps([call]), timeout_ms=2000)
    assert (host.workspace / "began").exists()
    eventually(lambda: "987" not in box.shell("cat /proc/[0-9]*/cmdline").stdout)


def test_ctrl_c_ends_a_looping_guest(host):
    trace = host.folder / "trace"
    command = host.command("runyard", "run", PROBE, "spin", "--record", trace)
    with subprocess.Popen(command, cwd=host.workspace, env=host.env) as running:
        eventually(trace.exists, 60)
        running.send_signal(signal.SIGINT)
        assert running.wait(30) == 130


def test_printing_is_captured_up_to_a_cap(host):
    box = AgentBox(host)
    assert box.run_agent(PROBE, "print 2").printed == "line 0\nline 1\n"
    capped = box.run_agent(PROBE, "print 10", max_printed=10)
    assert capped.pop("usage") == {"calls": 0, "input_tokens": 0, "output_tokens": 0}
    assert capped == {"ok": "done", "printed": "line 0\nlin", "dropped_bytes": 60}


def test_a_guest_cannot_drive_the_terminal(host):
    ran = host.cli("run", PROBE, "escape")
    assert "printed" in ran.stderr and "logged" in ran.stderr
    assert "\x1b" not in ran.stderr
    assert ran.stdout == "done\n"


def test_a_crash_is_explained(host):
    box = AgentBox(host)
    with pytest.raises(CallError, match="(?s)trapped: the agent crashed.*last words"):
        box.run_agent(PROBE, "panic")
    with pytest.raises(CallError, match="trapped: the agent exited with code 0 and no result"):
        box.run_agent(PROBE, "exit")
    ran = host.cli("run", PROBE, "panic")
    assert (ran.returncode, "on purpose" in ran.stderr) == (1, True)


def test_the_error_has_a_panics_message_and_line_wherever_its_output_went(host):
    """The probe is built without WASI's streams in `std`, so its panic goes to the log."""
    source = (GUESTS.parent / "src/probe.rs").read_text()
    line = source[: source.index('panic!("on purpose")')].count("\n") + 1
    told = rf"(?s)last words.*probe.rs:{line}:\d+:\non purpose"
    with pytest.raises(CallError, match=told):
        AgentBox(host).run_agent(PROBE, "panic", max_printed=1)
    as_plugin = "plugin", "call", PROBE, "run", '{"task": "panic"}'
    for command in ("run", PROBE, "panic"), as_plugin:
        assert re.search(told, json.loads(host.cli(*command, "--json").stdout)["error"]["message"])


@pytest.mark.parametrize(
    "agent, words",
    [
        ("absent", "one of: runner, coder"),
        ("a.py", "task of the agent `runner`"),
        (".", "irectory"),
    ],
)
def test_a_wrong_agent_is_explained(host, agent, words):
    (host.workspace / "a.py").write_text("print(1)")
    ran = host.cli("run", agent)
    assert (ran.returncode, words in ran.stderr) == (1, True), ran.stderr


def test_wasi_gives_no_environment_files_or_input(host, stock):
    nothing = "variables [] arguments [] folders 0 input []"
    assert host.cli("run", PROBE, "ambient", input="typed").stdout.strip() == nothing
    granted = stock.alone(PROBE, "ambient", "--dir", ".", "--env", "A=b").stdout
    assert "folders 1" in granted and "variables []" not in granted


def test_wasi_gives_no_sockets(host, stock):
    with Server() as canary:
        task = f"connect {canary.port}"
        assert "access-denied" in host.cli("run", PROBE, task, "--network", "host").stderr
        assert canary.connections == 0
        assert "connected" in stock.alone(PROBE, task, "-Sinherit-network", "-Stcp").stdout


def test_grants_are_per_agent(host):
    box = AgentBox(host)
    calls = json.dumps([{"method": "process.run", "params": {"program": {"shell": "true"}}}])

    def answer(**grants):
        return json.loads(
            box.call("agent.run", agent=GUESTS / "relay.wasm", task=calls, **grants).ok
        )

    assert answer(deny=["process"])[0]["error"]["code"] == "denied"
    assert answer()[0]["result"]["exit_code"] == 0


def test_a_read_only_workspace_gives_a_typed_error(host):
    write = {"method": "files.write_text", "params": {"path": "a", "content": ""}}
    command = ("run", GUESTS / "relay.wasm", json.dumps([write]))
    [refused] = json.loads(host.cli(*command, "--read-only", ".").stdout)
    assert refused["error"]["code"] == "permission-denied"
    assert json.loads(host.cli(*command).stdout) == [{"result": None}]


def test_a_background_process_outlives_the_run_that_started_it(each_tier):
    box = GuestBox(each_tier)
    handle = box.call("process.spawn", program={"exec": "cat"})
    box.call("process.write", handle=handle, data=b"kept")
    box.call("process.close_input", handle=handle)
    assert box.call("process.wait", handle=handle).stdout == "kept"
