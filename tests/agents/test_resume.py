"""Going on with a run that was stopped."""

import json
import os
import random
import subprocess
import threading
import time

import pytest
from support.guest import GUESTS, AgentBox
from support.host import REPOSITORY, eventually
from support.model import Model, asked, refuses, says, uses
from support.servers import stall

RELAY = GUESTS / "relay.wasm"
RELEASED = REPOSITORY / "tests/fixtures/agents/0.1.0"
STEPS = 6


def call(method, **params):
    return {"method": method, "params": params}


def shell(command, method="process.run"):
    return call(method, program={"shell": command})


def start(host, *args):
    command = host.command("runyard", "run", *args)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=host.workspace, env=host.env, **quiet)


def kill_when(condition, host, *args):
    with start(host, *args) as running:
        try:
            eventually(condition, 120)
        finally:
            running.kill()


def lines_of(trace):
    whole = trace.read_text().split("\n")[:-1] if trace.exists() else []
    return [json.loads(line) for line in whole]


def answers(ran):
    assert ran.returncode == 0, ran.stderr
    return [answer.get("error") or answer["result"] for answer in json.loads(ran.stdout)]


@pytest.fixture
def trace(host):
    return host.folder / "run.jsonl"


def worker(handler):
    """Adds each number to `log` once. After an interrupted call it looks before it repeats that."""
    results = [m["content"] for m in asked(handler)["messages"] if m["role"] == "tool"]
    number = sum("exit code" in result for result in results)
    add = f"echo {number} >> log; sleep 0.02"
    if results and "Check before you repeat it" in results[-1]:
        add = f"grep -qx {number} log || {add}"
    time.sleep(0.01)
    (uses("shell", {"command": add}) if number < STEPS else says("counted"))(handler)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [range(start, start + 10) for start in range(0, 50, 10)], ids=str)
def test_coder_finishes_wherever_it_is_killed(host, trace, seeds):
    interrupted = 0
    for seed in seeds:
        chance = random.Random(seed)
        # The header, four calls, and three lines for each step.
        line, delay = chance.randrange(5 + 3 * STEPS), chance.uniform(0, 0.03)
        for file in trace, host.workspace / "log":
            file.unlink(missing_ok=True)
        with Model(worker) as model:
            args = "coder", "count", "--resume", trace, *model.flags
            with start(host, *args) as running:
                while running.poll() is None and len(lines_of(trace)) < line:
                    time.sleep(0.002)
                time.sleep(delay)
                running.kill()
            before = lines_of(trace)
            answered = sum(it.get("method") == "model.respond" for it in before)
            ran = host.cli("run", *args, "--json")
        finished, after = json.loads(ran.stdout), lines_of(trace)
        assert finished.get("ok") == "counted", (seed, ran.stderr)
        assert (host.workspace / "log").read_text().split() == list(map(str, range(STEPS))), seed
        assert after[: len(before)] == before, seed
        # Only the request that was under way may have been sent twice.
        sizes = [len(body["messages"]) for body in model.bodies]
        assert {size for size in sizes if sizes.count(size) > 1} <= {2 + 2 * answered}, seed
        assert finished["usage"]["calls"] == len(set(sizes)), seed
        interrupted += any(it.get("error", {}).get("code") == "interrupted" for it in after)
    assert interrupted, "some kills must fall inside a call"
    assert host.cli("replay", "coder", trace).stdout == "counted\n"


def test_a_call_that_was_under_way_is_reported_and_its_processes_are_gone(each_tier):
    host, trace = each_tier, each_tier.folder / "run.jsonl"
    calls = [
        shell("sleep 60", "process.spawn"),
        call("interpreter.run", code="n = 1"),
        shell("echo once >> log; sleep 60"),
        shell("sleep 60", "process.spawn"),
        call("process.kill", handle=1),
        call("process.kill", handle=2),
        call("interpreter.run", code="n"),
    ]
    kill_when((host.workspace / "log").exists, host, RELAY, json.dumps(calls), "--record", trace)
    with trace.open("a") as file:
        file.write('{"method":"process.ru')
    ran = host.cli("run", RELAY, "--resume", trace)
    first, _, stopped, second, lost, killed, cell = answers(ran)
    assert (first, second, stopped["code"], killed["exit_code"]) == (1, 2, "interrupted", -9)
    assert "process 1 is gone" in lost["message"] and "was resumed" in cell["notices"][-1]
    assert (host.workspace / "log").read_text() == "once\n"

    whole = trace.read_bytes()
    assert host.cli("run", RELAY, "--resume", trace).stdout == ran.stdout
    assert host.cli("replay", RELAY, trace).stdout == ran.stdout
    assert (trace.read_bytes(), (host.workspace / "log").read_text()) == (whole, "once\n")


