"""The cap on background processes holds before any is started."""

from concurrent.futures import wait

import pytest
from support.box import CallError
from support.host import eventually
from support.procfs import descendants, read

MAX_HANDLES = 256


def start(box, name):
    return box.start("process.spawn", program={"shell": f": > {name}; exec cat"})


def children_ever(box):
    """The launcher's living children, and the page faults of those that it has reaped."""
    launcher = descendants(box.host.pid)[1]
    living = read(launcher, f"task/{launcher}/children").split()
    return living, read(launcher, "stat").rpartition(") ")[2].split()[8]


def test_a_spawn_past_the_cap_starts_nothing(each_tier):
    box = each_tier.open(max_processes=0)
    calls = {f"run-{index}": start(box, f"run-{index}") for index in range(MAX_HANDLES + 40)}
    wait(calls.values())
    handles = {name: call.result() for name, call in calls.items() if not call.exception()}
    assert len(set(handles.values())) == MAX_HANDLES
    eventually(lambda: all((box.workspace / name).exists() for name in handles))
    before = children_ever(box)
    for _ in range(20):
        with pytest.raises(CallError, match="^too-large: 256 background processes"):
            start(box, "refused").result()
    assert children_ever(box) == before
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
