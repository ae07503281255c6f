"""Plugins, tools and notifications through `runyard serve`."""

import itertools
import json
import shutil
import subprocess
import sys

import pytest
from support.guest import GUESTS
from support.host import REPOSITORY, eventually
from support.model import Model, says

TEA = {"name": "tea", "unit_count": 2}
CHAT = ("model.chat", {"messages": [{"role": "user", "content": "hi"}]})


class Client:
    """Shows every line that the server writes, in order."""

    def __init__(self, host, *flags):
        command = host.command("runyard", "serve", "--workspace", host.workspace, *flags)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.server = subprocess.Popen(command, env=host.env, cwd=host.folder, **pipes)
        self.ids = itertools.count(1)

    def send(self, **message):
        print(json.dumps(message, default=str), file=self.server.stdin, flush=True)

    def start(self, method, **params):
        self.send(id=(id := next(self.ids)), method=method, params=params)
        return id

    def read(self):
        return json.loads(self.server.stdout.readline())

    def ask(self, method, **params):
        """The response, which must be the next line."""
        id, response = self.start(method, **params), self.read()
        assert response.get("id") == id, response
        return response

    def call(self, method, **params):
        response = self.ask(method, **params)
        assert "result" in response, response
        return response["result"]

    def code(self, method, **params):
        return self.ask(method, **params)["error"]["data"]["code"]

    def load(self, file, **params):
        return self.call("plugin.load", file=file, **params)["plugin"]


@pytest.fixture
def connect(host):
    clients = []

    def connect(*flags):
        clients.append(Client(host, *flags))
        return clients[-1]

    yield connect
    for client in clients:
        with client.server:
            client.server.terminate()


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def shop(client, plugin):
    return client.load(plugin("shop"), imports=["acme:shop/prices", "today"])


@pytest.fixture
def relay(host):
    """The parameters of a run that makes these calls."""
    agent = shutil.copy(GUESTS / "relay.wasm", host.folder)
    return lambda *calls: {
        "agent": agent,
        "task": json.dumps([{"method": method, "params": params} for method, params in calls]),
    }


def test_values_are_plain_json_unless_tags_are_asked_for(client, plugin):
    described = client.call("plugin.inspect", file=plugin("values"))
    loaded = client.call("plugin.load", file=plugin("values"))
    assert loaded == {**described, "plugin": 1, "name": "values"}

    def call(function, encoding="plain", **arguments):
        params = {"function": function, "arguments": arguments, "encoding": encoding}
        response = client.ask("plugin.call", plugin=1, **params)
        return response["error"]["data"] if "error" in response else response["result"]

    assert call("reverse", data="AP8=") == "/wA="
    assert call("reverse", "tagged", data={"$bytes": "AP8="}) == {"$bytes": "/wA="}
    assert call("divide", "tagged", a=6, b={"$int": "2"}) == {"$int": "3"}
    assert call("divide", a=1, b=0) == {"code": "plugin-failed", "value": {"blob": "AP8="}}
    assert call("divide", "tagged", a=1, b=0)["value"] == {"blob": {"$bytes": "AP8="}}
    assert call("reverse", data={"$bytes": "AP8="}) == {"code": "invalid-argument"}
    assert call("reverse", "tagged", data={"$bytes": 1}) == {"code": "invalid-argument"}

    counter = call("counter", start=1)
    assert (call("counter.add", self=counter, amount=2), call("alive")) == (3, 1)
    client.call("plugin.drop", plugin=1, handle=counter)
    assert call("alive") == 0


def test_a_request_that_is_nested_too_deeply_is_refused_by_its_id(client):
    assert client.code("files.stat", path=json.loads("[" * 200 + "]" * 200)) == "invalid-input"


def test_an_errors_hint_is_data(host, client):
    (host.workspace / "a").write_text("    total = 1\n")
    edit = {"old_text": "\ttotal = 1\nx", "new_text": "", "occurrences": "only"}
    error = client.ask("files.replace", path="a", edits=[edit])["error"]
    assert error["message"].endswith(error["data"]["hint"])
    assert client.ask("files.stat", path="b")["error"]["data"] == {"code": "not-found"}


