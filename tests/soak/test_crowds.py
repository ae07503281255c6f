"""Many sandboxes in one host leave nothing behind."""

import json
import subprocess
import sys

import pytest
from soak.size import SIZE
from support import machine
from support.host import REPOSITORY
from support.python_box import PACKAGE


@pytest.fixture
def crowd(each_tier):
    """Runs a scenario of `crowd.py`, and returns what it saw."""
    host = each_tier
    (host.folder / "tmp").mkdir()
    host.env["TMPDIR"] = str(host.folder / "tmp")
    host.env["PYTHONPATH"] = f"{REPOSITORY / 'tests'}:{PACKAGE.parent}"

    def run(scenario, count):
        imitate = [sys.executable, machine.__file__, *host.traits, "--"]
        command = [*imitate, sys.executable, "-m", "soak.crowd", scenario, str(count)]
        printed = subprocess.check_output(command, env=host.env, text=True)
        print(f"\n{scenario} {count}: {printed}", end="")
        seen = json.loads(printed)
        assert seen["tiers"] == [host.tier]
        return seen

    return run


def test_open_at_once(crowd):
    seen = crowd("at_once", SIZE.at_once)
    assert seen["idle"]["processes"] >= 2
    assert seen["after"] == seen["before"]


def test_opened_and_closed_in_turn(crowd):
    seen = crowd("in_turn", SIZE.in_turn)
    assert seen["after"] == seen["before"]
    # The allocator's arenas fill at first. A leak of 1 KiB a sandbox fails the full form.
    assert seen["host_kib"][-1] - seen["host_kib"][2] < 4096


def test_running_out_of_descriptors(crowd):
    seen = crowd("starved", 32)
    assert seen["errors"] and all(error.endswith("`ulimit -n`") for error in seen["errors"])
    assert seen["after"] == seen["before"]
