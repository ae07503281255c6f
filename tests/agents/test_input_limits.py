"""Traces, model replies and index pages are refused before they take the host's memory."""

import gzip
import json
import resource
import subprocess

import pytest
from support import procfs
from support.box import CallError
from support.guest import GUESTS, AgentBox
from support.model import Model, says
from support.servers import SIMPLE_JSON

OBJECTS = b"[" + b'{"a":0},' * 1_900_000 + b"0]"
HELLO = [{"role": "user", "content": "hello"}]
ROOM = 768 << 20


def declares(length):
    """A route that announces a body and sends none of it."""

    def route(handler):
        handler.reply(200, Content_Length=length)
        handler.close_connection = True

    return route


def capped(box):
    resource.prlimit(box.host.pid, resource.RLIMIT_DATA, (ROOM, ROOM))
    return box


def peak_mebibytes(box):
    return procfs.kibibytes(box.host.pid, "status", "VmHWM") >> 10


@pytest.mark.parametrize("kind", ["dense", "long", "endless"])
def test_a_trace(host, kind):
    trace, header = host.folder / "trace", b'{"runyard_trace": 1}\n'
    if kind == "endless":
        trace.symlink_to("/dev/zero")
    else:
        with open(trace, "wb") as file:
            file.write(header + b'{"method": "log.info", "result": %s}\n' % OBJECTS)
            file.truncate(2 << 30 if kind == "long" else None)
    replay = host.command("runyard", "replay", GUESTS / "probe.wasm", trace, "--json")
    command = ["prlimit", f"--data={ROOM}", *replay]
    ran = subprocess.run(command, env=host.env, capture_output=True, text=True)
    assert '"invalid-trace"' in ran.stdout, ran
    assert {"dense": "JSON objects", "long": "1 GiB", "endless": "not a trace"}[kind] in ran.stderr


def test_the_densest_real_trace_still_replays(host):
    changes = [{"name": "a", "kind": "added"}] * 100_000
    result = {"files": changes, "packages": [], "patch": "", "truncated": False}
    task = json.dumps([{"method": "snapshots.diff", "params": {"id": "x"}}])
    lines = [{"runyard_trace": 1, "task": task}, {"method": "snapshots.diff", "result": result}]
    trace = host.folder / "trace"
    trace.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    ran = host.cli("replay", GUESTS / "relay.wasm", trace)
    assert ran.stdout.count('"added"') == len(changes), ran.stderr


@pytest.mark.parametrize(
    "reply, cause",
    [(lambda handler: handler.reply(200, OBJECTS), "JSON objects"), (declares(1 << 40), "16 MiB")],
    ids=["dense", "declared"],
)
def test_a_models_reply(host, reply, cause):
    with Model(reply, says("{[," * 300_000)) as model:
        box = capped(AgentBox(host, *model.flags))
        before = peak_mebibytes(box)
        with pytest.raises(CallError, match=f"model-failed: .*{cause}"):
            box.call("model.chat", messages=HELLO)
        assert peak_mebibytes(box) - before < 64
        assert len(box.call("model.chat", messages=HELLO).message.content) == 900_000


def test_the_schema_of_a_tool(host):
    with Model(says("hi")) as model:
        tool = {"name": "t", "description": "", "parameters": OBJECTS.decode()}
        with pytest.raises(CallError, match="too-large: .*tools"):
            capped(AgentBox(host, *model.flags)).call(
                "model.chat", messages=HELLO, options={"tools": [tool]}
            )
    assert not model.requests


def packed(page, **headers):
    body = gzip.compress(page, compresslevel=1)
    return lambda handler: handler.reply(200, body, Content_Encoding="gzip", **headers)


ENTRY = b'{"filename":"a.zip","url":"","hashes":{"":""}}'
PAGES = {
    "declared": lambda: declares(1 << 40),
    "links": lambda: packed(b"<a href=#md5=>" * 1_000_000),
    "entries": lambda: packed(
        b'{"files":[%s]}' % b",".join([ENTRY] * 300_000), Content_Type=SIMPLE_JSON
    ),
    "one entry": lambda: packed(b'{"files":[{"yanked":%s}]}' % OBJECTS, Content_Type=SIMPLE_JSON),
}


@pytest.mark.parametrize("kind", PAGES)
def test_an_index_page(host, index, kind):
    index.add("small")
    index.routes["/simple/large/"] = PAGES[kind]()
    box = host.open()

    def fetch(project):
        return box.shell(f'curl -sS --fail-with-body "${{PIP_INDEX_URL}}{project}/"')

    assert "small-1.0" in fetch("small").stdout
    before = peak_mebibytes(capped(box))
    refusal = fetch("large")
    assert refusal.exit_code != 0 and "128 MiB" in " ".join(refusal.notices), refusal
    assert peak_mebibytes(box) - before < 64