@pytest.mark.parametrize("ending", ["cancel", "plugin.close", "sandbox.close"])
def test_a_call_ends_with_its_request_its_plugin_or_its_fork(client, plugin, ending):
    fork = client.call("sandbox.fork")["id"]
    other, values = client.load(plugin("values")), client.load(plugin("values"), sandbox=fork)
    spinning = client.start("plugin.call", plugin=values, function="spin")
    assert client.call("plugin.call", plugin=other, function="tally") == 1
    method, params = {
        "cancel": ("$/cancelRequest", {"id": spinning}),
        "plugin.close": (ending, {"plugin": values}),
        "sandbox.close": (ending, {"sandbox": fork}),
    }[ending]
    client.send(method=method, params=params)
    assert client.read()["error"]["data"]["code"] == ("closed", "cancelled")[ending == "cancel"]
    again = client.ask("plugin.call", plugin=values, function="tally")
    assert (
        again["result"] == 1 if ending == "cancel" else again["error"]["data"]["code"] == "closed"
    )
    assert client.call("plugin.call", plugin=other, function="tally") == 2
    assert client.code("plugin.call", plugin=99, function="tally") == "not-found"


@pytest.mark.parametrize(
    "response, expected",
    [
        ({"result": {"$int": "7"}}, '"result": 7'),
        ({"error": {"message": "", "data": {"value": "no tea"}}}, '"value": "no tea"'),
        ({"error": {"code": 1, "message": "it broke"}}, "failed: it broke"),
        ({"error": 3}, "gave no reason"),
        ({}, "`result` must be u64, not null"),
        ({"result": {"$int": 1}}, "does not hold a value"),
        ({"result": [{}] * 50_001}, "the response has over 50000 JSON objects"),
    ],
)
def test_the_client_serves_an_import(client, shop, response, expected):
    id = client.start("plugin.call", plugin=shop, function="total", arguments={"items": [TEA]})
    asked = client.read()
    assert (asked["method"], asked["params"]) == (
        "host.call",
        {
            **{"request": id, "plugin": shop, "target": "acme:shop/prices", "kind": "function"},
            **{"resource": None, "function": "get-price", "arguments": [TEA]},
            "expects_value": True,
        },
    )
    assert client.call("files.list", path=".") == []
    client.send(id=asked["id"], **response)
    assert expected in json.dumps(client.read())


def test_the_client_is_told_when_its_answer_is_no_longer_wanted(client, shop):
    id = client.start("plugin.call", plugin=shop, function="receipt")
    asked = client.read()["id"]
    client.send(method="$/cancelRequest", params={"id": id})
    assert client.read() == {"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": asked}}
    assert client.read()["error"]["data"]["code"] == "cancelled"
    client.send(id=asked, result="late")
    assert client.call("files.list", path=".") == []


def test_input_that_ends_fails_the_calls_that_need_the_client(client, shop):
    for _ in range(2):
        client.start("plugin.call", plugin=shop, function="receipt")
    assert client.read()["method"] == "host.call"
    printed, _ = client.server.communicate(timeout=60)
    assert (printed.count("input ended"), client.server.returncode) == (2, 0)


def test_a_recorded_plugin_replays_without_the_client(host, client, plugin):
    file, trace = plugin("shop"), host.folder / "shop.jsonl"
    options = {"limits": {"record": trace}}
    shop = client.load(file, imports=["acme:shop/prices", "today"], options=options)
    client.start("plugin.call", plugin=shop, function="total", arguments={"items": [TEA]})
    client.send(id=client.read()["id"], result=1234)
    assert client.read()["result"] == 1234
    assert client.call("plugin.replay", file=file, trace=trace) == {"calls": 1}
    trace.write_text(trace.read_text().replace("1234", "1", 1))
    assert client.code("plugin.replay", file=file, trace=trace) == "diverged"


