"""The disk that holds the workspace, the state and the caches fills up."""

import contextlib
import re

import pytest
from soak.ledger import WORK, begin
from soak.size import SIZE
from support.box import CallError, OpenError
from support.faults import filled, small_disk

KIB = 1024


@pytest.fixture
def disk(each_tier):
    with small_disk(each_tier) as disk:
        yield disk


def names_the_cause(error):
    return "the disk is full" in str(error) or "No space left on device" in str(error)


@pytest.mark.parametrize("work", WORK)
def test_a_full_disk_during(each_tier, disk, work, chance):
    box = each_tier.open()
    ledger, refusals = begin(box, chance), 0
    for number in range(SIZE.faults):
        way_back = None
        # Pages are what a tmpfs counts, and an install or a snapshot needs only a few.
        with filled(disk, spare=4 * KIB * chance.randrange(1 + 4 * (number % 8))):
            try:
                for _ in range(2):
                    for step in WORK[work]:
                        step(ledger, box)
            except CallError as error:
                assert error.code in ("no-space", "install-failed") and names_the_cause(error)
                way_back = re.search(r"Snapshot (\w+) has the state before", error.message)
                refusals += 1
        # Once there is room again, the sandbox recovers whether or not it is opened anew.
        if number % 2:
            box.close()
            box = each_tier.open()
        # A restore that runs out of room stops partway, and names the snapshot that undoes it.
        if way_back:
            box.call("snapshots.restore", id=way_back[1])
        ledger.audit(box)
    assert refusals
    print(f"\n{refusals} refusals in {ledger.steps} acknowledged steps")


def test_a_full_disk_during_the_first_open(each_tier, disk):
    host, refusals = each_tier, 0
    for number in range(SIZE.faults):
        host.env["RUNYARD_HOME"] = str(host.workspace.with_name(f"home-{number}"))
        with filled(disk, spare=4 * KIB * number):
            try:
                host.open().close()
            except OpenError as error:
                assert names_the_cause(error)
                refusals += 1
        with contextlib.closing(host.open()) as box:
            assert box.output("print(6 * 7)") == "42"
    assert refusals


def test_a_full_disk_can_be_cleared_from_inside(each_tier, disk):
    box = each_tier.open()
    box.call("files.write_text", path="kept", content="old")
    assert "No space left" in box.shell("head -c 100M /dev/zero > big").stderr
    with pytest.raises(CallError, match="^no-space"):
        box.call("files.write_text", path="kept", content="new")
    box.close()
    box = each_tier.open()
    box.call("files.delete", path="big")
    assert box.shell("cp kept copy && cat copy").stdout == "old"
