"""A change that fails, is cancelled or is killed leaves the venv as it was."""

import json
import os

import pytest
from support.box import CallError
from support.host import eventually
from support.servers import stall
from support.venvs import add, contents, listed, refused, shell, site_of, state_of
from support.wheels import sdist


@pytest.fixture
def box(host, installer):
    box = host.open(installer=installer)
    add(box, "tool<2")
    return box


@pytest.fixture
def unchanged(host, box):
    before = contents(state_of(host, box) / "venv")
    return lambda: contents(state_of(host, box) / "venv") == before


def start_stalled(box, index):
    """Starts an upgrade that also needs a file which never comes."""
    path = index.add("slow")
    index.routes[path] = stall
    call = box.start("packages.add", requirements=["tool>1", "slow"])
    eventually(lambda: any(request.path.startswith(path) for request in index.requests))
    return call


def test_a_failed_build(box, index, unchanged):
    index.publish("broken", *sdist("broken", on_build="raise SystemExit('no compiler')"))
    assert "no compiler" in refused("install-failed", add, box, "tool>1", "broken")
    assert unchanged()


def test_a_file_in_the_way(box, index, unchanged):
    index.add("clash", files={"helper.py/inside.py": ""})
    assert "helper.py" in refused("io", add, box, "tool>1", "clash")
    assert unchanged()


def test_a_timeout(box, index, unchanged):
    index.publish("sleepy", *sdist("sleepy", on_build="import time; time.sleep(600)"))
    refused("timed-out", add, box, "tool>1", "sleepy", timeout_ms=1500)
    assert unchanged()
    assert add(box, "tool>1") == {"tool": "2.0"}


def test_a_cancel(box, index, unchanged):
    call = start_stalled(box, index)
    box.cancel(call)
    with pytest.raises(CallError):
        call.result()
    assert unchanged()
    assert add(box, "tool>1") == {"tool": "2.0"}


def test_a_kill(host, box, index, unchanged):
    start_stalled(box, index)
    box.host.kill()
    again = host.open()
    assert unchanged()
    assert add(again, "tool>1") == {"tool": "2.0"}
    assert not (state_of(host, again) / ".install").exists()


def test_a_rename_that_fails_halfway_is_undone(make_host):
    host = make_host("user")
    box = host.open()
    add(box, "tool<2")
    venv = state_of(host, box) / "venv"
    before = contents(venv)
    site_of(host, box).chmod(0o555)
    refused("permission-denied", box.call, "packages.remove", names=["tool"])
    assert contents(venv) == before


@pytest.mark.parametrize("renames", range(4))
def test_a_kill_between_renames_is_undone_at_the_next_open(host, renames):
    box = host.open()
    venv = state_of(host, box) / "venv"
    box.close()
    (venv / "kept").write_text("old")
    before = contents(venv)
    change = venv / ".change"
    (change / "new").mkdir(parents=True)
    for name in ("kept", "added"):
        (change / "new" / name).write_text("new")
    journal = {"version": 1, "leaving": ["kept"], "entering": ["added", "kept"]}
    (change / "journal").write_text(json.dumps(journal))
    steps = [("kept", ".change/0"), (".change/new/added", "added"), (".change/new/kept", "kept")]
    for source, target in steps[:renames]:
        os.rename(venv / source, venv / target)
    host.open()
    assert contents(venv) == before


def test_two_programs_install_at_once(host, index):
    boxes = [host.open(), host.open()]
    for name in ("first", "second"):
        index.add(name, requires=["tool"])
    calls = [
        box.start("packages.add", requirements=[name])
        for box, name in zip(boxes, ("first", "second"), strict=True)
    ]
    added = sorted(package.name for call in calls for package in call.result())
    assert added == list(listed(boxes[0])) == ["first", "helper", "second", "tool"]
    assert shell(boxes[1], "python -c 'import first, second' && tool") == "2.0"
