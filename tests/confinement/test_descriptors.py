"""Nothing that a sandbox starts uses up the descriptors of the program that holds it."""

import resource

import pytest
from support.box import CallError
from support.host import eventually
from support.procfs import descendants, descriptors

LIMIT = 1024


def open_limited(host, **options):
    box = host.open(warm_start=False, max_processes=0, **options)
    resource.prlimit(box.host.pid, resource.RLIMIT_NOFILE, (LIMIT, LIMIT))
    return box


def test_what_runs_leave_in_the_background_costs_the_host_no_descriptor(each_tier):
    box = open_limited(each_tier)
    before = descriptors(box.host.pid)
    for _ in range(400):
        assert box.shell("sleep 600 &").exit_code == 0
    eventually(lambda: descriptors(box.host.pid) <= before)
    # Two of the supervisor's, and a reaper for each `sleep`.
    assert len(descendants(box.host.pid)) == 2 + 2 * 400
    box.call("snapshots.restore", id=box.call("snapshots.take").id)
    assert len(descendants(box.host.pid)) == 2


def test_the_handle_of_an_ended_process_costs_none(each_tier):
    box = open_limited(each_tier)
    before = descriptors(box.host.pid)
    for _ in range(300):
        handle = box.call("process.spawn", program={"shell": "echo out"})
        eventually(lambda handle=handle: box.call("process.wait", handle=handle, wait_ms=None))
    eventually(lambda: descriptors(box.host.pid) <= before)


def test_spawning_stops_short_of_the_limit(each_tier):
    box = open_limited(each_tier)
    with pytest.raises(CallError, match="^too-large: .*ulimit -n"):
        for _ in range(256):
            box.call("process.spawn", program={"exec": "cat"})
    assert descriptors(box.host.pid) < LIMIT - 200
    assert box.shell("echo fine").stdout == "fine\n"


# Which connections are closed depends on the order in which the host gets to them.
FLOOD = """
import os, select, socket, urllib.parse
proxy = ("127.0.0.1", urllib.parse.urlsplit(os.environ["http_proxy"]).port)
held = [socket.create_connection(proxy) for _ in range(100)]
while len(held) > 60:
    for closed in select.select(held, [], [])[0]:
        assert closed.recv(1) == b""
        held.remove(closed)
print("closed")
"""


def test_the_proxy_stops_short_of_the_limit(each_tier):
    box = each_tier.open(warm_start=False)
    limit = descriptors(box.host.pid) + 60
    resource.prlimit(box.host.pid, resource.RLIMIT_NOFILE, (limit, limit))
    outcome = box.python(FLOOD, timeout_ms=60_000)
    assert outcome.stdout == "closed\n" and "ulimit -n" in outcome.notices[0], outcome
