"""The `model` interface against a scripted server."""

import json

import pytest
from support.box import CallError
from support.guest import GUESTS, AgentBox
from support.model import Model, refuses, says, sends
from support.servers import Server, cut_off, redirect, stall

KEY = "sk-canary-0123456789"
HELLO = [{"role": "user", "content": "hello"}]
AT_ONCE = {"Retry_After": "0"}


def chat(box, **options):
    return box.call("model.chat", messages=HELLO, options=options)


def test_without_a_model_the_call_is_denied(host):
    with pytest.raises(CallError, match="denied: .*--model"):
        chat(AgentBox(host))


def test_the_usual_variables_name_the_model(host):
    with Model(says("hi")) as model:
        host.env.update(OPENAI_BASE_URL=f"{model.url}/v1/", OPENAI_MODEL="m", OPENAI_API_KEY=KEY)
        assert chat(AgentBox(host)).message.content == "hi"
    assert model.bodies == [{"model": "m", "messages": HELLO}]
    assert model.requests[0].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    "failure",
    [
        refuses(429, **AT_ONCE),
        refuses(503, Retry_After_Ms="1"),
        refuses(400, X_Should_Retry="true", **AT_ONCE),
        cut_off,
        sends({"choices": []}),
        stall,
    ],
    ids=["429", "503", "asked", "cut", "empty", "stalled"],
)
def test_a_passing_failure_is_retried(host, failure):
    with Model(failure, says("hi")) as model:
        assert chat(AgentBox(host, *model.flags, "--model-timeout", "2")).message.content == "hi"
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    "failure, tries, words",
    [
        (refuses(429, "slow down", **AT_ONCE), 5, "5 times: 429.*slow down"),
        (refuses(429, code="insufficient_quota", **AT_ONCE), 1, "429"),
        (refuses(500, X_Should_Retry="false"), 1, "500"),
        (refuses(401), 1, "Check OPENAI_API_KEY"),
        (refuses(404), 1, "--model-url"),
    ],
)
def test_a_lasting_failure_is_reported(host, failure, tries, words):
    with Model(failure) as model, pytest.raises(CallError, match=f"model-failed: .*{words}"):
        chat(AgentBox(host, *model.flags))
    assert len(model.requests) == tries


def test_a_redirect_is_not_followed(host):
    with Server() as other, Model(redirect(other.url)) as model, pytest.raises(CallError):
        chat(AgentBox(host, *model.flags))
    assert (len(model.requests), other.connections) == (1, 0)


def test_the_token_cap_gets_the_name_that_the_server_asks_for(host):
    complaint = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    with Model(refuses(400, complaint), says("hi")) as model:
        chat(AgentBox(host, *model.flags), max_tokens=9)
    assert model.bodies[1] == {"model": "scripted", "messages": HELLO, "max_completion_tokens": 9}


def test_the_quirks_of_compatible_servers_are_evened_out(host):
    call = {"function": {"name": "f", "arguments": {"a": 1}}}
    message = {"content": [{"type": "text", "text": "hi"}], "tool_calls": [call]}
    with Model(sends({"choices": [{"message": message}]})) as model:
        message = chat(AgentBox(host, *model.flags)).message
    assert message.content == "hi"
    assert message.tool_calls == [{"id": "call_0", "name": "f", "arguments": '{"a":1}'}]


@pytest.mark.parametrize("flag, budget", [("--call-budget", "2"), ("--token-budget", "15")])
def test_a_budget_is_enforced(host, flag, budget):
    with Model(says("ten tokens")) as model:
        box = AgentBox(host, *model.flags, flag, budget)
        chat(box)
        chat(box)
        with pytest.raises(CallError, match=f"budget-exceeded: .*{flag}"):
            chat(box)
    caps = [body.get("max_tokens") for body in model.bodies]
    assert caps == ([15, 5] if flag == "--token-budget" else [None, None])


def test_a_server_that_counts_no_tokens_still_spends_the_budget(host):
    with Model(sends({"choices": [{"message": {"content": "word " * 100}}]})) as model:
        box = AgentBox(host, *model.flags, "--token-budget", "100")
        chat(box)
        with pytest.raises(CallError, match="budget-exceeded"):
            chat(box)


def test_the_key_reaches_neither_guest_nor_run_nor_trace(each_tier):
    each_tier.env["OPENAI_API_KEY"] = KEY
    ask = {"method": "model.chat", "params": {"messages": HELLO}}
    look = {"method": "process.run", "params": {"program": {"shell": "cat /proc/*/environ"}}}
    trace, task = each_tier.folder / "trace", json.dumps([ask, ask, look])
    with Model(refuses(401, f"bad key {KEY}"), says(f"it is {KEY}")) as model:
        ran = each_tier.cli("run", GUESTS / "relay.wasm", task, "--record", trace, *model.flags)
    assert all(KEY in request.headers["Authorization"] for request in model.requests)
    assert "bad key [key]" in ran.stdout and "it is [key]" in ran.stdout and "PATH=" in ran.stdout
    assert KEY not in ran.stdout + ran.stderr + trace.read_text()


def test_the_key_is_kept_from_a_served_runtime(host):
    host.env.update(OPENAI_API_KEY=KEY, OTHER="passed")
    printed = host.cli("serve", "--", "env").stdout
    assert "OTHER=passed" in printed and KEY not in printed


def test_a_bad_url_is_refused_at_once(host):
    ran = host.cli("run", "coder", "task", "--model", "m", "--model-url", "localhost:8080")
    assert (ran.returncode, "must be like http://" in ran.stderr) == (1, True)
