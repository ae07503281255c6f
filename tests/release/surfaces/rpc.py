"""JSON-RPC methods: their parameters, the names of options, and the shapes of their results."""

import contextlib
import copy
import json
import subprocess

from release.facts import about, shape
from support.host import REPOSITORY
from support.model import conformance_model

INVALID_PARAMS, NO_SUCH_METHOD = -32602, -32601
INTERFACES = ["files", "packages", "process", "interpreter", "snapshots", "model", "log"]

# A value for each option. They are decoded and never acted on, since the calls name what is absent.
SANDBOX_OPTIONS = {
    **dict.fromkeys(["workspace", "python", "venv", "home"], "absent"),
    **dict.fromkeys(["packages", "allow", "expose", "read_only", "preload", "nix_packages"], []),
    **dict.fromkeys(["timeout_ms", "lifetime_ms", "max_output", "max_memory"], 0),
    **dict.fromkeys(["max_processes", "max_disk"], 0),
    **dict.fromkeys(["writable_git", "warm_start"], False),
    "installer": "pip",
    "isolation": "landlock",
    "network": "none",
    "mounts": [{"source": "absent", "path": "/absent", "writable": False}],
    "env": {"A": "1"},
    "deny": INTERFACES,
}
AGENT_OPTIONS = {
    **dict.fromkeys(["timeout_ms", "max_compute_ms", "max_memory", "max_handles"], 0),
    "max_printed": 0,
    "record": "absent.jsonl",
}
HOST_CALLS = [
    ("sandbox.fork", {"snapshot": "absent", "options": SANDBOX_OPTIONS}),
    ("sandbox.export_snapshot", {"id": "absent", "path": "absent.tar"}),
    ("sandbox.import_snapshot", {"path": "absent.tar"}),
    ("agent.run", {"agent": "absent.wasm", "task": "", "options": AGENT_OPTIONS, "deny": ["log"]}),
]


@contextlib.contextmanager
def serving(host, *flags):
    """Gives a function that sends `runyard serve` a request, and returns the whole response."""
    command = host.command("runyard", "serve", "--workspace", host.workspace, *flags)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=host.env, cwd=host.folder, **pipes) as server:

        def ask(method, params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield ask


def conformance_calls():
    """For each version of the WIT, recorded calls that use every function and option."""
    for trace in sorted(REPOSITORY.glob("tests/fixtures/guests/*/conformance.jsonl")):
        lines = map(json.loads, trace.read_text().splitlines())
        yield trace.parent.name, [line for line in lines if "method" in line]


def describe(method, response):
    statements = shape(response)
    if error := response.get("error"):
        statements.add(f"can fail with {error['code']}, {error['data']['code']}")
    # What a sandbox has to say when it opens depends on the machine.
    local = "$.result.notices[]" if method.startswith("sandbox.") else ()
    return about(method, [it for it in statements if not it.startswith(local)])


def observe_calls(host):
    facts = set()
    for version, calls in conformance_calls():
        host.workspace = host.folder / version
        with conformance_model() as model, serving(host, *model.flags) as ask:
            snapshots = {}
            for call in calls:
                params = call["params"].copy()
                for name in params.keys() & {"id", "later"}:
                    params[name] = snapshots.get(params[name], params[name])
                response = ask(call["method"], params)
                if call["method"] in ("snapshots.take", "snapshots.restore") and "result" in call:
                    snapshots[call["result"]["id"]] = response.get("result", {}).get("id")
                facts |= describe(call["method"], response)
    return facts


def observe_parameters(host):
    """With every interface denied, a call only shows whether its parameters could be decoded."""
    calls = [(it["method"], it["params"]) for _, calls in conformance_calls() for it in calls]
    facts = set()
    with serving(host, *(f"--deny={name}" for name in INTERFACES)) as ask:

        def decodes(method, params):
            code = ask(method, params).get("error", {}).get("code")
            return code not in (INVALID_PARAMS, NO_SUCH_METHOD)

        for method, params in calls + HOST_CALLS:
            assert not decodes(method, {**params, "bogus": 1}), "unknown names must be refused"
            if decodes(method, params):
                facts |= about(method, [f"takes {it}" for it in shape(params, "params")])
                # Without its snapshot, a fork would really open.
                tried = [it for it in omissions(params) if it[0] != ".snapshot"]
                needed = [path for path, rest in tried if not decodes(method, rest)]
                facts |= about(method, [f"requires params{path}" for path in needed])
    return facts


def omissions(value):
    """The path of each member at any depth, with a copy of `value` that lacks it."""
    is_object = isinstance(value, dict)
    if not is_object and not isinstance(value, list):
        return
    for key in value if is_object else range(len(value)):
        step = f".{key}" if is_object else "[]"
        if is_object:
            yield step, {name: item for name, item in value.items() if name != key}
        for path, rest in omissions(value[key]):
            changed = copy.copy(value)
            changed[key] = rest
            yield step + path, changed


def observe_host_methods(host):
    (host.workspace / "a.py").write_text("print(1)")
    facts = set()
    with serving(host) as ask:

        def call(method, **params):
            response = ask(method, params)
            facts.update(describe(method, response))
            return response.get("result")

        call("sandbox.info")
        snapshot = call("snapshots.take")["id"]
        call("sandbox.export_snapshot", id=snapshot, path="saved.tar")
        call("sandbox.import_snapshot", path="saved.tar")
        fork = call("sandbox.fork")["id"]
        call("sandbox.info", sandbox=fork)
        call("sandbox.close", sandbox=fork)
        call("sandbox.info", sandbox=fork)
        call("agent.run", agent="runner", task="a.py")
        call("agent.run", agent="runner", task="absent.py")
        call("agent.run", agent="a.py")
        call("files.stat")
        call("no.such_method")
    return facts