def test_lines_reach_only_a_client_that_asks_for_them(client, plugin, relay):
    run = relay(("log.info", {"message": "hello"}))
    assert "ok" in client.call("agent.run", **run)
    assert "ok" in client.call("agent.run", **run, notify=["log"], deny=["log"])
    id = client.start("agent.run", **run, notify=["log"])
    params = {"request": id, "plugin": None, "text": "hello"}
    assert client.read() == {"jsonrpc": "2.0", "method": "guest.log", "params": params}
    assert client.read()["id"] == id

    say = {"function": "say", "arguments": {"line": "hi"}}
    client.call("plugin.call", plugin=client.load(plugin("values"), notify=["log"]), **say)
    values = client.load(plugin("values"), notify=["print"])
    id = client.start("plugin.call", plugin=values, **say)
    params = {"request": id, "plugin": values, "text": "hi"}
    assert client.read() == {"jsonrpc": "2.0", "method": "guest.print", "params": params}


def test_an_agent_that_logs_waits_for_a_client_that_does_not_read(host, connect, relay):
    log = ("log.info", {"message": "x" * (1 << 18)})
    marks = [("files.make_directory", {"path": name}) for name in ("began", "done")]
    run = relay(marks[0], *[log] * 32, marks[1])
    client = connect()
    client.start("agent.run", **run, notify=["log"])
    eventually((host.workspace / "began").exists)
    # The same run, begun later and not held back, gets to its end.
    other = connect()
    assert "ok" in other.call("agent.run", **relay(*[log] * 32))
    assert not (host.workspace / "done").exists()
    assert [client.read().get("method") for _ in range(33)] == ["guest.log"] * 32 + [None]
    assert (host.workspace / "done").exists()


def test_an_agent_uses_plugins_and_functions_of_the_client(client, plugin, relay):
    tools = [{"plugin": client.load(plugin("values"))}, {"name": "ask", "description": "Asks"}]
    run = relay(
        ("tools.call", {"name": "values_count", "arguments": '{"text": "a b"}'}),
        ("tools.call", {"name": "ask", "arguments": '{"$int": "1"}'}),
    )
    id = client.start("agent.run", **run, tools=tools)
    asked = client.read()
    expected = {"request": id, "target": "ask", "kind": "tool", "arguments": [{"$int": "1"}]}
    assert expected.items() <= asked["params"].items()
    client.send(id=asked["id"], result={"$bytes": 1})
    assert json.loads(client.read()["result"]["ok"]) == [
        {"result": "2"},
        {"result": '{"$bytes":1}'},
    ]
    assert client.call("agent.run", **run)["ok"].count("denied") == 2
    assert client.code("agent.run", **run, tools=tools * 2) == "invalid-argument"
    assert client.code("agent.run", **run, tools=[{"nmae": "a"}]) == "invalid-input"


def test_each_agent_has_its_own_budget_within_the_servers(connect, relay):
    with Model(says("hello")) as model:
        client = connect(*model.flags, "--call-budget=6")

        def refusals(**budget):
            answers = json.loads(client.call("agent.run", **relay(*[CHAT] * 4), **budget)["ok"])
            return [
                it["error"]["message"].partition(" is spent")[0] for it in answers if "error" in it
            ]

        assert refusals(call_budget=1) == ["this agent's budget of 1 model calls"] * 3
        assert refusals(token_budget=15) == ["this agent's budget of 15 tokens"] * 2
        assert refusals(call_budget=100) == ["the budget of 6 model calls"]
        assert len(model.requests) == 6


def test_an_agent_is_compiled_within_its_limits(host, connect, relay):
    host.env["RUNYARD_HOME"] = str(host.folder / "home")
    client = connect()
    assert (
        client.code("agent.run", **relay(), options={"compile_timeout_ms": 1}) == "limit-exceeded"
    )


def test_a_child_gets_no_plugins(host):
    methods = [f"plugin.{it}" for it in ("inspect", "load", "call", "drop", "close", "replay")]
    child = [sys.executable, REPOSITORY / "tests/agents/served_child.py"]
    served = host.cli("serve", "--", *child, *methods)
    assert [json.loads(it)["error"]["code"] for it in served.stdout.splitlines()] == [-32601] * 6
    direct = host.cli(
        "serve", input="\n".join(json.dumps({"id": 0, "method": it}) for it in methods)
    )
    assert direct.stdout.count("-32602") == 6
