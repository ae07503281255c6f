"""The cap on background processes holds before any is started."""

from concurrent.futures import wait

import pytest
from support.box import CallError
from support.host import eventually
from support.procfs import descendants

MAX_HANDLES = 256


def start(box, name):
    return box.start("process.spawn", program={"shell": f": > {name}; exec cat"})


def test_a_spawn_past_the_cap_starts_nothing(each_tier):
    box = each_tier.open(max_processes=0)
    calls = {f"run-{index}": start(box, f"run-{index}") for index in range(MAX_HANDLES + 40)}
    wait(calls.values())
    handles = {name: call.result() for name, call in calls.items() if not call.exception()}
    assert len(set(handles.values())) == MAX_HANDLES
    # In a namespace of their own, process ids count what was started.
    first = int(box.shell("echo $$").stdout)
    for _ in range(20):
        with pytest.raises(CallError, match="^too-large: 256 background processes"):
            start(box, "refused").result()
    if each_tier.tier == "namespaces":
        assert int(box.shell("echo $$").stdout) == first + 2
    eventually(lambda: all((box.workspace / name).exists() for name in handles))
    assert {path.name for path in box.workspace.iterdir()} == set(handles)
    box.call("process.kill", handle=min(handles.values()))
    assert start(box, "again").result() == MAX_HANDLES + 1


def test_a_cancelled_or_failed_spawn_gives_its_place_back(host):
    box = host.open(max_processes=0, max_disk=1 << 30)
    for _ in range(100):
        with pytest.raises(CallError, match="^invalid-input"):
            box.call("process.spawn", program={"shell": "\0"})
        box.cancel(call := start(box, "cancelled"))
        wait([call])
    # A cancel that came too late has left a process, which has a handle.
    for handle in range(1, 101):
        wait([box.start("process.kill", handle=handle)])
    eventually(lambda: len(descendants(box.host.pid)) == 2)
    assert len({start(box, "kept").result() for _ in range(MAX_HANDLES)}) == MAX_HANDLES
