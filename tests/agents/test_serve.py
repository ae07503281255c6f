"""`runyard serve`."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from support import procfs
from support.box import CallError, OpenError
from support.guest import GUESTS, AgentBox
from support.host import eventually

WORKDIR = '{"jsonrpc": "2.0", "id": "last", "method": "files.workdir"}'


def exchange(host, *lines, flags=()):
    served = host.cli("serve", *flags, input="\n".join(lines))
    return [json.loads(line) for line in served.stdout.splitlines()]


@pytest.mark.parametrize(
    "line, number",
    [
        ("{not json", -32700),
        ('{"id": 1}', -32600),
        ('[1, "files.workdir", {}]', -32600),
        ('{"id": 1, "method": "files.fly"}', -32601),
        ('{"id": 1, "method": "files.stat"}', -32602),
        ('{"id": 1, "method": "files.stat", "params": {"path": "a", "more": 1}}', -32602),
        ('{"id": 1, "method": "agent.run", "params": {}}', -32602),
        ('{"id": 1, "method": "files.stat", "params": {"path": "absent"}}', -32000),
    ],
)
def test_a_bad_request_gets_an_error_and_the_server_goes_on(host, line, number):
    replies = {reply["id"] == "last": reply for reply in exchange(host, line, "", WORKDIR)}
    assert replies[False]["error"]["code"] == number
    assert replies[True] == {"jsonrpc": "2.0", "id": "last", "result": "/workspace"}


def test_a_notification_is_carried_out_and_not_answered(host):
    assert not exchange(host, '{"method": "files.make_directory", "params": {"path": "made"}}')
    assert (host.workspace / "made").is_dir()


def test_a_line_past_the_bound_is_refused(host):
    pipe = subprocess.PIPE
    command = ["prlimit", f"--data={2 << 30}", *host.command("runyard", "serve")]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=host.workspace, env=host.env) as it:
        for _ in range(257):
            it.stdin.write(b"x" * (1 << 20))
        printed, _ = it.communicate(f"\n{WORKDIR}\n".encode())
    refusal, reply = map(json.loads, printed.splitlines())
    assert (refusal["error"]["data"]["code"], reply["id"]) == ("too-large", "last")


@pytest.mark.parametrize("item", [{"a": 0}, 0, []], ids=["objects", "numbers", "lists"])
def test_json_that_would_grow_in_memory_is_refused_unparsed(host, item):
    box = AgentBox(host)
    resource.prlimit(box.host.pid, resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    before = procfs.kibibytes(box.host.pid, "status", "VmHWM")
    with pytest.raises(CallError, match="too-large: the request has over .* JSON"):
        box.call("files.stat", path=[item] * ((20 << 20) // len(f"{item}, ")))
    assert procfs.kibibytes(box.host.pid, "status", "VmHWM") - before < 64 << 10
    # The same as text is no structure, and the largest batch has little.
    box.call("files.write_text", path="f", content=json.dumps([item] * 600_000))
    batch = [{"path": ".", "content": ""}] * 10_000
    assert len(box.call("files.upload", files=batch)) == 10_000


def test_requests_run_side_by_side_and_can_be_cancelled(host):
    box = AgentBox(host)
    spinning = box.start("agent.run", agent=GUESTS / "probe.wasm", task="spin")
    sleeping = box.start("process.run", program={"shell": "touch began; sleep 60"})
    eventually(lambda: box.call("files.list", path="."))
    for request in (spinning, sleeping):
        box.cancel(request)
        with pytest.raises(CallError, match="cancelled"):
            request.result(60)


def test_a_sandbox_that_does_not_open_fails_the_first_request(host):
    [reply] = exchange(host, WORKDIR, flags=["--options", '{"network": "wide"}'])
    assert (reply["id"], reply["error"]["data"]["code"]) == ("last", "invalid-input")
    with pytest.raises(OpenError, match="overlaps"):
        AgentBox(host, workspace=host.env["RUNYARD_HOME"])


def test_options_may_come_as_the_first_line(host):
    [reply] = exchange(host, '{"deny": ["files"]}', WORKDIR, flags=["--options", "-"])
    assert reply["error"]["data"]["code"] == "denied"
    [reply] = exchange(host, "{oops", WORKDIR, flags=["--options", "-"])
    assert reply["id"] == "last" and "--options" in reply["error"]["message"]


def test_options_do_not_silently_replace_a_flag(host):
    [reply] = exchange(host, WORKDIR, flags=["--options", "{}", "--deny", "files"])
    assert "one or the other" in reply["error"]["message"]


def test_a_fork_is_reached_by_its_id_until_it_is_closed(host):
    box = AgentBox(host)
    box.call("files.write_text", path="a", content="parent")
    first, second = box.call("sandbox.fork"), box.call("sandbox.fork")
    box.call("process.run", sandbox=first.id, program={"shell": "printf ' and fork' >> a"})
    assert box.call("files.read_text", sandbox=first.id, path="a").content == "parent and fork"
    assert box.call("files.read_text", path="a").content == "parent"

    box.call("sandbox.close", sandbox=first.id)
    with pytest.raises(CallError, match="not-found: no fork"):
        box.call("files.workdir", sandbox=first.id)
    assert Path(second.workspace).exists()
    box.close()
    assert not Path(first.workspace).exists() and not Path(second.workspace).exists()


def test_a_snapshot_goes_to_another_sandbox_through_a_file(host):
    box, other = AgentBox(host), AgentBox(host, workspace=host.folder / "other")
    box.call("files.write_text", path="a", content="saved")
    archive = host.folder / "snapshot.tar"
    box.call("sandbox.export_snapshot", id=box.call("snapshots.take").id, path=archive)
    imported = other.call("sandbox.import_snapshot", path=archive)
    fork = other.call("sandbox.fork", snapshot=imported.id)
    assert other.call("files.read_text", sandbox=fork.id, path="a").content == "saved"


def test_a_child_gets_the_contract_and_none_of_the_methods_of_the_host(host):
    names = ["info", "fork", "export_snapshot", "import_snapshot", "close"]
    private = ["agent.run", *(f"sandbox.{name}" for name in names)]
    child = [sys.executable, Path(__file__).with_name("served_child.py")]
    served = host.cli("serve", "--", *child, "files.workdir", *private)
    allowed, *refused = map(json.loads, served.stdout.splitlines())
    assert (allowed["result"], served.returncode) == ("/workspace", 7)
    assert [reply["error"]["code"] for reply in refused] == [-32601] * len(private)

    direct = exchange(host, *(json.dumps({"id": 0, "method": method}) for method in private))
    assert len(direct) == len(private) and "-32601" not in str(direct)