def test_a_call_that_waited_for_approval_had_not_started(host, trace):
    args = RELAY, json.dumps([shell("echo ran")]), "--resume", trace
    command = host.command("runyard", "run", *args, "--approve")
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=host.workspace, env=host.env, **pipes) as running:
        next(line for line in running.stderr if "program.shell" in line)
        running.kill()
    assert answers(host.cli("run", *args))[0]["stdout"] == "ran\n"


def test_of_started_requests_only_the_unanswered_are_sent_again(host, trace):
    is_back = threading.Event()

    def answer(handler):
        word = asked(handler)["messages"][0]["content"]
        (says(word) if word == "quick" or is_back.is_set() else stall)(handler)

    words = "quick", "slow", "later"
    quick, slow, later = (
        call("model.start", turns=[{"role": "user", "content": w}]) for w in words
    )
    waits = [call("model.wait", request=number) for number in (2, 1, 3)]
    calls = [
        quick,
        slow,
        waits[0],
        call("model.read", request=1, wait_ms=60_000),
        later,
        *waits[1:],
    ]
    with Model(answer) as model:
        args = RELAY, json.dumps(calls), "--resume", trace, *model.flags

        def is_waiting():
            return (
                len(model.requests) == 2
                and sum("arrived" in it or "method" in it for it in lines_of(trace)) == 3
            )

        kill_when(is_waiting, host, *args)
        is_back.set()
        _, _, second, read, number, first, third = answers(host.cli("run", *args))
    assert tuple(reply["turn"]["content"] for reply in (first, second, third)) == words
    assert (read["text"], read["restarted"], number) == ("quick", True, 3)
    sent = sorted(body["messages"][0]["content"] for body in model.bodies)
    assert sent == ["later", "quick", "slow", "slow"]


@pytest.mark.parametrize("flags", [["--call-budget", "1"], []], ids=["budget", "outage"])
def test_a_run_that_lost_its_model_goes_on(host, trace, flags):
    outage = [] if flags else [refuses(400)]
    with Model(uses("shell", {"command": "echo once >> log"}), *outage, says("done")) as model:
        args = "run", "coder", "task", "--resume", trace, *model.flags
        assert host.cli(*args, *flags).returncode == 1
        assert host.cli(*args).stdout == "done\n"
    assert (host.workspace / "log").read_text() == "once\n"
    assert host.cli("replay", "coder", trace).stdout == "done\n"


@pytest.mark.parametrize("failure", [says("", "error"), refuses(413)], ids=["broken", "too long"])
def test_a_started_request_that_failed_last_is_made_again(host, trace, failure):
    calls = [
        call("model.start", turns=[{"role": "user", "content": "hi"}]),
        call("model.wait", request=1),
    ]
    with Model(failure, says("done")) as model:
        args = "run", RELAY, json.dumps(calls), "--resume", trace, *model.flags
        assert "code" in answers(host.cli(*args))[1]
        trace.write_text("\n".join(trace.read_text().splitlines()[:-1]))
        assert answers(host.cli(*args))[1]["turn"]["content"] == "done"


def test_a_trace_holds_an_image_once(host, trace):
    (host.workspace / "a.png").write_bytes(b"\x89PNG" + bytes(300_000))
    steps = uses("view_image", {"path": "a.png"}), uses("list_files", {}), says("done")
    with Model(*steps) as model:
        host.cli("run", "coder", "task", "--record", trace, *model.flags, check=True)
    assert 400_000 < trace.stat().st_size < 450_000
    assert host.cli("replay", "coder", trace).stdout == "done\n"
    trace.write_text(trace.read_text().replace("AAAA", "AAAB", 1))
    assert "attachments[0].data" in host.cli("replay", "coder", trace).stderr


