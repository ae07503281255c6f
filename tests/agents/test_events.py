"""Watching a run, and having a say in it, from the command line."""

import json
import subprocess

import pytest
from support.guest import GUESTS
from support.model import USAGE, Model, chunk, refuses, says, streams, uses
from support.plugins import built

RELAY = GUESTS / "relay.wasm"


def shell(command):
    return {"method": "process.run", "params": {"program": {"shell": command}}}


def test_each_event_is_a_line_of_json(host):
    words = streams(chunk(content="Do"), chunk(content="ne"), chunk("stop"), USAGE)
    replies = refuses(429, Retry_After="0"), uses("shell", {"command": "echo hi"}), says(""), words
    with Model(*replies) as model:
        ran = host.cli("run", "coder", "task", "--events", *model.flags, check=True)
    *events, finished = map(json.loads, ran.stdout.splitlines())
    assert finished["type"] == "finished" and finished["ok"] == "Done"
    assert finished["usage"] == {"calls": 3, "input_tokens": 21, "output_tokens": 9}
    by_call = {}
    for event in events:
        by_call.setdefault(event["id"], []).append(event)
    *_, first, run, _, last = by_call.values()
    assert [event["type"] for event in first] == ["call", "retry", "usage", "result"]
    assert [event.get("text") for event in last] == [None, "Do", "ne", None, None]
    call, result = run
    assert (call["params"]["program"], call["read_only"]) == ({"shell": "echo hi"}, False)
    assert (result["method"], result["result"]["stdout"]) == ("process.run", "hi\n")


def test_logs_and_prints_are_events(host):
    log = json.dumps([{"method": "log.info", "params": {"message": "hello"}}])
    logged = host.cli("run", RELAY, log, "--events").stdout.splitlines()
    assert (json.loads(logged[0]), len(logged)) == ({"type": "log", "text": "hello"}, 2)
    printed = host.cli("run", GUESTS / "probe.wasm", "mingle", "--events").stdout.splitlines()
    assert any(event["type"] == "print" for event in map(json.loads, printed))


def test_the_user_allows_or_refuses_each_change(each_tier):
    names = "yes", "no", "reason", "always", "after"
    write = {"method": "files.write_text", "params": {"path": "unanswered", "content": ""}}
    calls = [{"method": "files.workdir"}, *(shell(f"touch {name}") for name in names), write]
    ran = each_tier.cli("run", RELAY, json.dumps(calls), "--approve", input="y\n\nuse make\na\n")
    refusals = [it["error"]["message"] for it in json.loads(ran.stdout) if "error" in it]
    assert {path.name for path in each_tier.workspace.iterdir()} == {"yes", "always", "after"}
    assert ["use make" in refusal for refusal in refusals] == [False, True, False]
    assert ran.stderr.count("Allow it?") == 5


def test_a_review_gets_its_answer_after_a_question_was_given_up(host):
    calls = json.dumps([shell("touch a"), shell("touch b")])
    command = host.command(
        "runyard", "run", RELAY, calls, "--approve", "--review", "--agent-timeout=5"
    )
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, cwd=host.workspace, env=host.env, **pipes) as running:
        running.stdin.write("y\n")
        shown = ""
        while not shown.endswith("Apply these changes?"):
            shown += running.stderr.read(1) or pytest.fail(shown)
        running.communicate("y\n")
    assert "was stopped" in shown and [path.name for path in host.workspace.iterdir()] == ["a"]


def test_what_is_to_be_approved_is_shown_whole_and_as_text(host):
    command = "true # " + "x" * 500 + "\nAllow it?\x1b[2K\u202e\nrm -r src"
    ran = host.cli("run", RELAY, json.dumps([shell(command)]), "--approve", "--quiet", input="n\n")
    assert "x" * 500 + "\n  | Allow it?\\u{1b}[2K\\u{202e}\n  | rm -r src\n" in ran.stderr


def test_coder_can_ask_the_user_only_if_that_is_granted(host):
    for flags, told in (["--ask"], "The user says: tabs"), ([], "unknown tool"):
        with Model(uses("ask_user", {"question": "Tabs or spaces?"}), says("ok")) as model:
            ran = host.cli("run", "coder", "task", *flags, *model.flags, input="tabs\n")
        assert told in model.bodies[1]["messages"][-1]["content"]
        assert ("| Tabs or spaces?" in ran.stderr) == bool(flags)
    ask = json.dumps([{"method": "user.ask", "params": {"question": "?"}}])
    assert '"denied"' in host.cli("run", RELAY, ask, "--ask", "--deny", "user", input="a").stdout
    assert '"unavailable"' in host.cli("run", RELAY, ask, "--ask", input="").stdout


def test_an_agent_reads_its_settings_and_a_replay_has_them(host):
    agent, trace = built("settings"), host.folder / "trace"
    ran = host.cli("run", agent, "lang", "--agent-config", "lang=a=b", "--record", trace)
    assert ran.stdout == "a=b\n", ran.stderr
    assert host.cli("replay", agent, trace).stdout == ran.stdout
    assert "not set" in host.cli("run", agent, "lang").stderr