def test_clocks_and_random_numbers_are_those_of_the_first_run(host, trace):
    args = "run", GUESTS / "probe.wasm", "readings", "--resume", trace
    first = host.cli(*args, check=True).stdout
    trace.write_text("\n".join(trace.read_text().splitlines()[:-1]))
    assert host.cli(*args).stdout == first
    assert lines_of(trace)[-1] == {"ok": first.rstrip("\n")}


@pytest.mark.parametrize("place", ["own", "another's", "mount", "link"])
def test_a_trace_that_a_sandbox_could_write_is_not_resumed(host, trace, place):
    task, other = json.dumps([shell("echo ran")]), host.folder / "other"
    other.mkdir()
    host.cli("run", RELAY, task, "--record", trace, check=True)
    flags = ["--mount", f"{other}:/data:rw"] if place == "mount" else []
    if place == "another's":
        host.cli("exec", "-w", other, "--", "true", check=True)
    exposed = (host.workspace if place in ("own", "link") else other) / "run.jsonl"
    if place == "link":
        exposed.symlink_to(trace)
    else:
        exposed.write_bytes(trace.read_bytes())
    refused = host.cli("run", RELAY, "--resume", exposed, *flags)
    assert (refused.returncode, "cannot resume" in refused.stderr) == (1, True), refused.stderr
    assert host.cli("run", RELAY, "--resume", trace, *flags).returncode == 0
    new = exposed.with_name("new.jsonl")
    assert host.cli("run", RELAY, task, "--resume", new, *flags).returncode == 1
    assert not new.exists()


def test_what_cannot_be_resumed_is_refused_and_left_as_it_is(host, trace):
    task = json.dumps([call("files.workdir"), shell("touch began; sleep 60")])

    def refusal(*args):
        before = trace.read_bytes()
        ran = host.cli("run", *args, "--resume", trace)
        assert (ran.returncode, trace.read_bytes()) == (1, before), ran.stderr
        return ran.stderr

    with start(host, RELAY, task, "--record", trace) as running:
        try:
            eventually((host.workspace / "began").exists, 120)
            assert "still going on" in refusal(RELAY)
            assert "still going on" in host.cli("run", RELAY, "[]", "--record", trace).stderr
        finally:
            running.kill()
    (host.folder / "other").mkdir()
    assert f"its run was in {host.workspace}" in refusal(RELAY, "-w", host.folder / "other")
    assert "Give that one, or none" in refusal(RELAY, "[]")
    assert "a build of relay.wasm" in refusal("runner")
    trace.write_text('{"runyard_trace": 1}\n')
    assert "can only be replayed" in refusal(RELAY)
    trace.write_text("my notes\n")
    assert "not a trace" in refusal(RELAY, task)
    trace.write_text("")
    assert "Give a task" in refusal(RELAY)
    os.remove(trace)
    assert (host.cli("run", RELAY, "--resume", trace).returncode, trace.exists()) == (1, False)
    os.mkfifo(trace)
    assert "not a regular file" in host.cli("run", RELAY, task, "--resume", trace).stderr


def test_a_run_that_passed_its_time_limit_goes_on_in_the_same_sandbox(host, trace):
    box = AgentBox(host)
    task = json.dumps(
        [shell("sleep 60", "process.spawn"), shell("sleep 60"), call("process.kill", handle=1)]
    )
    box.run_agent(RELAY, "[]")
    with pytest.raises(Exception, match="limit-exceeded"):
        box.run_agent(RELAY, task, resume=trace, timeout_ms=2000)
    _, stopped, killed = json.loads(box.run_agent(RELAY, "", resume=trace).ok)
    assert (stopped["error"]["code"], killed["result"]["exit_code"]) == ("interrupted", -9)


@pytest.mark.parametrize("agent", ["coder", "runner"])
def test_a_built_in_agent_replays_the_trace_of_its_first_release(host, stock, agent):
    trace = RELEASED / f"{agent}.jsonl"
    header, *_, last = lines_of(trace)
    assert host.cli("replay", agent, trace, check=True).stdout == last["ok"] + "\n"
    present = REPOSITORY / f"host/wasm/agents/{agent}.wasm"
    assert "differs from line" in host.cli("replay", present, trace).stderr
    copy = host.folder / trace.name
    copy.write_bytes(trace.read_bytes())
    assert stock.from_trace(f"{agent}@0.1.0", header["task"], copy).stdout.startswith("ok(")
